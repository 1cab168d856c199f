#include <string.h>

#include "base/text/str.h"
#include "flow/format/format.h"

static bool has(const cJSON *value, const char *key)
{
    return tw_json_get(value, key) != NULL;
}

#define MATCH(key, help)                                                                           \
    {                                                                                              \
        key, TW_FIELD_SHAPE, help, &tw_shape_match                                                 \
    }
#define TARGET(key, help)                                                                          \
    {                                                                                              \
        key, TW_FIELD_SHAPE, help, &tw_shape_target                                                \
    }

const tw_shape tw_shape_match = {
    "match",
    TW_FIELDS({"contains", TW_FIELD_TEXT, "The text has this in it."},
              {"matches", TW_FIELD_REGEX, "A regular expression is found in the text."},
              {"above", TW_FIELD_TEXT, "The number in the text is greater than this one."},
              {"below", TW_FIELD_TEXT, "The number in the text is less than this one."}),
    true,
};

static const char *condition_fault(const cJSON *value)
{
    int subjects =
        TW_COUNT_KEYS(value, "element", "url", "title", "download", "request", "that", "not");
    int size = cJSON_GetArraySize(value);
    if (subjects > 1)
        return "a condition is about one thing: write a step for each";
    if (has(value, "element") && has(value, "visible") && has(value, "count"))
        return "give `visible` or `count`, not both";
    if (has(value, "element"))
        return has(value, "is") ? "`is` goes with `that`; for an element use `text` or `value`"
                                : NULL;
    if (has(value, "that"))
        return size == 2 && has(value, "is") ? NULL : "`that` goes with `is`, and nothing else";
    if (has(value, "download"))
        return size == 1 + has(value, "text") ? NULL : "only `text` goes with `download`";
    if (has(value, "request"))
        return size == 1 + has(value, "count") ? NULL : "only `count` goes with `request`";
    if (size > 1 || (!subjects && !has(value, "text")))
        return "say which `element` this is about, or write a step for each condition";
    return NULL;
}

const tw_shape tw_shape_condition = {
    "condition",
    TW_FIELDS(
        MATCH("text", "Text on the page; or the text of the element or the download."),
        MATCH("url", "The page's address. * stands for anything."),
        MATCH("title", "The page's title."), TARGET("element", "The element that it is about."),
        {"visible", TW_FIELD_FLAG, "Whether such an element is shown."},
        {"enabled", TW_FIELD_FLAG, "Whether the element can be used."},
        {"checked", TW_FIELD_FLAG, "Whether the element is checked, pressed or selected."},
        {"focused", TW_FIELD_FLAG, "Whether the element has the keyboard's focus."},
        MATCH("value", "What the field holds."),
        {"attributes", TW_FIELD_PAIRS, "Attributes that the element has."},
        {"count", TW_FIELD_COUNT, "How many such elements or requests there are."},
        MATCH("download", "The name of a file that was downloaded."),
        {"request", TW_FIELD_TEXT, "A request that was made, such as POST /api/pay."},
        {"that", TW_FIELD_TEXT, "A value, such as $total."}, MATCH("is", "What `that` must be."),
        {"not", TW_FIELD_SHAPE, "A condition that must not hold.", &tw_shape_condition}),
    true,
    condition_fault,
};

static const char *reply_fault(const cJSON *reply)
{
    return TW_COUNT_KEYS(reply, "actions", "raw") == 1 ? NULL : "a reply has `actions` or `raw`";
}

static const tw_shape reply = {
    "reply",
    TW_FIELDS({"actions", TW_FIELD_ACTIONS, "What the model asks for."},
              {"raw", TW_FIELD_TEXT, "The model's reply, as text."},
              MATCH("told", "Text in the message that this reply answers."),
              MATCH("system", "Text in the system prompt.")),
    false,
    reply_fault,
};

#define OPTIONAL                                                                                   \
    {                                                                                              \
        "optional", TW_FIELD_FLAG, "Go on if the target is not there."                             \
    }
#define TIMEOUT                                                                                    \
    {                                                                                              \
        "timeout", TW_FIELD_DURATION, "How long to wait, such as 30s."                             \
    }
#define NEEDS_MODEL                                                                                \
    {                                                                                              \
        "needs_model", TW_FIELD_FLAG, "Says that this step calls a model."                         \
    }
#define AS(needed)                                                                                 \
    {                                                                                              \
        "as", TW_FIELD_NAME, "The variable that gets the value.", NULL, needed                     \
    }

#define SIGNS                                                                                      \
    {"request", TW_FIELD_TEXT, "A write that must go through, such as POST /orders."},             \
        {"url", TW_FIELD_TEXT, "The path at which the step must arrive."},                         \
        {"text", TW_FIELD_TEXT, "What the page must say."},                                        \
    {                                                                                              \
        "despite", TW_FIELD_TEXTS, "Alerts, failed requests and surprises that do no harm."        \
    }

static const tw_shape call = {
    "call",
    TW_FIELDS(
        {"name", TW_FIELD_TEXT, "The control, or the keys, that the script presses.", NULL, true},
        SIGNS),
};

#define TO_BE(required)                                                                            \
    {                                                                                              \
        "to_be", TW_FIELD_CHOICE, "The state to reach. A toggle that has it is left alone.", NULL, \
            required, .choices = "checked|unchecked|pressed|released|expanded|collapsed"           \
    }

static const tw_shape toggle = {
    "toggle",
    TW_FIELDS({"name", TW_FIELD_TEXT, "The control that the script presses.", NULL, true},
              TO_BE(true)),
};

static const tw_shape check = {
    "check",
    TW_FIELDS(SIGNS,
              {"done", TW_FIELD_FLAG,
               "For a script: true if it must come to its `done`; false if that makes the later "
               "steps needless."},
              {"signed_in", TW_FIELD_FLAG, "No page may offer to sign in, in place of out."},
              {"calls", TW_FIELD_SHAPES, "For a script: what must follow each such press.", &call}),
    .takes_flag = true,
};

#define JUDGED                                                                                     \
    {                                                                                              \
        "judged", TW_FIELD_FLAG, "A model chose this, and may choose otherwise today."             \
    }

const tw_field tw_step_fields[] = {
    {"check", TW_FIELD_SHAPE, "What shows that it worked; false waives every check.", &check},
    TO_BE(false),
    {"toggles", TW_FIELD_SHAPES, "For a script: the state that each such press is to reach.",
     &toggle},
    {"repeat", TW_FIELD_FLAG, "Do it until its target is gone or disabled."},
    JUDGED,
    OPTIONAL,
    TIMEOUT,
    AS(false),
    {"download", TW_FIELD_TEXT, "A name for the file it fetches, or * for the site's own."},
    NEEDS_MODEL,
    {0},
};

const tw_field tw_scripted_fields[] = {
    {"outcome", TW_FIELD_CHOICE, "What must become of it.", .choices = "ran|failed|skipped"},
    {"guard", TW_FIELD_TEXT, "The guard that must skip or refuse it."},
    {0},
};

static const char *task_fault(const cJSON *step)
{
    if (has(step, "replies") == tw_flow_flag(step, "needs_model", false))
        return "a task has either `needs_model: true` or scripted `replies`";
    return NULL;
}

static const char *stub_fault(const cJSON *step)
{
    int status = tw_flow_count(step, "status", 200);
    return status >= 200 && status <= 599 ? NULL : "`status` is from 200 to 599";
}

const tw_shape tw_shape_steps[] = {
    {"expect", TW_FIELDS({"expect", TW_FIELD_SHAPE, "Waits until this holds, or fails.",
                          &tw_shape_condition, true},
                         TIMEOUT)},
    {"capture",
     TW_FIELDS(
         {"capture", TW_FIELD_SHAPE, "Reads an element into the result.", &tw_shape_target, true},
         AS(true), {"attribute", TW_FIELD_TEXT, "Read this attribute in place of the text."},
         {"pattern", TW_FIELD_REGEX, "Keep only what this matches, or its first group."},
         {"all", TW_FIELD_FLAG, "Read every match into a list."},
         {"number", TW_FIELD_FLAG, "Keep the number in it, as a number."}, JUDGED, OPTIONAL,
         TIMEOUT)},
    {"if", TW_FIELDS({"if", TW_FIELD_SHAPE, "A condition.", &tw_shape_condition, true},
                     {"then", TW_FIELD_STEPS, "Steps for when it holds.", NULL, true},
                     {"else", TW_FIELD_STEPS, "Steps for when it does not."}, TIMEOUT)},
    {"for_each",
     TW_FIELDS({"for_each", TW_FIELD_SHAPE, "The rows to go through.", &tw_shape_target, true},
               {"steps", TW_FIELD_STEPS, "Steps for each row.", NULL, true}, AS(false), OPTIONAL,
               TIMEOUT)},
    {"include", TW_FIELDS({"include", TW_FIELD_TEXT, "Runs another flow file.", NULL, true},
                          {"vars", TW_FIELD_VARS, "Values for its variables."})},
    {"ask", TW_FIELDS({"ask", TW_FIELD_TEXT, "A question for the person.", NULL, true}, AS(true))},
    {"stub",
     TW_FIELDS({"stub", TW_FIELD_TEXT, "Requests to answer, such as POST /api/pay.", NULL, true},
               {"status", TW_FIELD_COUNT, "The HTTP status; 200 by default."},
               {"headers", TW_FIELD_PAIRS, "The answer's headers."},
               {"body", TW_FIELD_TEXT, "The answer's body."}),
     false, stub_fault},
    {"task",
     TW_FIELDS({"task", TW_FIELD_TEXT, "A task in words, for the agent.", NULL, true}, NEEDS_MODEL,
               {"replies", TW_FIELD_SHAPES, "Stands in for the model.", &reply},
               {"success", TW_FIELD_FLAG, "How the task must end; true by default."}, AS(false)),
     false, task_fault},
    {0},
};

const tw_shape tw_shape_flow = {
    "flow",
    TW_FIELDS({"version", TW_FIELD_CHOICE, "The format's version.", NULL, true, "1"},
              {"name", TW_FIELD_TEXT, "What the flow does."},
              {"url", TW_FIELD_TEXT, "The page to start on."},
              {"vars", TW_FIELD_VARS, "Parameters with their defaults; one without must be given."},
              {"fixed", TW_FIELD_PAIRS, "Values that the steps are tied to. Another is refused."},
              {"timeout", TW_FIELD_DURATION, "How long each step may wait; 10s by default."},
              {"serve", TW_FIELD_TEXT, "A folder to serve as the site."},
              {"login", TW_FIELD_TEXT, "A flow that logs in, run once for a whole suite."},
              {"options", TW_FIELD_OPTIONS, "Options for this file under `tabwright test`."},
              {"steps", TW_FIELD_STEPS, "What to do, in order.", NULL, true},
              {"answer", TW_FIELD_ANY, "The result, as text or data, with variables in it."},
              {"judged", TW_FIELD_CHOICE, "What only a model can decide anew.",
               .choices = "answer|route"},
              {"learned", TW_FIELD_PAIRS, "For --reuse: what the model spent on the task."}),
};

const tw_shape *tw_step_shape(const char *key)
{
    for (const tw_shape *shape = tw_shape_steps; shape->name; shape++)
        if (!strcmp(shape->name, key))
            return shape;
    return NULL;
}

bool tw_flow_flag(const cJSON *object, const char *key, bool fallback)
{
    const char *text = tw_json_string(object, key, NULL);
    return text ? tw_str_equal_nocase(text, "true") : tw_json_bool(object, key, fallback);
}

int64_t tw_flow_duration(const cJSON *object, const char *key, int64_t fallback)
{
    int64_t ms;
    const char *text = tw_json_string(object, key, NULL);
    return text && tw_duration_parse(text, &ms) ? ms : fallback;
}

const tw_toggle_state tw_toggle_states[] = {
    {"checked", "checked", true},
    {"unchecked", "checked", false},
    {"pressed", "pressed", true},
    {"released", "pressed", false},
    {"expanded", "expanded", true},
    {"collapsed", "expanded", false},
    {0},
};
