/* What a run has really seen, gathered from its events. What the model typed or wrote is kept
 * apart, so that reading it back proves nothing. */
#pragma once

#include "agent/checks/seen_set.h"
#include "tools/session.h"

/* Start with {0}. One thread at a time. */
typedef struct {
    tw_seen_set given;   /* by the user */
    tw_seen_set seen;    /* on pages and in results */
    tw_seen_set typed;   /* into a page, before it was seen anywhere */
    tw_seen_set written; /* into a file or a note, before it was seen anywhere */
    tw_seen_set edited_files;
    cJSON *agents; /* {name: {url, params, read_source}}: what each agent is in the middle of */
    uint64_t last_page;
} tw_evidence;

/* own_agent is the one whose tasks and instructions come from the user. */
tw_status tw_evidence_add_event(tw_op *op, tw_evidence *evidence, const char *own_agent,
                                const tw_event *event);
tw_status tw_evidence_add_given(tw_op *op, tw_evidence *evidence, const char *text);
/* Each string in value counts as seen on a page. */
tw_status tw_evidence_add_seen(tw_op *op, tw_evidence *evidence, const cJSON *value);

/* Whether the model has written to a file of this name. */
bool tw_evidence_was_edited(const tw_evidence *evidence, const char *path);

/* Adds to the array `unseen` each number, email and URL in value that there is no evidence for,
 * once, and adds the URLs to unseen_urls too. */
tw_status tw_evidence_check(tw_op *op, const tw_evidence *evidence, const cJSON *value,
                            cJSON *unseen, cJSON *unseen_urls);

void tw_evidence_clear(tw_evidence *evidence);
