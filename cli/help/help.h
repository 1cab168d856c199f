/* The command and option tables, written out for people and for shells. */
#pragma once

#include "cli/arguments.h"

/* In the order in which they are shown: pass NULL for the first. NULL after the last. */
const tw_command *tw_next_command(const tw_command *previous);
const tw_option_group *tw_next_group(const tw_option_group *previous);

/* Appends "--max-steps N". */
void tw_help_synopsis(tw_buf *out, const tw_option *option);
/* Appends the option's sentence, with its default and whether it repeats. */
void tw_help_description(tw_buf *out, const tw_option *option);

/* One command's help, with all its options or the common ones, or with NULL the list of commands.
 */
void tw_help_text(tw_buf *out, const tw_command *command, bool all);
void tw_help_print(const tw_command *command, bool all);

void tw_help_markdown(tw_buf *out);
/* {options, actions, target}, from which the bindings' types are generated. */
void tw_help_json(tw_buf *out);
void tw_help_man(tw_buf *out);
void tw_help_bash(tw_buf *out);
void tw_help_zsh(tw_buf *out);
void tw_help_fish(tw_buf *out);

extern const char tw_help_tagline[];
extern const char tw_help_exit_statuses[];
extern const char tw_help_option_sources[];

/* Appends a line of help for each option. */
void tw_help_options(tw_buf *out, const tw_option *options);
/* Appends a heading and the command lines, if there are any. */
void tw_help_examples(tw_buf *out, const char *lines);
