#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/file.h"
#include "tests/support/acting.h"
#include "tools/workspace.h"

static int open_workspace(void **state)
{
    tw_op *op = test_op();
    assert_int_equal(chdir(test_folder()), 0);
    tw_remove_tree("work");
    assert_ok(op, tw_folder_make(op, "work", 0700));
    assert_ok(op, tw_folder_make(op, "shared", 0700));
    test_file("private.txt", "diary");
    test_file("cv.txt", "ten years");
    test_file("shared/terms.txt", "clause");
    test_file("work/secrets.json", "{\"pw\": \"hunter-7731\"}");
    *state =
        open_session(NULL, test_config("workspace", "work", "allow-file", "cv.txt", "allow-file",
                                       "shared", "secrets", "work/secrets.json", NULL));
    return 0;
}

static int close_workspace(void **state)
{
    tw_session_free(*state);
    return 0;
}

static void check_file(const char *path, const char *expected)
{
    tw_op *op = test_op();
    tw_buf bytes = {0};
    assert_ok(op, tw_file_read(op, path, 1 << 20, &bytes));
    assert_string_equal(tw_buf_text(&bytes), expected);
    tw_buf_clear(&bytes);
}

static void no_name_or_link_leads_out_of_the_workspace(void **state)
{
    assert_int_equal(symlink("../private.txt", "work/link.txt"), 0);
    assert_int_equal(symlink("..", "work/up"), 0);
    assert_int_equal(symlink("../new.txt", "work/dangling.txt"), 0);
    assert_int_equal(symlink("../private.txt", "shared/link.txt"), 0);
    char *absolute = tw_path_join(test_folder(), "private.txt");
    const char *const names[] = {
        "../private.txt",     absolute,       "link.txt",        "up/private.txt",
        "up/new.txt",         "dangling.txt", "a/../../new.txt", "../work-2/new.txt",
        "../shared/link.txt", "secrets.json"};
    for (size_t i = 0; i < TW_COUNT(names); i++) {
        assert_contains(act(*state, "[{'read_file': {'file_name': '%s'}}]", names[i]),
                        "failed(files)");
        assert_contains(
            act(*state, "[{'write_file': {'file_name': '%s', 'content': 'x'}}]", names[i]),
            "failed(files)");
        assert_contains(
            act(*state, "[{'done': {'text': '', 'files_to_display': ['%s']}}]", names[i]),
            "failed(files)");
    }
    check_file("private.txt", "diary");
    assert_false(tw_file_exists("new.txt") || tw_is_folder("work-2"));
    free(absolute);
}

static void allowed_files_can_be_read_and_not_changed(void **state)
{
    assert_contains(act(*state, "[{'read_file': {'file_name': 'cv.txt'}}]"), "ten years");
    assert_contains(act(*state, "[{'read_file': {'file_name': 'shared/terms.txt'}}]"), "clause");
    assert_contains(act(*state, "[{'read_file': {'file_name': 'private.txt'}}]"), "no file");
    assert_contains(act(*state, "[{'write_file': {'file_name': 'cv.txt', 'content': 'x'}}]"),
                    "may only be read");
    check_file("cv.txt", "ten years");
}

static void what_cannot_be_done_is_an_error(void **state)
{
    static const char *const cases[][2] = {
        {"{'read_file': {'file_name': 'pipe'}}", "not a regular file"},
        {"{'read_file': {'file_name': 'huge.txt'}}", "huge.txt"},
        {"{'read_file': {'file_name': 'a.txt', 'start_line': 9}}", "has 1 lines"},
        {"{'read_file': {'file_name': 'a.txt', 'pattern': '('}}", "("},
        {"{'write_file': {'file_name': 'a.xlsx', 'content': ''}}", "not a text format"},
        {"{'write_file': {'file_name': '', 'content': ''}}", "empty"},
        {"{'write_file': {'file_name': 'b.txt', 'content': '<secret>pw</secret>'}}", "placeholder"},
        {"{'replace_file': {'file_name': 'a.txt', 'old_str': 'z', 'new_str': ''}}", "not in a.txt"},
        {"{'replace_file': {'file_name': 'b.txt', 'old_str': 'z', 'new_str': ''}}", "b.txt"},
        {"{'done': {'text': '', 'files_to_display': ['b.txt']}}", "no file b.txt"},
    };
    test_file("work/a.txt", "alpha\n");
    assert_int_equal(mkfifo("work/pipe", 0600), 0);
    assert_int_equal(truncate(test_file("work/huge.txt", ""), TW_FILE_MAX_SIZE + 1), 0);
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        const char *report = act(*state, "[%s]", cases[i][0]);
        assert_contains(report, "failed(");
        assert_contains(report, cases[i][1]);
    }
}

static void a_long_file_is_read_in_parts_or_by_pattern(void **state)
{
    tw_buf text = {0};
    for (int line = 1; line <= 5000; line++)
        tw_buf_printf(&text, "row %05d\r\n", line);
    test_file("work/rows.txt", text.data);
    tw_buf_clear(&text);

    assert_contains(act(*state, "[{'read_file': {'file_name': 'rows.txt'}}]"),
                    "lines 1 to 3000 of 5000. For more, use start_line=3001");
    assert_string_equal(
        act(*state, "[{'read_file': {'file_name': 'rows.txt', 'start_line': 7, 'end_line': 8}}]"),
        "ok(): Read rows.txt, lines 7 to 8 of 5000\nrow 00007\nrow 00008\n");
    assert_contains(
        act(*state, "[{'read_file': {'file_name': 'rows.txt', 'pattern': '0499[89]$'}}]"),
        "\n4998: row 04998\n4999: row 04999\n");
}

static void edits_keep_the_rest_of_a_file_as_it_was(void **state)
{
    test_file("work/a.csv", "\xEF\xBB\xBFx;1\r\ny;1\r\n");
    assert_contains(
        act(*state, "[{'replace_file': {'file_name': 'a.csv', 'old_str': '1', 'new_str': '2'}}]"),
        "Replaced 2 occurrences");
    check_file("work/a.csv", "\xEF\xBB\xBFx;2\r\ny;2\r\n");
}

static void no_secret_passes_through_a_file(void **state)
{
    test_file("work/export.csv", "kim,hunter%2D7731\n");
    assert_contains(act(*state, "[{'read_file': {'file_name': 'export.csv'}}]"),
                    "kim,<secret>pw</secret>");
    assert_contains(act(*state, "[{'read_file': {'file_name': 'export.csv', 'pattern': '7731'}}]"),
                    "No match");
    act(*state, "[{'write_file': {'file_name': 'a/b.md', 'content': 'hunter-7731'}}]");
    check_file("work/a/b.md", "<secret>pw</secret>\n");
}

static void a_write_that_does_not_fit_fails_and_leaves_the_old_file(void **state)
{
    struct rlimit usual, tight;
    test_file("work/a.txt", "old");
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    tight = (struct rlimit){8, usual.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    const char *report =
        act(*state, "[{'write_file': {'file_name': 'a.txt', 'content': 'far too long to fit'}}]");
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_contains(report, "failed(");
    check_file("work/a.txt", "old");
    tw_buf listing = {0};
    tw_workspace_describe(*state, &listing);
    assert_string_equal(listing.data, "a.txt (3 bytes)\n");
    tw_buf_clear(&listing);
}

static void saving_never_overwrites(void **state)
{
    static const char *const expected[] = {"results/page.md", "results/page-2.md"};
    for (size_t i = 0; i < TW_COUNT(expected); i++) {
        tw_op *op = test_op();
        char *name;
        assert_ok(op, tw_workspace_save(op, *state, "results/page.md", &"12"[i], 1, &name));
        assert_string_equal(name, expected[i]);
        free(name);
    }
    check_file("work/results/page.md", "1");
}

static void *make_and_remove_folder(void *stop)
{
    while (!atomic_load((atomic_bool *)stop)) {
        mkdir("work/new", 0700);
        rmdir("work/new");
    }
    return NULL;
}

static void a_folder_that_another_run_is_making_is_no_dangling_link(void **state)
{
    tw_op *op = test_op();
    atomic_bool stop = false;
    pthread_t other;
    tw_status rc = TW_OK;
    assert_int_equal(pthread_create(&other, NULL, make_and_remove_folder, &stop), 0);
    for (int i = 0; i < 5000 && rc != TW_EBLOCKED; i++) {
        char *path;
        rc = tw_workspace_resolve(op, *state, "new/a.txt", TW_ACCESS_READ, &path);
        free(path);
    }
    atomic_store(&stop, true);
    pthread_join(other, NULL);
    assert_int_not_equal(rc, TW_EBLOCKED);
}

#define workspace_test(name) cmocka_unit_test_setup_teardown(name, open_workspace, close_workspace)

int main(void)
{
    const struct CMUnitTest tests[] = {
        workspace_test(no_name_or_link_leads_out_of_the_workspace),
        workspace_test(allowed_files_can_be_read_and_not_changed),
        workspace_test(what_cannot_be_done_is_an_error),
        workspace_test(a_long_file_is_read_in_parts_or_by_pattern),
        workspace_test(edits_keep_the_rest_of_a_file_as_it_was),
        workspace_test(no_secret_passes_through_a_file),
        workspace_test(a_write_that_does_not_fit_fails_and_leaves_the_old_file),
        workspace_test(saving_never_overwrites),
        workspace_test(a_folder_that_another_run_is_making_is_no_dangling_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
