/* A batch under way: its rows, their results, and what it takes to resume it after a kill. */
#pragma once

#include "batch/results/output.h"

enum { TW_BATCH_ID_SIZE = 17 };

typedef struct {
    tw_rows *rows;
    const tw_batch_listener *listener;
    tw_output output;
    tw_batch_counts counts;
    char id[TW_BATCH_ID_SIZE]; /* a resumed batch keeps it */
    bool remote;               /* its rows go to workers */
    /* OUTPUT.state, while the batch is unfinished: a header, then the key and the run of each row
     * that acts. */
    char *state_path;
    int state_fd;
    bool lost_result; /* one could not be written */
    pthread_mutex_t lock;
} tw_batch;

typedef struct {
    const char *output;
    bool resume, remote;
    const tw_batch_listener *listener; /* must outlive the batch */
    const char *encoding;              /* option "encoding" */
} tw_batch_options;

/* Close the batch whatever the status. */
tw_status tw_batch_open(tw_op *op, tw_rows *rows, const tw_batch_options *options, tw_batch *out);
void tw_batch_close(tw_batch *batch);

/* Both are safe from any thread. A row keeps its first result. */
tw_status tw_batch_record(tw_op *op, tw_batch *batch, tw_row_entry *entry, const cJSON *result);
tw_status tw_batch_note_acting(tw_op *op, tw_batch *batch, const char *key, const char *run_id);

/* Finds what would fail many rows alike, before any of them runs. */
tw_status tw_batch_check(tw_op *op, const tw_rows *rows, const tw_config *config);
/* Runs the rows that are not done on this machine. */
tw_status tw_batch_run(tw_op *op, tw_batch *batch, const tw_config *config, int jobs);
