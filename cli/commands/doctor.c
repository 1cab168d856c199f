#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "browser/launch/launch.h"
#include "cli/command.h"
#include "llm/llm.h"

enum { CHECK_MS = 90000 };

typedef struct {
    const tw_config *config;
    tw_llm *llm;
} patient;

static tw_status check_browser(tw_op *op, patient *p, tw_buf *found)
{
    tw_agent *agent = NULL;
    char *path = NULL, *json = NULL, *page = NULL;
    cJSON *version = NULL;
    tw_config *config = tw_config_copy(p->config);
    tw_status rc = config ? TW_OK : tw_op_nomem(op);
    if (!rc && !(rc = tw_config_replace(op, config, "no-journal", "true")))
        tw_config_unset(config, "url");
    if (!rc && !tw_config_text(config, "cdp-url"))
        rc = tw_browser_find(op, config, &path);
    if (!rc && !(rc = tw_agent_new(op, NULL, config, &agent)) &&
        !(rc = tw_agent_observe(op, agent, &page)) &&
        !(rc = tw_agent_cdp(op, agent, "Browser.getVersion", NULL, &json)) &&
        !(rc = tw_json_parse_text(op, json, &version)))
        tw_buf_printf(found, "%s, %s", tw_json_string(version, "product", "a browser"),
                      path ? path : "attached");
    tw_agent_free(agent);
    tw_config_free(config);
    cJSON_Delete(version);
    free(page);
    free(json);
    free(path);
    return rc;
}

static tw_status check_key(tw_op *op, patient *p, tw_buf *found)
{
    tw_status rc = tw_llm_new(op, p->config, &(tw_llm_options){0}, &p->llm);
    if (!rc)
        tw_buf_printf(found, "provider %s has what it needs", tw_llm_choose(p->config).provider);
    return rc;
}

static tw_status check_model(tw_op *op, patient *p, tw_buf *found)
{
    if (!p->llm)
        return tw_op_fail(op, TW_EMODEL, "not tried");
    cJSON *schema =
              tw_json("{type:'object', properties:{ready:{type:'boolean'}}, required:['ready'],"
                      " additionalProperties:false}"),
          *answer = NULL;
    const tw_llm_request request = {.purpose = "check",
                                    .system = "Answer in JSON.",
                                    .parts =
                                        &(tw_llm_part){.text = "Reply with {\"ready\": true}."},
                                    .part_count = 1,
                                    .schema = schema};
    tw_llm_reply reply = {0};
    int64_t started = tw_now_ms();
    tw_status rc = schema ? tw_llm_complete(op, p->llm, &request, &reply) : tw_op_nomem(op);
    if (!rc && reply.finish != TW_FINISH_COMPLETE)
        rc = tw_op_fail(op, TW_EMODEL,
                        "%s was reached, but its reply was %s; check --model and the server's "
                        "limits",
                        tw_llm_model(p->llm),
                        reply.finish == TW_FINISH_EMPTY     ? "empty"
                        : reply.finish == TW_FINISH_REFUSED ? "a refusal"
                                                            : "cut off");
    if (!rc) {
        tw_buf_printf(found, "%s answered in %lld ms", tw_llm_model(p->llm),
                      (long long)(tw_now_ms() - started));
        if (tw_json_parse_text(op, reply.text, &answer))
            tw_buf_puts(found, ", though not in the plain JSON that was asked for");
    }
    tw_llm_reply_clear(&reply);
    cJSON_Delete(answer);
    cJSON_Delete(schema);
    return rc;
}

static tw_status check_home(tw_op *op, patient *p, tw_buf *found)
{
    char *home;
    tw_status rc = tw_config_home_path(op, p->config, "", &home);
    if (!rc && !(rc = tw_folder_make(op, home, 0700)) && access(home, W_OK) != 0)
        rc = tw_op_fail(op, TW_EIO,
                        "%s cannot be written, so runs are not recorded; set TABWRIGHT_HOME", home);
    tw_buf_puts(found, home);
    free(home);
    return rc;
}

static tw_status check_pdf_reader(tw_op *op, patient *p, tw_buf *found)
{
    (void)p;
    char *path = tw_process_find("pdftotext");
    if (!path)
        return tw_op_fail(op, TW_EIO,
                          "pdftotext is missing, so PDFs cannot be read; install poppler-utils");
    tw_buf_puts(found, path);
    free(path);
    return TW_OK;
}

static const struct {
    const char *name;
    tw_status (*check)(tw_op *op, patient *p, tw_buf *found);
    const char *status_if_not;
} checks[] = {
    {"browser", check_browser, "failed"}, {"key", check_key, "failed"},
    {"model", check_model, "failed"},     {"home", check_home, "warning"},
    {"pdf", check_pdf_reader, "warning"},
};

static int run(const tw_invocation *call)
{
    patient p = {.config = call->config};
    bool as_json = tw_json_bool(call->flags, "json", false), healthy = true;
    cJSON *rows = cJSON_CreateArray();
    tw_status rc = TW_OK;
    for (size_t i = 0; i < TW_COUNT(checks) && !rc; i++) {
        tw_op limited;
        tw_buf found = {0};
        tw_op_init(&limited, call->op, CHECK_MS);
        bool passed = !checks[i].check(&limited, &p, &found);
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
    tw_llm_free(p.llm);
    return rc ? tw_cli_fail(call, rc) : healthy ? TW_EXIT_SUCCESS : TW_EXIT_UNAVAILABLE;
}

const tw_command tw_command_doctor = {
    .name = "doctor",
    .order = 920,
    .summary = "Check the browser, the key and the model, with one small model call.",
    .examples = "tabwright doctor\n"
                "tabwright doctor --provider ollama --model qwen3",
    .flags =
        (const tw_option[]){
            {.name = "json",
             .type = TW_OPTION_FLAG,
             .help = "Print the checks as one JSON object."},
            {0},
        },
    .groups = "model browser general",
    .run = run,
};
