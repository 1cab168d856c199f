/* The record of every run, in SQLite under the home. Any number of processes may have it open;
 * one tw_journal serves one thread at a time. */
#pragma once

#include "base/config.h"

typedef struct tw_journal tw_journal;

/* Without `create`, a home that has no journal reads as one with no runs, and nothing is written.
 * A journal from a newer release is TW_EUSAGE. */
tw_status tw_journal_open(tw_op *op, const tw_config *config, bool create, tw_journal **out);
void tw_journal_free(tw_journal *journal);

/* ---- Reading ---- */

/* A run is {id, task or flow, model, status, started, updated, steps, usage, options}, and
 * has `background` if a queue or a schedule started it. Its status
 * is running, succeeded, failed, waiting, interrupted or crashed; its options are from
 * tw_config_export(). */

/* name is an id, a start or end of one that no other has, or "last". Anything else is TW_EUSAGE. */
tw_status tw_journal_find(tw_op *op, tw_journal *journal, const char *name, cJSON **run);
/* The same for a run to go on with. If the last run is alive or in the background, "last" means the
 * one that waits for an answer. */
tw_status tw_journal_find_to_resume(tw_op *op, tw_journal *journal, const char *name, cJSON **run);
/* Newest first, without their options. A NULL status means any, and a limit of 0 all. */
tw_status tw_journal_list(tw_op *op, tw_journal *journal, const char *status, int limit,
                          cJSON **runs);

/* attachment is a request's body or a screenshot; NULL if there is none, or none was asked for. */
typedef tw_status (*tw_journal_visitor)(tw_op *op, void *user, const cJSON *event,
                                        const void *attachment, size_t attachment_size);

/* Visits a run's events (docs/reference/events.md), its subagents' too, in order. */
tw_status tw_journal_read(tw_op *op, tw_journal *journal, const char *run_id, bool attachments,
                          tw_journal_visitor visit, void *user);

/* Opens the journal, finds a run by name and gives it with an array of all its events. */
tw_status tw_journal_load(tw_op *op, const tw_config *config, const char *name, cJSON **run,
                          cJSON **events);

/* ---- Writing ---- */

/* Adds the run if it is new, and marks it as running until tw_journal_end(), tw_journal_free() or
 * the death of the process. `started` is its first event, or NULL for a run that exists.
 * TW_EBLOCKED if it is running somewhere else. */
tw_status tw_journal_begin(tw_op *op, tw_journal *journal, const char *run_id, const cJSON *started,
                           const cJSON *options);
/* Commits one event of the run that its `run` names. */
tw_status tw_journal_append(tw_op *op, tw_journal *journal, const cJSON *event,
                            const void *attachment, size_t attachment_size);
/* With a NULL status, the run keeps the one that it had. */
tw_status tw_journal_end(tw_op *op, tw_journal *journal, const char *status);

/* ---- Pruning ---- */

/* Removes a run with its resume state. TW_EBLOCKED if it is running. */
tw_status tw_journal_remove(tw_op *op, tw_journal *journal, const char *run_id);
/* Gives the space of what was removed back to the file system. */
tw_status tw_journal_shrink(tw_op *op, tw_journal *journal);
/* Removes old runs as `keep`, a tw_retention or NULL, asks. It spares this connection's own run,
 * and those that are running or wait for an answer. */
tw_status tw_journal_trim(tw_op *op, tw_journal *journal, const char *keep);
/* Of all its files. It need not exist. */
tw_status tw_journal_size(tw_op *op, const tw_config *config, int64_t *bytes);
