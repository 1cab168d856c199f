#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/http.h"
#include "base/system/file.h"
#include "base/system/process.h"
#include "tests/support/site.h"

static void a_parents_cancel_and_deadline_reach_a_child(void **state)
{
    (void)state;
    tw_op parent, child;
    tw_op_init(&parent, NULL, 1);
    tw_op_init(&child, &parent, 0);
    assert_int_equal(tw_op_sleep(&child, 600000), TW_ETIMEOUT);
    tw_op_cancel(&parent);
    assert_int_equal(tw_op_check(&child), TW_ECANCELLED);
    assert_int_equal(tw_op_wrap(&child, TW_EFAILED, "click %d", 7), TW_EFAILED);
    assert_string_equal(child.message, "click 7: interrupted");
}

static tw_status run_shell(tw_op *op, const char *script, tw_buf *output, int *code)
{
    const tw_process_options options = {.argv = (const char *[]){"sh", "-c", script, NULL},
                                        .extra_env = (const char *[]){"WORD=hi", NULL}};
    tw_buf_clear(output);
    return tw_process_run(op, &options, 1000, output, NULL, code);
}

static void a_child_is_bounded_in_output_and_time(void **state)
{
    (void)state;
    tw_op *op = test_op(), brief;
    tw_buf output = {0};
    int code = 0;
    assert_ok(op, run_shell(op, "echo $WORD; exit 3", &output, &code));
    assert_string_equal(output.data, "hi\n");
    assert_int_equal(code, 3);
    assert_status(op, run_shell(op, "yes", &output, &code), TW_ELIMIT);
    tw_op_init(&brief, NULL, 50);
    assert_status(&brief, run_shell(&brief, "sleep 600", &output, &code), TW_ETIMEOUT);

    signal(SIGCHLD, SIG_IGN);
    assert_ok(op, run_shell(op, "true", &output, &code));
    signal(SIGCHLD, SIG_DFL);
    tw_buf_clear(&output);
}

static void a_child_starts_in_its_folder_with_none_of_our_descriptors(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_buf output = {0};
    int code = 0, inheritable = dup2(STDIN_FILENO, 77);
    test_file("a b/word", "here ");
    const char *script =
        test_file("a b/show", "#!/bin/sh\ncat word; test -e /dev/fd/77 || echo \"$1\"");
    char *folder = tw_path_folder(script);
    assert_int_equal(chmod(script, 0700), 0);
    tw_process_options options = {.argv = (const char *[]){"./show", "$closed", NULL},
                                  .folder = folder};
    assert_ok(op, tw_process_run(op, &options, 100, &output, NULL, &code));
    assert_string_equal(output.data, "here $closed\n");

    options.argv = (const char *[]){"./absent", NULL};
    assert_status(op, tw_process_run(op, &options, 100, &output, NULL, &code), TW_EIO);
    options = (tw_process_options){.argv = (const char *[]){"true", NULL}, .folder = "/absent"};
    assert_status(op, tw_process_run(op, &options, 100, &output, NULL, &code), TW_EIO);
    assert_contains(tw_op_message(op), "No such file");
    tw_close(&inheritable);
    tw_buf_clear(&output);
    free(folder);
}

static void a_closed_pipe_is_an_error_and_no_signal(void **state)
{
    (void)state;
    tw_op *op = test_op();
    int ends[2];
    assert_ok(op, tw_pipe(op, ends));
    close(ends[0]);
    assert_status(op, tw_write_all(op, ends[1], "x", 1), TW_EIO);
    close(ends[1]);
}

static void a_file_past_its_limit_or_a_full_disk_is_named(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_buf bytes = {0};
    assert_status(op, tw_file_read(op, test_file("a/b.txt", "12345"), 4, &bytes), TW_ELIMIT);
    assert_contains(tw_op_message(op), "b.txt");
#ifdef __linux__
    assert_status(op, tw_file_write(op, "/dev/full", "x", 1, 0600), TW_EIO);
    assert_contains(tw_op_message(op), "No space left");
#endif
    tw_buf_clear(&bytes);
}

static void http_follows_no_redirect_and_keeps_its_limits(void **state)
{
    (void)state;
    test_site *site = test_site_start();
    tw_op *op = test_op(), brief;
    tw_http *http;
    tw_http_reply reply;
    assert_ok(op, tw_http_new(op, &http));

    tw_http_request request = {.url = test_site_url(site, 'A', "/_redirect?to=/next")};
    assert_ok(op, tw_http_send(op, http, &request, &reply));
    assert_int_equal(reply.status, 302);
    assert_true(tw_json_is(reply.headers, "location", "/next"));
    tw_http_reply_clear(&reply);

    request =
        (tw_http_request){.url = test_site_url(site, 'A', "/_text?body=123"), .max_reply_size = 2};
    assert_status(op, tw_http_send(op, http, &request, &reply), TW_ELIMIT);
    tw_http_reply_clear(&reply);

    cJSON *headers = tw_json("{X:%s}", "a\r\nY: b");
    request.headers = headers;
    assert_status(op, tw_http_send(op, http, &request, &reply), TW_EUSAGE);
    cJSON_Delete(headers);

    request = (tw_http_request){.url = test_site_url(site, 'A', "/_text?delay=600000")};
    tw_op_init(&brief, NULL, 50);
    assert_status(&brief, tw_http_send(&brief, http, &request, &reply), TW_ETIMEOUT);
    tw_http_free(http);
    test_site_stop(site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parents_cancel_and_deadline_reach_a_child),
        cmocka_unit_test(a_child_is_bounded_in_output_and_time),
        cmocka_unit_test(a_child_starts_in_its_folder_with_none_of_our_descriptors),
        cmocka_unit_test(a_closed_pipe_is_an_error_and_no_signal),
        cmocka_unit_test(a_file_past_its_limit_or_a_full_disk_is_named),
        cmocka_unit_test(http_follows_no_redirect_and_keeps_its_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
