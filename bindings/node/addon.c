/* Gives JavaScript the workers of worker.h. Only native.cjs calls these, with the right types. */
#include <node_api.h>
#include <stdlib.h>
#include <string.h>

#include "worker.h"

enum { MAX_ARGUMENTS = 6 };

/* What JavaScript holds. It outlives its worker until it is collected. */
typedef struct {
    worker *worker;
    napi_threadsafe_function channel;
} handle;

typedef struct {
    worker_message message;
    char strings[];
} letter;

static napi_value throw_out_of_memory(napi_env env)
{
    napi_throw_error(env, NULL, "out of memory or threads");
    return NULL;
}

/* A new string. NULL for a value of another type, and when memory runs out. */
static char *text_of(napi_env env, napi_value value)
{
    size_t size;

    if (napi_get_value_string_utf8(env, value, NULL, 0, &size))
        return NULL;
    char *text = malloc(size + 1);
    if (text)
        napi_get_value_string_utf8(env, value, text, size + 1, NULL);
    return text;
}

static uint32_t number_of(napi_env env, napi_value value)
{
    uint32_t number = 0;

    napi_get_value_uint32(env, value, &number);
    return number;
}

static bool truth_of(napi_env env, napi_value value)
{
    bool truth = false;

    napi_get_value_bool(env, value, &truth);
    return truth;
}

/* NULL for another value, and for a handle that was released. */
static handle *handle_of(napi_env env, napi_value value)
{
    void *data = NULL;

    napi_get_value_external(env, value, &data);
    return data && ((handle *)data)->worker ? data : NULL;
}

static napi_value string_value(napi_env env, const char *text)
{
    napi_value value = NULL;

    napi_create_string_utf8(env, text, NAPI_AUTO_LENGTH, &value);
    return value;
}

static napi_value number_value(napi_env env, uint32_t number)
{
    napi_value value = NULL;

    napi_create_uint32(env, number, &value);
    return value;
}

/* Reads the arguments, and gives the handle if the first is one. */
static handle *read_call(napi_env env, napi_callback_info info, napi_value args[MAX_ARGUMENTS])
{
    size_t count = MAX_ARGUMENTS;

    napi_get_cb_info(env, info, &count, args, NULL, NULL);
    return handle_of(env, args[0]);
}

static bool post(void *user, const worker_message *message)
{
    const handle *self = user;
    const char *text = message->text ? message->text : "";
    const char *error = message->error ? message->error : "";
    size_t text_size = strlen(text) + 1, error_size = strlen(error) + 1;
    letter *copy = malloc(sizeof *copy + text_size + error_size);

    if (copy) {
        copy->message = *message;
        copy->message.text = memcpy(copy->strings, text, text_size);
        copy->message.error = memcpy(copy->strings + text_size, error, error_size);
    } else if (message->request) {
        return false;
    }
    /* Without a copy, the end of a job is still told. */
    if (!napi_call_threadsafe_function(self->channel, copy, napi_tsfn_nonblocking))
        return true;
    free(copy);
    return false;
}

static void deliver(napi_env env, napi_value listener, void *context, void *data)
{
    static const worker_message lost = {.status = TW_ENOMEM, .text = "", .error = "out of memory"};
    const worker_message *message = data ? &((letter *)data)->message : &lost;

    (void)context;
    if (env) {
        napi_value args[] = {number_value(env, message->request),
                             number_value(env, message->callback),
                             number_value(env, message->status), string_value(env, message->text),
                             string_value(env, message->error)};
        napi_call_function(env, listener, listener, sizeof args / sizeof args[0], args, NULL);
    }
    free(data);
}

/* Also Node's cleanup hook. Those run newest first, so it precedes the channel's own, and an
 * agent's precedes its browser's. */
static void stop(void *data)
{
    handle *self = data;

    worker_free(self->worker);
    self->worker = NULL;
    napi_release_threadsafe_function(self->channel, napi_tsfn_release);
}

static void collect(napi_env env, void *data, void *hint)
{
    handle *self = data;

    (void)hint;
    if (self->worker) {
        napi_remove_env_cleanup_hook(env, stop, self);
        stop(self);
    }
    free(self);
}

/* settings is [name, value, name, value, ...]. Throws when it gives NULL. */
static tw_config *read_config(napi_env env, napi_value settings)
{
    tw_config *config = tw_config_new();
    tw_status rc = config ? TW_OK : TW_ENOMEM;
    uint32_t count = 0;

    napi_get_array_length(env, settings, &count);
    for (uint32_t i = 0; i < count && !rc; i += 2) {
        napi_value pair[2] = {0};
        napi_get_element(env, settings, i, &pair[0]);
        napi_get_element(env, settings, i + 1, &pair[1]);
        char *name = text_of(env, pair[0]), *value = text_of(env, pair[1]);
        rc = name && value ? tw_config_set(config, name, value) : TW_ENOMEM;
        free(name);
        free(value);
    }
    if (!rc)
        return config;
    if (rc == TW_ENOMEM)
        throw_out_of_memory(env);
    else
        napi_throw_error(env, "usage", tw_config_message(config));
    tw_config_free(config);
    return NULL;
}

/* create(settings, listener) */
static napi_value js_create(napi_env env, napi_callback_info info)
{
    napi_value args[MAX_ARGUMENTS], external;

    read_call(env, info, args);
    handle *self = calloc(1, sizeof *self);
    if (!self || napi_create_external(env, self, collect, NULL, &external)) {
        free(self);
        return throw_out_of_memory(env);
    }
    tw_config *config = read_config(env, args[0]);
    if (!config)
        return NULL;
    if (napi_create_threadsafe_function(env, args[1], NULL, string_value(env, "tabwright"), 0, 1,
                                        NULL, NULL, NULL, deliver, &self->channel)) {
        tw_config_free(config);
        return throw_out_of_memory(env);
    }
    napi_unref_threadsafe_function(env, self->channel);
    if (!(self->worker = worker_start(config, post, self))) {
        stop(self);
        return throw_out_of_memory(env);
    }
    napi_add_env_cleanup_hook(env, stop, self);
    return external;
}

/* submit(handle, verb, text, text, callback, browser) */
static napi_value js_submit(napi_env env, napi_callback_info info)
{
    napi_value args[MAX_ARGUMENTS];
    const handle *self = read_call(env, info, args), *browser = handle_of(env, args[5]);

    if (!self) {
        napi_throw_error(env, "usage", "it is closed");
        return NULL;
    }
    worker_job job = {.verb = (worker_verb)number_of(env, args[1]),
                      .text = {text_of(env, args[2]), text_of(env, args[3])},
                      .callback = number_of(env, args[4]),
                      .browser = browser ? browser->worker : NULL};
    return worker_submit(self->worker, job) ? NULL : throw_out_of_memory(env);
}

/* answer(handle, request, status, text) */
static napi_value js_answer(napi_env env, napi_callback_info info)
{
    napi_value args[MAX_ARGUMENTS];
    const handle *self = read_call(env, info, args);

    if (self) {
        char *text = text_of(env, args[3]);
        tw_status status = text ? (tw_status)number_of(env, args[2]) : TW_ENOMEM;
        worker_answer(self->worker, number_of(env, args[1]), status, text);
    }
    return NULL;
}

/* cancel(handle) */
static napi_value js_cancel(napi_env env, napi_callback_info info)
{
    napi_value args[MAX_ARGUMENTS];
    const handle *self = read_call(env, info, args);

    if (self)
        worker_cancel(self->worker);
    return NULL;
}

/* pause(handle, paused) */
static napi_value js_pause(napi_env env, napi_callback_info info)
{
    napi_value args[MAX_ARGUMENTS];
    const handle *self = read_call(env, info, args);
    tw_agent *agent = self ? worker_agent(self->worker) : NULL;

    if (agent)
        tw_agent_pause(agent, truth_of(env, args[1]));
    return NULL;
}

/* instruct(handle, text) */
static napi_value js_instruct(napi_env env, napi_callback_info info)
{
    napi_value args[MAX_ARGUMENTS];
    const handle *self = read_call(env, info, args);
    tw_agent *agent = self ? worker_agent(self->worker) : NULL;
    char *text = text_of(env, args[1]);
    bool added = agent && text && !tw_agent_instruct(agent, text);

    free(text);
    return added ? NULL : throw_out_of_memory(env);
}

/* keepAlive(handle, wanted): whether Node may not exit while we wait for this worker. */
static napi_value js_keep_alive(napi_env env, napi_callback_info info)
{
    napi_value args[MAX_ARGUMENTS];
    const handle *self = read_call(env, info, args);

    if (self && truth_of(env, args[1]))
        napi_ref_threadsafe_function(env, self->channel);
    else if (self)
        napi_unref_threadsafe_function(env, self->channel);
    return NULL;
}

/* release(handle), once VERB_CLOSE has ended */
static napi_value js_release(napi_env env, napi_callback_info info)
{
    napi_value args[MAX_ARGUMENTS];
    handle *self = read_call(env, info, args);

    if (self) {
        napi_remove_env_cleanup_hook(env, stop, self);
        stop(self);
    }
    return NULL;
}

NAPI_MODULE_INIT()
{
    const napi_property_descriptor members[] = {
        {"create", .method = js_create},
        {"submit", .method = js_submit},
        {"answer", .method = js_answer},
        {"cancel", .method = js_cancel},
        {"pause", .method = js_pause},
        {"instruct", .method = js_instruct},
        {"keepAlive", .method = js_keep_alive},
        {"release", .method = js_release},
        {"version", .value = string_value(env, tw_version())},
    };

    napi_define_properties(env, exports, sizeof members / sizeof members[0], members);
    return exports;
}
