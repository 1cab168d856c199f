/* A command line, read against the command's flags and the option tables. */
#pragma once

#include "cli/command.h"

/* The flags that every command has. */
extern const tw_option tw_common_flags[];

/* TW_EUSAGE, with a suggestion, if there is no such command. */
tw_status tw_command_find(tw_op *op, const char *name, const tw_command **out);

bool tw_command_takes(const tw_command *command, const tw_option_group *group);

/* The position of the first word that is no flag and no flag's value, or argc. */
int tw_arguments_find_first(const tw_command *command, int argc, char **argv);

/* Fills call's config, flags and arguments from what follows the command's name. `flags` is the
 * object behind call->flags, and call->arguments has room for argc entries. */
tw_status tw_arguments_read(const tw_command *command, int argc, char **argv, cJSON *flags,
                            tw_invocation *call);

/* tw_cli_fail() for a command line that could not be read. */
int tw_cli_fail_to_read(const tw_invocation *call, tw_status status, cJSON *flags, int argc,
                        char **argv);
