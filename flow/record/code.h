/* A script's code, with targets in place of its indexes and `vars` in place of values. */
#pragma once

#include "flow/record/internal.h"

typedef struct {
    tw_buf text;
    cJSON *vars;     /* {name: true} for each variable that it reads */
    cJSON *quoted;   /* the same for those that it only repeats in its answer */
    cJSON *strings;  /* what is left of its strings, patterns and long numbers, as written */
    cJSON *expected; /* those, and the numbers, that it gives to `expect` */
    bool has_index;  /* one that no target could replace */
    bool has_value;  /* a variable's, in a pattern, as a number or as one of several cases */
    bool uses_state;
    bool asserts;  /* it may stop the flow, by `expect` or `throw` */
    bool branches; /* it may skip a call */
    bool saves;
    int answers;          /* its calls of `done` */
    bool computes_answer; /* one of them has more than strings and variables */
    bool answers_number;  /* one of them spells out a number that the user did not give */
} tw_code;

/* elements is {index: locator}. Clear *out whatever the status. */
tw_status tw_code_rewrite(tw_op *op, tw_recorder *r, const char *source, const cJSON *elements,
                          tw_code *out);
void tw_code_clear(tw_code *code);
/* Whether one of the constants that are left in it has this text. */
bool tw_code_spells_out(const tw_code *code, const char *text);

/* ---- presses.c ---- */

/* For the inner events before `end`. It takes check over, and adds to it. */
tw_status tw_record_check_script(tw_op *op, tw_recorder *r, const tw_code *code, const cJSON *end,
                                 cJSON *check, cJSON *step);
