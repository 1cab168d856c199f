/* Which files are tests. They are only skimmed here; a mistake is reported when its test runs. */
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/regex.h"
#include "base/text/str.h"
#include "base/yaml.h"
#include "flow/format/format.h"
#include "flow/suite/suite.h"

enum { DEEPEST_FOLDER = 32 };

typedef struct {
    tw_op *op;
    cJSON *tests;
    cJSON *seen;  /* real paths */
    cJSON *parts; /* real paths of the files that others include */
} finder;

/* A new string, or NULL if there is no such file. */
static char *real_path_beside(const char *path, const char *relative)
{
    char *joined = relative ? tw_flow_path(&(tw_flow){.path = (char *)path}, relative) : NULL;
    char *real_path = joined ? realpath(joined, NULL) : NULL;
    free(joined);
    return real_path;
}

static tw_status note_parts(finder *f, const char *path, const cJSON *value)
{
    const cJSON *member;
    tw_status rc = TW_OK;
    if (tw_str_equal(value->string, "include") || tw_str_equal(value->string, "login")) {
        char *part = real_path_beside(path, cJSON_GetStringValue(value));
        if (part && !tw_json_is(f->seen, part, path))
            rc = tw_json_set(f->op, f->parts, part, tw_json("true"));
        free(part);
    }
    cJSON_ArrayForEach(member, value)
        if (!rc)
            rc = note_parts(f, path, member);
    return rc;
}

/* Tests share a login if nothing that it depends on differs between them. */
static cJSON *login_key(const char *path, const cJSON *root)
{
    char *login = real_path_beside(path, tw_json_string(root, "login", NULL)), *text = NULL;
    const char *url = tw_json_string(root, "url", ""), *host = strstr(url, "://");
    const cJSON *variable;
    tw_buf key = {0};
    tw_op op;
    tw_op_init(&op, NULL, 0);
    if (!login)
        return tw_json("null");
    tw_buf_printf(&key, "%s %.*s ", login,
                  host ? (int)(host + 3 - url + strcspn(host + 3, "/")) : 0, url);
    bool unknown =
        tw_file_read_text(&op, login, TW_FLOW_MAX_SIZE, NULL, &text) || strstr(text, "include");
    cJSON_ArrayForEach(variable, tw_json_get(root, "vars"))
        if (unknown || strstr(text, variable->string) || strstr(url, variable->string))
            tw_json_write(&key, variable);
    tw_json_write(&key, tw_json_get(root, "options"));
    cJSON *value = key.failed ? NULL : tw_json("%s", key.data);
    tw_buf_clear(&key);
    free(text);
    free(login);
    return value;
}

static tw_status add_test(finder *f, const char *path, const char *real_path, const cJSON *root,
                          bool named)
{
    char *serve = real_path_beside(path, tw_json_string(root, "serve", NULL));
    tw_status rc = tw_json_push(
        f->op, f->tests,
        tw_json("{file:%s, name:%s, serve:%s, login:%o, options:%j, real_path:%s, named:%b}", path,
                tw_json_string(root, "name", tw_path_name(path)),
                serve && tw_is_folder(serve) ? serve : NULL, login_key(path, root),
                tw_json_get(root, "options"), real_path, named));
    free(serve);
    return rc || !root ? rc : note_parts(f, path, root);
}

static tw_status add_file(finder *f, const char *path, bool named)
{
    char *text = NULL, *real_path = realpath(path, NULL);
    cJSON *root = NULL;
    if (!real_path || tw_json_get(f->seen, real_path)) {
        free(real_path);
        return TW_OK;
    }
    tw_status rc = tw_json_set(f->op, f->seen, real_path, tw_json("%s", path));
    if (!rc && !(rc = tw_file_read_text(f->op, path, TW_FLOW_MAX_SIZE, NULL, &text)))
        rc = tw_yaml_parse(f->op, path, text, TW_YAML_TEXT_SCALARS, &root);
    bool is_other_yaml = !rc && !tw_json_get(root, "steps") && !tw_json_is(root, "version", "1");
    if (rc != TW_ENOMEM)
        rc = named || !is_other_yaml ? add_test(f, path, real_path, root, named) : TW_OK;
    cJSON_Delete(root);
    free(text);
    free(real_path);
    return rc;
}

static tw_status add_folder(finder *f, const char *folder, int depth)
{
    cJSON *names = NULL;
    const cJSON *entry;
    tw_status rc = depth < DEEPEST_FOLDER ? tw_folder_list(f->op, folder, &names) : TW_OK;
    cJSON_ArrayForEach(entry, names) {
        const char *name = entry->valuestring;
        if (rc || strchr("._", name[0]) || !strcmp(name, "node_modules"))
            continue;
        char *path = tw_format("%s%s%s", folder, tw_str_ends(folder, "/") ? "" : "/", name);
        if (!path)
            rc = tw_op_nomem(f->op);
        else if (tw_is_folder(path))
            rc = add_folder(f, path, depth + 1);
        else if (tw_str_ends_nocase(name, ".yaml") || tw_str_ends_nocase(name, ".yml"))
            rc = add_file(f, path, false);
        free(path);
    }
    cJSON_Delete(names);
    return rc;
}

static tw_status passes_filter(tw_op *op, const char *filter, const cJSON *test, bool *passes)
{
    static const char *const keys[] = {"name", "file"};
    tw_status rc = TW_OK;
    *passes = !filter;
    for (size_t i = 0; i < TW_COUNT(keys) && !rc && !*passes; i++) {
        const char *text = tw_json_string(test, keys[i], "");
        if (!(*passes = tw_str_find_nocase(text, filter) != NULL))
            rc = tw_regex_test(op, filter, TW_REGEX_NOCASE, text, passes);
    }
    return rc == TW_EUSAGE ? TW_OK : rc; /* then it is plain text */
}

static tw_status select_tests(finder *f, const char *filter, int shard, int shards)
{
    int position = 0;
    for (cJSON *test = f->tests->child, *next; test; test = next) {
        bool kept;
        next = test->next;
        tw_status rc = passes_filter(f->op, filter, test, &kept);
        if (rc)
            return rc;
        kept &= tw_json_bool(test, "named", false) ||
                !tw_json_get(f->parts, tw_json_string(test, "real_path", ""));
        if (!kept || position++ % shards != shard - 1)
            cJSON_Delete(cJSON_DetachItemViaPointer(f->tests, test));
    }
    if (position)
        return TW_OK;
    if (filter)
        return tw_op_fail(f->op, TW_EUSAGE, "no test matches --filter %s", filter);
    return tw_op_fail(f->op, TW_EUSAGE, "no tests were found; a test is a .yaml file with `steps`");
}

tw_status tw_suite_find(tw_op *op, const char *const *paths, int count, const char *filter,
                        int shard, int shards, cJSON **out)
{
    finder f = {op, tw_json("[]"), tw_json("{}"), tw_json("{}")};
    tw_status rc = f.tests && f.seen && f.parts ? TW_OK : tw_op_nomem(op);
    for (int i = 0; i < count && !rc; i++)
        rc = tw_is_folder(paths[i]) ? add_folder(&f, paths[i], 0)
             : tw_file_exists(paths[i])
                 ? add_file(&f, paths[i], true)
                 : tw_op_fail(op, TW_EUSAGE, "there is no file or folder %s", paths[i]);
    if (!rc)
        rc = select_tests(&f, filter, shard, shards);
    if (rc)
        cJSON_Delete(f.tests);
    *out = rc ? NULL : f.tests;
    cJSON_Delete(f.seen);
    cJSON_Delete(f.parts);
    return rc;
}
