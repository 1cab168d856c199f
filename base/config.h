/* Reading options inside the library. A name that no table has reads as unset. */
#pragma once

#include "base/option.h"

bool tw_config_flag(const tw_config *config, const char *name);
/* Text, paths and choices. NULL if it is unset or empty and has no default. "config" is the file
 * that options were loaded from. */
const char *tw_config_text(const tw_config *config, const char *name);
/* Integers, and durations in milliseconds. 0 if unset with no default. */
int64_t tw_config_integer(const tw_config *config, const char *name);
double tw_config_number(const tw_config *config, const char *name);
/* An array of strings for an option that repeats, or NULL; cJSON_ArrayForEach takes both. */
const cJSON *tw_config_list(const tw_config *config, const char *name);
/* A new {NAME: VALUE} object from a repeating TW_OPTION_PAIR. NULL when memory runs out. */
cJSON *tw_config_pairs(const tw_config *config, const char *name);

/* Whether a flag, a variable or the file gave it. */
bool tw_config_is_set(const tw_config *config, const char *name);

/* NULL when memory runs out. */
tw_config *tw_config_copy(const tw_config *config);
/* Back to its default, wherever it came from. */
void tw_config_unset(tw_config *config, const char *name);
/* tw_config_unset(), then tw_config_set() with the error in op. */
tw_status tw_config_replace(tw_op *op, tw_config *config, const char *name, const char *value);

/* Lays one task's options over all others, in place of the last task's. values is an object, or
 * NULL for none. An option that repeats gains them. A failure leaves config unchanged. */
tw_status tw_config_set_for_task(tw_op *op, tw_config *config, const cJSON *values);

/* A new object with the options that are set, less the sensitive ones, with absolute paths. */
cJSON *tw_config_export(const tw_config *config);
/* Takes from such an object each option that tw_config_set() has not given. */
tw_status tw_config_import(tw_op *op, tw_config *config, const cJSON *values);

/* A new string: `name` inside the folder for our state (option "home"). Nothing is created. */
tw_status tw_config_home_path(tw_op *op, const tw_config *config, const char *name, char **out);
