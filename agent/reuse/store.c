#include "agent/reuse/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/yaml.h"
#include "flow/format/format.h"
#include "flow/record/recorder.h"

enum {
    HASH_DIGITS = 8,
    ID_SIZE = 2 * HASH_DIGITS + 1,
    TURN_POLL_MS = 50,
    LONGEST_TURN_MS = 600000
};

static const char extension[] = ".yaml";

static void add_hash(tw_buf *out, const char *text)
{
    uint64_t hash = tw_hash(text, strlen(text));
    tw_buf_printf(out, "%08x", (unsigned)(hash ^ hash >> 32));
}

static void add_site(tw_buf *out, const tw_kept_key *key)
{
    tw_buf site = {0};
    tw_buf_puts(&site, key->site);
    tw_json_write(&site, key->schema);
    add_hash(out, tw_buf_text(&site));
    tw_buf_putc(out, '-');
    out->failed |= site.failed;
    tw_buf_clear(&site);
}

/* Makes the folder, and takes name over. */
static tw_status path_for(tw_op *op, const tw_config *config, tw_buf *name, char **path)
{
    char *folder = NULL;
    *path = NULL;
    tw_status rc = tw_buf_check(op, name);
    if (!rc && !(rc = tw_config_home_path(op, config, "flows", &folder)) &&
        !(rc = tw_folder_make(op, folder, 0700)) && !(*path = tw_path_join(folder, name->data)))
        rc = tw_op_nomem(op);
    free(folder);
    tw_buf_clear(name);
    return rc;
}

void tw_kept_write_id(tw_buf *out, const char *path)
{
    tw_buf_add(out, tw_path_name(path), strlen(tw_path_name(path)) - strlen(extension));
}

/* ---- Reading ---- */

/* The paths of the flows whose id starts with prefix. */
static tw_status list_paths(tw_op *op, const tw_config *config, const char *prefix, cJSON **paths)
{
    char *folder = NULL;
    cJSON *names = NULL;
    const cJSON *name;
    tw_status rc = (*paths = tw_json("[]")) ? tw_config_home_path(op, config, "flows", &folder)
                                            : tw_op_nomem(op);
    if (!rc && tw_is_folder(folder))
        rc = tw_folder_list(op, folder, &names);
    cJSON_ArrayForEach(name, names) {
        if (rc || !tw_str_starts(name->valuestring, prefix) ||
            !tw_str_ends(name->valuestring, extension))
            continue;
        char *path = tw_path_join(folder, name->valuestring);
        rc = tw_json_push(op, *paths, path ? tw_json("%s", path) : NULL);
        free(path);
    }
    cJSON_Delete(names);
    free(folder);
    return rc;
}

/* NULL for a file that is no flow, which is then learned again. */
static cJSON *read_flow(const char *path)
{
    tw_op op;
    char *text = NULL;
    cJSON *root = NULL;
    tw_op_init(&op, NULL, 0);
    if (!tw_file_read_text(&op, path, TW_FLOW_MAX_SIZE, NULL, &text))
        tw_yaml_parse(&op, path, text, TW_YAML_TEXT_SCALARS, &root);
    free(text);
    return root;
}

static bool is_worded_so(const char *wording, const tw_kept_key *key)
{
    const char *task = key->task;
    const cJSON *variable;
    tw_reference reference;
    while (*wording) {
        if (!tw_reference_at(wording, &reference)) {
            if (*task++ != *wording)
                return false;
            wording += tw_str_starts(wording, "$$") ? 2 : 1;
            continue;
        }
        cJSON_ArrayForEach(variable, key->vars)
            if (strlen(variable->string) == reference.size &&
                tw_str_starts(reference.name, variable->string))
                break;
        if (!variable || !tw_str_starts(task, variable->valuestring))
            return false;
        task += strlen(variable->valuestring);
        wording = reference.end;
    }
    return !*task;
}

static bool fits(const cJSON *flow, const tw_kept_key *key)
{
    const cJSON *variable;
    cJSON_ArrayForEach(variable, tw_json_get(flow, "vars"))
        if (!tw_json_get(key->vars, variable->string))
            return false;
    return is_worded_so(tw_json_string(flow, "name", ""), key);
}

tw_status tw_kept_find(tw_op *op, const tw_config *config, const tw_kept_key *key, char **path)
{
    tw_buf prefix = {0};
    cJSON *paths = NULL;
    const cJSON *each;
    *path = NULL;
    add_site(&prefix, key);
    tw_status rc = prefix.failed ? tw_op_nomem(op) : list_paths(op, config, prefix.data, &paths);
    cJSON_ArrayForEach(each, paths) {
        cJSON *flow = rc || *path ? NULL : read_flow(each->valuestring);
        if (flow && fits(flow, key))
            rc = tw_str_set(op, path, each->valuestring);
        cJSON_Delete(flow);
    }
    cJSON_Delete(paths);
    tw_buf_clear(&prefix);
    return rc;
}

tw_status tw_kept_list(tw_op *op, const tw_config *config, cJSON **out)
{
    cJSON *paths = NULL;
    const cJSON *each, *step;
    tw_status rc = (*out = tw_json("[]")) ? list_paths(op, config, "", &paths) : tw_op_nomem(op);
    cJSON_ArrayForEach(each, paths) {
        cJSON *flow = read_flow(each->valuestring);
        bool needs_model = tw_json_get(flow, "judged") != NULL;
        tw_buf id = {0};
        cJSON_ArrayForEach(step, tw_json_get(flow, "steps"))
            needs_model |= tw_step_is_for_model(step);
        tw_kept_write_id(&id, each->valuestring);
        if (!rc)
            rc = tw_json_push(
                op, *out,
                tw_json("{id:%s, path:%j, task:%s, url:%s, steps:%d, needs_model:%b}",
                        tw_buf_text(&id), each, tw_json_string(flow, "name", ""),
                        tw_json_string(flow, "url",
                                       cJSON_GetStringValue(tw_json_at(flow, "steps.0.navigate"))),
                        cJSON_GetArraySize(tw_json_get(flow, "steps")), needs_model));
        tw_buf_clear(&id);
        cJSON_Delete(flow);
    }
    cJSON_Delete(paths);
    return rc;
}

/* ---- Writing ---- */

tw_status tw_kept_write(tw_op *op, const tw_config *config, const tw_kept_key *key,
                        const cJSON *flow, char **path)
{
    tw_buf name = {0}, text = {0};
    add_site(&name, key);
    add_hash(&name, tw_json_string(flow, "name", ""));
    tw_buf_puts(&name, extension);
    tw_status rc = path_for(op, config, &name, path);
    if (!rc && !(rc = tw_flow_write(op, flow, &text)))
        rc = tw_file_write(op, *path, text.data, text.size, 0600);
    tw_buf_clear(&text);
    return rc;
}

tw_status tw_kept_import(tw_op *op, const tw_config *config, const char *id, const char *text)
{
    tw_buf name = {0};
    char *path;
    if (strlen(id) != ID_SIZE || id[strspn(id, "0123456789abcdef-")])
        return tw_op_fail(op, TW_EUSAGE, "\"%.40s\" is not the id of a kept flow", id);
    tw_buf_printf(&name, "%s%s", id, extension);
    tw_status rc = path_for(op, config, &name, &path);
    if (!rc && !tw_file_exists(path))
        rc = tw_file_write(op, path, text, strlen(text), 0600);
    free(path);
    return rc;
}

/* ---- Taking turns ---- */

static tw_status lock_path(tw_op *op, const tw_config *config, const tw_kept_key *key, char **path)
{
    tw_buf name = {0}, wording = {0};
    cJSON *used = tw_json("{}");
    tw_parameterise_words(&wording, key->task, key->vars, used);
    tw_buf_putc(&name, '.');
    add_site(&name, key);
    add_hash(&name, tw_buf_text(&wording));
    tw_buf_clear(&wording);
    cJSON_Delete(used);
    return path_for(op, config, &name, path);
}

/* The lock ends with its process, so a run that is killed holds up no other. */
tw_status tw_kept_take_turn(tw_op *op, const tw_config *config, const tw_kept_key *key, int *turn)
{
    char *path;
    bool waited = false;
    int64_t deadline = tw_now_ms() + LONGEST_TURN_MS;
    tw_status rc = lock_path(op, config, key, &path);
    *turn = rc ? -1 : open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (!rc && *turn < 0)
        rc = tw_op_fail(op, TW_EIO, "cannot write %s: %s", path, tw_errno_text(errno));
    free(path);
    while (!rc && flock(*turn, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           tw_now_ms() < deadline) {
        waited = true;
        rc = tw_op_sleep(op, TURN_POLL_MS);
    }
    if ((rc || waited) && *turn >= 0) {
        close(*turn);
        *turn = -1;
    }
    return rc;
}
