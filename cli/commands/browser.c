#include <stdlib.h>
#include <string.h>

#include "agent/driver/driver.h"
#include "base/text/str.h"
#include "cli/arguments.h"
#include "cli/help/help.h"
#include "cli/shell/client.h"
#include "cli/shell/syntax.h"

enum { USAGE_WIDTH = 30 };

extern const tw_command tw_command_browser;

static const struct {
    const char *name, *description;
    int (*run)(const tw_invocation *call);
} session_commands[] = {
    {"list", "List the sessions that are running.", tw_shell_list},
    {"stop", "End the session, and close its browser.", tw_shell_stop},
};

/* The tools, known with no session running. */
typedef struct {
    tw_session *session;
    cJSON *tools;
} catalogue;

/* It has the actions of every feature, since a session may have any of them. */
static tw_status open_catalogue(tw_op *op, catalogue *out)
{
    tw_config *config = tw_config_new();
    /* With vision, the parameters for pixels are offered. */
    tw_status rc = config ? tw_config_replace(op, config, "vision", "on") : tw_op_nomem(op);
    if (!rc && !(rc = tw_config_replace(op, config, "workspace", ".")) &&
        !(rc = tw_session_new(op, &(tw_session_options){.config = config}, &out->session)))
        rc = tw_features_list_actions(op, tw_session_registry(out->session));
    tw_config_free(config);
    return rc ? rc : tw_driver_list_tools(op, tw_session_registry(out->session), &out->tools);
}

static tw_status syntax_of(tw_op *op, const catalogue *known, const cJSON *tool, tw_syntax *out)
{
    const tw_action *action =
        tw_registry_find(tw_session_registry(known->session), tw_json_string(tool, "name", ""));
    return tw_syntax_of(op, tool, action, tw_command_browser.flags, out);
}

static tw_status find_tool(tw_op *op, const catalogue *known, const char *word, const cJSON **out)
{
    tw_buf name = {0};
    tw_suggestion suggestion = {.word = word};
    tw_str_replace(&name, word, "-", "_");
    for (*out = known->tools->child; *out && !tw_json_is(*out, "name", tw_buf_text(&name));
         *out = (*out)->next)
        tw_suggestion_offer(&suggestion, tw_json_string(*out, "name", ""));
    tw_buf_clear(&name);
    for (size_t i = 0; i < TW_COUNT(session_commands); i++)
        tw_suggestion_offer(&suggestion, session_commands[i].name);
    if (*out)
        return TW_OK;
    if (suggestion.best)
        return tw_op_fail(op, TW_EUSAGE, "there is no action \"%s\"; did you mean \"%s\"?", word,
                          suggestion.best);
    return tw_op_fail(op, TW_EUSAGE, "there is no action \"%s\"; see tabwright browser --help",
                      word);
}

static void add_summary(tw_buf *out, const char *usage, const char *description)
{
    const char *end = strstr(description, ". ");
    tw_buf_printf(out, "  %-*s %.*s\n", USAGE_WIDTH, usage,
                  (int)(end ? end + 1 - description : (ptrdiff_t)strlen(description)), description);
}

/* It lists the tools of a session with these options. */
static tw_status show_help(tw_op *op, const tw_config *config, const catalogue *known)
{
    tw_buf text = {0};
    const cJSON *tool;
    tw_driver *driver;
    tw_status rc = tw_driver_new(op, config, NULL, NULL, NULL, &driver);
    if (rc)
        return rc;
    tw_buf_printf(&text, "Usage: tabwright browser %s [OPTIONS]\n\n%s\n\nActions:\n",
                  tw_command_browser.arguments, tw_command_browser.summary);
    cJSON_ArrayForEach(tool, tw_driver_tools(driver)) {
        tw_syntax syntax = {0};
        if (!rc && !(rc = syntax_of(op, known, tool, &syntax)))
            add_summary(&text, syntax.usage.data, tw_json_string(tool, "description", ""));
        tw_syntax_clear(&syntax);
    }
    for (size_t i = 0; i < TW_COUNT(session_commands); i++)
        add_summary(&text, session_commands[i].name, session_commands[i].description);
    tw_buf_puts(&text, "\nA TARGET is an index, a name such as \"Log in\", or a mapping such as "
                       "'{button: Add, row: Tea}'.\nA value of - is read from standard input.\n");
    tw_help_examples(&text, tw_command_browser.examples);
    tw_buf_puts(&text, "\nFlags:\n");
    tw_help_options(&text, tw_command_browser.flags);
    tw_buf_puts(&text, "\nAn action's own flags: tabwright browser ACTION --help\n"
                       "The options that a session can start with: tabwright help browser\n");
    tw_cli_print("%s", tw_buf_text(&text));
    tw_buf_clear(&text);
    tw_driver_free(driver);
    return rc;
}

static void show_tool_help(tw_syntax *syntax)
{
    tw_buf text = {0};
    tw_buf_printf(&text, "Usage: tabwright browser %s [OPTIONS]\n\n%s\n%s", syntax->usage.data,
                  tw_json_string(syntax->tool, "description", ""),
                  syntax->parameter_count
                      ? "\nEach parameter is a flag too. Turn one off with --NAME=false.\n"
                      : "");
    syntax->flags[syntax->parameter_count] = (tw_option){0};
    tw_help_options(&text, syntax->flags);
    tw_cli_print("%s", tw_buf_text(&text));
    tw_buf_clear(&text);
}

/* The action's name decides which flags there are, so it is found before the rest is read. */
static tw_status read_and_run(int argc, char **argv, cJSON *flags, tw_invocation *call,
                              catalogue *known, tw_syntax *syntax, int *exit_status)
{
    tw_command command = tw_command_browser;
    int first = tw_arguments_find_first(&command, argc, argv);
    size_t own = 0;
    while (first < argc && own < TW_COUNT(session_commands) &&
           !tw_str_equal(session_commands[own].name, argv[first]))
        own++;
    const cJSON *tool = NULL;
    tw_status rc = open_catalogue(call->op, known);
    if (!rc && own == TW_COUNT(session_commands) &&
        !(rc = find_tool(call->op, known, argv[first], &tool)) &&
        !(rc = syntax_of(call->op, known, tool, syntax)))
        command.flags = syntax->flags;
    command.min_arguments = 0;
    command.max_arguments = tool ? -1 : 1;
    if (rc || (rc = tw_arguments_read(&command, argc, argv, flags, call)))
        return rc;

    bool wants_all = tw_json_bool(flags, "help-all", false);
    bool wants_help = wants_all || tw_json_bool(flags, "help", false);
    cJSON *arguments = NULL;
    *exit_status = wants_help ? TW_EXIT_SUCCESS : TW_EXIT_USAGE;
    if (wants_all)
        tw_help_print(&tw_command_browser, true);
    else if (tool && wants_help)
        show_tool_help(syntax);
    else if (wants_help || first == argc)
        rc = show_help(call->op, call->config, known);
    else if (!tool)
        *exit_status = session_commands[own].run(call);
    else if (!(rc = tw_syntax_read(call->op, syntax, call->arguments + 1, call->argument_count - 1,
                                   flags, &arguments)))
        *exit_status = tw_shell_run_tool(call, tw_json_string(tool, "name", ""), arguments);
    cJSON_Delete(arguments);
    return rc;
}

static int run(const tw_invocation *words)
{
    cJSON *flags = tw_json("{}");
    tw_invocation call = {words->op, words->config, flags,
                          calloc((size_t)words->argument_count + 1, sizeof *call.arguments)};
    catalogue known = {0};
    tw_syntax syntax = {0};
    int status = TW_EXIT_USAGE;
    tw_status rc = flags && call.arguments
                       ? read_and_run(words->argument_count, (char **)words->arguments, flags,
                                      &call, &known, &syntax, &status)
                       : tw_op_nomem(call.op);
    if (rc)
        status =
            tw_cli_fail_to_read(&call, rc, flags, words->argument_count, (char **)words->arguments);
    tw_syntax_clear(&syntax);
    tw_session_free(known.session);
    cJSON_Delete(known.tools);
    cJSON_Delete(flags);
    free(call.arguments);
    return status;
}

const tw_command tw_command_browser = {
    .name = "browser",
    .order = 690,
    .arguments = "ACTION [ARGUMENTS]",
    .summary = "Drive a browser that stays open between commands. Needs no model.",
    .examples = "tabwright browser --help\n"
                "tabwright browser navigate localhost:3000 --allow-domain localhost\n"
                "tabwright browser input Email kim@shop.example\n"
                "tabwright browser click \"Log in\"\n"
                "tabwright browser stop",
    .flags =
        (const tw_option[]){
            {.name = "session",
             .type = TW_OPTION_TEXT,
             .argument = "NAME",
             .help = "Which session; by default TABWRIGHT_SESSION, or else \"default\"."},
            {.name = "full",
             .type = TW_OPTION_FLAG,
             .help = "Print the whole page, not only what changed."},
            {.name = "json",
             .type = TW_OPTION_FLAG,
             .help = "Print one JSON object, with the effect, the changes and the page."},
            {.name = "idle-timeout",
             .type = TW_OPTION_DURATION,
             .argument = "TIME",
             .min = 1000,
             .help = "End the session after this long without a command; by default 1h."},
            TW_FLOWS_FLAG,
            {0},
        },
    .groups = "*",
    .reads_arguments = true,
    .run = run,
};
