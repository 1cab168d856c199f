#include "tests/support/testing.h"

#include <unistd.h>

#include "base/system/file.h"

enum { TEST_TIMEOUT_MS = 120000 };

static char *folder;
static cJSON *paths;

tw_op *test_op(void)
{
    static _Thread_local tw_op op;
    tw_op_init(&op, NULL, TEST_TIMEOUT_MS);
    return &op;
}

void test_check_status(const tw_op *op, tw_status actual, tw_status expected, const char *file,
                       int line)
{
    if (actual == expected)
        return;
    print_error("status %d, expected %d: %s\n", actual, expected, tw_op_message(op));
    _fail(file, line);
}

void test_check_part(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if (text && (strstr(text, part) != NULL) == wanted)
        return;
    print_error("\"%s\" should%s be in:\n", part, wanted ? "" : " not");
    /* print_error() cuts a long message. */
    for (size_t at = 0; text && at < strlen(text); at += 500)
        print_error("%.500s", text + at);
    print_error("\n");
    _fail(file, line);
}

void test_check_json(const cJSON *value, const char *expected, const char *file, int line)
{
    cJSON *wanted = test_json(expected);
    bool same = cJSON_Compare(value, wanted, true);
    cJSON_Delete(wanted);
    if (same)
        return;
    char *actual = tw_json_print(value);
    print_error("got      %s\n", actual);
    print_error("expected %s\n", expected);
    free(actual);
    _fail(file, line);
}

cJSON *test_json(const char *text)
{
    tw_op op = {0};
    cJSON *value;
    assert_ok(&op, tw_json_parse_text(&op, text, &value));
    return value;
}

tw_config *test_config(const char *name, ...)
{
    tw_config *config = tw_config_new();
    char *home = tw_path_join(test_folder(), "home");
    tw_status rc = tw_config_set(config, "home", home);
    free(home);
    const char *browser = getenv("TABWRIGHT_BROWSER");
    if (!rc && browser && tw_option_find("browser"))
        rc = tw_config_set(config, "browser", browser);
    va_list args;
    va_start(args, name);
    for (; name && !rc; name = va_arg(args, const char *))
        rc = tw_config_set(config, name, va_arg(args, const char *));
    va_end(args);
    if (rc)
        fail_msg("%s", tw_config_message(config));
    return config;
}

static void remove_folder(void)
{
    tw_remove_tree(folder);
    free(folder);
    cJSON_Delete(paths);
}

const char *test_folder(void)
{
    if (!folder) {
        folder = tw_path_join(tw_temp_folder(), "unit-XXXXXX");
        paths = cJSON_CreateArray();
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    return folder;
}

const char *test_file(const char *name, const char *text)
{
    tw_op op = {0};
    char *path = tw_path_join(test_folder(), name), *parent = tw_path_folder(path);
    assert_ok(&op, tw_folder_make(&op, parent, 0700));
    assert_ok(&op, tw_file_write(&op, path, text, strlen(text), 0600));
    cJSON *kept = cJSON_CreateString(path);
    cJSON_AddItemToArray(paths, kept);
    free(parent);
    free(path);
    return kept->valuestring;
}
