#include "batch/runner.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "agent/replay.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "batch/browsers.h"

struct tw_runner {
    const tw_config *config;
    tw_browsers browsers;
};

cJSON *tw_failed_result(const char *stop_reason, const char *text)
{
    return tw_json("{success:false, text:%s, ungrounded:[], stop_reason:%s, error:%s}", text,
                   stop_reason, text);
}

cJSON *tw_interrupted_result(const char *run_id)
{
    cJSON *result = tw_failed_result(
        "interrupted", "The task was interrupted after it had begun to act, so it was not run "
                       "again. Check what it did.");
    if (result && run_id)
        cJSON_AddStringToObject(result, "run_id", run_id);
    return result;
}

static tw_status check_options(tw_op *op, const tw_config *config)
{
    static const char *const refusals[][2] = {
        {"profile", "tasks share no profile; give a saved login with --storage-state"},
        {"save-storage-state",
         "every task would overwrite the file; save it with `tabwright login`"},
        {"save-flow", "every task would overwrite the file; save it with `tabwright run`"},
        {"update", "every task would rewrite the flow; use --heal, or `tabwright replay --update`"},
    };
    for (size_t i = 0; i < TW_COUNT(refusals); i++)
        if (tw_config_text(config, refusals[i][0]) || tw_config_flag(config, refusals[i][0]))
            return tw_op_fail(op, TW_EUSAGE, "--%s: %s", refusals[i][0], refusals[i][1]);
    const char *login = tw_config_text(config, "storage-state");
    if (login && !tw_file_exists(login))
        return tw_op_fail(op, TW_EUSAGE,
                          "--storage-state: there is no file %s; make one with `tabwright login`",
                          login);
    return TW_OK;
}

/* Each task has sockets and the journal's files open, and the usual soft limit is 1,024. */
static void allow_more_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

tw_status tw_runner_new(tw_op *op, const tw_config *config, tw_runner **out)
{
    tw_runner *runner = calloc(1, sizeof *runner);
    tw_browser *browser;
    if (!(*out = runner))
        return tw_op_nomem(op);
    runner->config = config;
    tw_browsers_init(&runner->browsers, config);
    allow_more_descriptors();
    tw_status rc = check_options(op, config);
    if (!rc && !(rc = tw_browsers_take(op, &runner->browsers, &browser))) {
        tw_browsers_give_back(&runner->browsers, browser, false);
        return TW_OK;
    }
    tw_runner_free(runner);
    *out = NULL;
    return rc;
}

void tw_runner_free(tw_runner *runner)
{
    if (runner)
        tw_browsers_clear(&runner->browsers);
    free(runner);
}

tw_status tw_runner_check(tw_op *op, const tw_config *config, const cJSON *job)
{
    const char *path = tw_json_string(job, "flow", NULL);
    tw_agent *agent;
    tw_result *none;
    tw_llm *llm;
    tw_status rc = check_options(op, config);
    if (rc || (rc = tw_agent_new(op, NULL, config, &agent)))
        return rc;
    const tw_flow_options check = {.vars = tw_json_get(job, "vars"), .check_only = true};
    if (path)
        rc = tw_agent_replay_test(op, agent, path, &check, NULL, &none);
    else if (job)
        rc = tw_session_llm(op, tw_agent_session(agent), &llm);
    tw_agent_free(agent);
    return rc;
}

/* ---- One job ---- */

static tw_status set_variable(tw_op *op, tw_config *config, const cJSON *var)
{
    char *pair = tw_format("%s=%s", var->string, var->valuestring);
    tw_status rc = pair ? tw_config_set(config, "var", pair) : tw_op_nomem(op);
    if (rc && pair)
        tw_op_set_message(op, "%s", tw_config_message(config));
    free(pair);
    return rc;
}

static tw_status set_workspace(tw_op *op, tw_config *config, const char *name)
{
    const char *shared = tw_config_text(config, "workspace");
    if (!shared)
        return TW_OK;
    char *own = tw_path_join(shared, name);
    tw_status rc = own ? tw_config_replace(op, config, "workspace", own) : tw_op_nomem(op);
    free(own);
    return rc;
}

/* These are all the options that a job can touch. */
static tw_status configure(tw_op *op, tw_config *config, const tw_attempt *attempt)
{
    static const char *const options[][2] = {
        {"url", "url"}, {"login", "storage-state"}, {"output_schema", "output-schema"}};
    const cJSON *var;
    tw_status rc = set_workspace(op, config, attempt->name);
    for (size_t i = 0; i < TW_COUNT(options) && !rc; i++) {
        const char *value = tw_json_string(attempt->job, options[i][0], NULL);
        if (value)
            rc = tw_config_replace(op, config, options[i][1], value);
    }
    cJSON_ArrayForEach(var, tw_json_get(attempt->job, "vars"))
        if (!rc && tw_json_get(attempt->job, "flow"))
            rc = set_variable(op, config, var);
    return rc;
}

typedef struct {
    tw_attempt *attempt;
    bool has_page;
    bool lost_page; /* to a crash of its tab or its browser */
} watch;

/* Opening the first page is not yet acting. */
static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    watch *w = user;
    tw_attempt *attempt = w->attempt;
    w->lost_page |= tw_json_bool(event->json, "outcome_unknown", false) ||
                    tw_json_is(event->json, "kind", "crashed") ||
                    tw_json_is(event->json, "kind", "restarted");
    if (!tw_str_equal(event->type, "action_started") || attempt->committed ||
        event->action->traits.reach == TW_REACH_LOOKS ||
        tw_json_bool(attempt->job, "safe_to_retry", false))
        return TW_OK;
    bool opens_first_page = !w->has_page && tw_action_param(event->action, TW_ROLE_URL);
    w->has_page = true;
    if (opens_first_page)
        return TW_OK;
    tw_status rc = attempt->before_acting(op, attempt->user);
    attempt->committed = !rc;
    return rc;
}

static tw_status run_in(tw_op *op, tw_browser *browser, const tw_config *config, watch *w)
{
    tw_attempt *attempt = w->attempt;
    const char *flow = tw_json_string(attempt->job, "flow", NULL);
    tw_agent *agent = NULL;
    tw_result *result = NULL;
    tw_status rc =
        tw_agent_open(op, &(tw_session_options){browser, config, .isolated = true}, &agent);
    if (!rc) {
        tw_agent_set_background(agent);
        rc = tw_session_listen(op, tw_agent_session(agent), hear, w);
    }
    if (!rc)
        rc = flow ? tw_agent_replay(op, agent, flow, &result)
                  : tw_agent_run(op, agent, tw_json_string(attempt->job, "task", ""), &result);
    cJSON_Delete(attempt->result);
    attempt->result = NULL;
    if (result && rc == TW_ECANCELLED && attempt->committed)
        attempt->result =
            tw_interrupted_result(tw_json_string(tw_result_fields(result), "run_id", NULL));
    else if (result)
        attempt->result = tw_json("%j", tw_result_fields(result));
    tw_result_free(result);
    tw_agent_free(agent);
    return rc;
}

static tw_status try_once(tw_op *op, tw_runner *runner, const tw_config *config, watch *w)
{
    tw_browser *browser;
    tw_status rc = tw_browsers_take(op, &runner->browsers, &browser);
    if (rc)
        return rc;
    rc = run_in(op, browser, config, w);
    tw_browsers_give_back(&runner->browsers, browser, rc == TW_EBROWSER);
    return rc;
}

/* A model goes on after a crash, but the first page and a flow's step cannot. */
static bool fell_to_crash(const watch *w, tw_status status)
{
    const cJSON *result = w->attempt->result;
    return status == TW_EBROWSER ||
           (w->lost_page && (status == TW_EFAILED || tw_json_is(result, "stop_reason", "failed")));
}

tw_status tw_runner_run(tw_op *op, tw_runner *runner, tw_attempt *attempt)
{
    watch first = {attempt};
    tw_config *config = tw_config_copy(runner->config);
    tw_status rc = config ? configure(op, config, attempt) : tw_op_nomem(op);
    /* Pictures cost little while one agent waits for its model, but here others need the time. */
    if (!rc && !tw_config_is_set(config, "journal-screenshots"))
        rc = tw_config_replace(op, config, "journal-screenshots", "off");
    if (!rc)
        rc = try_once(op, runner, config, &first);
    /* A neighbour may have brought the browser down. */
    if (fell_to_crash(&first, rc) && !attempt->committed)
        rc = try_once(op, runner, config, &(watch){attempt});
    if (!attempt->result)
        attempt->result = tw_failed_result("error", rc ? op->message : "out of memory");
    tw_config_free(config);
    return attempt->result ? rc : tw_op_nomem(op);
}
