/* An action is one entry. Its schema, validation, prompt text, MCP tool and docs derive from it.
 * Each file tools/actions/NAME.c defines the family tw_actions_NAME, ending with an empty entry. */
#pragma once

#include "base/json.h"
#include "browser/locate/purpose.h"

typedef struct tw_session tw_session;
typedef struct tw_registry tw_registry;

/* What a handler gives back. To fail, it returns a status with the cause in op. */
typedef struct {
    tw_buf text;    /* what happened, in a line or two; it stays in the history */
    tw_buf content; /* what was read; shown whole once, and kept as a file if it is large */
    tw_buf image;   /* shown with the next step */
    const char *image_type;
    bool ends_with_url;  /* so nothing may follow the text, lest a full stop join the address */
    tw_buf answer;       /* what the user said, if the action asked them */
    const char *guard;   /* with TW_EBLOCKED, the guard that refused, such as "files" */
    const cJSON *target; /* given to the handler: the element that the guard checked, or NULL */
    cJSON *fields;       /* more members for its entry in the results, or NULL */
} tw_outcome;

typedef enum {
    TW_PARAM_STRING,
    TW_PARAM_INTEGER,
    TW_PARAM_NUMBER,
    TW_PARAM_BOOLEAN,
    TW_PARAM_STRINGS,
    TW_PARAM_OBJECT,
    TW_PARAM_POINT, /* [x, y] */
    TW_PARAM_POINTS
} tw_param_type;

/* What a parameter's value is to the guards, to flows and to grounding. */
typedef enum {
    TW_ROLE_PLAIN,
    TW_ROLE_TARGET,      /* the index of the element that the action works on */
    TW_ROLE_CONTAINER,   /* the same, where leaving it out means the page; a flow's `in` */
    TW_ROLE_DESTINATION, /* the index of a second element; a flow's `to` */
    TW_ROLE_X,           /* with Y, a pixel of the screenshot in place of a target */
    TW_ROLE_Y,
    TW_ROLE_PATH,   /* such pixels in a row; the first is the target and the last a second one */
    TW_ROLE_PLACE,  /* where in its target a recorded X and Y, or a path, went */
    TW_ROLE_OFFSET, /* the first of these is across, the next down: how far the target is taken */
    TW_ROLE_TAB,
    TW_ROLE_URL,      /* is opened */
    TW_ROLE_TYPED,    /* text that goes into the page */
    TW_ROLE_KEYS,     /* keys, or text, for whatever has the focus */
    TW_ROLE_OPTION,   /* the text of an option to choose */
    TW_ROLE_SOUGHT,   /* text that the action fails without, having done nothing */
    TW_ROLE_AWAITED,  /* text that the action waits for */
    TW_ROLE_SELECTOR, /* CSS, which can test what a mask would hide */
    TW_ROLE_CODE,     /* runs in the page */
    TW_ROLE_UPLOAD,   /* a file that the site gets */
    TW_ROLE_OUTPUT,   /* a file that is written */
    TW_ROLE_CONSENT,  /* true accepts the page's dialog */
    TW_ROLE_IGNORED
} tw_param_role;

typedef struct {
    const char *name;
    tw_param_type type;
    bool required;
    const char *fallback;    /* the default as JSON text, or NULL */
    const char *choices;     /* "a|b|c", or NULL */
    const char *description; /* only where the name does not say it: it is in every request */
    double min, max;         /* both 0 for no bounds; max 0 for no upper one */
    bool hidden;             /* accepted, but not offered to the model */
    bool rare;               /* see tw_action */
    bool unlisted;           /* likewise */
    tw_param_role role;
} tw_param;

/* What the element guard asks of the action's target. */
typedef enum { TW_TARGET_NONE, TW_TARGET_PRESENT, TW_TARGET_USABLE } tw_target_need;

/* The most that an action can change. */
typedef enum {
    TW_REACH_UNSTATED, /* anything: it is risky, and what it returns is no evidence */
    TW_REACH_LOOKS,    /* nothing, but for a file that a TW_ROLE_OUTPUT names */
    TW_REACH_LOCAL,    /* the workspace, the memory or the run */
    TW_REACH_PAGE,     /* the page or the tabs, and so the site */
    TW_REACH_OUTSIDE   /* a person, another program or the embedder's code */
} tw_reach;

/* What its result is worth to grounding. */
typedef enum {
    TW_EVIDENCE_SEEN,
    TW_EVIDENCE_COMPUTED,  /* it may only repeat the parameters, which proves nothing */
    TW_EVIDENCE_READ_BACK, /* it may repeat what the model stored */
    TW_EVIDENCE_STORED,    /* nothing, and the parameters are stored to be read back */
    TW_EVIDENCE_NONE       /* a model wrote it */
} tw_evidence_kind;

/* What it becomes in a recorded flow. */
typedef enum {
    TW_RECORD_STEP,
    TW_RECORD_VALUE,    /* a step whose result is kept in a variable */
    TW_RECORD_IF_NAMED, /* a step if it names a file to write or a text to wait for */
    TW_RECORD_NOTHING,  /* it only informs the model, or carries what the model wrote */
    TW_RECORD_INNER,    /* the actions that it runs */
    TW_RECORD_OWN_STEP, /* the step of that name which flows have of their own */
    TW_RECORD_TASK,     /* a `task` step */
    TW_RECORD_QUESTION  /* an `ask` step */
} tw_record_kind;

/* Statements for an exported test. In code, $name is a parameter's value or locator, and $* an
 * object of the other parameters that the step states. The first entry that fits is used. */
typedef struct {
    const char *code;
    const char *when; /* a parameter that the step must state, "*" for any but targets, or NULL */
} tw_playwright_code;

typedef struct {
    tw_reach reach;
    tw_purpose purpose; /* which elements a plain name can mean as its target */
    bool presses;       /* the mouse goes down on its targets */
    bool follows_focus; /* without a target it goes to whatever has the focus */
    bool ends_run;
    bool waits; /* repeating it is no sign of a loop */
    bool calls_model;
    bool calls_page_tool; /* the page decides what it does; it is listed once a page has tools */
    bool runs_script;     /* which can call every other action */
    bool reads_file;      /* its content need not be kept as a file */
    bool instructs;       /* its content is followed over many steps, so it has to stay in view */
    tw_evidence_kind evidence;
    tw_record_kind recording;
    const tw_playwright_code *playwright; /* ends with an empty entry; NULL refuses the export */
} tw_action_traits;

typedef struct {
    const char *name;
    const char *description;
    const tw_param *parameters; /* static, and ends with an empty entry; or NULL, with `schema` */
    const cJSON *schema;        /* the parameters as JSON Schema; always set once registered */
    const cJSON *domains;       /* patterns of the pages where it may run, or NULL for all */
    tw_action_traits traits;
    bool unlisted; /* for flows and outside callers: the model is not told of it */
    bool terminates_sequence;
    bool rare; /* accepted, but left out of the schema while a script can call it */
    tw_target_need target;
    bool offers_pixels;      /* set by the session: its X, Y and path are offered */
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

/* The name of the first parameter in this role, or NULL. */
const char *tw_action_param(const tw_action *action, tw_param_role role);
tw_param_role tw_action_role(const tw_action *action, const char *parameter);
/* The value that params give that parameter, or NULL. */
const cJSON *tw_action_arg(const tw_action *action, const cJSON *params, tw_param_role role);
/* The same as text: "" if there is none. */
const char *tw_action_text(const tw_action *action, const cJSON *params, tw_param_role role);
bool tw_action_takes_pixels(const tw_action *action);
/* The index that params give as the target or the container, or 0. */
int tw_action_index(const tw_action *action, const cJSON *params);
/* The parameters that can be given without their names, in order: the required ones, or else the
 * first. NULL past the last. */
const char *tw_action_positional(const tw_action *action, int position);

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
/* For the traits and roles of the action that an event or a result names: the registered entry, or
 * else the built-in one, or else a stand-in for a tool that is gone. registry may be NULL. */
const tw_action *tw_action_of(const tw_registry *registry, const cJSON *call);
/* NULL past the last. */
const tw_action *tw_registry_at(const tw_registry *registry, size_t position);
/* Changes whenever an entry is added or removed. */
uint64_t tw_registry_revision(const tw_registry *registry);

/* Is given a name that a reply uses and the registry lacks, and may add that action. */
typedef tw_status (*tw_action_loader)(tw_op *op, void *user, const char *name);
void tw_registry_set_loader(tw_registry *registry, tw_action_loader load, void *user);

/* For a model that is tuned on browser-use: it is offered every action, and no target or script. */
void tw_registry_set_classic(tw_registry *registry, bool classic);
/* Whether the model is told of this action at all. */
bool tw_registry_offers(const tw_registry *registry, const tw_action *action);

/* Plain JSON Schema for one action of a list. With `only`, for just the action of that name.
 * If it has $defs, they belong at the root of the reply's schema: see tw_schema_lift_defs(). */
tw_status tw_registry_schema(tw_op *op, const tw_registry *registry, const char *only, cJSON **out);

/* Appends a line for each action, for the prompt. */
void tw_registry_describe(const tw_registry *registry, tw_buf *out);

/* Appends what those lines leave to the schema: the parameters that a user's own schema gives. */
void tw_registry_describe_schemas(const tw_registry *registry, tw_buf *out);

/* For a prompt that lacks those lines: puts each in its place in a tw_registry_schema(). */
tw_status tw_registry_annotate(tw_op *op, const tw_registry *registry, cJSON *schema);

/* Checks a whole list of {name: params} and mends what can be mended: quoted numbers, nulls,
 * stringified lists, missing defaults. *calls gets [{name, params}]. TW_EFAILED says exactly what
 * is wrong, in words for the model. `only` is as for tw_registry_schema(). */
tw_status tw_registry_parse(tw_op *op, const tw_registry *registry, const cJSON *actions,
                            const char *only, cJSON **calls);
