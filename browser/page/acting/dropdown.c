/* Listing and choosing the options of native selects and of dropdowns that pages build. */
#include <strings.h>

#include "browser/page/internal.h"

enum { MAX_LISTED = 300, MAX_SUGGESTED = 25, MAX_OPTION_TEXT = 100, MAX_MASKING_ROUNDS = 200 };

static void write_options(const tw_page *page, const cJSON *options, int limit,
                          const char *separator, tw_buf *out)
{
    int count = 0;
    const cJSON *option;
    cJSON_ArrayForEach(option, options) {
        if (count++ >= limit)
            continue;
        tw_buf_printf(out, "%s\"", count > 1 ? separator : "");
        tw_page_quote(page, tw_json_string(option, "text", ""), MAX_OPTION_TEXT, out);
        tw_buf_printf(out, "\"%s%s", tw_json_bool(option, "selected", false) ? " (selected)" : "",
                      tw_json_bool(option, "disabled", false) ? " (disabled)" : "");
    }
    if (count > limit)
        tw_buf_printf(out, "%sand %d more", separator, count - limit);
}

static tw_status no_such_option(tw_op *op, const tw_page *page, int index, const cJSON *options)
{
    tw_buf list = {0};
    write_options(page, options, MAX_SUGGESTED, ", ", &list);
    tw_status rc = tw_buf_check(op, &list);
    if (!rc && list.size)
        rc = tw_op_fail(op, TW_EFAILED, "element %d has no such option; it has %s", index,
                        list.data);
    else if (!rc)
        rc = tw_op_fail(op, TW_EFAILED, "element %d shows no options", index);
    tw_buf_clear(&list);
    return rc;
}

static tw_status press_and_settle(tw_op *op, tw_page *page, int index, tw_buf *note)
{
    tw_watch watch;
    tw_status rc = tw_page_press(op, page, index, 1, &watch);
    return rc ? rc : tw_watch_settle(op, &watch, note);
}

/* Runs a page function that looks for an option. It sees the options masked, and asks for each new
 * screenful of them: see masking.js. */
static tw_status match_option(tw_op *op, tw_world *world, int index, const char *function,
                              const char *text, cJSON **answer)
{
    tw_buf masked = {0};
    bool masks = text && tw_page_has_mask(world->page);
    if (masks)
        tw_page_mask_text(world->page, text, &masked);
    tw_status rc = tw_buf_check(op, &masked);
    *answer = NULL;
    for (int round = 1; !rc; round++) {
        cJSON *wish =
            !text ? tw_json("null")
                  : tw_json("{text:%s, masked:%s, mayAsk:%b}", text,
                            masks ? tw_buf_text(&masked) : NULL, round < MAX_MASKING_ROUNDS);
        rc = tw_element_run(op, world, index, function,
                            tw_json("[%d, %o, %b]", index, wish, round > 1), answer);
        if (rc || !tw_json_get(*answer, "unmasked"))
            break;
        rc = tw_world_send_masked(op, world, tw_json_get(*answer, "unmasked"));
        cJSON_Delete(*answer);
        *answer = NULL;
    }
    tw_buf_clear(&masked);
    return rc;
}

static tw_status search(tw_op *op, tw_world *world, int index, const char *text, cJSON **found)
{
    cJSON_Delete(*found);
    return match_option(op, world, index, "searchDropdown", text, found);
}

/* Opens a page's own dropdown, by a press or else by the arrow key, and looks through it. */
static tw_status open_and_search(tw_op *op, tw_world *world, int index, const cJSON *dropdown,
                                 const char *text, cJSON **found, tw_buf *note)
{
    bool open = tw_json_bool(dropdown, "open", false);
    tw_status rc = open ? TW_OK : press_and_settle(op, world->page, index, note);
    if (rc || (rc = search(op, world, index, text, found)) || open ||
        tw_json_at(*found, "options.0"))
        return rc;
    tw_watch watch = tw_watch_world(world);
    tw_input input = {.tab = world->tab};
    tw_input_key(&input, "ArrowDown", 0);
    if (!(rc = tw_input_flush(op, world->page, &input)))
        rc = tw_watch_settle(op, &watch, note);
    return rc ? rc : search(op, world, index, text, found);
}

static tw_status inspect(tw_op *op, tw_page *page, int index, tw_world **world, cJSON **dropdown)
{
    tw_status rc = tw_page_world_of(op, page, index, world);
    return rc ? rc
              : tw_element_run(op, *world, index, "inspectDropdown", tw_json("[%d]", index),
                               dropdown);
}

tw_status tw_page_list_options(tw_op *op, tw_page *page, int index, tw_buf *note)
{
    tw_world *world = NULL;
    cJSON *dropdown = NULL;
    cJSON *found = NULL;
    tw_buf aside = {0};
    tw_status rc = inspect(op, page, index, &world, &dropdown);
    if (!rc && tw_json_is(dropdown, "kind", "custom") &&
        (tw_json_bool(dropdown, "open", false) || !tw_json_at(dropdown, "options.0")))
        rc = open_and_search(op, world, index, dropdown, NULL, &found, &aside);
    const cJSON *options = tw_json_get(found ? found : dropdown, "options");
    if (!rc && !cJSON_GetArraySize(options))
        rc = no_such_option(op, page, index, options);
    if (!rc)
        write_options(page, options, MAX_LISTED, "\n", note);
    cJSON_Delete(dropdown);
    cJSON_Delete(found);
    tw_buf_clear(&aside);
    return rc ? rc : tw_buf_check(op, note);
}

static tw_status choose_native(tw_op *op, tw_world *world, int index, const cJSON *dropdown,
                               const char *text, tw_buf *note)
{
    cJSON *chosen = NULL;
    tw_page *page = world->page;
    tw_watch watch = tw_watch_world(world);
    tw_status rc = match_option(op, world, index, "chooseNative", text, &chosen);
    if (!rc && tw_json_bool(chosen, "missing", false))
        rc = no_such_option(op, page, index, tw_json_get(dropdown, "options"));
    else if (!rc || page->last_end != TW_END_NONE) /* its handler may have navigated or asked */
        rc = tw_watch_settle(op, &watch, note);
    bool undone = false;
    if (!rc && tw_json_bool(chosen, "heard", false))
        rc = tw_json_bool(chosen, "isMenu", false)
                 ? tw_world_confirm(op, world, "valueWasUndone", tw_json("[]"), &undone)
                 : tw_element_check_kept(op, world, index);
    if (undone)
        tw_note(note, "The page then put it back: check that the choice had its effect.");
    if (!rc && tw_json_get(chosen, "selected")) {
        tw_note(note, "Selected now: ");
        tw_page_quote(page, tw_json_string(chosen, "selected", ""), 4 * MAX_OPTION_TEXT, note);
        tw_buf_putc(note, '.');
    }
    cJSON_Delete(chosen);
    return rc;
}

static tw_status choose_custom(tw_op *op, tw_world *world, int index, const cJSON *dropdown,
                               const char *text, tw_buf *note)
{
    cJSON *found = NULL;
    cJSON *option = NULL;
    tw_page *page = world->page;
    tw_status rc = open_and_search(op, world, index, dropdown, text, &found, note);
    /* A list that is long, or comes from a server, shows an option only once it is typed. */
    bool has_own_box = tw_json_bool(found, "searches", false);
    if (!rc && !tw_json_bool(found, "found", false) &&
        (has_own_box || tw_json_bool(dropdown, "editable", false)) &&
        !(rc = tw_page_type(op, page, has_own_box ? 0 : index,
                            &(tw_typing){.text = text, .clear = true}, note)))
        rc = search(op, world, index, text, &found);
    if (!rc && !tw_json_bool(found, "found", false))
        rc = no_such_option(op, page, index, tw_json_get(found, "options"));
    if (!rc)
        rc = tw_element_run(op, world, index, "registerSought", tw_json("[]"), &option);
    if (!rc && strcasecmp(tw_json_string(option, "text", text), text) != 0) {
        tw_note(note, "The option reads \"");
        tw_page_quote(page, tw_json_string(option, "text", ""), MAX_OPTION_TEXT, note);
        tw_buf_puts(note, "\".");
    }
    if (!rc && tw_json_bool(option, "kept", false))
        tw_note(note, "It was selected already.");
    else if (!rc)
        rc = press_and_settle(op, page, tw_json_int(option, "index", 0), note);
    cJSON_Delete(found);
    cJSON_Delete(option);
    return rc;
}

tw_status tw_page_select(tw_op *op, tw_page *page, int index, const char *text, tw_buf *note)
{
    tw_world *world = NULL;
    cJSON *dropdown = NULL;
    tw_status rc = inspect(op, page, index, &world, &dropdown);
    if (!rc && tw_json_is(dropdown, "kind", "native"))
        rc = choose_native(op, world, index, dropdown, text, note);
    else if (!rc && tw_json_is(dropdown, "kind", "suggestions"))
        rc = tw_page_type(op, page, index, &(tw_typing){.text = text, .clear = true}, note);
    else if (!rc)
        rc = choose_custom(op, world, index, dropdown, text, note);
    cJSON_Delete(dropdown);
    return rc ? rc : tw_buf_check(op, note);
}
