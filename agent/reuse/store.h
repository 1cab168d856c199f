/* The flows that --reuse keeps: ordinary flow files in the home's flows/ folder.
 *
 * A file is named SITE-TASK.yaml, by a hash of the site and the output schema and one of its
 * `name`. That name is the task's wording, with a variable wherever the steps have one. */
#pragma once

#include "base/config.h"

/* What a kept flow is found by. */
typedef struct {
    const char *task; /* masked */
    const cJSON *vars;
    const char *site;    /* an origin, or "" */
    const cJSON *schema; /* or NULL */
} tw_kept_key;

/* *path gets the file whose wording is the task once the variables are filled in, or NULL. */
tw_status tw_kept_find(tw_op *op, const tw_config *config, const tw_kept_key *key, char **path);
/* Writes a flow in place of any with its `name`. */
tw_status tw_kept_write(tw_op *op, const tw_config *config, const tw_kept_key *key,
                        const cJSON *flow, char **path);
/* Adds a file that another home has kept, unless this one has it. */
tw_status tw_kept_import(tw_op *op, const tw_config *config, const char *id, const char *text);

/* Takes the turn to learn a task, which one run has at a time. *turn gets a descriptor to close. If
 * another run has the turn, it waits until that one is over, and *turn is -1. */
tw_status tw_kept_take_turn(tw_op *op, const tw_config *config, const tw_kept_key *key, int *turn);

/* [{id, path, task, url, steps, needs_model}] */
tw_status tw_kept_list(tw_op *op, const tw_config *config, cJSON **out);
/* Appends the id that a kept file's path has. */
void tw_kept_write_id(tw_buf *out, const char *path);
