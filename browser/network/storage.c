/* Cookies and local storage: loading them, saving them, and keeping a copy against a crash. */
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "browser/network/cookies.h"
#include "browser/network/network.h"

enum {
    MAX_FILE_SIZE = 32 << 20,
    MAX_ORIGINS = 200,
    COPY_EVERY_MS = 500,
    PAGE_ANSWER_MS = 1000,
    SAVE_MS = 30000,
    HURRIED_SAVE_MS = 600
};

static cJSON *storage_id(const char *origin)
{
    return tw_json("{securityOrigin:%s, isLocalStorage:true}", origin);
}

static const char *web_origin_of(const tw_tab *tab)
{
    const char *origin = tab->frames.count ? tab->frames.items[0].origin : NULL;
    return tw_tab_is_listed(tab) && origin && tw_str_starts(origin, "http") ? origin : NULL;
}

/* ---- The copy ---- */

static void keep_cookies(tw_context *context, const char *unused, const cJSON *result)
{
    (void)unused;
    cJSON *cookies = tw_cookies_from_cdp(tw_json_get(result, "cookies"));
    if (!cookies)
        return;
    cJSON_Delete(context->cookies);
    context->cookies = cookies;
}

static void keep_items(tw_context *context, const char *origin, const cJSON *result)
{
    tw_op op;
    tw_op_init(&op, NULL, 0);
    tw_json_set(&op, context->local_storage, origin, tw_json("%j", tw_json_get(result, "entries")));
}

void tw_storage_on_document(tw_context *context, const char *origin)
{
    context->storage_stale = true;
    if (!origin || !tw_str_starts(origin, "http") || tw_json_get(context->local_storage, origin))
        return;
    if (cJSON_GetArraySize(context->local_storage) >= MAX_ORIGINS) {
        cJSON *idle = context->local_storage->child;
        while (idle && idle->child)
            idle = idle->next;
        cJSON_Delete(cJSON_DetachItemViaPointer(context->local_storage, idle));
    }
    cJSON_AddNullToObject(context->local_storage, origin);
}

static bool is_owners(const tw_context *context)
{
    return context->browser->attached && !context->id[0];
}

static bool is_in_profile(const tw_context *context)
{
    return context->browser->keeps_profile && !context->id[0];
}

int64_t tw_storage_tick(tw_context *context, int64_t now_ms)
{
    if (!context->storage_stale || !context->generation || context->lost_tabs || is_owners(context))
        return 0;
    if (now_ms < context->storage_due_ms)
        return context->storage_due_ms;
    context->storage_stale = false;
    /* The more there is to copy, the less often. */
    context->storage_due_ms = now_ms + COPY_EVERY_MS + 5 * cJSON_GetArraySize(context->cookies);
    tw_context_ask(context, NULL, "Storage.getCookies",
                   tw_json("{browserContextId:%s}", tw_context_cdp_id(context)), keep_cookies, "");
    const tw_tab *tab = context->focused;
    const char *origin = tab && !is_in_profile(context) ? web_origin_of(tab) : NULL;
    if (origin)
        tw_context_ask(context, tab->state.session, "DOMStorage.getDOMStorageItems",
                       tw_json("{storageId:%o}", storage_id(origin)), keep_items, origin);
    return 0;
}

static cJSON *origin_entry(const cJSON *stored)
{
    cJSON *items = cJSON_CreateArray();
    const cJSON *pair;
    cJSON_ArrayForEach(pair, stored) {
        if (items &&
            !cJSON_AddItemToArray(items, tw_json("{name:%j, value:%j}", tw_json_at(pair, "0"),
                                                 tw_json_at(pair, "1")))) {
            cJSON_Delete(items);
            items = NULL;
        }
    }
    return tw_json("{origin:%s, localStorage:%o}", stored->string, items);
}

/* The copy, as a storage state. */
static tw_status copied_state(tw_op *op, tw_context *context, cJSON **out)
{
    tw_context_lock(context);
    cJSON *state = tw_json("{cookies:%o, origins:[]}",
                           context->cookies ? tw_json("%j", context->cookies) : tw_json("[]"));
    tw_status rc = state ? TW_OK : tw_op_nomem(op);
    const cJSON *stored;
    cJSON_ArrayForEach(stored, context->local_storage)
        if (!rc && stored->child)
            rc = tw_json_push(op, tw_json_get(state, "origins"), origin_entry(stored));
    tw_context_unlock(context);
    if (rc)
        cJSON_Delete(state);
    *out = rc ? NULL : state;
    return rc;
}

/* ---- Reading from the browser ---- */

static tw_status refresh_cookies(tw_op *op, tw_context *context)
{
    tw_context_lock(context);
    bool lost = !context->generation;
    cJSON *params = tw_json("{browserContextId:%s}", tw_context_cdp_id(context)), *result = NULL;
    tw_context_unlock(context);
    if (lost) {
        cJSON_Delete(params);
        return tw_op_fail(op, TW_EBROWSER, "the browser was lost");
    }
    tw_status rc = tw_browser_call(op, context, "Storage.getCookies", params, &result);
    tw_context_lock(context);
    if (!rc)
        keep_cookies(context, "", result);
    tw_context_unlock(context);
    cJSON_Delete(result);
    return rc;
}

/* Only a page can reach its origin's storage, so a helper tab shows an empty one, served by us. */
static tw_status visit(tw_op *op, tw_context *context, tw_tab **helper, const char *origin)
{
    tw_status rc = *helper ? TW_OK : tw_tab_open(op, context, true, helper);
    return rc ? rc : tw_tab_load(op, *helper, origin);
}

static void dismiss(tw_tab *helper)
{
    if (!helper)
        return;
    tw_context_lock(helper->context);
    tw_tab_close(helper);
    tw_context_unlock(helper->context);
    tw_tab_release(helper);
}

static tw_status read_items(tw_op *op, tw_tab *tab, const char *origin, int timeout_ms)
{
    cJSON *result = NULL;
    tw_status rc = tw_tab_call(op, tab, NULL, "DOMStorage.getDOMStorageItems",
                               tw_json("{storageId:%o}", storage_id(origin)),
                               &(tw_wait){.timeout_ms = timeout_ms}, &result);
    tw_context_lock(tab->context);
    if (!rc)
        keep_items(tab->context, origin, result);
    tw_context_unlock(tab->context);
    cJSON_Delete(result);
    return rc;
}

/* A script's cookie travels to the browser's store by itself, and may still be on its way. A page
 * that reads its cookies waits for those that it wrote. */
static tw_status await_cookies(tw_op *op, tw_tab *tab)
{
    return tw_tab_call(op, tab, NULL, "Runtime.evaluate",
                       tw_json("{expression:'void document.cookie', silent:true}"),
                       &(tw_wait){.timeout_ms = PAGE_ANSWER_MS}, NULL);
}

static tw_status refresh_origin(tw_op *op, tw_context *context, tw_tab **helper, const char *origin)
{
    tw_context_lock(context);
    tw_tab *tab = context->tabs;
    while (tab && (!tw_str_equal(web_origin_of(tab), origin) || tab->state.navigating))
        tab = tab->next;
    tw_tab_retain(tab);
    tw_context_unlock(context);
    tw_status rc = tab ? await_cookies(op, tab) : TW_EFAILED;
    if (!rc)
        rc = read_items(op, tab, origin, PAGE_ANSWER_MS);
    tw_tab_release(tab);
    if (rc == TW_EFAILED && !(rc = visit(op, context, helper, origin)))
        rc = read_items(op, *helper, origin, 0);
    return rc == TW_EFAILED ? TW_OK : rc;
}

/* Cookies are read first, in case time runs out, and again once the pages have sent theirs. */
static tw_status refresh_all(tw_op *op, tw_context *context, void *unused)
{
    (void)unused;
    tw_context_lock(context);
    cJSON *origins = cJSON_Duplicate(context->local_storage, true);
    tw_context_unlock(context);
    tw_status rc = origins ? refresh_cookies(op, context) : tw_op_nomem(op);
    tw_tab *helper = NULL;
    const cJSON *origin;
    cJSON_ArrayForEach(origin, origins)
        if (!rc)
            rc = refresh_origin(op, context, &helper, origin->string);
    dismiss(helper);
    cJSON_Delete(origins);
    return rc ? rc : refresh_cookies(op, context);
}

tw_status tw_context_storage(tw_op *op, tw_context *context, cJSON **out)
{
    *out = NULL;
    tw_status rc = tw_context_run(op, context, refresh_all, NULL);
    return rc ? rc : copied_state(op, context, out);
}

tw_status tw_storage_snapshot(tw_op *op, tw_context *context, cJSON **out)
{
    tw_context_lock(context);
    context->storage_stale = true; /* for the local storage in the next one */
    tw_context_unlock(context);
    tw_op limited;
    tw_op_init(&limited, op, tw_cdp_closing_ms(&context->browser->cdp, PAGE_ANSWER_MS));
    if (!is_owners(context) && !is_in_profile(context))
        refresh_cookies(&limited, context); /* failing that, the last copy serves */
    tw_status rc = copied_state(op, context, out);
    if (rc || !(is_owners(context) || is_in_profile(context)))
        return rc;
    cJSON *cookies = tw_json_get(*out, "cookies");
    for (cJSON *cookie = cookies->child, *next; cookie; cookie = next) {
        next = cookie->next;
        if (is_owners(context) || tw_json_number(cookie, "expires", -1) > 0)
            cJSON_Delete(cJSON_DetachItemViaPointer(cookies, cookie));
    }
    cJSON_DeleteItemFromObjectCaseSensitive(*out, "origins");
    return TW_OK;
}

/* A cookies.txt stays one, since other programs read it too. */
static void write_state(tw_buf *out, const char *path, const cJSON *state)
{
    tw_op op;
    char *old = NULL;
    tw_op_init(&op, NULL, 0);
    out->failed |= tw_file_read_text(&op, path, MAX_FILE_SIZE, NULL, &old) == TW_ENOMEM;
    if (old && tw_is_cookies_txt(old) && !tw_str_ends_nocase(path, ".json")) {
        tw_cookies_txt_write(out, tw_json_get(state, "cookies"));
    } else {
        tw_json_write_pretty(out, state);
        tw_buf_putc(out, '\n');
    }
    free(old);
}

tw_status tw_context_save_storage(tw_op *op, tw_context *context)
{
    const char *path = tw_config_text(context->config, "save-storage-state");
    if (!path)
        return TW_OK;
    /* An interrupted run saves too, and so does one whose browser is gone, from the copy. */
    tw_op reading, writing;
    bool hurried = tw_op_check(op) != TW_OK;
    tw_op_init(&reading, hurried ? NULL : op,
               tw_cdp_closing_ms(&context->browser->cdp, hurried ? HURRIED_SAVE_MS : SAVE_MS));
    tw_op_init(&writing, NULL, SAVE_MS);
    tw_status rc = refresh_all(&reading, context, NULL);
    tw_context_lock(context);
    bool known = context->cookies != NULL;
    tw_context_unlock(context);
    if (rc && !known)
        return tw_op_fail(op, rc, "cannot save %s: %s", path, reading.message);
    cJSON *state;
    if ((rc = copied_state(op, context, &state)))
        return rc;
    tw_buf text = {0};
    write_state(&text, path, state);
    char *folder = tw_path_folder(path);
    rc = folder && !text.failed ? tw_folder_make(&writing, folder, 0700) : tw_op_nomem(&writing);
    if (!rc)
        rc = tw_file_write(&writing, path, text.data, text.size, 0600);
    free(folder);
    tw_buf_clear(&text);
    cJSON_Delete(state);
    return tw_op_adopt(op, &writing, rc);
}

/* ---- Writing to the browser ---- */

static tw_status send_cookies(tw_op *op, tw_context *context, cJSON *cookies)
{
    return tw_browser_call(
        op, context, "Storage.setCookies",
        tw_json("{cookies:%o, browserContextId:%s}", cookies, tw_context_cdp_id(context)), NULL);
}

static tw_status set_cookies(tw_op *op, tw_context *context, const cJSON *cookies, bool strict)
{
    cJSON *params;
    tw_status rc = tw_cookies_to_cdp(op, cookies, &params);
    if (!rc && params->child)
        rc = send_cookies(op, context, tw_json("%j", params));
    /* One bad cookie fails them all, and goes unnamed. */
    const cJSON *cookie = rc == TW_EFAILED ? params->child : NULL;
    for (rc = cookie ? TW_OK : rc; cookie && !rc; cookie = cookie->next) {
        if ((rc = send_cookies(op, context, tw_json("[%j]", cookie))) != TW_EFAILED)
            continue;
        rc = strict ? tw_op_fail(op, TW_EUSAGE,
                                 "the browser refuses the cookie \"%s\" of %s: mend or remove it",
                                 tw_json_string(cookie, "name", ""),
                                 tw_json_string(cookie, "domain", "that address"))
                    : TW_OK;
    }
    cJSON_Delete(params);
    return rc;
}

static tw_status set_items(tw_op *op, tw_context *context, tw_tab **helper, const cJSON *entry)
{
    const cJSON *items = tw_json_get(entry, "localStorage"), *item;
    tw_origin parsed;
    if (!tw_url_origin(tw_json_string(entry, "origin", ""), &parsed) || !parsed.host[0])
        return tw_op_fail(op, TW_EUSAGE, "each of \"origins\" needs an http or https \"origin\"");
    if (!cJSON_GetArraySize(items))
        return TW_OK;
    tw_buf origin = {0};
    tw_origin_write(&origin, &parsed);
    tw_status rc = tw_buf_check(op, &origin);
    if (!rc)
        rc = visit(op, context, helper, origin.data);
    cJSON_ArrayForEach(item, items)
        if (!rc)
            rc = tw_tab_call(op, *helper, NULL, "DOMStorage.setDOMStorageItem",
                             tw_json("{storageId:%o, key:%s, value:%s}", storage_id(origin.data),
                                     tw_json_string(item, "name", ""),
                                     tw_json_string(item, "value", "")),
                             NULL, NULL);
    if (!rc)
        rc = read_items(op, *helper, origin.data, 0);
    if (rc)
        tw_op_prefix_message(op, "local storage of %s", tw_buf_text(&origin));
    tw_buf_clear(&origin);
    return tw_context_blame(context, rc);
}

static tw_status load(tw_op *op, tw_context *context, const cJSON *state, bool strict)
{
    tw_status rc = set_cookies(op, context, tw_json_get(state, "cookies"), strict);
    tw_tab *helper = NULL;
    const cJSON *entry;
    cJSON_ArrayForEach(entry, tw_json_get(state, "origins"))
        if (!rc)
            rc = set_items(op, context, &helper, entry);
    dismiss(helper);
    return rc ? rc : refresh_cookies(op, context);
}

static tw_status load_strictly(tw_op *op, tw_context *context, void *state)
{
    return load(op, context, state, true);
}

tw_status tw_context_load_storage(tw_op *op, tw_context *context, const cJSON *state)
{
    return tw_context_run(op, context, load_strictly, (void *)state);
}

tw_status tw_storage_put_back(tw_op *op, tw_context *context)
{
    cJSON *state;
    tw_status rc = copied_state(op, context, &state);
    if (!rc)
        rc = load(op, context, state, false);
    cJSON_Delete(state);
    return rc;
}

static tw_status load_file(tw_op *op, tw_context *context, const char *path)
{
    /* The first of the runs that keep a login in one file finds none. */
    if (tw_str_equal(path, tw_config_text(context->config, "save-storage-state")) &&
        !tw_file_exists(path))
        return TW_OK;
    char *text = NULL;
    cJSON *state = NULL;
    tw_status rc = tw_file_read_text(op, path, MAX_FILE_SIZE, NULL, &text);
    if (!rc) {
        rc = tw_storage_state_parse(op, text, &state);
        if (rc || (rc = load(op, context, state, true)))
            tw_op_prefix_message(op, "%s", path);
    }
    cJSON_Delete(state);
    free(text);
    if (rc == TW_EIO || rc == TW_ELIMIT || rc == TW_EUSAGE)
        return tw_op_wrap(op, TW_EUSAGE, "--storage-state");
    return rc;
}

static tw_status copy_default_cookies(tw_op *op, tw_context *context)
{
    cJSON *result = NULL;
    tw_status rc = tw_browser_call(op, context, "Storage.getCookies", tw_json("{}"), &result);
    if (rc && rc != TW_EBROWSER)
        return rc;
    cJSON *cookies = tw_cookies_from_cdp(tw_json_get(result, "cookies"));
    rc = cookies ? set_cookies(op, context, cookies, false) : tw_op_nomem(op);
    cJSON_Delete(cookies);
    cJSON_Delete(result);
    return rc;
}

/* A profile may hold a login for a site that this run has not opened, and cannot list them. */
static void add_known_origin(tw_context *context, const char *address)
{
    tw_buf url = {0}, origin = {0};
    tw_origin parsed;
    tw_url_complete(&url, address);
    if (tw_url_origin(tw_buf_text(&url), &parsed))
        tw_origin_write(&origin, &parsed);
    tw_context_lock(context);
    tw_storage_on_document(context, origin.failed ? NULL : origin.data);
    tw_context_unlock(context);
    tw_buf_clear(&origin);
    tw_buf_clear(&url);
}

static tw_status copy_logins(tw_op *op, tw_context *context, tw_context *from)
{
    const char *start_url = tw_config_text(context->config, "url");
    cJSON *state = NULL;
    if (start_url && (is_owners(from) || is_in_profile(from)))
        add_known_origin(from, start_url);
    /* If its pages do not answer, the last copy serves. */
    tw_status rc = refresh_all(op, from, NULL) == TW_ENOMEM ? TW_ENOMEM : tw_op_check(op);
    if (!rc && !(rc = copied_state(op, from, &state)))
        rc = load(op, context, state, false);
    cJSON_Delete(state);
    return rc;
}

tw_status tw_storage_seed(tw_op *op, tw_context *context, tw_context *from, bool from_default)
{
    const char *path = tw_config_text(context->config, "storage-state");
    if (from)
        return copy_logins(op, context, from);
    tw_status rc = from_default ? copy_default_cookies(op, context) : TW_OK;
    return !rc && path ? load_file(op, context, path) : rc;
}
