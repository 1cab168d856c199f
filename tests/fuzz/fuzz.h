/* One libFuzzer program for all the parsers. FUZZ_TARGET names the one to run. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/json.h"

typedef struct {
    tw_op *op;
    const char *bytes; /* with no NUL after them */
    size_t size;
    const char *text; /* the same as valid UTF-8, which is all that most parsers are ever given */
    /* The text cut at its first form feed, for a parser that takes two things. */
    const char *first, *second;
} fuzz_input;

typedef struct fuzz_target {
    const char *name;
    void (*run)(const fuzz_input *in);
    struct fuzz_target *next;
} fuzz_target;

void fuzz_register(fuzz_target *target);

/* Defines a target. Its first inputs are in seeds/NAME.txt. */
#define FUZZ(name)                                                                                 \
    static void target_##name(const fuzz_input *in);                                               \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static fuzz_target target = {#name, target_##name};                                        \
        fuzz_register(&target);                                                                    \
    }                                                                                              \
    static void target_##name(const fuzz_input *in)

_Noreturn void fuzz_fail(const char *promise);
#define REQUIRE(promise) ((promise) ? (void)0 : fuzz_fail(#promise))

/* Whether the call succeeded. One that did not must have said why. */
bool fuzz_ok(const fuzz_input *in, tw_status status);

/* NULL if text is not JSON. */
cJSON *fuzz_json(const char *text);

/* Saves the input in the current folder, and returns name. */
const char *fuzz_file(const fuzz_input *in, const char *name);
