/* Tests share one browser, a server for each folder and each login, and nothing else. */
#include "flow/suite/suite.h"

#include <stdlib.h>

#include "base/system/process.h"
#include "base/text/str.h"
#include "browser/network/static_server.h"
#include "flow/format/format.h"

typedef struct {
    const cJSON *test;
    tw_server *server;
    bool owns_server;
    const cJSON *login; /* {result, storage if it passed}, or NULL */
} entry;

typedef struct {
    tw_op *op;
    const tw_suite_options *options;
    tw_browser *browser;
    entry *entries;
    size_t count;
    cJSON *logins;

    pthread_mutex_t lock; /* for this group */
    size_t next, total;   /* runs, which count repeats */
    cJSON **outcomes;
    tw_op stopped; /* why the suite cannot go on */
    tw_status status;
} suite;

static tw_status set_option(tw_op *op, tw_config *config, const char *file, const char *name,
                            const char *value)
{
    const tw_option *option = tw_option_find(name);
    char *path = NULL;
    if (option && option->type == TW_OPTION_PATH &&
        !(value = path = tw_flow_path(&(tw_flow){.path = (char *)file}, value)))
        return tw_op_nomem(op);
    /* A bad one is reported with its line when the file is loaded. */
    tw_status rc = tw_config_set(config, name, value);
    free(path);
    return rc == TW_ENOMEM ? tw_op_nomem(op) : TW_OK;
}

/* The user's own options win, so a file cannot loosen a guard that they set. */
static tw_status configure(tw_op *op, const suite *s, const cJSON *test, tw_config **out)
{
    const char *file = tw_json_string(test, "file", "");
    const cJSON *options = tw_json_get(test, "options"), *option, *item;
    tw_status rc = (*out = tw_config_copy(s->options->config)) ? TW_OK : tw_op_nomem(op);
    cJSON_ArrayForEach(option, options) {
        if (!option->string || tw_config_is_set(s->options->config, option->string))
            continue;
        if (!rc && cJSON_IsString(option))
            rc = set_option(op, *out, file, option->string, option->valuestring);
        cJSON_ArrayForEach(item, option)
            if (!rc && cJSON_IsString(item))
                rc = set_option(op, *out, file, option->string, item->valuestring);
    }
    return rc;
}

static tw_status play(tw_op *op, const suite *s, const entry *e, bool login_only, cJSON **result,
                      cJSON **storage)
{
    tw_config *config;
    tw_status rc = configure(op, s, e->test, &config);
    tw_test_attempt attempt = {
        .path = tw_json_string(e->test, "file", ""),
        .browser = s->browser,
        .config = config,
        .options = {.served = e->server ? tw_server_url(e->server) : NULL,
                    .logged_in = tw_json_get(e->login, "storage") != NULL,
                    .login_only = login_only},
        .storage = tw_json_get(e->login, "storage"),
    };
    *result = NULL;
    if (!rc)
        rc = s->options->play(op, s->options->user, &attempt, result, storage);
    tw_config_free(config);
    return rc;
}

static bool stops_suite(tw_status status)
{
    return status == TW_ECANCELLED || status == TW_ENOMEM;
}

/* ---- What tests share ---- */

static tw_status share_server(suite *s, entry *e)
{
    const char *folder = tw_json_string(e->test, "serve", NULL);
    for (const entry *other = s->entries; folder && other < e && !e->server; other++)
        if (tw_json_is(other->test, "serve", folder))
            e->server = other->server;
    e->owns_server = folder && !e->server;
    return e->owns_server ? tw_server_start(s->op, folder, &e->server) : TW_OK;
}

/* A login that never began was stopped by a mistake in this one file, which its test will report.
 */
static tw_status log_in(suite *s, const entry *e, const char *key)
{
    cJSON *result = NULL, *storage = NULL;
    tw_status rc = TW_OK;
    for (int tries = 0; tries <= s->options->retries && !storage && !rc; tries++) {
        cJSON_Delete(result);
        rc = play(s->op, s, e, true, &result, &storage);
    }
    if (!stops_suite(rc))
        rc = !result ? TW_OK
                     : tw_json_set(s->op, s->logins, key,
                                   tw_json("{storage:%j, result:%j}", storage, result));
    cJSON_Delete(result);
    cJSON_Delete(storage);
    return rc;
}

static tw_status share_login(suite *s, entry *e)
{
    const char *login = tw_json_string(e->test, "login", NULL);
    if (!login)
        return TW_OK;
    char *key = tw_format("%s %s", login, tw_json_string(e->test, "serve", ""));
    tw_status rc = !key                          ? tw_op_nomem(s->op)
                   : tw_json_get(s->logins, key) ? TW_OK
                                                 : log_in(s, e, key);
    if (!rc)
        e->login = tw_json_get(s->logins, key);
    free(key);
    return rc;
}

/* ---- One test ---- */

static cJSON *outcome_of(const entry *e, const char *status, int attempts, int64_t started,
                         const char *text, const cJSON *result)
{
    return tw_json("{name:%j, file:%j, status:%s, attempts:%d, ms:%l, text:%s, run_id:%j,"
                   " failure:%j, values:%j, diff:%j}",
                   tw_json_get(e->test, "name"), tw_json_get(e->test, "file"), status, attempts,
                   tw_now_ms() - started, text, tw_json_get(result, "run_id"),
                   tw_json_get(result, "failure"), tw_json_get(result, "values"),
                   tw_json_get(result, "diff"));
}

static cJSON *outcome_without_login(const entry *e)
{
    const cJSON *result = tw_json_get(e->login, "result");
    char *text = tw_format("The login failed: %s", tw_json_string(result, "text", ""));
    cJSON *outcome = text ? outcome_of(e, "error", 0, tw_now_ms(), text, result) : NULL;
    free(text);
    return outcome;
}

static tw_status run_test(tw_op *op, const suite *s, const entry *e, cJSON **outcome)
{
    int64_t started = tw_now_ms();
    cJSON *result = NULL, *failed = NULL;
    tw_status rc;
    int attempts = 0;
    if (e->login && !tw_json_get(e->login, "storage"))
        return (*outcome = outcome_without_login(e)) ? TW_OK : tw_op_nomem(op);
    for (;;) {
        rc = play(op, s, e, false, &result, NULL);
        if (++attempts > s->options->retries || !result || stops_suite(rc) ||
            tw_json_bool(result, "success", false))
            break;
        cJSON_Delete(failed);
        failed = result;
    }
    bool passed = !rc && tw_json_bool(result, "success", false);
    const cJSON *shown = passed && failed ? failed : result;
    if (!stops_suite(rc))
        *outcome = outcome_of(e,
                              passed   ? (failed ? "flaky" : "passed")
                              : result ? "failed"
                                       : "error",
                              attempts, started, tw_json_string(shown, "text", op->message), shown);
    cJSON_Delete(result);
    cJSON_Delete(failed);
    return stops_suite(rc) ? rc : *outcome ? TW_OK : tw_op_nomem(op);
}

static void *work(void *argument)
{
    suite *s = argument;
    pthread_mutex_lock(&s->lock);
    while (!s->status && s->next < s->total) {
        size_t position = s->next++;
        pthread_mutex_unlock(&s->lock);
        tw_op op;
        cJSON *outcome = NULL;
        tw_op_init(&op, s->op, 0);
        tw_status rc = tw_op_check(&op);
        if (!rc)
            rc = run_test(&op, s, &s->entries[position % s->count], &outcome);
        pthread_mutex_lock(&s->lock);
        if (outcome && s->options->repeat > 1 && !rc)
            rc = tw_json_set(&op, outcome, "repeat", tw_json("%z", position / s->count + 1));
        if (rc && !s->status)
            s->status = tw_op_adopt(&s->stopped, &op, rc);
        if ((s->outcomes[position] = outcome))
            s->options->report(s->options->user, outcome);
    }
    pthread_mutex_unlock(&s->lock);
    return NULL;
}

static tw_status run_all(suite *s)
{
    size_t helpers =
        ((size_t)s->options->jobs < s->total ? (size_t)s->options->jobs : s->total) - 1;
    size_t started = 0;
    pthread_t *threads = calloc(helpers + 1, sizeof *threads);
    if (!threads)
        return tw_op_nomem(s->op);
    while (started < helpers && !tw_thread_start(s->op, &threads[started], work, s))
        started++;
    work(s);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
    return tw_op_adopt(s->op, &s->stopped, s->status);
}

static cJSON *summarise(suite *s, tw_status status, int64_t started)
{
    int passed = 0, flaky = 0, failed = 0;
    cJSON *tests = tw_json("[]");
    for (size_t i = 0; i < s->total; i++) {
        cJSON *outcome = s->outcomes[i];
        if (tw_json_is(outcome, "status", "passed"))
            passed++;
        else if (tw_json_is(outcome, "status", "flaky"))
            flaky++;
        else if (outcome)
            failed++;
        if (!cJSON_AddItemToArray(tests, outcome))
            cJSON_Delete(outcome);
    }
    return tw_json("{success:%b, passed:%d, flaky:%d, failed:%d, not_run:%z, ms:%l, tests:%o}",
                   !status && !failed, passed, flaky, failed, s->total - passed - flaky - failed,
                   tw_now_ms() - started, tests);
}

tw_status tw_suite_run(tw_op *op, const cJSON *tests, const tw_suite_options *options, cJSON **out)
{
    int64_t started = tw_now_ms();
    size_t count = (size_t)cJSON_GetArraySize(tests);
    suite s = {op, options, .count = count, .total = count * (size_t)options->repeat};
    s.entries = calloc(count + 1, sizeof *s.entries);
    s.outcomes = calloc(s.total + 1, sizeof *s.outcomes);
    s.logins = tw_json("{}");
    pthread_mutex_init(&s.lock, NULL);
    tw_op_init(&s.stopped, NULL, 0);
    *out = NULL;
    tw_status rc = s.entries && s.outcomes && s.logins ? TW_OK : tw_op_nomem(op);
    if (!rc && count)
        rc = tw_browser_launch(op, options->config, &s.browser);
    bool began = !rc;
    entry *e = s.entries;
    for (const cJSON *test = tests->child; test && !rc; test = test->next, e++) {
        e->test = test;
        if (!(rc = share_server(&s, e)))
            rc = share_login(&s, e);
    }
    if (!rc && count)
        rc = run_all(&s);
    if (began && !(*out = summarise(&s, rc, started)))
        rc = tw_op_nomem(op);
    tw_browser_free(s.browser);
    for (size_t i = 0; s.entries && i < count; i++)
        if (s.entries[i].owns_server)
            tw_server_free(s.entries[i].server);
    pthread_mutex_destroy(&s.lock);
    cJSON_Delete(s.logins);
    free(s.outcomes);
    free(s.entries);
    return rc;
}
