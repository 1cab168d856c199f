/* Stands between our code, cJSON included, and the allocator. Addresses count from the start of the
 * program, as addr2line takes them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_FRAMES = 24 };

/* Return addresses, innermost first. */
typedef struct {
    uintptr_t frames[MAX_FRAMES];
    size_t count;
} call_stack;

void allocator_install(void);

/* Fails the next allocation whose stack has these frames in a row. With none, it fails nothing and
 * prints each new stack as a JSON array. */
void allocator_arm(const call_stack *frames);

/* Whether an allocation was failed. */
bool allocator_disarm(void);
