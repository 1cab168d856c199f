/* The flow format. Its tables are the one source for checking a file and for the JSON Schema. */
#pragma once

#include "flow/flow.h"
#include "tools/targets/shape.h"

enum { TW_FLOW_VERSION = 1, TW_FLOW_MAX_SIZE = 1 << 20 };

typedef struct tw_include {
    const cJSON *value; /* of the `include` or `login` that names it */
    tw_flow *flow;
    struct tw_include *next;
} tw_include;

struct tw_flow {
    char *path;
    char *text;
    cJSON *root; /* as written, and checked: every scalar is text */
    tw_include *includes;
};

const tw_flow *tw_flow_included(const tw_flow *flow, const cJSON *value);
/* A new string: a path that the file gives relative to itself. NULL when memory runs out. */
char *tw_flow_path(const tw_flow *flow, const char *relative);

/* Whether any step, here or in an included file, passes the test. */
bool tw_flow_any_step(const tw_flow *flow, bool (*test)(void *user, const tw_flow *, const cJSON *),
                      void *user);

/* ---- Tables ---- */

extern const tw_shape tw_shape_flow, tw_shape_condition, tw_shape_match;
/* The steps that are no action, each named by its first field. Ends with an empty entry. */
extern const tw_shape tw_shape_steps[];
/* What an action may have beside its parameters: as a step, and in a scripted reply. */
extern const tw_field tw_step_fields[], tw_scripted_fields[];

/* A value of `to_be`, and the member of an effect's target that it is about. */
typedef struct {
    const char *name, *key;
    bool on;
} tw_toggle_state;

/* Ends with an empty entry. */
extern const tw_toggle_state tw_toggle_states[];

const tw_shape *tw_step_shape(const char *key);

/* Checked values, which are still text. */
bool tw_flow_flag(const cJSON *object, const char *key, bool fallback);
int64_t tw_flow_duration(const cJSON *object, const char *key, int64_t fallback);

/* ---- Actions as steps ---- */

/* What the value after an action's name stands for. */
typedef enum { TW_FORM_PARAMS, TW_FORM_TARGET, TW_FORM_TAB } tw_form;

tw_form tw_action_form(const tw_action *action);
/* The key by which a step gives a parameter: `to` for "to_index". NULL if it cannot give it. */
const char *tw_action_key(const tw_action *action, const char *parameter);
/* The parameter for which a key of the step holds a target, or NULL. */
const char *tw_action_target_param(const tw_action *action, const char *key);

/* The member that says what a step does, or NULL. */
const cJSON *tw_step_head(const tw_registry *registry, const cJSON *step);
/* The parameter in this role of the action that a step runs, or NULL. */
const char *tw_step_param(const tw_registry *registry, const cJSON *step, tw_param_role role);
/* Whether --reuse leaves a step to the model: one that was judged, calls a model or asks. */
bool tw_step_is_for_model(const cJSON *step);
/* A new object with the parameters that a step gives, apart from its targets and its tab. */
tw_status tw_step_params(tw_op *op, const tw_action *action, const cJSON *step,
                         const tw_field *beside, cJSON **out);

/* ---- Variables: $name, ${name} or ${name.part}; $$ is a dollar sign ---- */

typedef struct {
    const char *name; /* not terminated */
    size_t size;
    const char *end;
} tw_reference;

/* Whether a reference starts at text. */
bool tw_reference_at(const char *text, tw_reference *out);
bool tw_is_variable_name(const char *text);
/* What a script's check knows a finished action by: its keys, its target's name, or its own. */
const char *tw_flow_control_name(const tw_action *action, const cJSON *event);
/* Whether a member is a script's text, in which $ means nothing, rather than a value named "code".
 */
bool tw_is_code(const cJSON *owner, const cJSON *member);
/* Whether any text in value, apart from notes and code, has this variable; with NULL, any variable.
 */
bool tw_refers_to(const cJSON *value, const char *name);
static inline bool tw_has_reference(const cJSON *value)
{
    return tw_refers_to(value, NULL);
}

/* ---- What recording and replaying must agree on ---- */

/* Appends the path that a `check` has of an address: with a route such as #/orders, and no query.
 */
void tw_flow_path_of_url(tw_buf *out, const char *url);
/* Whether a request of an effect can change the site. */
bool tw_request_writes(const cJSON *request);
/* The first number in text such as "-$1,234.50" or "1.234,5 €". */
bool tw_number_in(const char *text, double *out);

/* ---- Checking and writing ---- */

tw_status tw_flow_check(tw_op *op, const tw_registry *registry, const char *path, const cJSON *root,
                        bool trusted);

/* The JSON Schema of a file, for the actions in registry. */
tw_status tw_flow_schema(tw_op *op, const tw_registry *registry, cJSON **out);

/* The writers leave out members whose key starts with "#". In a step or a flow, "#" itself is
 * written as a comment above it. */
tw_status tw_flow_write(tw_op *op, const cJSON *root, tw_buf *out);
/* Appends a step as an item of a list whose dashes stand in this column. */
tw_status tw_step_write(tw_op *op, const cJSON *step, size_t column, tw_buf *out);
/* Appends a value on one line. */
void tw_flow_write_inline(tw_buf *out, const cJSON *value);

/* Rewrites the flow's text, and keeps its comments and layout. changes is [{line, action, steps}]:
 * the step whose action is on that line becomes those steps. Appends a unified diff. */
tw_status tw_flow_patch(tw_op *op, const tw_flow *flow, const cJSON *changes, tw_buf *text,
                        tw_buf *diff);
/* Replaces the flow's file, with the line ends that it had, unless it changed since it was read. */
tw_status tw_flow_save(tw_op *op, const tw_flow *flow, const char *encoding, const char *text);
