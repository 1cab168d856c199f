#include "cli/shell/reply.h"

#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "tools/workspace.h"

/* A shell shows no image, so it becomes a file. */
static tw_status save_image(tw_op *op, tw_session *session, const cJSON *image, cJSON *paths)
{
    const char *type = tw_json_string(image, "media_type", "/"), *workspace;
    char *name = tw_format("image.%s", strchr(type, '/') + 1), *saved = NULL, *path = NULL;
    tw_buf bytes = {0};
    tw_base64_decode(&bytes, tw_json_string(image, "data", ""));
    tw_status rc = name ? tw_buf_check(op, &bytes) : tw_op_nomem(op);
    if (!rc && !(rc = tw_workspace_save(op, session, name, bytes.data, bytes.size, &saved)) &&
        !(rc = tw_session_workspace(op, session, &workspace)))
        rc = tw_json_push(op, paths,
                          (path = tw_path_join(workspace, saved)) ? tw_json("%s", path) : NULL);
    tw_buf_clear(&bytes);
    free(name);
    free(saved);
    free(path);
    return rc;
}

static void write_text(tw_buf *out, const tw_driver_reply *reply, const cJSON *images)
{
    const cJSON *path;
    if (reply->result)
        tw_buf_puts(out, tw_json_string(reply->result, "text", ""));
    else
        tw_driver_reply_write(out, reply);
    if (out->size && !tw_str_ends(out->data, "\n"))
        tw_buf_putc(out, '\n');
    cJSON_ArrayForEach(path, images)
        tw_buf_printf(out, "Image: %s\n", path->valuestring);
}

static cJSON *as_json(tw_session *session, const tw_driver_reply *reply, const char *text,
                      const cJSON *images, const char *error)
{
    if (reply->result)
        return tw_json("%j", reply->result);
    return tw_json("{success:%b, text:%s, error:%s, run_id:%s, results:%j, notices:%j, "
                   "console_errors:%j, changes:%j, page:%s, images:%j}",
                   !reply->failed, text, error, tw_session_run_id(session), reply->results,
                   reply->notices, reply->errors, reply->changes, reply->page, images);
}

cJSON *tw_shell_call(tw_op *op, tw_driver *driver, const cJSON *request)
{
    tw_session *session = tw_driver_session(driver);
    tw_driver_reply reply = {.brief = !tw_json_bool(request, "full", false)};
    tw_buf text = {0}, error = {0};
    cJSON *images = tw_json("[]");
    const cJSON *image;
    tw_status rc = images ? tw_driver_call(op, driver, tw_json_string(request, "call", ""),
                                           tw_json_get(request, "arguments"), &reply)
                          : tw_op_nomem(op);
    cJSON_ArrayForEach(image, reply.images)
        rc = rc ? rc : save_image(op, session, image, images);
    reply.failed |= rc != TW_OK;
    if (rc)
        tw_session_mask(session, op->message, &error);
    write_text(&text, &reply, images);
    cJSON *json = tw_json_bool(request, "json", false)
                      ? as_json(session, &reply, tw_buf_text(&text), images, error.data)
                      : NULL;
    cJSON *message = tw_json("{text:%s, json:%j, failed:%b, error:%s}", tw_buf_text(&text), json,
                             reply.failed, error.data);
    if (rc && message)
        cJSON_AddNumberToObject(message, "status", rc);
    cJSON_Delete(json);
    cJSON_Delete(images);
    tw_buf_clear(&text);
    tw_buf_clear(&error);
    tw_driver_reply_clear(&reply);
    return message;
}

cJSON *tw_shell_stopped(tw_driver *driver)
{
    static const char *const saving[] = {"save-flow", "save-storage-state"};
    tw_session *session = tw_driver_session(driver);
    tw_buf text = {0};
    tw_buf_printf(&text, "Stopped run %s.\n", tw_session_run_id(session));
    for (size_t i = 0; i < TW_COUNT(saving); i++) {
        const char *file = tw_config_text(tw_session_config(session), saving[i]);
        char *path = file ? realpath(file, NULL) : NULL;
        if (path)
            tw_buf_printf(&text, "--%s: %s\n", saving[i], path);
        free(path);
    }
    cJSON *reply = tw_json("{text:%s, json:{success:true, text:%s, run_id:%s}}", tw_buf_text(&text),
                           tw_buf_text(&text), tw_session_run_id(session));
    tw_buf_clear(&text);
    return reply;
}
