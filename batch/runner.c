#include "batch/runner.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "agent/replay.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "batch/browsers.h"
#include "batch/learning.h"

struct tw_runner {
    const tw_config *config;
    tw_browsers browsers;
    tw_throttle throttle;
};

bool tw_may_run_again(bool safe_to_retry, const char *wrote)
{
    return safe_to_retry || tw_str_equal(wrote, "no");
}

bool tw_attempt_may_run_again(const tw_attempt *attempt)
{
    return !attempt->committed || tw_json_is(attempt->result, "wrote", "no");
}

cJSON *tw_failed_result(const char *stop_reason, const char *text)
{
    return tw_json("{success:false, text:%s, ungrounded:[], stop_reason:%s, error:%s, wrote:'no'}",
                   text, stop_reason, text);
}

cJSON *tw_interrupted_result(const char *run_id, const char *worker)
{
    tw_buf text = {0};
    tw_buf_puts(&text, "The task was interrupted after it had begun to act, so it was not run "
                       "again. Check what it did");
    if (worker)
        tw_buf_printf(&text, " on worker %s", worker);
    if (run_id)
        tw_buf_printf(&text, ": tabwright runs show %s", run_id);
    cJSON *result = text.failed ? NULL : tw_failed_result("interrupted", text.data);
    tw_buf_clear(&text);
    if (!result ||
        !tw_json_merge(&(tw_op){0}, result, tw_json("{wrote:'maybe', run_id:%s}", run_id)))
        return result;
    cJSON_Delete(result);
    return NULL;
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

tw_status tw_runner_new(tw_op *op, const tw_config *config, int jobs,
                        const tw_batch_listener *listener, tw_runner **out)
{
    tw_runner *runner = calloc(1, sizeof *runner);
    tw_browser *browser;
    if (!(*out = runner))
        return tw_op_nomem(op);
    runner->config = config;
    tw_browsers_init(&runner->browsers, config);
    tw_throttle_init(&runner->throttle, jobs, listener);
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
    if (!runner)
        return;
    tw_browsers_clear(&runner->browsers);
    tw_throttle_clear(&runner->throttle);
    free(runner);
}

tw_throttle *tw_runner_throttle(tw_runner *runner)
{
    return &runner->throttle;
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
    if (!rc)
        rc = tw_learning_configure(op, config, attempt->job);
    cJSON_ArrayForEach(var, tw_json_get(attempt->job, "vars"))
        if (!rc && (tw_json_get(attempt->job, "flow") || tw_config_flag(config, "reuse")))
            rc = set_variable(op, config, var);
    return rc;
}

typedef struct {
    tw_attempt *attempt;
    tw_writes writes;
    bool has_page;
    bool lost_page; /* to a crash of its tab or its browser */
} watch;

/* Opening the first page is not yet acting, so what that page sends by itself is no write. */
static tw_status begin_acting(tw_op *op, watch *w, const tw_event *event)
{
    tw_attempt *attempt = w->attempt;
    bool opens_first_page = !w->has_page && tw_action_param(event->action, TW_ROLE_URL);
    w->has_page = true;
    if (opens_first_page)
        return TW_OK;
    if (!tw_json_bool(attempt->job, "safe_to_retry", false)) {
        tw_status rc =
            attempt->before_acting(op, attempt->user, tw_json_string(event->json, "run_id", ""));
        if (rc)
            return rc;
        attempt->committed = true;
    }
    w->writes.counting = true;
    return TW_OK;
}

static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    watch *w = user;
    bool was_cut_off = tw_json_bool(event->json, "outcome_unknown", false);
    w->lost_page |= was_cut_off || tw_json_is(event->json, "kind", "crashed") ||
                    tw_json_is(event->json, "kind", "restarted");
    tw_reach reach = event->action ? event->action->traits.reach : TW_REACH_LOOKS;
    if (reach == TW_REACH_LOOKS)
        return TW_OK;
    bool starts = tw_str_equal(event->type, "action_started");
    tw_status rc = starts && !w->writes.counting ? begin_acting(op, w, event) : TW_OK;
    /* The browser cannot tell what these did. */
    bool passes_browser = reach == TW_REACH_OUTSIDE || reach == TW_REACH_UNSTATED;
    if (w->writes.counting && (was_cut_off || (starts && passes_browser)))
        w->writes.unsure++;
    return rc;
}

/* How long a tab takes to open shows how busy the browser is, whatever the site. */
static tw_status open_tab(tw_op *op, tw_throttle *throttle, tw_session *session)
{
    tw_page *page;
    tw_status rc = tw_throttle_begin_opening(op, throttle);
    if (rc)
        return rc;
    int64_t started = tw_now_ms();
    rc = tw_session_page(op, session, &page);
    tw_throttle_end_opening(throttle, rc ? -1 : tw_now_ms() - started);
    return rc;
}

static tw_status run_in(tw_op *op, tw_runner *runner, tw_browser *browser, const tw_config *config,
                        watch *w)
{
    tw_attempt *attempt = w->attempt;
    const char *flow = tw_json_string(attempt->job, "flow", NULL);
    const tw_session_options options = {browser, config, .isolated = true, .writes = &w->writes};
    tw_agent *agent = NULL;
    tw_result *result = NULL;
    tw_status rc = tw_agent_open(op, &options, &agent);
    if (!rc) {
        tw_agent_set_background(agent);
        rc = tw_session_listen(op, tw_agent_session(agent), hear, w);
    }
    if (!rc && tw_throttle_applies(&runner->throttle))
        rc = open_tab(op, &runner->throttle, tw_agent_session(agent));
    if (!rc)
        rc = flow ? tw_agent_replay(op, agent, flow, &result)
                  : tw_agent_run(op, agent, tw_json_string(attempt->job, "task", ""), &result);
    if (result && rc == TW_ECANCELLED && attempt->committed)
        attempt->result =
            tw_interrupted_result(tw_json_string(tw_result_fields(result), "run_id", NULL), NULL);
    else if (result)
        attempt->result = tw_json("%j", tw_result_fields(result));
    tw_learning_share(attempt->job, attempt->result);
    tw_result_free(result);
    tw_agent_free(agent);
    return rc;
}

static tw_status try_once(tw_op *op, tw_runner *runner, const tw_config *config, watch *w)
{
    tw_attempt *attempt = w->attempt;
    tw_browser *browser;
    cJSON_Delete(attempt->result);
    attempt->result = NULL;
    tw_status rc = tw_browsers_take(op, &runner->browsers, &browser);
    if (!rc) {
        rc = run_in(op, runner, browser, config, w);
        tw_browsers_give_back(&runner->browsers, browser, rc == TW_EBROWSER);
    }
    if (!attempt->result)
        attempt->result = tw_failed_result("error", rc ? op->message : "out of memory");
    /* The context is closed by now, so the tally is final. */
    const char *wrote = w->writes.taken ? "yes" : w->writes.unsure ? "maybe" : "no";
    if (attempt->result && !tw_json_set(op, attempt->result, "wrote", tw_json("%s", wrote)))
        return rc;
    cJSON_Delete(attempt->result);
    attempt->result = NULL;
    return tw_op_nomem(op);
}

/* Whether its neighbours may be to blame. A model goes on after a crash, but the first page and a
 * flow's step cannot. */
static bool fell_to_neighbours(const watch *w, tw_status status, bool starved)
{
    const cJSON *result = w->attempt->result;
    bool step_failed = status == TW_EFAILED || tw_json_is(result, "stop_reason", "failed");
    bool timed_out = status == TW_ETIMEOUT || tw_json_is(result, "stop_reason", "timeout");
    return status == TW_EBROWSER || (w->lost_page && step_failed) ||
           (starved && (step_failed || timed_out));
}

tw_status tw_runner_run(tw_op *op, tw_runner *runner, tw_attempt *attempt)
{
    watch first = {attempt};
    int64_t started = tw_now_ms();
    tw_config *config = tw_config_copy(runner->config);
    tw_status rc = config ? configure(op, config, attempt) : tw_op_nomem(op);
    /* Pictures cost little while one agent waits for its model, but here others need the time. */
    if (!rc && !tw_config_is_set(config, "journal-screenshots"))
        rc = tw_config_replace(op, config, "journal-screenshots", "off");
    if (!rc)
        rc = try_once(op, runner, config, &first);
    else
        attempt->result = tw_failed_result("error", op->message);
    if (fell_to_neighbours(&first, rc, tw_throttle_starved_since(&runner->throttle, started)) &&
        tw_attempt_may_run_again(attempt) && !(rc = tw_throttle_queue_again(op, &runner->throttle)))
        rc = try_once(op, runner, config, &(watch){attempt});
    tw_config_free(config);
    return attempt->result ? rc : tw_op_nomem(op);
}
