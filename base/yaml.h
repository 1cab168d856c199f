/* YAML read into cJSON, with the line of each value. */
#pragma once

#include "base/json.h"

enum {
    TW_YAML_TEXT_SCALARS = 1 /* numbers and booleans stay as written, so 007 keeps its zeros */
};

/* One document; an empty one is null. Mistakes, repeated keys and aliases are TW_EUSAGE, with a
 * message that starts "NAME:LINE: ". */
tw_status tw_yaml_parse(tw_op *op, const char *name, const char *text, unsigned flags, cJSON **out);

/* The line, from 1, of a value that tw_yaml_parse() made, or of a copy of one. */
int tw_yaml_line(const cJSON *value);
