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
} judge;

static bool reads_risky(judge *j, const cJSON *object, const char *key)
{
    const char *text = tw_json_string(object, key, "");
    tw_match match = {0};
    if (!j->rc)
        j->rc = tw_regex_find(j->op, j->words, text, strlen(text), 0, &match);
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
static bool is_risky_control(judge *j, const cJSON *target)
{
    return !is_text_field(target) &&
           (reads_risky(j, target, "name") || reads_risky(j, target, "label") ||
            reads_risky(j, target, "caption"));
}

static const char *judge_enter(judge *j, const cJSON *target)
{
    bool is_button = tw_json_is(target, "role", "button") || tw_json_is(target, "role", "link");
    if (is_risky_control(j, target))
        return "Enter presses a control that" READS_RISKY;
    if (is_button)
        return NULL;
    if (reads_risky(j, target, "submit"))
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

static const char *judge_keys(judge *j, const char *keys, const cJSON *target)
{
    bool has_space = strchr(keys, ' ') || tw_str_find_nocase(keys, "space");
    bool has_tab = strchr(keys, '\t') || tw_str_find_nocase(keys, "tab");
    if (has_tab && (has_enter(keys) || has_space))
        return "the keys move the focus and may then press whatever has it";
    if (has_enter(keys))
        return strchr(keys, '+') ? "a chord with Enter often sends" : judge_enter(j, target);
    if (is_text_field(target))
        return NULL;
    if (has_space && is_risky_control(j, target))
        return "Space presses a control that" READS_RISKY;
    return tw_str_find_nocase(keys, "delete") ? "Delete outside a text field may delete something"
                                              : NULL;
}

static const char *judge_call(judge *j, const cJSON *call)
{
    const cJSON *params = tw_json_get(call, "params"), *target = tw_json_get(call, "target");
    const char *name = tw_json_string(call, "name", "");
    if (tw_str_equal(name, "upload_file"))
        return "it hands a file to the site";
    if (tw_str_equal(name, "evaluate"))
        return "a script can do anything that the page can";
    const char *url = tw_json_string(params, "url", "");
    while (*url && (unsigned char)*url <= ' ')
        url++;
    if (tw_str_equal(name, "navigate") && tw_str_starts_nocase(url, "data:"))
        return "a data: address can hold a script";
    if (tw_str_equal(name, "dialog"))
        return tw_json_bool(params, "accept", false) ? "it accepts the page's dialog" : NULL;
    if (tw_str_equal(name, "send_keys"))
        return judge_keys(j, tw_json_string(params, "keys", ""), target);
    if (tw_str_equal(name, "input") && strpbrk(tw_json_string(params, "text", ""), "\r\n"))
        return strchr(tw_json_string(params, "text", ""), '\t')
                   ? "the text moves the focus and may then press whatever has it"
                   : judge_enter(j, target);
    if ((tw_str_equal(name, "select_dropdown") ||
         (tw_str_equal(name, "input") && tw_json_is(target, "tag", "select"))) &&
        reads_risky(j, params, "text"))
        return "the option" READS_RISKY;
    if (tw_str_equal(name, "click") && !tw_json_get(params, "index") &&
        tw_str_blank(tw_json_string(target, "name", "")))
        return "nothing says what is at that point";
    /* Each of these presses the mouse on its target. */
    bool presses = tw_str_equal(name, "click") || tw_str_equal(name, "drag") ||
                   (!tw_json_is(target, "tag", "select") &&
                    (tw_str_equal(name, "select_dropdown") ||
                     tw_str_equal(name, "dropdown_options") || tw_str_equal(name, "input")));
    if (presses &&
        (is_risky_control(j, target) || is_risky_control(j, tw_json_get(call, "to_target"))))
        return "its target" READS_RISKY;
    return NULL;
}

tw_status tw_approval_reason(tw_op *op, const tw_approval *approval, const cJSON *call,
                             const char **reason)
{
    judge j = {op, approval->risky_words, TW_OK};
    *reason = NULL;
    if (approval->level == TW_APPROVE_RISKY)
        *reason = judge_call(&j, call);
    else if (approval->level == TW_APPROVE_ALL && !tw_json_is(call, "name", "done"))
        *reason = "every action needs approval in this run";
    return j.rc;
}
