#include <signal.h>
#include <stdio.h>

#include "base/system/process.h"
#include "base/text/str.h"
#include "browser/target/state.h"
#include "tests/support/site.h"

enum { AGENTS = 3 };

typedef struct {
    tw_browser *browser;
    tw_config *config;
    const char *url;
    atomic_int *arrivals;
    char name[8];
    tw_op op;
    tw_status status;
    char *seen;
} agent;

static tw_status evaluate(agent *self, tw_context *context, const char *code)
{
    cJSON *params = tw_json("{expression:%s, awaitPromise:true}", code), *result = NULL;
    tw_status rc = tw_context_cdp(&self->op, context, "Runtime.evaluate", params, &result);
    if (!rc)
        rc = tw_str_set(&self->op, &self->seen,
                        tw_json_string(tw_json_get(result, "result"), "value", ""));
    cJSON_Delete(result);
    cJSON_Delete(params);
    return rc;
}

static tw_status sign_in(agent *self, tw_context *context)
{
    char code[64];
    snprintf(code, sizeof code, "document.cookie = 'name=%s'", self->name);
    tw_tab *tab = NULL;
    cJSON *storage = NULL;
    tw_status rc;
    if (!(rc = tw_context_focused_tab(&self->op, context, &tab)) &&
        !(rc = tw_tab_load(&self->op, tab, self->url)) && !(rc = evaluate(self, context, code)))
        rc = tw_context_storage(&self->op, context, &storage);
    cJSON_Delete(storage);
    tw_tab_release(tab);
    return rc;
}

/* Waits until every agent and the test itself have come to this meeting, the first or the second.
 */
static void meet(atomic_int *arrivals, int meeting)
{
    ++*arrivals;
    while (*arrivals < meeting * (AGENTS + 1))
        tw_op_sleep(&(tw_op){0}, 1);
}

/* The browser is lost between the two meetings. */
static void *work(void *argument)
{
    agent *self = argument;
    tw_context *context = NULL;
    tw_op_init(&self->op, NULL, 120000);
    if (!(self->status = tw_context_open(&self->op, self->browser, self->config, NULL, &context)))
        self->status = sign_in(self, context);
    meet(self->arrivals, 1);
    meet(self->arrivals, 2);
    if (!self->status)
        self->status = evaluate(self, context, "probe().then(way => `${document.cookie} ${way}`)");
    tw_context_free(context);
    return NULL;
}

static void lose(tw_browser *browser)
{
    pthread_mutex_lock(&browser->cdp.lock);
    tw_chromium_kill(browser->chromium);
    pthread_mutex_unlock(&browser->cdp.lock);
    tw_op *op = test_op();
    while (!tw_cdp_call(op, &browser->cdp, NULL, "Browser.getVersion", tw_json("{}"), NULL))
        continue;
}

static void agents_keep_their_own_cookies_and_policy_through_a_restart(void **state)
{
    (void)state;
    test_site *site = test_site_start();
    const char *url = test_site_page(site, "/",
                                     "<script>probe = () => fetch('{{B}}/_text', {mode: 'no-cors'})"
                                     ".then(() => 'reached', () => 'blocked')</script>");
    tw_config *open = test_config(NULL), *closed = test_config("allow-domain", "127.0.0.1", NULL);
    tw_op *op = test_op();
    tw_browser *browser;
    assert_ok(op, tw_browser_launch(op, closed, &browser));
    atomic_int arrivals = 0;
    agent agents[AGENTS] = {{browser, open, url, &arrivals, "ann"},
                            {browser, closed, url, &arrivals, "bob"},
                            {browser, closed, url, &arrivals, "cy"}};
    pthread_t threads[AGENTS];
    for (int i = 0; i < AGENTS; i++)
        assert_ok(op, tw_thread_start(op, &threads[i], work, &agents[i]));

    meet(&arrivals, 1);
    lose(browser);
    meet(&arrivals, 2);

    const char *expected[] = {"name=ann reached", "name=bob blocked", "name=cy blocked"};
    for (int i = 0; i < AGENTS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < AGENTS; i++) {
        assert_ok(&agents[i].op, agents[i].status);
        assert_string_equal(agents[i].seen, expected[i]);
        free(agents[i].seen);
    }
    assert_int_equal(browser->generation, 2);
    tw_browser_free(browser);
    tw_config_free(open);
    tw_config_free(closed);
    test_site_stop(site);
}

static void on_broken_pipe(int number)
{
    (void)number;
}

static void the_hosts_sigpipe_handler_stays(void **state)
{
    (void)state;
    signal(SIGPIPE, on_broken_pipe);
    tw_config *config = test_config(NULL);
    tw_op *op = test_op();
    tw_browser *browser;
    char *version;
    assert_ok(op, tw_browser_launch(op, config, &browser));
    assert_ok(op, tw_browser_version(op, browser, &version));

    assert_contains(version, "/");
    assert_true(signal(SIGPIPE, SIG_DFL) == on_broken_pipe);
    free(version);
    tw_browser_free(browser);
    tw_config_free(config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agents_keep_their_own_cookies_and_policy_through_a_restart),
        cmocka_unit_test(the_hosts_sigpipe_handler_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
