#include "cli/help/help.h"

static const struct {
    const char *name;
    void (*write)(tw_buf *out);
} formats[] = {{"markdown", tw_help_markdown}, {"json", tw_help_json}, {"man", tw_help_man},
               {"bash", tw_help_bash},         {"zsh", tw_help_zsh},   {"fish", tw_help_fish}};

static int run(const tw_invocation *call)
{
    const tw_command *command = NULL;
    tw_buf text = {0};
    tw_status rc =
        call->argument_count ? tw_command_find(call->op, call->arguments[0], &command) : TW_OK;
    if (!rc && tw_json_is(call->flags, "format", "text"))
        tw_help_text(&text, command, true);
    for (size_t i = 0; !rc && i < TW_COUNT(formats); i++)
        if (tw_json_is(call->flags, "format", formats[i].name))
            formats[i].write(&text);
    if (!rc && !(rc = tw_buf_check(call->op, &text)))
        tw_cli_print("%s", tw_buf_text(&text));
    tw_buf_clear(&text);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_help = {
    .name = "help",
    .order = 1000,
    .arguments = "[COMMAND]",
    .max_arguments = 1,
    .summary = "Show help, the whole reference or a shell's completion script.",
    .examples = "tabwright help run\n"
                "source <(tabwright help --format bash)",
    .flags =
        (const tw_option[]){
            {.name = "format",
             .type = TW_OPTION_CHOICE,
             .argument = "text|markdown|json|man|bash|zsh|fish",
             .fallback = "text",
             .help = "What to print."},
            {0},
        },
    .run = run,
};
