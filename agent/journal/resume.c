#include "agent/journal/resume.h"

#include <stdlib.h>

#include "agent/journal/recording.h"
#include "agent/journal/state.h"
#include "agent/journal/unfinished.h"
#include "agent/replay.h"
#include "base/text/str.h"

tw_status tw_resume_configure(tw_op *op, tw_config *config, const char *name, char **run_id)
{
    tw_journal *journal = NULL;
    cJSON *run = NULL;
    *run_id = NULL;
    tw_status rc = tw_journal_open(op, config, false, &journal);
    if (!rc)
        rc = tw_journal_find_to_resume(op, journal, name, &run);
    if (!rc) {
        cJSON *options = tw_json_get(run, "options");
        cJSON_DeleteItemFromObjectCaseSensitive(options, TW_WITHHELD_OPTIONS);
        if ((rc = tw_config_import(op, config, options)))
            rc = tw_op_wrap(op, rc, "the options of run %s", tw_json_string(run, "id", ""));
    }
    if (!rc)
        rc = tw_str_set(op, run_id, tw_json_string(run, "id", ""));
    cJSON_Delete(run);
    tw_journal_free(journal);
    return rc;
}

static bool is_guard(const char *name)
{
    for (const tw_option_group *const *group = tw_option_groups; *group; group++)
        if (tw_option_find_in((*group)->options, name) &&
            (tw_str_equal((*group)->name, "guards") || tw_str_equal((*group)->name, "network")))
            return true;
    return tw_str_equal(name, "owner") || tw_str_equal(name, "sender");
}

/* A run never goes on with a guard silently gone, or past a proxy that it used to go through. */
static tw_status check_options(tw_op *op, const tw_config *config, const cJSON *run)
{
    const char *id = tw_json_string(run, "id", "");
    const cJSON *options = tw_json_get(run, "options"), *item;
    cJSON_ArrayForEach(item, tw_json_get(options, TW_WITHHELD_OPTIONS)) {
        if (cJSON_IsString(item) && !tw_config_is_set(config, item->valuestring))
            return tw_op_fail(op, TW_EUSAGE,
                              "run %s used --%s, which is not stored because it may hold a "
                              "credential: give it again",
                              id, item->valuestring);
    }
    cJSON_ArrayForEach(item, options) {
        if (is_guard(item->string) && !tw_config_is_set(config, item->string))
            return tw_op_fail(op, TW_EUSAGE,
                              "run %s had the option \"%s\", which this agent lacks: set it too",
                              id, item->string);
    }
    return TW_OK;
}

static tw_status check_resumable(tw_op *op, const cJSON *run, const char *text)
{
    const char *id = tw_json_string(run, "id", "");
    if (tw_json_get(run, "flow") && !tw_json_is(run, "status", "waiting"))
        return tw_op_fail(op, TW_EUSAGE, "run %s replayed a flow: replay that again instead", id);
    if (!text && tw_json_is(run, "status", "succeeded"))
        return tw_op_fail(op, TW_EUSAGE, "run %s has finished: add a follow-up to go on from it",
                          id);
    if (!text && tw_json_is(run, "status", "waiting"))
        return tw_op_fail(op, TW_EWAITING,
                          "run %s waits for an answer to its question: add the answer", id);
    return TW_OK;
}

typedef struct {
    tw_agent *agent;
    cJSON *unfinished;
} reloading;

static tw_status reload(tw_op *op, void *user, const cJSON *event, const void *attachment,
                        size_t attachment_size)
{
    reloading *state = user;
    (void)attachment, (void)attachment_size;
    if (tw_json_is(event, "type", "screenshot") && tw_json_get(event, "moment"))
        return TW_OK; /* the report's, which was never an event of the run */
    tw_status rc = tw_unfinished_follow(op, state->unfinished, event);
    return rc ? rc : tw_agent_reload_event(op, state->agent, event);
}

/* Reopens the run's tabs with its cookies, and appends what the model should know of that. */
static tw_status restore_browser(tw_op *op, tw_recording *recording, const char *run_id,
                                 tw_buf *news)
{
    unsigned char digest[TW_STATE_KEY_SIZE];
    bool has_secrets = tw_session_secrets_digest(recording->session, digest);
    tw_context *context = NULL;
    cJSON *snapshot = NULL;
    tw_status rc =
        tw_state_read(op, recording->journal, run_id, has_secrets ? digest : NULL, &snapshot);
    if (!rc && cJSON_IsObject(snapshot)) {
        rc = tw_session_context(op, recording->session, &context);
        if (!rc)
            rc = tw_context_restore(op, context, snapshot);
        if (!rc)
            tw_buf_puts(news, " Its tabs were reopened with their cookies, so what was typed and "
                              "not sent may be gone, and earlier indexes and tab ids are void.");
    }
    cJSON_Delete(snapshot);
    if (rc != TW_EBLOCKED && rc != TW_EFAILED)
        return rc;
    tw_buf_printf(news, " Its tabs and cookies could not all be restored: %s.", op->message);
    return TW_OK;
}

/* Locks the run, and reads it afresh, since it may have ended between the finding and the lock. */
static tw_status claim(tw_op *op, tw_journal *journal, const char *name, cJSON **run)
{
    cJSON *found = NULL;
    tw_status rc = tw_journal_find_to_resume(op, journal, name, &found);
    const char *id = tw_json_string(found, "id", "");
    if (!rc)
        rc = tw_journal_begin(op, journal, id, NULL, NULL);
    if (!rc)
        rc = tw_journal_find(op, journal, id, run);
    cJSON_Delete(found);
    return rc == TW_EBLOCKED ? TW_EUSAGE : rc;
}

static tw_status load(tw_op *op, tw_agent *agent, tw_recording *recording, const cJSON *run)
{
    const char *id = tw_json_string(run, "id", "");
    tw_llm *llm = NULL;
    reloading state = {agent, tw_json("{}")};
    tw_buf news = {0};
    tw_buf_puts(&news, "The run had stopped, and now goes on.");
    tw_status rc =
        state.unfinished ? tw_session_set_run_id(op, recording->session, id) : tw_op_nomem(op);
    if (!rc && !tw_json_get(run, "flow")) /* a missing key is found before any page is loaded */
        rc = tw_session_llm(op, recording->session, &llm);
    if (!rc)
        rc = tw_journal_read(op, recording->journal, id, false, reload, &state);
    tw_unfinished_write_action(&news, state.unfinished);
    if (!rc)
        rc = restore_browser(op, recording, id, &news);
    if (!rc && !(rc = tw_buf_check(op, &news))) {
        recording->active = true;
        rc = tw_session_emit(op, recording->session, "notice",
                             tw_json("{kind:'resumed', text:%s}", news.data));
    }
    if (!rc)
        rc = tw_unfinished_tell_of_subagents(op, recording->session, state.unfinished);
    cJSON_Delete(state.unfinished);
    tw_buf_clear(&news);
    return rc;
}

tw_status tw_agent_resume(tw_op *op, tw_agent *agent, const char *run_id, const char *text,
                          tw_result **out)
{
    tw_recording *recording = tw_agent_feature(agent, "journal");
    const tw_config *config = tw_session_config(tw_agent_session(agent));
    cJSON *run = NULL;
    *out = NULL;
    if (!recording)
        return tw_op_fail(op, TW_EUSAGE,
                          "resuming needs the journal, which \"no-journal\" turns off");
    if (recording->has_run || recording->broken)
        return tw_op_fail(op, TW_EUSAGE, "this agent has a run already: resume with a new agent");
    if (tw_str_blank(text))
        text = NULL;

    tw_status rc = tw_agent_end_driving(op, agent);
    tw_journal_free(recording->journal);
    recording->journal = NULL;
    recording->saved_hash = 0;
    if (!rc)
        rc = tw_journal_open(op, config, false, &recording->journal);
    if (!rc && !(rc = claim(op, recording->journal, run_id, &run)) &&
        !(rc = check_resumable(op, run, text)) && !(rc = check_options(op, config, run)))
        rc = load(op, agent, recording, run);
    if (!rc)
        rc = tw_json_get(run, "flow") ? tw_agent_resume_flow(op, agent, text, out)
                                      : tw_agent_continue(op, agent, text, out);
    cJSON_Delete(run);
    if (!*out) { /* it never began, so others may take the run */
        recording->active = recording->has_run = false;
        tw_journal_free(recording->journal);
        recording->journal = NULL;
    }
    return rc;
}
