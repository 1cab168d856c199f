#include "agent/subagents/crew.h"

#include <stdlib.h>
#include <string.h>

#include "agent/internal.h"
#include "base/system/process.h"
#include "base/text/str.h"

enum { MAX_NAME = 32 };

typedef struct member {
    tw_crew *crew;
    char *name;
    char *task;
    tw_agent *agent; /* NULL once its tabs have been closed */
    tw_op op;
    pthread_t thread;
    bool has_thread;
    bool reported; /* the parent's model has read the outcome */
    bool listed;   /* a result of the parent has named it */
    /* Under the crew's lock. */
    bool running;
    cJSON *outcome; /* NULL while it runs, or if memory ran out */
    struct member *next;
} member;

struct tw_crew {
    tw_agent *parent;
    member *members; /* oldest first */
    pthread_mutex_t lock;
    pthread_cond_t finished;
    /* The cap holds across all levels: this is the top crew's own_running. */
    atomic_int *running;
    atomic_int own_running;
};

tw_status tw_crew_new(tw_op *op, tw_agent *parent, tw_crew **out)
{
    tw_crew *crew = *out = calloc(1, sizeof *crew);

    if (!crew)
        return tw_op_nomem(op);
    crew->parent = parent;
    crew->running = &crew->own_running;
    pthread_mutex_init(&crew->lock, NULL);
    tw_cond_init(&crew->finished);
    return TW_OK;
}

static int option(const tw_crew *crew, const char *name)
{
    return (int)tw_config_integer(tw_session_config(crew->parent->session), name);
}

static cJSON *outcome_of(const member *m, tw_status status, const tw_result *result)
{
    const cJSON *fields = tw_result_fields(result);
    const char *never_began = status == TW_ECANCELLED ? "cancelled" : "error";

    return tw_json("{name:%s, task:%s, success:%b, text:%s, stop_reason:%s, ungrounded:%j, "
                   "files:%j, steps:%d, usage:%j}",
                   m->name, m->task, tw_result_success(result),
                   result ? tw_result_text(result) : tw_op_message(&m->op),
                   tw_json_string(fields, "stop_reason", never_began),
                   tw_json_get(fields, "ungrounded"), tw_json_get(fields, "files"),
                   tw_json_int(fields, "steps", 0), tw_json_get(fields, "usage"));
}

static void *work(void *argument)
{
    member *m = argument;
    const char *task = m->task;

    while (task) {
        tw_result *result = NULL;
        tw_status rc = tw_agent_run(&m->op, m->agent, task, &result);
        pthread_mutex_lock(&m->crew->lock);
        /* A message that came just as it finished is not lost. */
        bool goes_on = !rc && tw_agent_has_instructions(m->agent) &&
                       tw_json_is(tw_result_fields(result), "stop_reason", "done");
        task = goes_on ? "Revise your answer to the earlier request by what is added below." : NULL;
        if (!goes_on) {
            m->outcome = outcome_of(m, rc, result);
            m->running = false;
            atomic_fetch_sub(m->crew->running, 1);
            pthread_cond_broadcast(&m->crew->finished);
        }
        pthread_mutex_unlock(&m->crew->lock);
        tw_result_free(result);
    }
    return NULL;
}

static void join(member *m)
{
    if (m->has_thread)
        pthread_join(m->thread, NULL);
    m->has_thread = false;
}

static bool is_running(member *m)
{
    pthread_mutex_lock(&m->crew->lock);
    bool running = m->running;
    pthread_mutex_unlock(&m->crew->lock);
    return running;
}

static tw_status reserve_place(tw_op *op, tw_crew *crew)
{
    int cap = option(crew, "subagents");

    if (atomic_fetch_add(crew->running, 1) < cap)
        return TW_OK;
    atomic_fetch_sub(crew->running, 1);
    return tw_op_fail(op, TW_EFAILED,
                      "the limit of %d subagents at once is reached; use wait_agents or "
                      "terminate_agent first",
                      cap);
}

/* For a member that has no thread and whose place is reserved. */
static tw_status launch(tw_op *op, member *m, const char *task)
{
    tw_status rc = tw_str_set(op, &m->task, task);

    if (rc)
        return rc;
    cJSON_Delete(m->outcome);
    m->outcome = NULL;
    m->reported = m->listed = false;
    m->running = true;
    tw_op_init(&m->op, NULL, 0);
    rc = tw_thread_start(op, &m->thread, work, m);
    m->has_thread = !rc;
    if (rc)
        m->running = false;
    return rc;
}

static member *find(const tw_crew *crew, const char *name)
{
    member *m = crew->members;

    while (m && !tw_str_equal(m->name, name))
        m = m->next;
    return m;
}

static tw_status require(tw_op *op, const tw_crew *crew, const char *name, member **out)
{
    if (!(*out = find(crew, name)))
        return tw_op_fail(op, TW_EFAILED, "there is no subagent named \"%s\"", name);
    return TW_OK;
}

static tw_status choose_name(tw_op *op, const tw_crew *crew, const char *wanted, char **name)
{
    if (tw_str_blank(wanted)) {
        for (int serial = 1; (*name = tw_format("agent-%d", serial)) && find(crew, *name); serial++)
            free(*name);
        return *name ? TW_OK : tw_op_nomem(op);
    }
    if (find(crew, wanted) || !strcmp(wanted, "main"))
        return tw_op_fail(op, TW_EFAILED, "the name \"%s\" is taken", wanted);
    for (const char *at = wanted; *at; at++)
        if (at - wanted == MAX_NAME || (unsigned char)*at < ' ' || strchr("/<>", *at))
            return tw_op_fail(op, TW_EFAILED, "a name is one line of up to %d bytes, without / < >",
                              MAX_NAME);
    return tw_str_set(op, name, wanted);
}

/* The parent's options, and so all of its guards, less what belongs to the top task alone. */
static tw_status configure(tw_op *op, const tw_crew *crew, const char *url, tw_config *config)
{
    static const char *const not_inherited[] = {
        "url",    "output-schema", "judge",         "timeout", "save-flow", "save-storage-state",
        "prompt", "system-file",   "storage-state",
    };
    int depth = option(crew, "subagent-depth") - 1;
    const char digit[] = {(char)('0' + depth), '\0'};
    tw_status rc;

    for (size_t i = 0; i < TW_COUNT(not_inherited); i++)
        tw_config_unset(config, not_inherited[i]);
    if ((rc = tw_config_replace(op, config, "prompt-mode", "minimal")) ||
        (rc = tw_config_replace(op, config, depth ? "subagent-depth" : "subagents", digit)))
        return rc;
    return tw_str_blank(url) ? TW_OK : tw_config_replace(op, config, "url", url);
}

static tw_status open_agent(tw_op *op, tw_crew *crew, member *m, const char *url)
{
    tw_agent *parent = crew->parent;
    tw_config *config = tw_config_copy(tw_session_config(parent->session));
    /* Events are told apart by name, so a deeper one carries its parent's. */
    char *name = parent->is_subagent
                     ? tw_format("%s/%s", tw_session_agent_name(parent->session), m->name)
                     : tw_format("%s", m->name);
    tw_session_options options = {
        .config = config, .parent = parent->session, .agent_name = name, .isolated = true};
    tw_context *context;
    tw_status rc = config && name ? configure(op, crew, url, config) : tw_op_nomem(op);

    if (!rc && !(rc = tw_agent_open_under(op, parent, &options, &m->agent))) {
        tw_crew *own_crew = tw_agent_feature(m->agent, "subagents");
        if (own_crew)
            own_crew->running = crew->running;
        m->agent->budget = parent->budget;
        /* On this thread, since it copies the logins of the parent's context. */
        rc = tw_session_context(op, m->agent->session, &context);
    }
    free(name);
    tw_config_free(config);
    return rc;
}

/* A finished subagent keeps its tabs for follow-ups, but only the latest few do. */
static void close_idle(tw_crew *crew)
{
    int open = 0;

    for (const member *m = crew->members; m; m = m->next)
        open += m->agent != NULL;
    for (member *m = crew->members; m && open >= 2 * option(crew, "subagents"); m = m->next) {
        if (!m->agent || is_running(m))
            continue;
        join(m);
        tw_agent_free(m->agent);
        m->agent = NULL;
        open--;
    }
}

static void free_member(member *m)
{
    if (!m)
        return;
    tw_agent_free(m->agent);
    cJSON_Delete(m->outcome);
    free(m->task);
    free(m->name);
    free(m);
}

tw_status tw_crew_start(tw_op *op, tw_crew *crew, const char *name, const char *task,
                        const char *url, const char **given_name)
{
    tw_status rc;

    if (tw_str_blank(task))
        return tw_op_fail(op, TW_EFAILED, "the task is empty");
    if ((rc = reserve_place(op, crew)))
        return rc;
    close_idle(crew);
    member *m = calloc(1, sizeof *m);
    if (m)
        m->crew = crew;
    rc = m ? choose_name(op, crew, name, &m->name) : tw_op_nomem(op);
    if (rc || (rc = open_agent(op, crew, m, url)) || (rc = launch(op, m, task))) {
        atomic_fetch_sub(crew->running, 1);
        free_member(m);
        return rc;
    }
    member **end = &crew->members;
    while (*end)
        end = &(*end)->next;
    *end = m;
    *given_name = m->name;
    return TW_OK;
}

tw_status tw_crew_send(tw_op *op, tw_crew *crew, const char *name, const char *message)
{
    member *m;
    tw_status rc = require(op, crew, name, &m);

    if (rc)
        return rc;
    if (tw_str_blank(message))
        return tw_op_fail(op, TW_EFAILED, "the message is empty");
    if (!m->agent)
        return tw_op_fail(op, TW_EFAILED, "%s has been closed; create a new subagent", name);
    pthread_mutex_lock(&crew->lock);
    bool running = m->running;
    if (running && tw_agent_instruct(m->agent, message))
        rc = tw_op_nomem(op);
    pthread_mutex_unlock(&crew->lock);
    if (running || (rc = reserve_place(op, crew)))
        return rc;
    join(m);
    if ((rc = launch(op, m, message)))
        atomic_fetch_sub(crew->running, 1);
    return rc;
}

static void write_list(tw_buf *out, const char *label, const cJSON *list)
{
    const cJSON *item;

    cJSON_ArrayForEach(item, list)
        tw_buf_printf(out, "%s%s%s", item == list->child ? label : "", item->valuestring,
                      item->next ? ", " : "\n");
}

/* With the lock held, or after join(). */
static void report_on(member *m, tw_buf *out)
{
    if (m->running) {
        tw_buf_printf(out, "%s is still running.\n", m->name);
        return;
    }
    m->reported = true;
    tw_buf_printf(out, "%s %s (%s): %s\n", m->name,
                  tw_json_bool(m->outcome, "success", false) ? "succeeded" : "failed",
                  tw_json_string(m->outcome, "stop_reason", "error"),
                  tw_json_string(m->outcome, "text", "out of memory"));
    write_list(out, "Its files: ", tw_json_get(m->outcome, "files"));
    write_list(
        out, "It never saw these, so do not rely on them: ", tw_json_get(m->outcome, "ungrounded"));
}

static bool is_awaited(const member *m, const cJSON *names)
{
    return names && names->child ? tw_json_contains(names, m->name) : !m->reported;
}

static bool any_awaited_runs(const tw_crew *crew, const cJSON *names)
{
    for (const member *m = crew->members; m; m = m->next)
        if (m->running && is_awaited(m, names))
            return true;
    return false;
}

tw_status tw_crew_wait(tw_op *op, tw_crew *crew, const cJSON *names, int64_t timeout_ms,
                       tw_buf *report)
{
    const cJSON *name;
    member *m;
    tw_op waiting;
    tw_status rc = TW_OK;

    cJSON_ArrayForEach(name, names)
        if ((rc = require(op, crew, name->valuestring, &m)))
            return rc;
    tw_op_init(&waiting, op, timeout_ms);
    pthread_mutex_lock(&crew->lock);
    while (!rc && any_awaited_runs(crew, names))
        rc = tw_op_wait(&waiting, &crew->finished, &crew->lock);
    for (m = crew->members; m; m = m->next)
        if (is_awaited(m, names))
            report_on(m, report);
    pthread_mutex_unlock(&crew->lock);
    if (!report->size && !report->failed)
        return tw_op_fail(op, TW_EFAILED, "no subagent is running or has anything to report");
    return tw_op_check(op);
}

tw_status tw_crew_stop(tw_op *op, tw_crew *crew, const char *name, tw_buf *report)
{
    member *m;
    tw_status rc = require(op, crew, name, &m);

    if (rc)
        return rc;
    tw_op_cancel(&m->op);
    join(m);
    report_on(m, report);
    tw_agent_free(m->agent);
    m->agent = NULL;
    return TW_OK;
}

static void stop_all(tw_crew *crew)
{
    for (member *m = crew->members; m; m = m->next)
        tw_op_cancel(&m->op);
    for (member *m = crew->members; m; m = m->next)
        join(m);
}

void tw_agent_stop_subagents(tw_agent *agent)
{
    tw_crew *crew = tw_agent_feature(agent, "subagents");

    if (crew)
        stop_all(crew);
}

tw_status tw_crew_dismiss(tw_op *op, tw_crew *crew, cJSON **out)
{
    stop_all(crew);
    tw_status rc = (*out = tw_json("[]")) ? TW_OK : tw_op_nomem(op);
    for (member *m = crew->members; m && !rc; m = m->next) {
        if (!m->listed && m->outcome)
            rc = tw_json_push(op, *out, tw_json("%j", m->outcome));
        m->listed = true;
    }
    return rc;
}

void tw_crew_free(tw_crew *crew)
{
    if (!crew)
        return;
    stop_all(crew);
    while (crew->members) {
        member *next = crew->members->next;
        free_member(crew->members);
        crew->members = next;
    }
    pthread_cond_destroy(&crew->finished);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}
