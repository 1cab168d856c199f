/* Completion scripts. Names and choices hold nothing that a shell would read as syntax. */
#include "base/text/str.h"
#include "cli/help/help.h"

typedef void (*option_writer)(tw_buf *out, const tw_command *command, const tw_option *option);

static void write_list(tw_buf *out, const tw_command *command, const tw_option *options,
                       option_writer write)
{
    for (; options && options->name; options++)
        write(out, command, options);
}

static void write_options(tw_buf *out, const tw_command *command, option_writer write)
{
    write_list(out, command, command->flags, write);
    write_list(out, command, tw_common_flags, write);
    for (const tw_option_group *group = NULL; (group = tw_next_group(group));)
        if (tw_command_takes(command, group))
            write_list(out, command, group->options, write);
}

static void write_command_names(tw_buf *out)
{
    for (const tw_command *command = NULL; (command = tw_next_command(command));)
        tw_buf_printf(out, " %s", command->name);
}

static void write_flag(tw_buf *out, const tw_command *command, const tw_option *option)
{
    (void)command;
    tw_buf_printf(out, " --%s", option->name);
}

static void write_choice_case(tw_buf *out, const tw_command *command, const tw_option *option)
{
    if (option->type != TW_OPTION_CHOICE)
        return;
    tw_buf_printf(out, "    '%s --%s '*) offers='", command->name, option->name);
    tw_str_replace(out, option->argument, "|", " ");
    tw_buf_puts(out, "' ;;\n");
}

/* Sets $offers from "COMMAND PREVIOUS-WORD CURRENT-WORD", in syntax that bash and zsh share. */
static void write_offers(tw_buf *out, const char *subject, const char *is_first_word)
{
    tw_buf_printf(out, "  local offers=\n  case \"%s\" in\n", subject);
    for (const tw_command *command = NULL; (command = tw_next_command(command));) {
        write_options(out, command, write_choice_case);
        tw_buf_printf(out, "    '%s '*' -'*) offers='", command->name);
        write_options(out, command, write_flag);
        tw_buf_puts(out, "' ;;\n");
    }
    tw_buf_printf(out, "  esac\n  if (( %s )); then offers='", is_first_word);
    write_command_names(out);
    tw_buf_puts(out, "'; fi\n");
}

void tw_help_bash(tw_buf *out)
{
    tw_buf_puts(out, "_tabwright() {\n");
    write_offers(out, "${COMP_WORDS[1]} $3 $2", "COMP_CWORD == 1");
    tw_buf_puts(out, "  mapfile -t COMPREPLY < <(compgen -W \"$offers\" -- \"$2\")\n}\n"
                     "complete -o default -F _tabwright tabwright\n");
}

void tw_help_zsh(tw_buf *out)
{
    tw_buf_puts(out, "#compdef tabwright\n");
    write_offers(out, "$words[2] $words[CURRENT-1] $words[CURRENT]", "CURRENT == 2");
    tw_buf_puts(out, "  if [[ -n $offers ]]; then compadd -- ${=offers}; else _files; fi\n");
}

static void write_fish_option(tw_buf *out, const tw_command *command, const tw_option *option)
{
    tw_buf_printf(out, "complete -c tabwright -n '__fish_seen_subcommand_from %s' -l %s",
                  command->name, option->name);
    if (option->type == TW_OPTION_CHOICE) {
        tw_buf_puts(out, " -x -a '");
        tw_str_replace(out, option->argument, "|", " ");
        tw_buf_putc(out, '\'');
    } else if (option->type != TW_OPTION_FLAG) {
        tw_buf_puts(out, option->type == TW_OPTION_PATH ? " -r" : " -x");
    }
    tw_buf_putc(out, '\n');
}

void tw_help_fish(tw_buf *out)
{
    tw_buf_puts(out, "complete -c tabwright -n __fish_use_subcommand -f -a '");
    write_command_names(out);
    tw_buf_puts(out, "'\n");
    for (const tw_command *command = NULL; (command = tw_next_command(command));)
        write_options(out, command, write_fish_option);
}
