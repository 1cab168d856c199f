/* The whole reference, as Markdown or as a man page: one outline in two notations. */
#include <string.h>

#include "base/text/str.h"
#include "cli/help/help.h"

/* Each string goes before or after the escaped text of its part. */
typedef struct {
    const char *section[2], *subsection[2], *paragraph[2], *code[2];
    const char *table_head, *term[2], *definition[2];
    const char *escaped_in_prose, *escaped_in_term, *escaped_in_code;
} notation;

static const notation markdown = {
    .section = {"\n## ", "\n"},
    .subsection = {"\n### ", "\n"},
    .paragraph = {"\n", "\n"},
    .code = {"\n```sh\n", "\n```\n"},
    .table_head = "\n| Flag | Meaning |\n|---|---|\n",
    .term = {"| `", "` | "},
    .definition = {"", " |\n"},
    .escaped_in_prose = "|<*",
    .escaped_in_term = "|",
    .escaped_in_code = "",
};

static const notation man = {
    .section = {".SH ", "\n"},
    .subsection = {".SS ", "\n"},
    .paragraph = {".PP\n\\&", "\n"},
    .code = {".PP\n.EX\n", "\n.EE\n"},
    .table_head = "",
    .term = {".TP\n.B ", "\n"},
    .definition = {"\\&", "\n"},
    .escaped_in_prose = "-\\",
    .escaped_in_term = "-\\",
    .escaped_in_code = "-\\",
};

static void add_part(tw_buf *out, const char *const around[2], const char *text,
                     const char *escaped)
{
    tw_buf_puts(out, around[0]);
    for (; *text; text++) {
        if (strchr(escaped, *text))
            tw_buf_putc(out, '\\');
        if (*text != '\n' || text[1])
            tw_buf_putc(out, *text);
    }
    tw_buf_puts(out, around[1]);
}

static void add_options(tw_buf *out, const notation *n, const tw_option *options)
{
    if (options)
        tw_buf_puts(out, n->table_head);
    for (; options && options->name; options++) {
        tw_buf synopsis = {0}, description = {0};
        tw_help_synopsis(&synopsis, options);
        tw_help_description(&description, options);
        add_part(out, n->term, tw_buf_text(&synopsis), n->escaped_in_term);
        add_part(out, n->definition, tw_buf_text(&description), n->escaped_in_prose);
        tw_buf_clear(&synopsis);
        tw_buf_clear(&description);
    }
}

static void add_command(tw_buf *out, const notation *n, const tw_command *command)
{
    tw_buf text = {0};
    tw_buf_printf(&text, "%s %s", command->name, command->arguments ? command->arguments : "");
    add_part(out, n->subsection, text.data ? tw_str_trim(text.data) : "", n->escaped_in_prose);
    tw_buf_clear(&text);

    tw_buf_puts(&text, command->summary);
    const char *lead = " It takes the options under ";
    if (tw_str_equal(command->groups, "*"))
        tw_buf_puts(&text, " It takes every option");
    else
        for (const tw_option_group *group = NULL; (group = tw_next_group(group));)
            if (tw_command_takes(command, group)) {
                tw_buf_printf(&text, "%s\"%s\"", lead, group->title);
                lead = ", ";
            }
    tw_buf_puts(&text, command->groups ? "." : "");
    add_part(out, n->paragraph, tw_buf_text(&text), n->escaped_in_prose);
    tw_buf_clear(&text);

    if (command->examples)
        add_part(out, n->code, command->examples, n->escaped_in_code);
    add_options(out, n, command->flags);
}

static void add_reference(tw_buf *out, const notation *n)
{
    add_part(out, n->section, "Commands", "");
    add_part(out, n->paragraph, tw_help_exit_statuses, n->escaped_in_prose);
    add_options(out, n, tw_common_flags);
    for (const tw_command *command = NULL; (command = tw_next_command(command));)
        add_command(out, n, command);
    add_part(out, n->section, "Options", "");
    add_part(out, n->paragraph, tw_help_option_sources, n->escaped_in_prose);
    for (const tw_option_group *group = NULL; (group = tw_next_group(group));) {
        add_part(out, n->subsection, group->title, n->escaped_in_prose);
        add_options(out, n, group->options);
    }
}

void tw_help_markdown(tw_buf *out)
{
    tw_buf_puts(out,
                "# Reference\n\nThis page is the output of `tabwright help --format markdown`.\n");
    add_reference(out, &markdown);
}

void tw_help_man(tw_buf *out)
{
    tw_buf_printf(out,
                  ".TH TABWRIGHT 1 \"\" \"tabwright %s\"\n.SH NAME\ntabwright \\- %s\n"
                  ".SH SYNOPSIS\n.B tabwright\n.I COMMAND\n[\\fIOPTIONS\\fR]\n",
                  tw_version(), tw_help_tagline);
    add_reference(out, &man);
}
