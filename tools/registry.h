/* An action is one entry. Its schema, validation, prompt text, MCP tool and docs derive from it.
 * Each file tools/actions/NAME.c defines the family tw_actions_NAME, ending with an empty entry. */
#pragma once

#include "base/json.h"

typedef struct tw_session tw_session;
typedef struct tw_registry tw_registry;

/* What a handler gives back. To fail, it returns a status with the cause in op. */
typedef struct {
    tw_buf text;    /* what happened, in a line or two; it stays in the history */
    tw_buf content; /* what was read; shown whole once, and kept as a file if it is large */
    tw_buf image;   /* shown with the next step */
    const char *image_type;
    const char *guard;   /* with TW_EBLOCKED, the guard that refused, such as "files" */
    const cJSON *target; /* given to the handler: the element that the guard checked, or NULL */
} tw_outcome;

typedef enum {
    TW_PARAM_STRING,
    TW_PARAM_INTEGER,
    TW_PARAM_NUMBER,
    TW_PARAM_BOOLEAN,
    TW_PARAM_STRINGS,
    TW_PARAM_OBJECT
} tw_param_type;

typedef struct {
    const char *name;
    tw_param_type type;
    bool required;
    const char *fallback;    /* the default as JSON text, or NULL */
    const char *choices;     /* "a|b|c", or NULL */
    const char *description; /* only where the name does not say it: it is in every request */
    double min, max;         /* both 0 for no bounds; max 0 for no upper one */
    bool hidden;             /* accepted, but not offered to the model */
} tw_param;

/* What the element guard asks of the element that parameter "index" names. */
typedef enum { TW_TARGET_NONE, TW_TARGET_PRESENT, TW_TARGET_USABLE } tw_target_need;

typedef struct {
    const char *name;
    const char *description;
    const tw_param *parameters; /* ends with an empty entry; or NULL, with `schema` */
    const cJSON *schema;        /* the parameters as JSON Schema; always set once registered */
    const cJSON *domains;       /* patterns of the pages where it may run, or NULL for all */
    bool terminates_sequence;
    tw_target_need target;
    bool ignores_page;       /* uses no browser, so it runs under a dialog and starts no browser */
    bool takes_placeholders; /* its parameters may hold <secret>name</secret>, which stays as is */
    bool carries_data;       /* its parameters are the user's result: see tw_schema_mend_data() */
    int timeout_ms;          /* 0 for none */
    /* Optional: a rule across parameters, which then also decides which of them are required. */
    tw_status (*check)(tw_op *op, const cJSON *args);
    /* args are validated, with defaults filled in. */
    tw_status (*handler)(tw_op *op, tw_session *session, const cJSON *args, void *user,
                         tw_outcome *outcome);
    void *user;
} tw_action;

/* Empty. disabled is an array of names, or NULL. */
tw_status tw_registry_new(tw_op *op, const cJSON *disabled, tw_registry **out);
void tw_registry_free(tw_registry *registry);
/* Removes an action for good: it cannot be added again. */
tw_status tw_registry_disable(tw_op *op, tw_registry *registry, const char *name);

/* Copies the entry, in place of any of the same name. One that "disable-action" names is left out.
 */
tw_status tw_registry_add(tw_op *op, tw_registry *registry, const tw_action *action);
void tw_registry_remove(tw_registry *registry, const char *name);
const tw_action *tw_registry_find(const tw_registry *registry, const char *name);
/* NULL past the last. */
const tw_action *tw_registry_at(const tw_registry *registry, size_t position);
/* Changes whenever an entry is added or removed. */
uint64_t tw_registry_revision(const tw_registry *registry);

/* Plain JSON Schema for one action of a list. With `only`, for just the action of that name.
 * If it has $defs, they belong at the root of the reply's schema: see tw_schema_lift_defs(). */
tw_status tw_registry_schema(tw_op *op, const tw_registry *registry, const char *only, cJSON **out);

/* Appends a line for each action, for the prompt. */
void tw_registry_describe(const tw_registry *registry, tw_buf *out);

/* For a prompt that lacks those lines: puts each in its place in a tw_registry_schema(). */
tw_status tw_registry_annotate(tw_op *op, const tw_registry *registry, cJSON *schema);

/* Checks a whole list of {name: params} and mends what can be mended: quoted numbers, nulls,
 * stringified lists, missing defaults. *calls gets [{name, params}]. TW_EFAILED says exactly what
 * is wrong, in words for the model. `only` is as for tw_registry_schema(). */
tw_status tw_registry_parse(tw_op *op, const tw_registry *registry, const cJSON *actions,
                            const char *only, cJSON **calls);
