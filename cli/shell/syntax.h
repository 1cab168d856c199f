/* A tool as a command line. All of it derives from the tool's schema and its parameters' roles. */
#pragma once

#include "cli/command.h"
#include "tools/registry.h"

enum { TW_MAX_POSITIONALS = 8 };

typedef struct {
    const cJSON *tool;                               /* {name, description, inputSchema} */
    const tw_action *action;                         /* NULL for a tool that is no action */
    const char *positionals[TW_MAX_POSITIONALS + 1]; /* parameters, ending with NULL */
    int count;
    tw_option *flags; /* one for each parameter, then `more`, then an empty entry */
    size_t parameter_count;
    tw_buf usage; /* "click TARGET" */
    cJSON *texts; /* what the flags point to */
} tw_syntax;

/* Clear it whatever the status. */
tw_status tw_syntax_of(tw_op *op, const cJSON *tool, const tw_action *action, const tw_option *more,
                       tw_syntax *out);
void tw_syntax_clear(tw_syntax *syntax);

/* The tool's arguments, from the words after its name and the flags that were read. Delete *out
 * whatever the status. */
tw_status tw_syntax_read(tw_op *op, const tw_syntax *syntax, const char **words, int count,
                         const cJSON *flags, cJSON **out);
