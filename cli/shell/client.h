/* The commands that talk to sessions. Each prints its reply and returns the exit status. */
#pragma once

#include "cli/command.h"

/* Starts the session if it does not run. */
int tw_shell_run_tool(const tw_invocation *call, const char *tool, const cJSON *arguments);
int tw_shell_list(const tw_invocation *call);
int tw_shell_stop(const tw_invocation *call);
