/* Reads a flow and the files that it includes. */
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/yaml.h"
#include "flow/format/format.h"

enum { MAX_FILES = 200 };

/* A file that is being read, and the chain of those that include it. */
typedef struct loading {
    tw_op *op;
    tw_session *session;
    const char *root; /* a real path, or NULL */
    int *files_read;
    const struct loading *parent;
    const char *real_path;
    tw_flow *flow;
    tw_status status;
} loading;

static tw_status load_file(const loading *from, const char *path, tw_flow **out);

typedef bool (*step_test)(void *user, const tw_flow *flow, const cJSON *step);

static bool any_of(const tw_flow *flow, const cJSON *steps, step_test test, void *user)
{
    const cJSON *step;
    cJSON_ArrayForEach(step, steps) {
        const cJSON *first = tw_json_get(step, tw_json_get(step, "if") ? "then" : "steps");
        bool nests = tw_json_get(step, "if") || tw_json_get(step, "for_each");
        if (test(user, flow, step) ||
            (nests && (any_of(flow, first, test, user) ||
                       any_of(flow, tw_json_get(step, "else"), test, user))))
            return true;
    }
    return false;
}

bool tw_flow_any_step(const tw_flow *flow, step_test test, void *user)
{
    if (any_of(flow, tw_json_get(flow->root, "steps"), test, user))
        return true;
    for (const tw_include *include = flow->includes; include; include = include->next)
        if (tw_flow_any_step(include->flow, test, user))
            return true;
    return false;
}

char *tw_flow_path(const tw_flow *flow, const char *relative)
{
    int folder = relative[0] == '/' ? 0 : (int)(tw_path_name(flow->path) - flow->path);
    return tw_format("%.*s%s", folder, flow->path, relative);
}

static tw_status load_include(const loading *from, const cJSON *value)
{
    tw_flow *flow = from->flow;
    tw_include *include = calloc(1, sizeof *include);
    char *path = tw_flow_path(flow, value->valuestring);
    tw_status rc = include && path ? load_file(from, path, &include->flow) : tw_op_nomem(from->op);
    free(path);
    if (rc) {
        free(include);
        return tw_op_wrap(from->op, rc, "%s:%d", flow->path, tw_yaml_line(value));
    }
    include->value = value;
    include->next = flow->includes;
    flow->includes = include;
    return TW_OK;
}

static bool fails_to_include(void *user, const tw_flow *flow, const cJSON *step)
{
    loading *from = user;
    const cJSON *head = tw_step_head(tw_session_registry(from->session), step);
    (void)flow;
    if (head && !strcmp(head->string, "include"))
        from->status = load_include(from, head);
    return from->status != TW_OK;
}

static tw_status check_place(const loading *from, const char *path, const char *real_path)
{
    if (++*from->files_read > MAX_FILES)
        return tw_op_fail(from->op, TW_EUSAGE, "a flow may include %d files at most", MAX_FILES);
    if (from->root &&
        !(tw_str_starts(real_path, from->root) && real_path[strlen(from->root)] == '/'))
        return tw_op_fail(from->op, TW_EUSAGE, "%s is outside the flow's folder", path);
    for (const loading *above = from; above; above = above->parent)
        if (tw_str_equal(above->real_path, real_path))
            return tw_op_fail(from->op, TW_EUSAGE, "%s includes itself", path);
    return TW_OK;
}

static tw_status check_served_folder(tw_op *op, const tw_flow *flow)
{
    const cJSON *serve = tw_json_get(flow->root, "serve");
    if (!serve)
        return TW_OK;
    char *folder = tw_flow_path(flow, serve->valuestring);
    tw_status rc = folder ? TW_OK : tw_op_nomem(op);
    if (!rc && !tw_is_folder(folder))
        rc = tw_op_fail(op, TW_EUSAGE, "%s:%d: there is no folder %s to serve", flow->path,
                        tw_yaml_line(serve), folder);
    free(folder);
    return rc;
}

static tw_status parse(tw_op *op, tw_flow *flow)
{
    tw_op parsing;
    tw_op_init(&parsing, op, 0);
    tw_status rc =
        tw_yaml_parse(&parsing, flow->path, flow->text, TW_YAML_TEXT_SCALARS, &flow->root);
    if (rc == TW_EUSAGE && (strchr(flow->text, '\t') || strstr(flow->text, "\xC2\xA0")))
        return tw_op_fail(op, rc, "%s; use plain spaces, not tabs or no-break spaces",
                          parsing.message);
    return tw_op_adopt(op, &parsing, rc);
}

static tw_status read_flow(loading *here)
{
    tw_op *op = here->op;
    tw_flow *flow = here->flow;
    tw_status rc = tw_file_read_text(op, flow->path, TW_FLOW_MAX_SIZE,
                                     tw_session_decoding(here->session), &flow->text);
    if (rc)
        return rc == TW_ENOMEM ? rc : TW_EUSAGE;
    if ((rc = parse(op, flow)) ||
        (rc = tw_flow_check(op, tw_session_registry(here->session), flow->path, flow->root,
                            !here->root)) ||
        (rc = check_served_folder(op, flow)))
        return rc;
    const cJSON *login = tw_json_get(flow->root, "login");
    if (login && (rc = load_include(here, login)))
        return rc;
    any_of(flow, tw_json_get(flow->root, "steps"), fails_to_include, here);
    return here->status;
}

static tw_status load_file(const loading *from, const char *path, tw_flow **out)
{
    tw_op *op = from->op;
    *out = NULL;
    if (!tw_file_exists(path))
        return tw_op_fail(op, TW_EUSAGE, "there is no flow file %s", path);
    char *real_path = realpath(path, NULL);
    tw_flow *flow = calloc(1, sizeof *flow);
    loading here = {op, from->session, from->root, from->files_read, from, real_path, flow};
    tw_status rc = flow && real_path ? check_place(from, path, real_path) : tw_op_nomem(op);
    if (!rc)
        rc = tw_str_set(op, &flow->path, path);
    if (!rc)
        rc = read_flow(&here);
    free(real_path);
    if (rc)
        tw_flow_free(flow);
    else
        *out = flow;
    return rc;
}

tw_status tw_flow_load(tw_op *op, tw_session *session, const char *path, const char *root,
                       tw_flow **out)
{
    int files_read = 0;
    char *real_root = root ? realpath(root, NULL) : NULL;
    *out = NULL;
    if (root && !real_root)
        return tw_op_fail(op, TW_EUSAGE, "there is no folder %s", root);
    tw_status rc = load_file(&(loading){op, session, real_root, &files_read}, path, out);
    free(real_root);
    return rc;
}

void tw_flow_free(tw_flow *flow)
{
    if (!flow)
        return;
    while (flow->includes) {
        tw_include *include = flow->includes;
        flow->includes = include->next;
        tw_flow_free(include->flow);
        free(include);
    }
    cJSON_Delete(flow->root);
    free(flow->text);
    free(flow->path);
    free(flow);
}

const tw_flow *tw_flow_included(const tw_flow *flow, const cJSON *value)
{
    for (const tw_include *include = flow->includes; include; include = include->next)
        if (include->value == value)
            return include->flow;
    return NULL;
}

const char *tw_flow_name(const tw_flow *flow)
{
    return tw_json_string(flow->root, "name", tw_path_name(flow->path));
}

const cJSON *tw_flow_vars(const tw_flow *flow)
{
    return tw_json_get(flow->root, "vars");
}
