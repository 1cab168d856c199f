/* A script under way. Whatever comes from the sandbox may be of any type and size. */
#pragma once

#include "flow/script/script.h"

enum { TW_SCRIPT_MAX_ACTIONS = 2000, TW_SCRIPT_MAX_CALLS = 20000, TW_SCRIPT_MINUTES = 60 };

struct tw_scripts {
    tw_session *session;
    cJSON *state;
    cJSON *downloads; /* [{path}], for conditions */
    cJSON *vars;      /* of a run that is recorded, or NULL */
    char *start_url;  /* the same */
    bool running;
    bool unchecked; /* nothing was read since an action may have changed the page */
};

typedef struct {
    tw_scripts *shared;
    tw_session *session;
    const cJSON *vars;    /* or NULL */
    const cJSON *toggles; /* of its step in a flow, or NULL */
    int line;             /* of the call under way */
    int calls, actions, reads, failures;
    cJSON *recent;    /* what the last few actions said */
    cJSON *surprises; /* as in an effect */
    cJSON *outputs;   /* the files that it saved for the user */
    cJSON *done;      /* the parameters of a `done` that was accepted */
    char *first_failure;
    char *surprised_by; /* what the last call threw, if that was for a surprise */
    bool must_stop;     /* the failure of the call under way cannot be caught */
    tw_buf log;
} tw_script;

/* A function of the script. args is an array, and *value may stay NULL. TW_EFAILED is thrown. */
#define TW_SCRIPT_FUNCTION(name)                                                                   \
    tw_status name(tw_op *op, tw_script *script, const cJSON *args, cJSON **value)

TW_SCRIPT_FUNCTION(tw_script_text);
TW_SCRIPT_FUNCTION(tw_script_exists);
TW_SCRIPT_FUNCTION(tw_script_all);
TW_SCRIPT_FUNCTION(tw_script_rows);
TW_SCRIPT_FUNCTION(tw_script_page);
TW_SCRIPT_FUNCTION(tw_script_url);
TW_SCRIPT_FUNCTION(tw_script_expect);
TW_SCRIPT_FUNCTION(tw_script_save);
TW_SCRIPT_FUNCTION(tw_script_done);

/* Calls an action with a script's positional arguments. */
tw_status tw_script_call_action(tw_op *op, tw_script *script, const tw_action *action,
                                const cJSON *args, cJSON **value);
/* Runs one action through tw_multi_act(). It takes params over. */
tw_status tw_script_act(tw_op *op, tw_script *script, const char *name, cJSON *params,
                        cJSON **value);
/* Sets *value if the action would only take a toggle out of the state that it is to have. */
tw_status tw_script_find_needless(tw_op *op, tw_script *script, const tw_action *action,
                                  const cJSON *params, cJSON **value);
