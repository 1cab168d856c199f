/* A wire is one vendor's request and reply format. It only translates: it never sends. */
#pragma once

#include "base/model_traits.h"
#include "llm/dialect.h"
#include "llm/llm.h"

#define TW_OUTPUT_TOOL "AgentOutput"
#define TW_OUTPUT_TOOL_HELP "Takes your whole answer. Always answer by calling it, exactly once."

/* How a reply is held to its schema, best first. The last two put the schema in the prompt. */
typedef enum { TW_FORMAT_SCHEMA, TW_FORMAT_TOOL, TW_FORMAT_JSON, TW_FORMAT_TEXT } tw_reply_format;

/* What a request can do without, when a model refuses it. */
enum {
    TW_SEND_TEMPERATURE = 1 << 0,
    TW_SEND_FORCED_TOOL = 1 << 1,
    TW_SEND_EFFORT = 1 << 2,
    TW_SEND_IMAGES = 1 << 3,
    TW_SEND_CACHE_MARKS = 1 << 4,
    TW_SEND_CACHE_KEY = 1 << 5
};

/* How a Chat Completions server is told to think. */
typedef enum {
    TW_EFFORT_FIELD,  /* reasoning_effort */
    TW_EFFORT_OBJECT, /* reasoning: {effort} */
    TW_EFFORT_SWITCH, /* thinking: {type}, and reasoning_effort while it is on */
    TW_EFFORT_FLAG    /* enable_thinking */
} tw_effort_style;

typedef struct tw_wire tw_wire;
typedef struct tw_cloud tw_cloud;

typedef struct {
    const char *name;
    const tw_wire *wire;
    const char *url; /* NULL if every account has its own */
    const char *url_variable;
    const char *key_variables[2];
    const char *key_header; /* NULL for Authorization: Bearer */
    const char *default_model;
    const char *default_model_at_own_url; /* if another one applies where the user gives the URL */
    const char *model_prefix;             /* of its own models, to choose between several keys */
    /* Set where the provider has several entries: this one is for the models that it accepts. */
    bool (*serves)(const char *model);
    const char *api_version; /* in place of the wire's */
    const tw_cloud *cloud;   /* where an account gives the address and the credentials */
    tw_dialect dialect;
    tw_reply_format first_format;
    tw_effort_style effort_style;
    int max_default_context; /* where a window costs the user's own memory; 0 for no cap */
    bool local;              /* needs no key, and is never chosen by one */
    bool has_responses_api;
    bool has_deployments; /* Azure's paths */
    bool reports_cost;
    bool passes_cache_control; /* on to Claude */
    bool refuses_forced_tool;
    unsigned never_sends; /* TW_SEND_ flags */
} tw_provider;

/* One request, with every choice made. */
typedef struct {
    const tw_provider *provider;
    const char *model;
    tw_model_traits traits;
    const char *purpose;
    const char *system;       /* NULL for none */
    const tw_llm_part *parts; /* none is empty, and images are here only if they are to be sent */
    size_t part_count;
    tw_reply_format format; /* TW_FORMAT_TEXT without a schema */
    const cJSON *schema;    /* in the dialect */
    bool strict;
    unsigned sends; /* TW_SEND_ flags */
    double temperature;
    const char *effort; /* NULL unless it is to be sent */
    int context_tokens;
} tw_wire_call;

typedef struct {
    tw_buf text;
    tw_finish finish;
    tw_usage usage;
    int64_t written_tokens; /* into the cache */
    bool has_usage, has_cost;
} tw_wire_reply;

struct tw_wire {
    const char *version; /* the first segment of its paths, if the base URL does not give one */
    const char *path;    /* {model} stands for the model */
    const char *extra_header[2];
    unsigned formats; /* a bit for each tw_reply_format */
    unsigned never_sends;
    /* NULL when memory runs out. */
    cJSON *(*write)(const tw_wire_call *call);
    /* Whether the body is in this format. One that is not is never read. */
    bool (*recognises)(const cJSON *body);
    void (*read)(const cJSON *body, tw_wire_reply *answer);

    const char *embed_path; /* NULL if it has no embeddings */
    cJSON *(*write_embed)(const char *model, const char *text);
    const char *vector_at; /* for tw_json_at() */
};

extern const tw_wire tw_wire_chat, tw_wire_responses, tw_wire_anthropic, tw_wire_google,
    tw_wire_ollama, tw_wire_browser_use, tw_wire_bedrock, tw_wire_vertex_claude,
    tw_wire_vertex_gemini;

/* ---- For the wires. Builders take their values over and give NULL when memory runs out. ---- */

cJSON *tw_wire_merge(cJSON *object, cJSON *members);
cJSON *tw_wire_append(cJSON *array, cJSON *item);

/* An array of what `write` makes of each part. `marked` asks it for a cache breakpoint. */
cJSON *tw_wire_parts(const tw_wire_call *call,
                     cJSON *(*write)(const tw_wire_call *call, const tw_llm_part *part,
                                     bool marked));
/* OpenAI's cache members: the key, and the mode that switches off its own breakpoint, which would
 * bill each step's page as a cache write. */
cJSON *tw_wire_cache_options(const tw_wire_call *call);
/* All the text parts as one string. */
cJSON *tw_wire_text(const tw_wire_call *call);
/* An image as a string: in base64, bare or as a data: URL. */
cJSON *tw_wire_image(const tw_llm_part *part, bool as_url);
/* Chat Completions' `messages`. */
cJSON *tw_wire_chat_messages(const tw_wire_call *call);

/* The tokens to think with, for models that take no effort. */
int tw_wire_thinking_budget(const char *effort);
bool tw_wire_thinks(const tw_wire_call *call);

/* Claude's members for call->effort, in any cloud. */
cJSON *tw_wire_claude_effort(const tw_wire_call *call);
/* Thinking counts toward it. Much more than this needs a stream. */
enum { TW_CLAUDE_MAX_OUTPUT_TOKENS = 20000 };

/* Marks the reply as refused, and gives it the text "category: reason". Either may be NULL. */
void tw_wire_refuse(tw_wire_reply *answer, const char *category, const char *reason);

/* A count of tokens; 0 if it is missing or absurd. */
int64_t tw_wire_count(const cJSON *object, const char *path);
/* Appends a tool call's arguments, be they JSON or a string of it, on a line of their own. */
void tw_wire_add_arguments(tw_buf *text, const cJSON *arguments);

/* Folds a Chat Completions event stream into one reply. *out is NULL if it is cut off or broken. */
tw_status tw_wire_fold_stream(tw_op *op, const char *events, cJSON **out);
