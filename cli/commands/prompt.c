#include "agent/agent.h"
#include "cli/command.h"

static void print_explanation(const cJSON *report)
{
    tw_cli_print(
        "Prompt:  %s\nRule:    %s\nMode:    %s\nOff:     ", tw_json_string(report, "variant", ""),
        tw_json_string(report, "rule", ""), tw_json_string(report, "mode", ""));
    const cJSON *off = tw_json_get(report, "switched_off"),
                *sections = tw_json_get(report, "sections"), *item;
    cJSON_ArrayForEach(item, off)
        tw_cli_print("%s%s", item->valuestring, item->next ? ", " : "");
    tw_cli_print("%s\n\n%-24s %10s %7s  %s\n", off && off->child ? "" : "nothing", "Section",
                 "Characters", "Cut", "Source");
    cJSON_ArrayForEach(item, sections)
        tw_cli_print("%-24s %10d %7d  %s\n", tw_json_string(item, "name", ""),
                     tw_json_int(item, "chars", 0), tw_json_int(item, "cut_chars", 0),
                     tw_json_string(item, "source", ""));
    tw_cli_print("%-24s %10d\n", "In all", tw_json_int(report, "chars", 0));
}

static tw_status print_schema(tw_op *op, const cJSON *schema)
{
    tw_buf text = {0};
    tw_json_write_pretty(&text, schema);
    tw_status rc = tw_buf_check(op, &text);
    if (!rc)
        tw_cli_print("%s\n", text.data);
    tw_buf_clear(&text);
    return rc;
}

static tw_status print(const tw_invocation *call, tw_prompt *prompt, const cJSON *schema)
{
    bool explain = tw_json_bool(call->flags, "explain", false);
    tw_status rc = TW_OK;
    if (tw_json_bool(call->flags, "schema", false))
        return print_schema(call->op, schema);
    if (tw_json_bool(call->flags, "json", false)) {
        tw_llm_choice choice = tw_llm_choose(call->config);
        if ((rc = tw_json_set(call->op, prompt->report, "provider",
                              tw_json("%s", choice.provider))) ||
            (rc = tw_json_set(call->op, prompt->report, "model", tw_json("%s", choice.model))))
            return rc;
        if (explain ||
            !(rc = tw_json_set(call->op, prompt->report, "text", tw_json("%s", prompt->text))))
            tw_cli_print_json(prompt->report);
    } else if (explain) {
        print_explanation(prompt->report);
    } else {
        tw_cli_print("%s\n", prompt->text);
    }
    return rc;
}

static int run(const tw_invocation *call)
{
    tw_agent *agent = NULL;
    tw_prompt prompt = {0};
    cJSON *schema = NULL;
    tw_status rc;
    if (!(rc = tw_cli_agent_new(call, &agent)) &&
        !(rc = tw_agent_preview(call->op, agent, &prompt, &schema)))
        rc = print(call, &prompt, schema);
    cJSON_Delete(schema);
    tw_prompt_clear(&prompt);
    tw_agent_free(agent);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_prompt = {
    .name = "prompt",
    .order = 900,
    .arguments = "[TASK]",
    .max_arguments = 1,
    .summary = "Print the system prompt that `run` would send with the same flags. Needs no key.",
    .examples = "tabwright prompt --flash\n"
                "tabwright prompt --model claude-haiku-4-5 --flash --explain\n"
                "tabwright prompt --no-thinking --schema",
    .flags =
        (const tw_option[]){
            {.name = "schema", .type = TW_OPTION_FLAG, .help = "Print the reply's JSON Schema."},
            {.name = "explain",
             .type = TW_OPTION_FLAG,
             .help = "Say which prompt was chosen and why, and the size of each section."},
            TW_RUN_FLAGS,
            {0},
        },
    .groups = "*",
    .common = "model flash prompt extend-system context",
    .run = run,
};
