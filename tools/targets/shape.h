/* The tables that say how a target, and each part of a flow, is written. */
#pragma once

#include "base/json.h"

typedef enum {
    TW_FIELD_TEXT,
    TW_FIELD_TEXTS,
    TW_FIELD_ANY,
    TW_FIELD_NAME, /* of a variable */
    TW_FIELD_FLAG,
    TW_FIELD_COUNT,
    TW_FIELD_DURATION,
    TW_FIELD_REGEX,
    TW_FIELD_CHOICE,
    TW_FIELD_PAIRS,   /* names with text */
    TW_FIELD_VARS,    /* names of variables with text or nothing */
    TW_FIELD_OPTIONS, /* names of options with text or a list */
    TW_FIELD_SHAPE,
    TW_FIELD_SHAPES, /* a list of them */
    TW_FIELD_SHAPE_OR_SHAPES,
    TW_FIELD_STEPS,
    TW_FIELD_ACTIONS /* of a scripted reply */
} tw_field_kind;

typedef struct tw_shape tw_shape;

typedef struct {
    const char *key;
    tw_field_kind kind;
    const char *help;
    const tw_shape *shape;
    bool required;
    const char *choices; /* "a|b|c" */
} tw_field;

struct tw_shape {
    const char *name;
    const tw_field *fields; /* ends with an empty entry */
    bool takes_text;        /* plain text is its short form */
    /* Optional: what is wrong with a mapping whose keys are each right, or NULL. */
    const char *(*fault)(const cJSON *value);
    bool takes_flag; /* true and false are short forms of it */
};

#define TW_FIELDS(...) ((const tw_field[]){__VA_ARGS__, {0}})
#define TW_COUNT_KEYS(value, ...) tw_count_keys(value, (const char *const[]){__VA_ARGS__, NULL})

extern const tw_shape tw_shape_target, tw_shape_words;

const tw_field *tw_field_find(const tw_field *fields, const char *key);
/* How many of these keys, which end with NULL, a mapping has. */
int tw_count_keys(const cJSON *value, const char *const *keys);
/* A checked count, which is still text. */
int tw_flow_count(const cJSON *object, const char *key, int fallback);

/* Checks JSON from a model, and makes text of its scalars in place, as they are in a flow's file.
 * TW_EFAILED says what is wrong. */
tw_status tw_shape_mend(tw_op *op, const tw_shape *shape, cJSON *value);

/* Whether {ROLE: NAME} may stand for {role: ROLE, name: NAME}. */
bool tw_role_has_short_form(const char *role);
/* Copies that turn {button: Save} into {role: button, name: Save}, and back. NULL when memory runs
 * out. */
cJSON *tw_target_in_full(const cJSON *target);
cJSON *tw_target_as_written(const cJSON *target);

/* The same, without the hints for the recorder, so that a model can give it back as it is. */
cJSON *tw_target_for_model(const cJSON *target);

/* Turns a `within` that is written as a target, such as {role: dialog}, into words. */
tw_status tw_target_mend_within(tw_op *op, cJSON *target);
