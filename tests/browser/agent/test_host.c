/* The library inside a program that has its own locale, signal handlers and children. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/process.h"
#include "base/text/str.h"
#include "tests/support/site.h"

static atomic_int signals_on_other_threads;
static pthread_t host_thread;

static void on_signal(int number)
{
    (void)number;
    signals_on_other_threads += !pthread_equal(pthread_self(), host_thread);
}

/* Turkish has a decimal comma, and an I whose lower case is not i. */
static void use_turkish(void)
{
#ifdef __APPLE__
    assert_non_null(setlocale(LC_ALL, "tr_TR.ISO8859-9"));
#else
    tw_op *op = test_op();
    tw_buf output = {0};
    int code;
    const tw_process_options options = {
        .argv = (const char *[]){"localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./tr_TR", NULL},
        .folder = test_folder()};
    assert_ok(op, tw_process_run(op, &options, 4096, &output, NULL, &code));
    tw_buf_clear(&output);
    setenv("LOCPATH", test_folder(), 1);
    assert_non_null(setlocale(LC_ALL, "tr_TR"));
    unsetenv("LOCPATH");
#endif
    assert_string_equal(localeconv()->decimal_point, ",");
}

static tw_status play_model(tw_op *op, void *user, const char *request, tw_answer *answer)
{
    (void)op, (void)request;
    static const char *const replies[] = {
        "{\"action\": [{\"scroll\": {\"pages\": \"1.5\"}}, {\"send_keys\": {\"keys\": "
        "\"SHIFT+INSERT\"}}]}",
        "{\"action\": [{\"done\": {\"text\": \"It costs 24.50.\", \"success\": true}}]}",
    };
    return tw_answer_set(answer, replies[(*(int *)user)++ > 0]);
}

static void a_run_leaves_its_host_as_it_was(void **state)
{
    (void)state;
    test_site *site = test_site_start();
    const char *url = test_site_page(
        site, "/",
        "<p style='height:9000px'>Price 24.5</p><script>"
        "onkeyup = e => e.key == 'Insert' && report([scrollY / innerHeight, e.shiftKey])</script>");
    use_turkish();
    pid_t child = fork();
    if (child == 0)
        _exit(42);
    /* With no SA_RESTART, each tick interrupts whatever system call the library is in. */
    const int handled[] = {SIGALRM, SIGPIPE, SIGCHLD, SIGINT, SIGTERM};
    host_thread = pthread_self();
    for (size_t i = 0; i < TW_COUNT(handled); i++)
        sigaction(handled[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);

    tw_op *op = test_op();
    tw_config *config = test_config("url", url, "grounding", "strict", NULL);
    tw_agent *agent;
    tw_result *result;
    int calls = 0;
    assert_ok(op, tw_agent_new(op, NULL, config, &agent));
    assert_ok(op, tw_agent_set_hook(agent, TW_HOOK_MODEL, play_model, &calls));
    assert_ok(op, tw_agent_run(op, agent, "Read the price", &result));
    tw_agent_free(agent);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);

    assert_true(tw_result_success(result));
    assert_string_equal(test_site_take_events(site), "1.5,true");
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_int_equal(signals_on_other_threads, 0);
    for (size_t i = 0; i < TW_COUNT(handled); i++)
        assert_true(signal(handled[i], SIG_DFL) == on_signal);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), 42);
    tw_result_free(result);
    tw_config_free(config);
    test_site_stop(site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_run_leaves_its_host_as_it_was)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
