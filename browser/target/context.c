#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "browser/network/network.h"

enum { CLOSE_WAIT_MS = 700 };

void tw_id_copy(char id[TW_ID_SIZE], const char *text)
{
    size_t size = text ? strnlen(text, TW_ID_SIZE - 1) : 0;
    memmove(id, text ? text : "", size);
    id[size] = '\0';
}

uint64_t tw_next_serial(void)
{
    static atomic_uint_fast64_t last;
    return atomic_fetch_add(&last, 1) + 1;
}

void tw_context_lock(tw_context *context)
{
    pthread_mutex_lock(&context->browser->cdp.lock);
}

void tw_context_unlock(tw_context *context)
{
    pthread_mutex_unlock(&context->browser->cdp.lock);
}

bool tw_context_is_remote(const tw_context *context)
{
    return context->browser->remote;
}

bool tw_tab_is_on_mac(const tw_tab *tab)
{
    return tab->context->browser->on_mac;
}

bool tw_context_is_confined(const tw_context *context)
{
    return context->browser->confined;
}

const char *tw_context_cdp_id(const tw_context *context)
{
    return context->id[0] ? context->id : NULL;
}

tw_context *tw_context_by_serial(tw_browser *browser, uint64_t serial)
{
    tw_context *context = browser->contexts;
    while (context && context->serial != serial)
        context = context->next;
    return context;
}

tw_status tw_browser_call(tw_op *op, tw_context *context, const char *method, cJSON *params,
                          cJSON **result)
{
    return tw_cdp_call(op, &context->browser->cdp, NULL, method, params, result);
}

bool tw_browser_post(tw_browser *browser, const char *session, const char *method, cJSON *params)
{
    return tw_cdp_send(&browser->cdp, session, method, params, NULL);
}

typedef struct {
    tw_cdp_command command;
    tw_browser *browser;
    uint64_t context;
    void (*then)(tw_context *context, const char *label, const cJSON *result);
    char label[];
} question;

static void on_answer(tw_cdp_command *command)
{
    question *asked = (question *)command;
    tw_context *context = tw_context_by_serial(asked->browser, asked->context);
    if (context && command->outcome == TW_COMMAND_ANSWERED) {
        asked->then(context, asked->label, command->result);
        pthread_cond_broadcast(&context->changed);
    }
    cJSON_Delete(command->result);
    free(asked);
}

void tw_context_ask(tw_context *context, const char *session, const char *method, cJSON *params,
                    void (*then)(tw_context *context, const char *label, const cJSON *result),
                    const char *label)
{
    question *asked = malloc(sizeof *asked + strlen(label) + 1);
    if (!asked) {
        cJSON_Delete(params);
        return;
    }
    *asked = (question){{.on_done = on_answer}, context->browser, context->serial, then};
    memcpy(asked->label, label, strlen(label) + 1);
    tw_cdp_send(&context->browser->cdp, session, method, params, &asked->command);
}

static tw_status create_in_browser(tw_op *op, tw_context *context)
{
    const tw_browser *browser = context->browser;
    cJSON *params =
        tw_proxy_settings(&context->proxy, &context->policy, tw_gate_get_ports(context->gate));
    cJSON *result = NULL;
    tw_status rc =
        params ? tw_json_set(op, params, "disposeOnDetach", cJSON_CreateTrue()) : tw_op_nomem(op);
    /* It would inherit the gate of the default context. */
    if (!rc && browser->gate && !tw_json_get(params, "proxyServer")) {
        const char *server = browser->proxy.server ? browser->proxy.server : "direct://";
        rc = tw_json_set(op, params, "proxyServer", tw_json("%s", server));
    }
    if (rc) {
        cJSON_Delete(params);
        return rc;
    }
    rc = tw_browser_call(op, context, "Target.createBrowserContext", params, &result);
    tw_context_lock(context);
    if (!rc)
        tw_id_copy(context->id, tw_json_string(result, "browserContextId", "unknown"));
    tw_context_unlock(context);
    cJSON_Delete(result);
    return rc;
}

tw_status tw_context_establish(tw_op *op, tw_context *context)
{
    tw_context_lock(context);
    bool is_default = context == context->browser->default_context;
    unsigned generation = context->browser->generation;
    tw_context_unlock(context);
    tw_status rc = is_default ? TW_OK : create_in_browser(op, context);
    if (rc || (rc = tw_network_establish(op, context)) || (rc = tw_downloads_enable(op, context)) ||
        (rc = tw_emulation_grant(op, context)))
        return rc;
    tw_context_lock(context);
    context->generation = context->browser->cdp.connected ? generation : 0;
    tw_context_unlock(context);
    return TW_OK;
}

/* The default context has a profile's or an attached browser's logins. Any other stays in memory.
 */
static bool takes_default(const tw_context *context)
{
    const tw_browser *browser = context->browser;
    if (browser->default_context)
        return false;
    if (browser->attached)
        return !tw_config_text(context->config, "proxy");
    return browser->keeps_profile;
}

static tw_status set_download_folder(tw_op *op, tw_context *context, const char *folder)
{
    if (!folder)
        return TW_OK;
    char *here = folder[0] == '/' ? NULL : getcwd(NULL, 0);
    context->download_folder = tw_path_join(here ? here : "/", folder);
    free(here);
    return context->download_folder ? TW_OK : tw_op_nomem(op);
}

static tw_status open_first_tab(tw_op *op, tw_context *context)
{
    tw_tab *tab = NULL;
    tw_status rc = *context->borrowed ? tw_borrow_claim(op, context, &tab)
                                      : tw_tab_open(op, context, false, &tab);
    if (!rc) {
        tw_context_lock(context);
        tw_tab_focus(tab);
        tw_context_unlock(context);
        rc = tw_emulation_check(op, tab);
    }
    tw_tab_release(tab);
    return rc;
}

static tw_status start(tw_op *op, tw_context *context, const tw_context_options *options)
{
    tw_browser *browser = context->browser;
    tw_context_lock(context);
    bool is_default = !options->isolated && takes_default(context);
    if (is_default)
        browser->default_context = context;
    tw_context_unlock(context);

    tw_status rc;
    if ((rc = set_download_folder(op, context, options->download_folder)) ||
        (rc = tw_network_open(op, context, is_default)) ||
        (options->keeps_logs && (rc = tw_logs_start(op, context))))
        return rc;
    tw_context_lock(context);
    context->next = browser->contexts;
    browser->contexts = context;
    tw_context_unlock(context);

    bool shares_logins =
        !is_default && !options->isolated && (browser->attached || browser->keeps_profile);
    bool borrows = is_default && browser->attached && tw_config_text(context->config, "tab");
    if ((rc = tw_browser_revive(op, browser)) || (borrows && (rc = tw_borrow_find(op, context))) ||
        (rc = tw_context_establish(op, context)) || (rc = open_first_tab(op, context)) ||
        (rc = tw_storage_seed(op, context, options->logins_from, shares_logins)))
        return rc == TW_EFAILED ? tw_op_wrap(op, TW_EBROWSER, "cannot open a tab") : rc;
    return TW_OK;
}

tw_status tw_context_open(tw_op *op, tw_browser *browser, const tw_config *config,
                          const tw_context_options *options, tw_context **out)
{
    *out = NULL;
    tw_context *context = calloc(1, sizeof *context);
    if (!context)
        return tw_op_nomem(op);
    context->browser = browser;
    context->config = config;
    context->writes = options ? options->writes : NULL;
    context->serial = tw_next_serial();
    tw_cond_init(&context->changed);
    tw_status rc = start(op, context, options ? options : &(tw_context_options){0});
    if (rc)
        tw_context_free(context);
    else
        *out = context;
    return rc;
}

void tw_context_hurry(tw_context *context)
{
    tw_cdp_hurry(&context->browser->cdp);
}

/* The default context lives on, so its tabs are seen out, with the policy holding to their end. */
static void leave_browser(tw_context *context)
{
    tw_browser *browser = context->browser;
    tw_downloads_abandon(context, "the run ended");
    if (context->id[0] && context != browser->default_context) {
        tw_browser_post(browser, NULL, "Target.disposeBrowserContext",
                        tw_json("{browserContextId:%s}", context->id));
        return;
    }
    if (context != browser->default_context)
        return;
    tw_browser_post(browser, NULL, "Browser.setDownloadBehavior",
                    tw_json("{behavior:'default', eventsEnabled:true, browserContextId:%s}",
                            tw_context_cdp_id(context)));
    for (tw_tab *tab = context->tabs; tab; tab = tab->next)
        tw_tab_close(tab);
    tw_op op;
    tw_op_init(&op, NULL, tw_cdp_closing_ms(&browser->cdp, CLOSE_WAIT_MS));
    while (context->tabs && !tw_op_wait(&op, &context->changed, &browser->cdp.lock))
        continue;
}

void tw_context_free(tw_context *context)
{
    if (!context)
        return;
    tw_browser *browser = context->browser;
    tw_context_lock(context);
    context->observer_count = 0;
    leave_browser(context);
    tw_targets_drop(context);
    tw_pacing_drop_held(context);
    tw_context **link = &browser->contexts;
    while (*link && *link != context)
        link = &(*link)->next;
    if (*link)
        *link = context->next;
    if (browser->default_context == context)
        browser->default_context = NULL;
    tw_context_unlock(context);

    tw_network_close(context);
    cJSON_Delete(context->lost_tabs);
    cJSON_Delete(context->notices);
    free(context->observers);
    free(context->download_folder);
    pthread_cond_destroy(&context->changed);
    free(context);
}

tw_status tw_context_add_observer(tw_op *op, tw_context *context, const tw_observer *observer)
{
    tw_context_lock(context);
    tw_observer *all = realloc(context->observers, (context->observer_count + 1) * sizeof *all);
    if (all) {
        context->observers = all;
        all[context->observer_count++] = *observer;
    }
    for (tw_attachment *at = context->browser->attachments; all && at; at = at->next)
        if (observer->on_session && at->context == context && at->kind <= TW_SESSION_FRAME &&
            tw_tab_is_listed(at->tab))
            observer->on_session(observer->user, at->tab, at->id, at->kind == TW_SESSION_TAB);
    tw_context_unlock(context);
    return all ? TW_OK : tw_op_nomem(op);
}

void tw_context_remove_observer(tw_context *context, void *user)
{
    tw_context_lock(context);
    size_t kept = 0;
    for (size_t i = 0; i < context->observer_count; i++)
        if (context->observers[i].user != user)
            context->observers[kept++] = context->observers[i];
    context->observer_count = kept;
    tw_context_unlock(context);
}

tw_status tw_context_cdp(tw_op *op, tw_context *context, const char *method, const cJSON *params,
                         cJSON **out)
{
    tw_tab *tab = NULL;
    *out = NULL;
    tw_status rc = tw_context_focused_tab(op, context, &tab);
    if (!rc) {
        tw_wait wait = {.ignore_dialog = tw_tab_get_state(tab).dialog_open};
        rc = tw_tab_call(op, tab, NULL, method, params ? tw_json("%j", params) : tw_json("{}"),
                         &wait, out);
    }
    tw_tab_release(tab);
    return rc ? tw_op_wrap(op, rc, "%s", method) : TW_OK;
}
