/* JSON as models write it: with trailing commas, comments, single quotes, bare keys, Python's
 * constants, raw line breaks and stray backslashes. Nothing that is missing is ever made up. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *end;      /* past the value, or where it went wrong */
    const char *expected; /* NULL if the value is whole */
    int depth;            /* how many brackets were open where it went wrong */
} tw_loose_result;

/* Reads the value that text starts with, and appends it to out as proper JSON. */
tw_loose_result tw_loose_json_read(const char *text, tw_buf *out);
