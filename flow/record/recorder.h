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

const cJSON *tw_recorder_steps(const tw_recorder *recorder);
/* The whole flow, for tw_flow_write() or tw_playwright_write(). TW_EFAILED if nothing ran. */
tw_status tw_recorder_flow(tw_op *op, const tw_recorder *recorder, cJSON **out);

/* Appends text with each variable's value replaced by its name, and its dollar signs escaped.
 * The names that were used are set in `used`. */
void tw_parameterise(tw_buf *out, const char *text, bool is_url, const cJSON *vars, cJSON *used);
/* The same for a CSS selector, in which only the values of attributes are looked at. */
void tw_parameterise_selector(tw_buf *out, const char *css, const cJSON *vars, cJSON *used);
