#include "agent/journal/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/journal/state.h"
#include "base/text/encoding.h"
#include "base/text/str.h"

enum { SNAPSHOT_LIMIT_MS = 10000 };

static bool mask_text(void *session, const char *text, tw_buf *out)
{
    tw_session_mask(session, text, out);
    return true;
}

static tw_status list_withheld(tw_op *op, const tw_config *config, cJSON *options)
{
    tw_status rc = TW_OK;
    for (const tw_option_group *const *group = tw_option_groups; *group; group++) {
        for (const tw_option *option = (*group)->options; !rc && option->name; option++) {
            const char *address = option->is_address ? tw_config_text(config, option->name) : NULL;
            if (!tw_option_withholds(option, address) || !tw_config_is_set(config, option->name))
                continue;
            if (!tw_json_get(options, TW_WITHHELD_OPTIONS))
                rc = tw_json_set(op, options, TW_WITHHELD_OPTIONS, cJSON_CreateArray());
            if (!rc)
                rc = tw_json_push(op, tw_json_get(options, TW_WITHHELD_OPTIONS),
                                  tw_json("%s", option->name));
        }
    }
    return rc;
}

static tw_status options_to_store(tw_op *op, tw_session *session, cJSON **out)
{
    const tw_config *config = tw_session_config(session);
    if (!(*out = tw_config_export(config)))
        return tw_op_nomem(op);
    cJSON_DeleteItemFromObjectCaseSensitive(*out, "home"); /* so that a home can be moved */
    tw_status rc = TW_OK;
    cJSON *value;
    cJSON_ArrayForEach(value, *out) {
        /* A secret such as a user's name may be part of a path, which has to work again. */
        const tw_option *option = tw_option_find(value->string);
        if (!rc && !(option && option->type == TW_OPTION_PATH))
            rc = tw_json_filter(op, value, mask_text, session);
    }
    return rc ? rc : list_withheld(op, config, *out);
}

static tw_status begin_run(tw_op *op, tw_recording *recording, const cJSON *started)
{
    const char *run_id = tw_session_run_id(recording->session);
    bool is_new = !recording->journal;
    cJSON *options = NULL;
    tw_status rc = options_to_store(op, recording->session, &options);
    if (!rc && is_new)
        rc = tw_journal_open(op, tw_session_config(recording->session), true, &recording->journal);
    if (!rc)
        rc = tw_journal_begin(op, recording->journal, run_id, started, options);
    recording->has_run |= tw_json_is(started, "type", "run_started");
    recording->is_flow = tw_json_get(started, "flow") != NULL;
    if (!rc && is_new)
        rc = tw_state_write(op, recording->journal, run_id, "null", NULL);
    recording->active = !rc;
    cJSON_Delete(options);
    return rc;
}

/* A secret that was typed may now be in a tab's URL or a cookie. */
static tw_status write_state(tw_op *op, tw_recording *recording, const char *text)
{
    unsigned char digest[TW_STATE_KEY_SIZE];
    tw_buf masked = {0};
    bool seal = tw_session_secrets_digest(recording->session, digest);
    if (seal) {
        tw_session_mask(recording->session, text, &masked);
        seal = masked.failed || strcmp(tw_buf_text(&masked), text) != 0;
    }
    tw_buf_clear(&masked);
    return tw_state_write(op, recording->journal, tw_session_run_id(recording->session), text,
                          seal ? digest : NULL);
}

static tw_status save_browser(tw_op *op, tw_recording *recording)
{
    tw_context *context = NULL;
    cJSON *snapshot = NULL;
    tw_op brief;
    tw_op_init(&brief, op, SNAPSHOT_LIMIT_MS);
    /* If the browser does not answer, what was saved before is the best that there is. */
    if (!tw_session_started_page(recording->session) ||
        tw_session_context(&brief, recording->session, &context) ||
        tw_context_snapshot(&brief, context, &snapshot))
        return TW_OK;

    char *text = tw_json_print(snapshot);
    cJSON_Delete(snapshot);
    if (!text)
        return tw_op_nomem(op);
    uint64_t hash = tw_hash(text, strlen(text));
    tw_status rc = hash == recording->saved_hash ? TW_OK : write_state(op, recording, text);
    recording->saved_hash = hash;
    free(text);
    return rc;
}

static const char *status_of(const cJSON *result)
{
    if (tw_json_bool(result, "success", false))
        return "succeeded";
    if (tw_json_string(result, "question", NULL))
        return "waiting";
    return tw_json_is(result, "stop_reason", "cancelled") ? "interrupted" : "failed";
}

/* A task can go on after any action, and a flow only from a question. */
static bool is_resume_point(const tw_recording *recording, const char *type, const cJSON *event)
{
    if (recording->is_flow)
        return tw_str_equal(type, "run_finished") &&
               tw_str_equal(status_of(tw_json_get(event, "result")), "waiting");
    return tw_str_equal(type, "action_finished") ||
           (tw_str_equal(type, "observed") && !recording->saved_hash);
}

/* A failure takes nothing from this run's record, and the next run tries again. */
static void trim(tw_op *op, tw_recording *recording)
{
    tw_op trimming;
    tw_op_init(&trimming, op, 0);
    tw_journal_trim(&trimming, recording->journal,
                    tw_config_text(tw_session_config(recording->session), "journal-keep"));
}

static tw_status record(tw_op *op, tw_recording *recording, const tw_event *event, bool own)
{
    const char *type = own ? event->type : "";
    tw_status rc = TW_OK;
    if (tw_str_equal(type, "run_started") || tw_str_equal(type, "driving_started"))
        rc = begin_run(op, recording, event->json);
    if (rc || !recording->active)
        return rc;

    if (recording->is_flow && tw_str_equal(type, "action_started") &&
        tw_json_get(event->json, "target"))
        tw_camera_shoot_action(op, recording->camera, recording->step);

    /* Saved first, so that the journal never tells of a login whose cookie is lost. */
    if (is_resume_point(recording, type, event->json))
        rc = save_browser(op, recording);
    if (!rc)
        rc = tw_journal_append(op, recording->journal, event->json, event->attachment,
                               event->attachment_size);
    if (!rc && (tw_str_equal(type, "run_finished") || tw_str_equal(type, "driving_finished"))) {
        const char *status = status_of(tw_json_get(event->json, "result"));
        /* Driving after a task or a flow does not change how that ended. */
        if (tw_str_equal(type, "run_finished"))
            recording->status = status;
        recording->active = false;
        trim(op, recording);
        rc = tw_journal_end(op, recording->journal, recording->status ? recording->status : status);
    }
    return rc;
}

/* The run goes on unrecorded. It must not be resumed from a record that ends too soon. */
static void give_up(tw_op *op, tw_recording *recording)
{
    snprintf(recording->warning, sizeof recording->warning,
             "This run is not recorded, and cannot be resumed: %.900s", op->message);
    if (recording->journal) {
        tw_state_remove(op, recording->journal, tw_session_run_id(recording->session));
        tw_journal_end(op, recording->journal, NULL);
    }
    recording->broken = true;
    recording->active = false;
}

tw_status tw_recording_hear(tw_op *op, void *user, const tw_event *event)
{
    tw_recording *recording = user;
    bool own = tw_json_is(event->json, "agent", tw_session_agent_name(recording->session));
    /* A subagent's events come on its own thread, which must leave the parent's step alone. */
    if (own)
        recording->step = tw_json_int(event->json, "step", 0);
    if (recording->subagent || recording->broken)
        return TW_OK;

    tw_op writing; /* keeps op's message, which may be why the run is ending */
    tw_op_init(&writing, op, 0);
    tw_status rc = record(&writing, recording, event, own);
    if (rc == TW_ENOMEM || rc == TW_EBLOCKED)
        return tw_op_adopt(op, &writing, rc);
    if (rc)
        give_up(&writing, recording);
    return TW_OK;
}
