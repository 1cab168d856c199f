#include <stdio.h>
#include <string.h>

#include "base/text/str.h"
#include "cli/help/help.h"

enum { WIDTH = 100, HELP_COLUMN = 30 };

const char tw_help_tagline[] = "carry out a task in a real browser, from words";
const char tw_help_exit_statuses[] =
    "Exit status: 0 success, 1 task failed or budget spent, 2 usage, 3 model or browser failure, "
    "4 waiting for an answer, 130 interrupted.";
const char tw_help_option_sources[] =
    "An option such as --max-steps is also the variable TABWRIGHT_MAX_STEPS and the key max-steps "
    "in the config file, which is YAML. Flags beat variables, which beat the file. An option that "
    "may be repeated is a list in the file, and has one value to a line in a variable.";

static bool comes_before(int order, const char *name, int other_order, const char *other_name)
{
    return order != other_order ? order < other_order : strcmp(name, other_name) < 0;
}

#define BEFORE(a, b) comes_before((a)->order, (a)->name, (b)->order, (b)->name)

const tw_command *tw_next_command(const tw_command *previous)
{
    const tw_command *next = NULL;
    for (const tw_command *const *each = tw_commands; *each; each++)
        if ((!previous || BEFORE(previous, *each)) && (!next || BEFORE(*each, next)))
            next = *each;
    return next;
}

const tw_option_group *tw_next_group(const tw_option_group *previous)
{
    const tw_option_group *next = NULL;
    for (const tw_option_group *const *each = tw_option_groups; *each; each++)
        if ((!previous || BEFORE(previous, *each)) && (!next || BEFORE(*each, next)))
            next = *each;
    return next;
}

void tw_help_synopsis(tw_buf *out, const tw_option *option)
{
    tw_buf_printf(out, "--%s", option->name);
    if (option->type != TW_OPTION_FLAG)
        tw_buf_printf(out, option->borrows ? " [%s]" : " %s",
                      option->argument ? option->argument : "VALUE");
}

void tw_help_description(tw_buf *out, const tw_option *option)
{
    tw_buf_puts(out, option->help);
    if (option->fallback && !tw_str_equal(option->fallback, "false"))
        tw_buf_printf(out, " Default: %s.", option->fallback);
    if (option->repeats)
        tw_buf_puts(out, " May be repeated.");
}

/* Goes on with a line that has reached `indent`, and ends it. */
static void add_wrapped(tw_buf *out, const char *text, int indent)
{
    for (int column = indent; *text;) {
        int size = (int)strcspn(text, " ");
        if (column > indent && column + 1 + size > WIDTH) {
            tw_buf_printf(out, "\n%*s", indent, "");
            column = indent;
        }
        tw_buf_printf(out, "%s%.*s", column > indent ? " " : "", size, text);
        column += size + (column > indent);
        text += size + (text[size] == ' ');
    }
    tw_buf_putc(out, '\n');
}

static void add_option(tw_buf *out, const tw_option *option)
{
    size_t start = out->size;
    tw_buf_puts(out, "  ");
    tw_help_synopsis(out, option);
    int used = (int)(out->size - start);
    if (used + 2 > HELP_COLUMN)
        tw_buf_printf(out, "\n%*s", HELP_COLUMN, "");
    else
        tw_buf_printf(out, "%*s", HELP_COLUMN - used, "");
    tw_buf description = {0};
    tw_help_description(&description, option);
    add_wrapped(out, tw_buf_text(&description), HELP_COLUMN);
    tw_buf_clear(&description);
}

void tw_help_options(tw_buf *out, const tw_option *options)
{
    for (; options && options->name; options++)
        add_option(out, options);
}

static void add_common_options(tw_buf *out, const tw_command *command)
{
    for (const char *at = command->common; at && *at;) {
        char name[64];
        int size = (int)strcspn(at, " ");
        snprintf(name, sizeof name, "%.*s", size, at);
        add_option(out, tw_option_find(name));
        at += size + (at[size] == ' ');
    }
    tw_help_options(out, command->flags);
    tw_buf_printf(out, "\nFor every option, see: tabwright %s --help-all\n", command->name);
}

void tw_help_examples(tw_buf *out, const char *lines)
{
    if (lines)
        tw_buf_puts(out, "\nExamples:\n");
    while (lines && *lines) {
        int size = (int)strcspn(lines, "\n");
        tw_buf_printf(out, "  %.*s\n", size, lines);
        lines += size + (lines[size] == '\n');
    }
}

static void add_overview(tw_buf *out)
{
    tw_buf_printf(out, "tabwright: %s\n\nUsage: tabwright COMMAND [OPTIONS]\n\nCommands:\n",
                  tw_help_tagline);
    for (const tw_command *command = NULL; (command = tw_next_command(command));) {
        tw_buf_printf(out, "  %-10s", command->name);
        add_wrapped(out, command->summary, 12);
    }
    tw_help_examples(out, "tabwright demo\n"
                          "tabwright run \"Find the heading of this page\" --url example.com\n"
                          "tabwright run --help");
    tw_buf_putc(out, '\n');
    add_wrapped(out, tw_help_exit_statuses, 0);
}

void tw_help_text(tw_buf *out, const tw_command *command, bool all)
{
    if (!command) {
        add_overview(out);
        return;
    }
    tw_buf_printf(out, "Usage: tabwright %s%s%s [OPTIONS]\n\n", command->name,
                  tw_str_blank(command->arguments) ? "" : " ",
                  command->arguments ? command->arguments : "");
    add_wrapped(out, command->summary, 0);
    tw_help_examples(out, command->examples);
    tw_buf_puts(out, "\nFlags:\n");
    if (!all && command->groups) {
        add_common_options(out, command);
        return;
    }
    tw_help_options(out, command->flags);
    tw_help_options(out, tw_common_flags);
    for (const tw_option_group *group = NULL; (group = tw_next_group(group));) {
        if (tw_command_takes(command, group)) {
            tw_buf_printf(out, "\n%s:\n", group->title);
            tw_help_options(out, group->options);
        }
    }
    if (command->groups) {
        tw_buf_putc(out, '\n');
        add_wrapped(out, tw_help_option_sources, 0);
    }
}

void tw_help_print(const tw_command *command, bool all)
{
    tw_buf text = {0};
    tw_help_text(&text, command, all);
    tw_cli_print("%s", tw_buf_text(&text));
    tw_buf_clear(&text);
}
