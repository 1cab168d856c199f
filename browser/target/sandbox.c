/* Three things keep a script off the network, and each would do alone: its worker has no function
 * that sends, its page's content policy allows no source, and every request stays paused. */
#include "browser/sandbox.h"

#include <stdlib.h>

#include "base/text/str.h"
#include "browser/bundle.h"
#include "browser/target/state.h"

enum { OPEN_TIMEOUT_MS = 30000, MEMORY_CHECK_MS = 100 };

struct tw_sandbox {
    tw_sandbox *next;
    tw_browser *browser;
    unsigned generation;
    pthread_cond_t changed;
    char context[TW_ID_SIZE];
    char page[TW_ID_SIZE], worker[TW_ID_SIZE]; /* sessions */
    char *bridge;                              /* the id of the function that takes messages */
    bool stopped;
    tw_cdp_command memory; /* the newest question about the heap */
    int64_t memory_asked_ms;
};

/* A worker, unlike a page, answers questions about its heap in the middle of a loop. */
static const char start_worker[] =
    "document.head.append(Object.assign(document.createElement('meta'), {"
    "httpEquiv: 'Content-Security-Policy',"
    "content: \"default-src 'none'; script-src 'unsafe-eval'; worker-src blob:\"}));"
    "new Promise(ready => (globalThis.worker = new Worker(URL.createObjectURL("
    "new Blob(['postMessage(0)'])))).onmessage = () => ready())";

bool tw_sandboxes_claim(tw_browser *browser, const char *parent_session, const cJSON *attached)
{
    const char *session = tw_json_string(attached, "sessionId", "");
    for (tw_sandbox *sandbox = browser->sandboxes; sandbox; sandbox = sandbox->next) {
        bool is_worker = *parent_session && tw_str_equal(parent_session, sandbox->page);
        if (!is_worker &&
            !tw_json_is(tw_json_get(attached, "targetInfo"), "browserContextId", sandbox->context))
            continue;
        if (is_worker && !sandbox->worker[0])
            tw_id_copy(sandbox->worker, session);
        tw_browser_post(browser, session, "Runtime.runIfWaitingForDebugger", tw_json("{}"));
        pthread_cond_broadcast(&sandbox->changed);
        return true;
    }
    return false;
}

/* Keeps one member of the reply, if `id` is given. */
static tw_status call(tw_op *op, tw_sandbox *self, const char *session, const char *method,
                      cJSON *params, const char *member, char *id)
{
    cJSON *result = NULL;
    tw_status rc = tw_cdp_call(op, &self->browser->cdp, session, method, params, &result);
    pthread_mutex_lock(&self->browser->cdp.lock);
    if (!rc && id)
        tw_id_copy(id, tw_json_string(result, member, "unknown"));
    pthread_mutex_unlock(&self->browser->cdp.lock);
    cJSON_Delete(result);
    return rc;
}

static tw_status open_page(tw_op *op, tw_sandbox *self)
{
    char target[TW_ID_SIZE];
    tw_status rc = call(op, self, NULL, "Target.createBrowserContext",
                        tw_json("{disposeOnDetach:true}"), "browserContextId", self->context);
    if (!rc)
        rc = call(op, self, NULL, "Target.createTarget",
                  tw_json("{url:'about:blank', browserContextId:%s, background:true, hidden:true}",
                          self->context),
                  "targetId", target);
    if (!rc)
        rc = call(op, self, NULL, "Target.attachToTarget",
                  tw_json("{targetId:%s, flatten:true}", target), "sessionId", self->page);
    return rc ? rc : call(op, self, self->page, "Fetch.enable", tw_json("{}"), NULL, NULL);
}

static tw_status open_worker(tw_op *op, tw_sandbox *self)
{
    tw_cdp *cdp = &self->browser->cdp;
    tw_status rc =
        call(op, self, self->page, "Target.setAutoAttach",
             tw_json("{autoAttach:true, waitForDebuggerOnStart:false, flatten:true}"), NULL, NULL);
    if (!rc)
        rc = call(op, self, self->page, "Runtime.evaluate",
                  tw_json("{expression:%s, awaitPromise:true}", start_worker), NULL, NULL);
    pthread_mutex_lock(&cdp->lock);
    while (!rc && !self->worker[0])
        rc = tw_op_wait(op, &self->changed, &cdp->lock);
    pthread_mutex_unlock(&cdp->lock);
    return rc;
}

static tw_status open_bridge(tw_op *op, tw_sandbox *self)
{
    cJSON *result = NULL;
    char *code = tw_format("(%s).index.openBridge()", tw_bundle_named("sandbox")->code);
    tw_status rc = tw_cdp_call(op, &self->browser->cdp, self->worker, "Runtime.evaluate",
                               code ? tw_json("{expression:%s}", code) : NULL, &result);
    const cJSON *value = tw_json_get(result, "result");
    if (!rc && !tw_json_is(value, "type", "function"))
        rc = tw_op_fail(op, TW_EFAILED, "%s", tw_json_string(value, "description", "no answer"));
    if (!rc)
        rc = tw_str_set(op, &self->bridge, tw_json_string(value, "objectId", ""));
    cJSON_Delete(result);
    free(code);
    return rc;
}

tw_status tw_sandbox_open(tw_op *op, tw_context *beside, tw_sandbox **out)
{
    tw_browser *browser = beside->browser;
    tw_op limited;
    tw_status rc = tw_browser_revive(op, browser);
    tw_sandbox *self = *out = rc ? NULL : calloc(1, sizeof *self);
    if (!self)
        return rc ? rc : tw_op_nomem(op);
    tw_cond_init(&self->changed);
    self->memory.outcome = TW_COMMAND_ANSWERED;
    pthread_mutex_lock(&browser->cdp.lock);
    self->browser = browser;
    self->generation = browser->generation;
    self->next = browser->sandboxes;
    browser->sandboxes = self;
    pthread_mutex_unlock(&browser->cdp.lock);

    tw_op_init(&limited, op, OPEN_TIMEOUT_MS);
    if (!(rc = open_page(&limited, self)) && !(rc = open_worker(&limited, self)) &&
        !(rc = open_bridge(&limited, self)))
        return TW_OK;
    tw_sandbox_free(self);
    *out = NULL;
    return tw_op_fail(op, rc == TW_EBROWSER ? TW_EFAILED : rc,
                      "this browser cannot run a script, so use single actions: %s",
                      limited.message);
}

/* Its process ends with its context. Call it with the lock. */
static void stop(tw_sandbox *self)
{
    if (!self->stopped && self->context[0] && self->generation == self->browser->generation)
        tw_browser_post(self->browser, NULL, "Target.disposeBrowserContext",
                        tw_json("{browserContextId:%s}", self->context));
    self->stopped = true;
}

void tw_sandbox_free(tw_sandbox *self)
{
    if (!self)
        return;
    tw_cdp *cdp = &self->browser->cdp;
    pthread_mutex_lock(&cdp->lock);
    stop(self);
    tw_cdp_forget(cdp, &self->memory);
    tw_sandbox **link = &self->browser->sandboxes;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    pthread_mutex_unlock(&cdp->lock);
    pthread_cond_destroy(&self->changed);
    cJSON_Delete(self->memory.result);
    free(self->bridge);
    free(self);
}

/* ---- Messages ---- */

typedef struct {
    tw_cdp_command command;
    tw_sandbox *sandbox;
} exchange;

static void wake(tw_cdp_command *command)
{
    pthread_cond_broadcast(&((exchange *)command)->sandbox->changed);
}

static void keep_for_later(tw_cdp_command *command)
{
    (void)command;
}

/* Goes by the last answer, and asks again without waiting. */
static bool uses_too_much_memory(tw_sandbox *self)
{
    if (!self->memory.outcome)
        return false;
    double bytes = tw_json_number(self->memory.result, "usedSize", 0) +
                   tw_json_number(self->memory.result, "embedderHeapUsedSize", 0) +
                   tw_json_number(self->memory.result, "backingStorageSize", 0);
    if (tw_now_ms() - self->memory_asked_ms >= MEMORY_CHECK_MS) {
        cJSON_Delete(self->memory.result);
        self->memory = (tw_cdp_command){.on_done = keep_for_later};
        self->memory_asked_ms = tw_now_ms();
        tw_cdp_send(&self->browser->cdp, self->worker, "Runtime.getHeapUsage", tw_json("{}"),
                    &self->memory);
    }
    return bytes > TW_SANDBOX_MEGABYTES * 1e6;
}

static tw_status await_reply(tw_op *op, tw_sandbox *self, const tw_cdp_command *command)
{
    int64_t deadline = tw_now_ms() + (int64_t)TW_SANDBOX_QUIET_SECONDS * 1000;
    tw_status rc = TW_OK;
    while (!rc && !command->outcome) {
        if (uses_too_much_memory(self))
            return tw_op_fail(op, TW_EFAILED, "it was stopped for using more than %d MB",
                              TW_SANDBOX_MEGABYTES);
        if (tw_now_ms() >= deadline)
            return tw_op_fail(op, TW_EFAILED, "it was stopped after %d s without a call",
                              TW_SANDBOX_QUIET_SECONDS);
        rc = tw_op_wait(op, &self->changed, &self->browser->cdp.lock);
    }
    return rc;
}

static tw_status send_and_await(tw_op *op, tw_sandbox *self, const cJSON *sent, cJSON **message)
{
    tw_cdp *cdp = &self->browser->cdp;
    exchange pending = {{.on_done = wake}, self};
    char *text = sent ? tw_json_print(sent) : NULL;
    *message = NULL;
    if (!text)
        return tw_op_nomem(op);
    pthread_mutex_lock(&cdp->lock);
    tw_cdp_send(cdp, self->worker, "Runtime.callFunctionOn",
                tw_json("{objectId:%s, functionDeclaration:%s, arguments:[{value:%s}], "
                        "awaitPromise:true}",
                        self->bridge, "function (json) { return this(json).catch(() => 0) }", text),
                &pending.command);
    tw_status rc = await_reply(op, self, &pending.command);
    tw_cdp_forget(cdp, &pending.command);
    const char *reply = tw_json_string(tw_json_get(pending.command.result, "result"), "value", "");
    if (!rc && pending.command.outcome == TW_COMMAND_NOMEM)
        rc = tw_op_nomem(op);
    if (!rc && (rc = tw_json_parse_text(op, reply, message)) && rc != TW_ENOMEM)
        rc = tw_op_fail(op, TW_EFAILED, "it was stopped, since its sandbox broke down");
    if (rc)
        stop(self);
    pthread_mutex_unlock(&cdp->lock);
    cJSON_Delete(pending.command.result);
    free(text);
    return rc;
}

/* Only the debugger says where a syntax error is. The code is compiled in the page, and not run. */
static tw_status add_syntax_line(tw_op *op, tw_sandbox *self, const char *code, cJSON *message)
{
    cJSON *result = NULL;
    char *source = tw_format("(async function () {%s\n})", code);
    tw_status rc = call(op, self, self->page, "Runtime.enable", tw_json("{}"), NULL, NULL);
    if (!rc)
        rc = tw_cdp_call(
            op, &self->browser->cdp, self->page, "Runtime.compileScript",
            source ? tw_json("{expression:%s, sourceURL:'', persistScript:false}", source) : NULL,
            &result);
    int line = tw_json_int(tw_json_get(result, "exceptionDetails"), "lineNumber", -1) + 1;
    cJSON_Delete(result);
    free(source);
    return rc ? rc : tw_json_set(op, message, "line", tw_json("%d", line));
}

tw_status tw_sandbox_exchange(tw_op *op, tw_sandbox *self, cJSON *sent, cJSON **message)
{
    const char *code = tw_json_string(sent, "code", NULL);
    tw_status rc = send_and_await(op, self, sent, message);
    if (!rc && code && tw_json_bool(*message, "unparsed", false))
        rc = add_syntax_line(op, self, code, *message);
    if (rc) {
        cJSON_Delete(*message);
        *message = NULL;
    }
    cJSON_Delete(sent);
    return rc;
}
