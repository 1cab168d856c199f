#include <sqlite3.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/journal/state.h"
#include "agent/journal/upgrade.h"
#include "base/system/file.h"
#include "tests/support/testing.h"

typedef struct {
    tw_op *op;
    tw_config *config;
    tw_journal *journal;
    char *home;
} fixture;

static int set_up(void **state)
{
    static int homes;
    fixture *f = *state = calloc(1, sizeof *f);
    f->op = test_op();
    f->home = tw_format("%s/home-%d", test_folder(), ++homes);
    f->config = test_config("journal-screenshots-mb", "1", NULL);
    assert_ok(f->op, tw_config_replace(f->op, f->config, "home", f->home));
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    tw_journal_free(f->journal);
    tw_config_free(f->config);
    free(f->home);
    free(f);
    return 0;
}

static tw_status begin(fixture *f, tw_journal **journal, const char *id)
{
    cJSON *started = tw_json("{task:'Buy tea', time:1000}");
    cJSON *options = tw_json("{%s:true}", "read-only");
    tw_status rc = *journal ? TW_OK : tw_journal_open(f->op, f->config, true, journal);
    if (!rc)
        rc = tw_journal_begin(f->op, *journal, id, started, options);
    cJSON_Delete(started);
    cJSON_Delete(options);
    return rc;
}

static tw_status append(fixture *f, const char *id, const char *type, const void *bytes,
                        size_t size)
{
    cJSON *event = tw_json("{type:%s, run_id:%s, agent:'main', time:2000,"
                           " usage:{input_tokens:7, cached_tokens:0, output_tokens:2, cost:null}}",
                           type, id);
    tw_status rc = tw_journal_append(f->op, f->journal, event, bytes, size);
    cJSON_Delete(event);
    return rc;
}

static void assert_run(fixture *f, const char *name, const char *key, const char *expected)
{
    cJSON *run = NULL, *events = NULL;
    assert_ok(f->op, tw_journal_load(f->op, f->config, name, &run, &events));
    assert_json(tw_json_get(run, key), expected);
    cJSON_Delete(run);
    cJSON_Delete(events);
}

static void a_run_reads_back_by_id_by_a_part_of_it_and_as_last(void **state)
{
    fixture *f = *state;
    cJSON *run = NULL;
    assert_ok(f->op, begin(f, &f->journal, "ab12"));
    assert_ok(f->op, tw_journal_end(f->op, f->journal, "failed"));
    assert_ok(f->op, begin(f, &f->journal, "ab34"));
    assert_ok(f->op, append(f, "ab34", "step_started", NULL, 0));
    assert_ok(f->op, append(f, "ab34", "model_reply", NULL, 0));
    assert_ok(f->op, append(f, "ab34", "model_reply", NULL, 0));

    assert_run(f, "ab1", "status", "\"failed\"");
    assert_run(f, "34", "steps", "1");
    assert_run(f, "last", "options", "{\"read-only\":true}");
    assert_run(f, "last", "usage",
               "{\"input_tokens\":14,\"cached_tokens\":0,\"output_tokens\":4,\"cost\":null}");
    assert_status(f->op, tw_journal_find(f->op, f->journal, "ab", &run), TW_EUSAGE);
    assert_contains(f->op->message, "several runs");
    assert_status(f->op, tw_journal_find(f->op, f->journal, "%", &run), TW_EUSAGE);
}

static void assert_upgraded(const fixture *f, cJSON *event, const char *key, const char *expected)
{
    assert_ok(f->op, tw_event_upgrade(f->op, event));
    assert_json(tw_json_get(event, key), expected);
    cJSON_Delete(event);
}

static void the_first_releases_sentences_become_fields(void **state)
{
    const char *page = "Tab 4410: http://a.test/?q=1 - A - B\nCurrent tab: 4410\nPage: 2.5 pages\n"
                       "\t*[35]<button />Pay 7\n|SCROLL|[6]<div /> (0 pages above, 2.5 below)";
    assert_upgraded(*state, tw_json("{type:'observed', state:%s}", page), "tabs",
                    "[{\"id\":\"4410\",\"url\":\"http://a.test/?q=1\",\"title\":\"A - B\"}]");
    assert_upgraded(*state, tw_json("{type:'observed', state:%s}", page), "page_text",
                    "\"http://a.test/?q=1 - A - B\\n<button />Pay 7\\n<div /> \\n\"");
    assert_upgraded(*state,
                    tw_json("{type:'action_finished', name:'ask_clarification',"
                            " text:'The user answered: Friday'}"),
                    "answer", "\"Friday\"");
    assert_upgraded(*state,
                    tw_json("{type:'action_finished', name:'navigate',"
                            " text:'The server answered with HTTP status 404. Opened it'}"),
                    "effect", "{\"page\":{\"http_status\":404}}");
}

static void reading_an_unused_home_writes_nothing(void **state)
{
    fixture *f = *state;
    cJSON *run = NULL, *events = NULL;
    assert_status(f->op, tw_journal_load(f->op, f->config, "last", &run, &events), TW_EUSAGE);
    assert_contains(f->op->message, "no runs yet");
    assert_false(tw_file_exists(f->home));
}

static void a_running_run_can_be_neither_begun_again_nor_removed(void **state)
{
    fixture *f = *state;
    tw_journal *owner = NULL;
    assert_ok(f->op, begin(f, &owner, "busy"));
    assert_status(f->op, begin(f, &f->journal, "busy"), TW_EBLOCKED);
    assert_status(f->op, tw_journal_remove(f->op, f->journal, "busy"), TW_EBLOCKED);
    assert_run(f, "busy", "status", "\"running\"");

    tw_journal_free(owner);
    assert_run(f, "busy", "status", "\"crashed\"");
    assert_ok(f->op, tw_journal_remove(f->op, f->journal, "busy"));
}

static tw_status mark_attachment(tw_op *op, void *marks, const cJSON *event, const void *bytes,
                                 size_t size)
{
    (void)op, (void)event, (void)size;
    tw_buf_putc(marks, bytes ? 'x' : '-');
    return TW_OK;
}

static void the_oldest_pictures_go_first_and_requests_stay(void **state)
{
    static const char picture[400000];
    fixture *f = *state;
    tw_buf marks = {0};
    assert_ok(f->op, begin(f, &f->journal, "r"));
    assert_ok(f->op, append(f, "r", "model_request", "{}", 2));
    for (int i = 0; i < 4; i++)
        assert_ok(f->op, append(f, "r", "screenshot", picture, sizeof picture));

    assert_ok(f->op, tw_journal_read(f->op, f->journal, "r", true, mark_attachment, &marks));
    assert_string_equal(marks.data, "x--xx");
    tw_buf_clear(&marks);
}

static void processes_that_start_together_lose_no_event(void **state)
{
    enum { PROCESSES = 12 };
    fixture *f = *state;
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() != 0)
            continue;
        char id[] = {(char)('a' + i), 0};
        tw_status rc = begin(f, &f->journal, id);
        for (int n = 0; !rc && n < 100; n++)
            rc = append(f, id, "step_started", "body", n % 2 ? 4 : 0);
        _exit(rc);
    }
    for (int i = 0, status = 0; i < PROCESSES; i++) {
        assert_true(wait(&status) > 0);
        assert_int_equal(status, 0);
    }
    for (int i = 0; i < PROCESSES; i++)
        assert_run(f, (char[]){(char)('a' + i), 0}, "steps", "100");
}

static void only_the_user_can_read_it(void **state)
{
    static const char *const names[] = {"", "runs.db", "runs.db-wal", "r.resume"};
    fixture *f = *state;
    assert_ok(f->op, begin(f, &f->journal, "r"));
    assert_ok(f->op, tw_state_write(f->op, f->journal, "r", "null", NULL));
    for (size_t i = 0; i < TW_COUNT(names); i++) {
        struct stat info;
        char *path = tw_format("%s/journal/%s", f->home, names[i]);
        assert_int_equal(stat(path, &info), 0);
        assert_int_equal(info.st_mode & 077, 0);
        free(path);
    }
}

static void a_newer_format_is_refused(void **state)
{
    fixture *f = *state;
    sqlite3 *db = NULL;
    tw_journal *second = NULL;
    char *path = tw_format("%s/journal/runs.db", f->home);
    assert_ok(f->op, begin(f, &f->journal, "r"));
    sqlite3_open(path, &db);
    sqlite3_exec(db, "PRAGMA user_version = 2", NULL, NULL, NULL);
    sqlite3_close(db);
    free(path);

    assert_status(f->op, tw_journal_open(f->op, f->config, true, &second), TW_EUSAGE);
    assert_contains(f->op->message, "upgrade");
}

static void sealed_state_opens_only_with_its_secret(void **state)
{
    static const unsigned char right[TW_STATE_KEY_SIZE] = {1}, wrong[TW_STATE_KEY_SIZE] = {2};
    fixture *f = *state;
    cJSON *browser = NULL;
    assert_ok(f->op, begin(f, &f->journal, "r"));
    assert_ok(f->op, tw_state_write(f->op, f->journal, "r", "[\"?pw=hunter\"]", right));

    assert_status(f->op, tw_state_read(f->op, f->journal, "r", NULL, &browser), TW_EBLOCKED);
    assert_status(f->op, tw_state_read(f->op, f->journal, "r", wrong, &browser), TW_EBLOCKED);
    assert_ok(f->op, tw_state_read(f->op, f->journal, "r", right, &browser));
    assert_json(browser, "[\"?pw=hunter\"]");
    cJSON_Delete(browser);
}

static void an_agent_that_lacks_a_runs_guard_cannot_resume_it(void **state)
{
    fixture *f = *state;
    tw_agent *agent = NULL;
    tw_result *result = NULL;
    assert_ok(f->op, begin(f, &f->journal, "r"));
    assert_ok(f->op, tw_journal_end(f->op, f->journal, "failed"));
    assert_ok(f->op, tw_agent_new(f->op, NULL, f->config, &agent));

    assert_status(f->op, tw_agent_resume(f->op, agent, "last", NULL, &result), TW_EUSAGE);

    assert_contains(f->op->message, "read-only");
    assert_run(f, "r", "status", "\"failed\"");
    tw_agent_free(agent);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_run_reads_back_by_id_by_a_part_of_it_and_as_last),
        TEST(reading_an_unused_home_writes_nothing),
        TEST(the_first_releases_sentences_become_fields),
        TEST(a_running_run_can_be_neither_begun_again_nor_removed),
        TEST(the_oldest_pictures_go_first_and_requests_stay),
        TEST(processes_that_start_together_lose_no_event),
        TEST(only_the_user_can_read_it),
        TEST(an_agent_that_lacks_a_runs_guard_cannot_resume_it),
        TEST(a_newer_format_is_refused),
        TEST(sealed_state_opens_only_with_its_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
