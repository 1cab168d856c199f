#include "tools/guards/approval.h"

#include <string.h>

#include "base/text/str.h"

/* Paying, deleting and sending, as buttons say them. */
static const char risky_words[] =
    "^\\W*(?:order|book|reserve)\\W*$|"
    "\\b(?:pay(?:pal)?|buy|purchase|check ?out|order "
    "now|(?:place|complete|make|authori[sz]e)\\b.*\\b"
    "(?:order|payment|bid|booking)|book now|subscribe|upgrade|donate|transfer|withdraw|charge|"
    "refund|sell|confirm|delete|remove|erase|destroy|discard|wipe|purge|trash|revoke|deactivate|"
    "terminate|unsubscribe|(?:close|cancel)\\b.*\\b(?:account|order|subscription|plan|booking)|"
    "send|submit|post|publish|reply|tweet|share|invite|"
    "kaufen|bezahlen|bestellen|löschen|entfernen|(?:ab)?senden|payer|acheter|commander|supprimer|"
    "envoyer|pagar|comprar|eliminar|borrar|excluir|enviar|paga|acquista|elimina|invia)\\b|"
    "支付|付款|购买|購買|下单|提交|删除|刪除|发送|發送|购入|購入|支払|注文|削除|送信|결제|구매|"
    "삭제|전송|"
    "[Оо]платить|[Кк]упить|[Уу]далить|[Оо]тправить|🗑";

#define READS_RISKY " reads like paying, deleting or sending"

tw_status tw_approval_init(tw_op *op, tw_approval *approval, const tw_config *config)
{
    const char *level = tw_config_text(config, "approve");
    if (!level)
        level = tw_config_text(config, "profile") || tw_config_text(config, "cdp-url") ? "risky"
                                                                                       : "off";
    approval->level = tw_str_equal(level, "all")     ? TW_APPROVE_ALL
                      : tw_str_equal(level, "risky") ? TW_APPROVE_RISKY
                                                     : TW_APPROVE_OFF;
    if (approval->level != TW_APPROVE_RISKY)
        return TW_OK;
    /* The branches are numbered alike, so that each pattern's back-references stay its own. */
    tw_buf pattern = {0};
    const cJSON *extra;
    tw_buf_printf(&pattern, "(?|%s", risky_words);
    cJSON_ArrayForEach(extra, tw_config_list(config, "risky-pattern"))
        tw_buf_printf(&pattern, "|(?:%s)", extra->valuestring);
    tw_buf_putc(&pattern, ')');
    tw_status rc = tw_buf_check(op, &pattern);
    if (!rc)
        rc = tw_regex_new(op, tw_buf_text(&pattern), TW_REGEX_NOCASE, &approval->risky_words);
    tw_buf_clear(&pattern);
    return rc;
}

void tw_approval_clear(tw_approval *approval)
{
    tw_regex_free(approval->risky_words);
    approval->risky_words = NULL;
}

typedef struct {
    tw_op *op;
    const tw_regex *words;
    tw_status rc;
} word_search;

static bool reads_risky(word_search *search, const cJSON *object, const char *key)
{
    const char *text = tw_json_string(object, key, "");
    tw_match match = {0};
    if (!search->rc)
        search->rc = tw_regex_find(search->op, search->words, text, strlen(text), 0, &match);
    return match.found;
}

static bool is_text_field(const cJSON *target)
{
    const char *role = tw_json_string(target, "role", "");
    return tw_str_equal(role, "textbox") || tw_str_equal(role, "searchbox") ||
           tw_str_equal(role, "spinbutton") || tw_json_is(target, "tag", "textarea") ||
           (tw_str_equal(role, "combobox") && tw_json_is(target, "tag", "input"));
}

/* A click in a field named "Send to" only puts the caret there. */
static bool is_risky_control(word_search *search, const cJSON *target)
{
    return !is_text_field(target) &&
           (reads_risky(search, target, "name") || reads_risky(search, target, "label") ||
            reads_risky(search, target, "caption"));
}

static const char *enter_risk(word_search *search, const cJSON *target)
{
    bool is_button = tw_json_is(target, "role", "button") || tw_json_is(target, "role", "link");
    if (is_risky_control(search, target))
        return "Enter presses a control that" READS_RISKY;
    if (is_button)
        return NULL;
    if (reads_risky(search, target, "submit"))
        return "Enter submits a form whose button" READS_RISKY;
    if (!tw_str_blank(tw_json_string(target, "submit", "")) ||
        tw_json_is(target, "role", "searchbox") ||
        tw_str_find_nocase(tw_json_string(target, "name", ""), "search"))
        return NULL;
    return "Enter may send something, and no button says what";
}

static bool has_enter(const char *keys)
{
    return tw_str_find_nocase(keys, "enter") || tw_str_find_nocase(keys, "return") ||
           strpbrk(keys, "\r\n");
}

static const char *keys_risk(word_search *search, const char *keys, const cJSON *target)
{
    bool has_space = strchr(keys, ' ') || tw_str_find_nocase(keys, "space");
    bool has_tab = strchr(keys, '\t') || tw_str_find_nocase(keys, "tab");
    if (has_tab && (has_enter(keys) || has_space))
        return "the keys move the focus and may then press whatever has it";
    if (has_enter(keys))
        return strchr(keys, '+') ? "a chord with Enter often sends" : enter_risk(search, target);
    if (is_text_field(target))
        return NULL;
    if (has_space && is_risky_control(search, target))
        return "Space presses a control that" READS_RISKY;
    return tw_str_find_nocase(keys, "delete") ? "Delete outside a text field may delete something"
                                              : NULL;
}

static const char *call_risk(word_search *search, const tw_action *action, const cJSON *call)
{
    const cJSON *params = tw_json_get(call, "params"), *target = tw_json_get(call, "target");
    const char *url = tw_action_text(action, params, TW_ROLE_URL);
    const char *typed = tw_action_text(action, params, TW_ROLE_TYPED);
    const char *option = tw_action_param(action, TW_ROLE_OPTION);
    /* A native select takes text as the name of an option, and is set without a press. */
    bool sets_select =
        tw_json_is(target, "tag", "select") &&
        (action->traits.purpose == TW_PURPOSE_TYPE || action->traits.purpose == TW_PURPOSE_CHOOSE);
    if (action->traits.reach == TW_REACH_UNSTATED)
        return "nothing says what it can change";
    if (action->traits.calls_page_tool)
        return "the page alone decides what its tool does";
    if (tw_action_param(action, TW_ROLE_UPLOAD))
        return "it hands a file to the site";
    if (tw_action_param(action, TW_ROLE_CODE))
        return "a script can do anything that the page can";
    while (*url && (unsigned char)*url <= ' ')
        url++;
    if (tw_str_starts_nocase(url, "data:"))
        return "a data: address can hold a script";
    if (cJSON_IsTrue(tw_action_arg(action, params, TW_ROLE_CONSENT)))
        return "it accepts the page's dialog";
    if (tw_action_param(action, TW_ROLE_KEYS))
        return keys_risk(search, tw_action_text(action, params, TW_ROLE_KEYS), target);
    if (action->traits.purpose == TW_PURPOSE_TYPE && strpbrk(typed, "\r\n"))
        return strchr(typed, '\t') ? "the text moves the focus and may then press whatever has it"
                                   : enter_risk(search, target);
    if (!option && sets_select)
        option = tw_action_param(action, TW_ROLE_TYPED);
    if (option && reads_risky(search, params, option))
        return "the option" READS_RISKY;
    if (!action->traits.presses || sets_select)
        return NULL;
    if (!action->traits.follows_focus && !tw_action_index(action, params) &&
        tw_str_blank(tw_json_string(target, "name", "")))
        return "nothing says what is at that point";
    if (is_risky_control(search, target) ||
        is_risky_control(search, tw_json_get(call, "to_target")))
        return "its target" READS_RISKY;
    return NULL;
}

tw_status tw_approval_reason(tw_op *op, const tw_approval *approval, const tw_action *action,
                             const cJSON *call, const char **reason)
{
    word_search search = {op, approval->risky_words, TW_OK};
    *reason = NULL;
    if (approval->level == TW_APPROVE_RISKY)
        *reason = call_risk(&search, action, call);
    else if (approval->level == TW_APPROVE_ALL && !action->traits.ends_run)
        *reason = "every action needs approval in this run";
    return search.rc;
}
