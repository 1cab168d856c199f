#include "tests/faults/failing_allocator.h"

#include <cJSON.h>
#include <errno.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/encoding.h"

enum { PRINTED_SLOTS = 1 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool armed;
static bool has_failed;
static call_stack wanted;
static uint64_t printed[PRINTED_SLOTS];

extern const char program_start[] __asm__("__executable_start"), program_end[] __asm__("etext");

/* Frames in shared libraries are left out. */
static call_stack current_stack(void)
{
    void *addresses[MAX_FRAMES];
    call_stack stack = {0};
    int count = backtrace(addresses, MAX_FRAMES);
    for (int i = 0; i < count; i++) {
        uintptr_t offset = (uintptr_t)addresses[i] - (uintptr_t)program_start;
        if (offset < (uintptr_t)program_end - (uintptr_t)program_start)
            stack.frames[stack.count++] = offset;
    }
    return stack;
}

static void print_if_new(const call_stack *stack)
{
    uint64_t hash = tw_hash(stack, sizeof *stack), *slot = &printed[hash % PRINTED_SLOTS];
    if (*slot == hash)
        return;
    *slot = hash;
    for (size_t i = 0; i < stack->count; i++)
        printf("%c%zu", i ? ',' : '[', (size_t)stack->frames[i]);
    puts("]");
}

static bool is_wanted(const call_stack *stack)
{
    for (size_t at = 0; at + wanted.count <= stack->count; at++)
        if (memcmp(stack->frames + at, wanted.frames, wanted.count * sizeof *wanted.frames) == 0)
            return true;
    return false;
}

static bool must_fail(void)
{
    if (!armed)
        return false;
    call_stack stack = current_stack();
    pthread_mutex_lock(&lock);
    bool fails = armed && wanted.count && is_wanted(&stack);
    if (armed && !wanted.count)
        print_if_new(&stack);
    if (fails) {
        armed = false;
        has_failed = true;
    }
    pthread_mutex_unlock(&lock);
    if (fails)
        errno = ENOMEM;
    return fails;
}

/* The linker's --wrap sends calls of name to failing_name. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FAILING(type, name, parameters, arguments)                                                 \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type failing_##name parameters __asm__("__wrap_" #name);                                       \
    type failing_##name parameters                                                                 \
    {                                                                                              \
        return must_fail() ? NULL : real_##name arguments;                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

FAILING(void *, malloc, (size_t size), (size))
FAILING(void *, calloc, (size_t count, size_t size), (count, size))
FAILING(void *, realloc, (void *block, size_t size), (block, size))
FAILING(char *, strdup, (const char *text), (text))
FAILING(char *, strndup, (const char *text, size_t size), (text, size))
FAILING(char *, realpath, (const char *path, char *resolved), (path, resolved))

void allocator_install(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){failing_malloc, free});
}

void allocator_arm(const call_stack *frames)
{
    pthread_mutex_lock(&lock);
    wanted = *frames;
    has_failed = false;
    armed = true;
    pthread_mutex_unlock(&lock);
}

bool allocator_disarm(void)
{
    pthread_mutex_lock(&lock);
    bool failed = has_failed;
    armed = false;
    pthread_mutex_unlock(&lock);
    return failed;
}
