/* Giving a file to a file input, to the chooser that a button opens, or to a drop zone. */
#include <string.h>
#include <sys/stat.h>

#include "base/system/file.h"
#include "base/text/encoding.h"
#include "browser/page/internal.h"

enum { MAX_CARRIED_SIZE = 16 << 20, CHOOSER_MS = 500 };

static const char *media_type(const char *path)
{
    static const char *const types[][2] = {
        {".txt", "text/plain"},
        {".csv", "text/csv"},
        {".md", "text/markdown"},
        {".html", "text/html"},
        {".xml", "text/xml"},
        {".json", "application/json"},
        {".pdf", "application/pdf"},
        {".zip", "application/zip"},
        {".png", "image/png"},
        {".jpg", "image/jpeg"},
        {".jpeg", "image/jpeg"},
        {".gif", "image/gif"},
        {".webp", "image/webp"},
        {".svg", "image/svg+xml"},
        {".mp3", "audio/mpeg"},
        {".mp4", "video/mp4"},
        {".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
        {".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
    };
    for (size_t i = 0; i < TW_COUNT(types); i++)
        if (tw_str_ends_nocase(path, types[i][0]))
            return types[i][1];
    return "";
}

static tw_status attach_bytes(tw_op *op, tw_world *world, const char *path, bool is_last)
{
    tw_buf bytes = {0};
    tw_buf encoded = {0};
    tw_status rc = tw_file_read(op, path, MAX_CARRIED_SIZE, &bytes);
    if (rc == TW_ELIMIT)
        rc =
            tw_op_fail(op, TW_EFAILED,
                       "a remote browser can be sent files of up to %d MiB, and this one is larger",
                       MAX_CARRIED_SIZE >> 20);
    if (!rc)
        tw_base64_encode(&encoded, bytes.data, bytes.size);
    tw_buf_clear(&bytes);
    if (!rc && !(rc = tw_buf_check(op, &encoded)))
        rc = tw_world_run(op, world, "attachFile",
                          tw_json("[%s, %s, %s, %b]", tw_path_name(path), media_type(path),
                                  tw_buf_text(&encoded), is_last),
                          NULL);
    tw_buf_clear(&encoded);
    return rc == TW_EIO ? TW_EFAILED : rc;
}

static tw_status attach_paths(tw_op *op, tw_world *world, const cJSON *paths)
{
    cJSON *input = NULL;
    tw_status rc = tw_world_command(
        op, world, "Runtime.evaluate",
        tw_json("{expression:'takeUploadInput()', contextId:%d}", world->context_id), &input);
    const char *id = tw_json_string(tw_json_get(input, "result"), "objectId", "");
    if (!rc) {
        rc = tw_world_command(op, world, "DOM.setFileInputFiles",
                              tw_json("{objectId:%s, files:%j}", id, paths), NULL);
        tw_tab_post(world->tab, world->session, "Runtime.releaseObject",
                    tw_json("{objectId:%s}", id));
    }
    cJSON_Delete(input);
    return rc;
}

/* Even on a loopback address a browser may be in a container, or at the end of a tunnel. */
static bool carries_bytes(const tw_page *page, const cJSON *paths)
{
    struct stat file;
    bool are_small = true;
    for (const cJSON *path = paths->child; path; path = path->next)
        are_small &= stat(path->valuestring, &file) == 0 && file.st_size <= MAX_CARRIED_SIZE;
    bool may_be_shut_out = page->attached || tw_context_is_confined(page->context);
    return tw_context_is_remote(page->context) || (may_be_shut_out && are_small);
}

/* To the input that the world's script has found or been given. */
static tw_status attach(tw_op *op, tw_world *world, int index, const cJSON *paths, tw_buf *note)
{
    tw_page *page = world->page;
    tw_watch watch = tw_watch_world(world);
    bool carries = carries_bytes(page, paths);
    tw_status rc = tw_element_run(op, world, index, "expectFiles",
                                  tw_json("[%d]", cJSON_GetArraySize(paths)), NULL);
    if (rc)
        return rc;
    if (!carries)
        rc = attach_paths(op, world, paths);
    for (const cJSON *path = paths->child; carries && path && !rc; path = path->next)
        rc = attach_bytes(op, world, path->valuestring, !path->next);
    if (rc == TW_EFAILED &&
        (page->last_end == TW_END_DIALOG || page->last_end == TW_END_NAVIGATION))
        rc = TW_OK;
    return rc ? rc : tw_watch_settle(op, &watch, note);
}

/* Presses the element. If that opens a chooser, *opened is set and the world has its input. */
static tw_status press_for_chooser(tw_op *op, tw_world *world, int index, bool *opened,
                                   tw_buf *note)
{
    tw_page *page = world->page;
    tw_page_events *events = &page->events;
    tw_watch watch;
    uint64_t before = tw_page_events_count(page, &events->choosers);
    tw_world_intercept_choosers(world, true);
    tw_status rc = tw_page_press(op, page, index, 1, &watch);
    if (!rc && !(rc = tw_watch_settle(op, &watch, note)))
        rc = tw_page_events_await(op, world->tab, &events->choosers, before, CHOOSER_MS);
    tw_world_intercept_choosers(world, false);
    tw_context_lock(page->context);
    *opened = events->choosers != before;
    int node = strcmp(events->chooser_frame, world->frame_id) == 0 ? events->chooser_node : 0;
    tw_context_unlock(page->context);
    if (rc || !*opened)
        return rc;
    if (!node)
        return tw_element_fail(op, page, index,
                               "opens a kind of file picker that cannot be filled");
    return tw_world_pass_node(op, world, "adoptUploadInput", node);
}

static tw_status drop(tw_op *op, tw_page *page, int index, const cJSON *paths, tw_buf *note)
{
    static const char *const phases[] = {"dragEnter", "dragOver", "drop"};
    if (tw_context_is_remote(page->context))
        return tw_element_fail(op, page, index,
                               "takes only dropped files, which a remote browser cannot be given");
    tw_aim aim;
    tw_status rc = tw_page_aim(op, page, index, (tw_aim_options){0}, &aim);
    if (rc)
        return rc;
    cJSON_Delete(aim.answer);
    tw_watch watch = tw_watch_world(aim.world);
    rc = tw_element_run(op, aim.world, index, "watchDrag", tw_json("[%d]", index), NULL);
    for (size_t i = 0; i < TW_COUNT(phases) && !rc; i++) {
        tw_input input = {.tab = aim.world->tab};
        tw_input_add(&input, "Input.dispatchDragEvent",
                     tw_json("{type:%s, x:%f, y:%f, data:{items:[], files:%j,"
                             " dragOperationsMask:1}}",
                             phases[i], aim.x, aim.y, paths));
        rc = tw_input_flush(op, page, &input);
    }
    bool refused = false;
    if (!rc && !(rc = tw_watch_settle(op, &watch, note)))
        rc = tw_world_confirm(op, aim.world, "dropRefused", tw_json("[true]"), &refused);
    return !rc && refused ? tw_element_fail(op, page, index, "did not accept the file") : rc;
}

static tw_status find_input(tw_op *op, tw_world *world, int index, bool nearby, cJSON **search)
{
    cJSON_Delete(*search);
    return tw_element_run(op, world, index, "findUploadInput", tw_json("[%d, %b]", index, nearby),
                          search);
}

tw_status tw_page_upload(tw_op *op, tw_page *page, int index, const cJSON *paths, tw_buf *note)
{
    for (const cJSON *path = paths->child; path; path = path->next)
        if (!tw_file_exists(path->valuestring) || tw_is_folder(path->valuestring))
            return tw_op_fail(op, TW_EFAILED, "there is no file %s",
                              tw_path_name(path->valuestring));
    tw_world *world = NULL;
    cJSON *search = NULL;
    tw_status rc = tw_page_world_of(op, page, index, &world);
    if (!rc)
        rc = find_input(op, world, index, false, &search);
    bool found = tw_json_bool(search, "found", false);
    if (!rc && !found && tw_json_bool(search, "pressable", false))
        rc = press_for_chooser(op, world, index, &found, note);
    bool drops = !found && tw_json_bool(search, "dropZone", false);
    if (!rc && !found && !drops && !(rc = find_input(op, world, index, true, &search)))
        found = tw_json_bool(search, "found", false);
    cJSON_Delete(search);
    if (rc)
        return rc;
    if (found)
        return attach(op, world, index, paths, note);
    return drops ? drop(op, page, index, paths, note)
                 : tw_element_fail(op, page, index, "takes no file, and opens no file chooser");
}
