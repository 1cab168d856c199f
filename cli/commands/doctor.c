#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/agent.h"
#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "browser/launch/launch.h"
#include "cli/command.h"
#include "cli/demo/shop.h"
#include "cli/view/journal_size.h"

enum { CHECK_MS = 90000 };

typedef struct {
    tw_config *config;
    bool has_own_browser;
    tw_llm *llm;
} checkup;

static tw_status check_browser(tw_op *op, checkup *c, tw_buf *found)
{
    tw_agent *agent = NULL;
    char *path = NULL, *json = NULL, *page = NULL;
    cJSON *version = NULL;
    tw_status rc =
        tw_config_text(c->config, "cdp-url") ? TW_OK : tw_browser_find(op, c->config, &path);
    if (!rc && !(rc = tw_agent_new(op, NULL, c->config, &agent)) &&
        !(rc = tw_agent_observe(op, agent, &page)) &&
        !(rc = tw_agent_cdp(op, agent, "Browser.getVersion", NULL, &json)) &&
        !(rc = tw_json_parse_text(op, json, &version)))
        tw_buf_printf(found, "%s, %s", tw_json_string(version, "product", "a browser"),
                      path ? path : "attached");
    c->has_own_browser = !rc && path;
    tw_agent_free(agent);
    cJSON_Delete(version);
    free(page);
    free(json);
    free(path);
    return rc;
}

static tw_status check_key(tw_op *op, checkup *c, tw_buf *found)
{
    tw_status rc = tw_llm_new(op, c->config, &(tw_llm_options){0}, &c->llm);
    if (!rc)
        tw_buf_printf(found, "provider %s has what it needs", tw_llm_choose(c->config).provider);
    return rc;
}

static void describe_usage(const tw_usage *usage, tw_buf *out)
{
    tw_buf_printf(out, "%lld tokens in, %lld out, ", (long long)usage->input_tokens,
                  (long long)usage->output_tokens);
    tw_buf_puts(out, usage->cost_unknown ? "cost unknown" : "$");
    if (!usage->cost_unknown)
        tw_buf_number(out, usage->cost, 4);
}

/* What the client had to give up on the way, such as the schema, is worth knowing before a run. */
static tw_status hear_notice(tw_op *op, void *user, const tw_event *event)
{
    if (tw_str_equal(event->type, "notice") && !tw_notice_is_for_the_record(event->json))
        tw_buf_printf(user, ". %s", tw_json_string(event->json, "text", ""));
    return tw_buf_check(op, user);
}

static tw_status check_model(tw_op *op, checkup *c, tw_buf *found)
{
    if (!c->llm)
        return tw_op_fail(op, TW_EMODEL, "not tried");
    tw_shop shop = {0};
    tw_agent *agent = NULL;
    tw_usage usage = {0};
    tw_buf notices = {0};
    int64_t started = tw_now_ms();
    tw_config_unset(c->config, "proxy"); /* the browser's, which cannot reach the shop */
    tw_status rc = c->has_own_browser ? tw_shop_open(op, c->config, &shop) : TW_OK;
    if (!rc && !(rc = tw_agent_new(op, NULL, c->config, &agent)) &&
        !(rc = tw_session_listen(op, tw_agent_session(agent), hear_notice, &notices)))
        rc = tw_agent_rehearse(op, agent, "Add the cheapest kettle to the cart.",
                               c->has_own_browser, &usage);
    if (!rc)
        tw_buf_printf(found, "%s took a step%s in %lld ms: ", tw_llm_model(c->llm),
                      c->has_own_browser ? "" : " with no page",
                      (long long)(tw_now_ms() - started));
    else
        tw_buf_printf(found, "%s%s", op->message, usage.input_tokens ? " The call took " : "");
    if (!rc || usage.input_tokens)
        describe_usage(&usage, found);
    tw_buf_puts(found, rc ? NULL : notices.data);
    tw_agent_free(agent);
    tw_shop_close(&shop);
    tw_buf_clear(&notices);
    return rc ? tw_op_fail(op, rc, "%s", tw_buf_text(found)) : TW_OK;
}

static tw_status check_home(tw_op *op, checkup *c, tw_buf *found)
{
    char *home;
    tw_status rc = tw_config_home_path(op, c->config, "", &home);
    if (!rc && !(rc = tw_folder_make(op, home, 0700)) && access(home, W_OK) != 0)
        rc = tw_op_fail(op, TW_EIO,
                        "%s cannot be written, so runs are not recorded; set TABWRIGHT_HOME", home);
    tw_buf_puts(found, home);
    free(home);
    return rc;
}

static tw_status check_journal(tw_op *op, checkup *c, tw_buf *found)
{
    return tw_view_journal_size(op, c->config, found);
}

static tw_status check_pdf_reader(tw_op *op, checkup *c, tw_buf *found)
{
    (void)c;
    char *path = tw_process_find("pdftotext");
    if (!path)
        return tw_op_fail(op, TW_EIO,
                          "pdftotext is missing, so PDFs cannot be read; install poppler-utils "
                          "(Homebrew: poppler)");
    tw_buf_puts(found, path);
    free(path);
    return TW_OK;
}

static const struct {
    const char *name;
    tw_status (*check)(tw_op *op, checkup *c, tw_buf *found);
    const char *status_if_not;
    int timeout_ms; /* the model has --model-timeout */
} checks[] = {
    {"browser", check_browser, "failed", CHECK_MS},
    {"key", check_key, "failed", CHECK_MS},
    {"model", check_model, "failed"},
    {"home", check_home, "warning", CHECK_MS},
    {"pdf", check_pdf_reader, "warning", CHECK_MS},
    {"journal", check_journal, "warning", CHECK_MS},
};

static int run(const tw_invocation *call)
{
    checkup c = {.config = call->config};
    bool as_json = tw_json_bool(call->flags, "json", false), healthy = true;
    cJSON *rows = cJSON_CreateArray();
    /* A check must leave the user's files alone. */
    tw_config_unset(c.config, "url");
    tw_config_unset(c.config, "save-flow");
    tw_config_unset(c.config, "save-storage-state");
    tw_status rc = tw_config_replace(call->op, c.config, "no-journal", "true");
    for (size_t i = 0; i < TW_COUNT(checks) && !rc; i++) {
        tw_op limited;
        tw_buf found = {0};
        tw_op_init(&limited, call->op, checks[i].timeout_ms);
        bool passed = !checks[i].check(&limited, &c, &found);
        const char *status = passed ? "ok" : checks[i].status_if_not;
        const char *text = passed ? tw_buf_text(&found) : limited.message;
        healthy &= !tw_str_equal(status, "failed");
        if (!(rc = tw_op_check(call->op)))
            rc = tw_json_push(
                call->op, rows,
                tw_json("{name:%s, status:%s, text:%s}", checks[i].name, status, text));
        if (!rc && !as_json)
            tw_cli_print("%-8s %-8s %s\n", status, checks[i].name, text);
        tw_buf_clear(&found);
    }
    cJSON *report = tw_json("{success:%b, checks:%o}", healthy, rows);
    if (!rc && as_json)
        tw_cli_print_json(report);
    cJSON_Delete(report);
    tw_llm_free(c.llm);
    return rc ? tw_cli_fail(call, rc) : healthy ? TW_EXIT_SUCCESS : TW_EXIT_UNAVAILABLE;
}

const tw_command tw_command_doctor = {
    .name = "doctor",
    .order = 920,
    .summary = "Check the browser, the key and the model, with one real step on a bundled page.",
    .examples = "tabwright doctor\n"
                "tabwright doctor --provider ollama --model qwen3",
    .flags =
        (const tw_option[]){
            {.name = "json",
             .type = TW_OPTION_FLAG,
             .help = "Print the checks as one JSON object."},
            {0},
        },
    .groups = "*",
    .common = "provider model base-url browser no-sandbox",
    .run = run,
};
