/* A command is one file, cli/commands/NAME.c, which defines tw_command_NAME. */
#pragma once

#include <stdio.h>

#include "base/config.h"
#include "base/text/charset.h"

enum {
    TW_EXIT_SUCCESS = 0,
    TW_EXIT_FAILED = 1,
    TW_EXIT_USAGE = 2,
    TW_EXIT_UNAVAILABLE = 3, /* the model or the browser failed */
    TW_EXIT_WAITING = 4,
    TW_EXIT_INTERRUPTED = 130
};

typedef struct {
    tw_op *op;          /* cancelled by SIGINT and SIGTERM */
    tw_config *config;  /* from flags, variables and the config file */
    const cJSON *flags; /* the command's own, by name, with their defaults */
    const char **arguments;
    int argument_count;
} tw_invocation;

typedef struct {
    const char *name;
    int order;             /* in the list of commands, lowest first */
    const char *arguments; /* as the help shows them: "RUN [TEXT]" */
    int min_arguments;
    int max_arguments; /* -1 for any number */
    const char *summary;
    const char *examples;   /* command lines, one to a line */
    const tw_option *flags; /* its own, ending with an empty entry; or NULL */
    const char *groups;     /* the option groups that it takes, separated by spaces; "*" for all */
    bool reads_arguments;   /* its flags depend on them, so `run` gets every word as an argument */
    const char *common; /* the options that --help shows beside its flags, separated by spaces */
    int (*run)(const tw_invocation *call); /* returns the exit status */
} tw_command;

/* Ends with NULL. */
extern const tw_command *const tw_commands[];

/* Reports the failure in call->op, also as an object with --json. Returns the exit status. */
int tw_cli_fail(const tw_invocation *call, tw_status status);

/* The exit status for a run that ended with this status and did not succeed. */
int tw_cli_exit_status(tw_status status);

/* Prints a run's result, as one object with --json, and frees it. result may be NULL.
 * Returns the exit status. */
int tw_cli_finish(const tw_invocation *call, tw_status status, tw_result *result);

/* Write to standard output. Text loses what could steer a terminal. */
void tw_cli_print(const char *format, ...) TW_PRINTF(1);
void tw_cli_print_json(const cJSON *value);
/* Writes compact JSON text as one line, in one piece. */
void tw_cli_write_json_line(FILE *stream, const char *json);
/* As tw_cli_print(), for standard error. */
void tw_cli_warn(const char *format, ...) TW_PRINTF(1);
/* Shows how's warnings, and clears them. */
void tw_cli_warn_of_files(tw_decoding *how);

/* The flags of a command that runs an agent in view of a person. */
#define TW_RUN_FLAGS                                                                               \
    {.name = "json", .type = TW_OPTION_FLAG, .help = "Print the result as one JSON object."},      \
        {.name = "events",                                                                         \
         .type = TW_OPTION_FLAG,                                                                   \
         .help = "Write events to standard error as JSON Lines, in place of the progress."},       \
    {                                                                                              \
        .name = "quiet", .type = TW_OPTION_FLAG, .help = "Show no progress."                       \
    }

/* Makes an agent whose progress goes to standard error as TW_RUN_FLAGS say, and whose approvals and
 * questions go to the terminal if there is one. */
tw_status tw_cli_agent_new(const tw_invocation *call, tw_agent **out);

/* The flag of a command that serves a driver. */
#define TW_FLOWS_FLAG                                                                              \
    {                                                                                              \
        .name = "flows", .type = TW_OPTION_PATH, .argument = "DIR",                                \
        .help = "The folder whose flows the client may replay; by default the current one."        \
    }
/* A new string with that folder's real path. */
tw_status tw_cli_flows_folder(const tw_invocation *call, char **out);

/* "Step 3". A flow's step goes by its position in the file, as in the message of a failure. */
void tw_cli_name_step(tw_buf *out, const cJSON *event);
