#pragma once

#include "tools/schema/schema.h"

/* One pass over a value. */
typedef struct {
    tw_op *op;
    const cJSON *root;
    tw_buf path;
    int path_depth;
    int nesting;
    long visits;
    bool guesses;     /* mending goes beyond taking off quotes and forced nulls */
    bool omits_nulls; /* an optional property loses its null even if its type takes one */
    int closeness;    /* of the last mismatch; it picks which branch of a union to complain about */
} tw_schema_walk;

/* Counts a visit, so that no schema can stall a run. Pair success with `walk->nesting--`. */
tw_status tw_schema_enter(tw_schema_walk *walk);

/* TW_EFAILED is a mismatch; any other failure ends the walk. */
tw_status tw_schema_match(tw_schema_walk *walk, const cJSON *schema, const cJSON *value);

/* Whether the schema's own `type` admits the value. */
bool tw_schema_type_admits(const cJSON *schema, const cJSON *value);

/* The schema for an array's item at that position, or NULL. */
const cJSON *tw_schema_of_item(const cJSON *schema, int position);

/* Searches text with a pattern in JavaScript's dialect, which JSON Schema uses. */
tw_status tw_schema_test_pattern(tw_op *op, const char *pattern, const char *text, bool *found);

/* *complaint is NULL if text has the format of that name, or if the format is not known. */
tw_status tw_schema_test_format(tw_op *op, const char *name, const char *text,
                                const char **complaint);
