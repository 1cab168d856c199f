/* Typing, which is the only place where a secret's value is filled in. */
#include <string.h>

#include "base/text/regex.h"
#include "base/text/str.h"
#include "tools/actions/shared.h"
#include "tools/session/internal.h"

/* The model can write a data: page whose script spells a value out, as `evaluate` could. */
static tw_status check_receiver(tw_op *op, tw_session *session, const char *origin)
{
    if (!origin)
        return tw_op_fail(op, TW_EBLOCKED, "nothing was typed: no field has the focus");
    tw_buf url = {0};
    tw_context_url(session->context, &url);
    bool has_author = tw_str_starts(origin, "http") || tw_str_starts(tw_buf_text(&url), "http") ||
                      tw_str_starts(tw_buf_text(&url), "file:");
    tw_buf_clear(&url);
    return has_author ? TW_OK
                      : tw_op_fail(op, TW_EBLOCKED,
                                   "nothing was typed: a secret is not allowed on a page that "
                                   "belongs to no site");
}

static tw_status type_text(tw_op *op, tw_session *session, int index, tw_typing typing,
                           tw_outcome *outcome)
{
    tw_buf filled = {0}, note = {0};
    tw_status rc = TW_OK;
    if (tw_has_placeholder(typing.text)) {
        outcome->guard = "secrets";
        typing.secret_origin = tw_json_string(outcome->target, "origin", NULL);
        if (!(rc = check_receiver(op, session, typing.secret_origin)))
            rc = tw_secrets_fill(op, &session->shared->secrets, typing.text, typing.secret_origin,
                                 &filled);
        typing.text = tw_buf_text(&filled);
    }
    if (!rc)
        rc = tw_page_type(op, session->page, index, &typing, &note);
    if (filled.data)
        tw_wipe(filled.data, filled.size);
    tw_buf_clear(&filled);
    return tw_say_note(outcome, &note, rc);
}

/* Masked before it is shortened, in case the model came by a value some other way. */
static void say_typed(tw_session *session, const char *verb, const char *text, tw_outcome *outcome)
{
    tw_buf masked = {0};
    tw_session_mask(session, text, &masked);
    tw_buf_puts(&outcome->text, verb);
    tw_say_quoted(&outcome->text, tw_buf_text(&masked));
    outcome->text.failed |= masked.failed;
    tw_buf_clear(&masked);
}

static TW_HANDLER(input)
{
    tw_typing typing = {.text = tw_json_string(args, "text", ""),
                        .clear = tw_json_bool(args, "clear", true)};
    if (!*typing.text && typing.clear) {
        tw_buf_puts(&outcome->text, "Cleared ");
    } else {
        say_typed(session, "Typed ", typing.text, outcome);
        tw_buf_puts(&outcome->text, " into ");
    }
    tw_say_target(outcome, args);
    return type_text(op, session, tw_json_int(args, "index", 0), typing, outcome);
}

/* The clipboard would carry a secret from its own site's field to another's. */
static tw_status refuse_copying(tw_op *op, const char *keys)
{
    static const char copy_or_cut[] = "(?:control|ctrl|meta|cmd|command)\\w*\\s*\\+(?:\\s*\\w+\\s*"
                                      "\\+)*\\s*(?:(?:key)?[cx]|insert)\\b|"
                                      "shift\\w*\\s*\\+\\s*del";
    bool copies;
    tw_status rc = tw_regex_test(op, copy_or_cut, TW_REGEX_NOCASE, keys, &copies);
    if (rc || !copies)
        return rc;
    return tw_op_fail(op, TW_EBLOCKED, "copying is not allowed while secrets are loaded");
}

static TW_HANDLER(send_keys)
{
    const char *keys = tw_json_string(args, "keys", "");
    tw_buf note = {0};
    if (!*keys)
        return tw_op_fail(op, TW_EFAILED, "no keys were given");
    tw_status rc = tw_secrets_loaded(&session->shared->secrets) ? refuse_copying(op, keys) : TW_OK;
    if (rc) {
        outcome->guard = "secrets";
        return rc;
    }
    say_typed(session, tw_names_keys(keys) ? "Pressed the keys " : "Typed the text ", keys,
              outcome);
    if (tw_has_placeholder(keys))
        return type_text(op, session, 0, (tw_typing){.text = keys}, outcome);
    const char *role = tw_json_string(outcome->target, "role", "");
    if (!tw_names_keys(keys) && !tw_str_ends(role, "box") && !tw_str_equal(role, "spinbutton"))
        tw_buf_puts(&note, "No field had the focus, so the page got each character as a key.");
    return tw_say_note(outcome, &note, tw_page_send_keys(op, session->page, keys, &note));
}

const tw_action tw_actions_keyboard[] = {
    {
        .name = "input",
        .description = "Type into a field, in place of its text.",
        .parameters = TW_PARAMS({.name = "index",
                                 .role = TW_ROLE_TARGET,
                                 .type = TW_PARAM_INTEGER,
                                 .required = true,
                                 .max = INT32_MAX},
                                {.name = "text", .role = TW_ROLE_TYPED, .required = true},
                                {.name = "clear", .type = TW_PARAM_BOOLEAN, .fallback = "true"}),
        .target = TW_TARGET_USABLE,
        .takes_placeholders = true,
        .traits = {.reach = TW_REACH_PAGE,
                   .purpose = TW_PURPOSE_TYPE,
                   .presses = true,
                   .follows_focus = true,
                   .playwright = TW_PLAYWRIGHT({"await $index.pressSequentially($text);", "clear"},
                                               {"await $index.fill($text);"})},
        .handler = input,
    },
    {
        .name = "send_keys",
        .description = "Press a key (Enter) or chord (Control+a), or type at the caret.",
        .parameters = TW_PARAMS({.name = "keys", .role = TW_ROLE_KEYS, .required = true}),
        .takes_placeholders = true,
        .traits = {.reach = TW_REACH_PAGE,
                   .follows_focus = true,
                   .playwright = TW_PLAYWRIGHT({"await keys(page, $keys);"})},
        .handler = send_keys,
    },
    {0},
};
