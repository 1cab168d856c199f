/* Makes a flow of the actions that really ran, from a run's events. */
#pragma once

#include "tools/registry.h"

typedef struct tw_recorder tw_recorder;

/* vars is {name: value}, or NULL: those values become variables. With an origin, addresses on it
 * are written as paths; without, the first page that is opened becomes the flow's `url`. registry
 * must outlive the recorder. */
tw_status tw_recorder_new(tw_op *op, const tw_registry *registry, const cJSON *vars,
                          const char *origin, tw_recorder **out);
void tw_recorder_free(tw_recorder *recorder);

/* Takes one agent's events, in order. */
tw_status tw_recorder_add(tw_op *op, tw_recorder *recorder, const cJSON *event);

/* Takes over what tw_locate_labelled() found on the page as it is now. A value that the model then
 * types or answers with is read afresh by the flow. */
tw_status tw_recorder_see(tw_op *op, tw_recorder *recorder, cJSON *values);
/* Puts the first `count` of a flow's steps in place of those that were recorded. */
tw_status tw_recorder_restart(tw_op *op, tw_recorder *recorder, const cJSON *steps, int count);

const cJSON *tw_recorder_vars(const tw_recorder *recorder);
/* NULL until a page has been opened. */
const char *tw_recorder_start_url(const tw_recorder *recorder);
const cJSON *tw_recorder_steps(const tw_recorder *recorder);
/* The whole flow, for tw_flow_write() or tw_playwright_write(). TW_EFAILED if nothing ran. Its
 * "#judged" has a line for each thing that only a model can decide anew. */
tw_status tw_recorder_flow(tw_op *op, const tw_recorder *recorder, cJSON **out);

/* Appends text with each variable's value replaced by its name, and its dollar signs escaped.
 * The names that were used are set in `used`. */
void tw_parameterise(tw_buf *out, const char *text, bool is_url, const cJSON *vars, cJSON *used);
/* The same for a CSS selector, in which only the values of attributes are looked at. */
void tw_parameterise_selector(tw_buf *out, const char *css, const cJSON *vars, cJSON *used);
/* The same for a sentence of the user's, where a short value counts as well. */
void tw_parameterise_words(tw_buf *out, const char *text, const cJSON *vars, cJSON *used);
/* The same for a text that goes with a task, which may be NULL. A short value counts after one of
 * the task's words, as in "RATE = 22" for "Set RATE to 22". */
void tw_parameterise_beside(tw_buf *out, const char *text, const char *task, const cJSON *vars,
                            cJSON *used);
/* The same for the name of an element, which is matched in any letter case. */
void tw_parameterise_name(tw_buf *out, const char *text, const cJSON *vars, cJSON *used);
