/* What the browser's events say about work that no script of ours can see. */
#include <stdio.h>
#include <string.h>

#include "base/url.h"
#include "browser/page/internal.h"

/* A navigation that a frame asks for may never start, and nothing says so. */
enum { REQUESTED_MS = 300, STARTED_MS = 30000 };
enum { SCRIPTS_MS = 10000, MAX_FACTS = 200 };

static tw_load *find_load(tw_page_events *events, const char *id)
{
    for (size_t i = 0; i < TW_MAX_LOADS; i++)
        if (strcmp(events->loads[i].id, id) == 0)
            return &events->loads[i];
    return NULL;
}

static tw_load *begin_load(tw_page_events *events, const tw_tab *tab, const char *id, int lasts_ms)
{
    tw_load *load = find_load(events, id);
    if (!load)
        load = find_load(events, "");
    if (!load)
        load = &events->loads[events->loads_begun % TW_MAX_LOADS];
    *load = (tw_load){
        .tab = tab, .serial = ++events->loads_begun, .expires_ms = tw_now_ms() + lasts_ms};
    snprintf(load->id, sizeof load->id, "%s", id);
    return load;
}

static void end_load(tw_page_events *events, const char *id)
{
    tw_load *load = find_load(events, id);
    if (load)
        *load = (tw_load){0};
}

/* Takes facts over. Of too many, the oldest go. */
static void keep_facts(tw_page_events *events, cJSON *facts)
{
    if (!events->facts)
        events->facts = cJSON_CreateArray();
    if (!cJSON_IsObject(facts) || !cJSON_AddItemToArray(events->facts, facts))
        cJSON_Delete(facts);
    if (cJSON_GetArraySize(events->facts) > MAX_FACTS)
        cJSON_DeleteItemFromArray(events->facts, 0);
}

/* A form's own POST is told as the hook tells a script's. A redirect is its answer. */
static void follow_form(tw_page_events *events, const char *name, const cJSON *params)
{
    const cJSON *request = tw_json_get(params, "request");
    const cJSON *response = tw_json_get(params, request ? "redirectResponse" : "response");
    bool failed = strcmp(name, "loadingFailed") == 0;
    if ((response || failed) &&
        tw_json_is(events->form, "id", tw_json_string(params, "requestId", ""))) {
        bool aborted = tw_json_is(params, "errorText", "net::ERR_ABORTED");
        if (!aborted &&
            cJSON_AddNumberToObject(events->form, "status", tw_json_int(response, "status", 0)))
            keep_facts(events, tw_json("{request:%j}", events->form));
        cJSON_Delete(events->form);
        events->form = NULL;
    }
    if (!tw_json_is(request, "method", "POST"))
        return;
    const char *url = tw_json_string(request, "url", "");
    cJSON_Delete(events->form);
    events->form = tw_json("{id:%j, method:'POST', url:%s, from:%s, began:%f}",
                           tw_json_get(params, "requestId"), url,
                           tw_json_string(tw_json_get(request, "headers"), "Origin", url),
                           1000 * tw_json_number(params, "wallTime", 0));
}

static void on_network_event(tw_page_events *events, tw_tab *tab, const char *name,
                             const cJSON *params)
{
    const char *id = tw_json_string(params, "requestId", "");
    if (tw_json_is(params, "type", "Document"))
        follow_form(events, name, params);
    if (strcmp(name, "requestWillBeSent") == 0) {
        /* A worker's script has no loader, and its end is announced to the worker alone. */
        if ((tw_json_is(params, "type", "Script") || tw_json_is(params, "type", "Stylesheet")) &&
            *tw_json_string(params, "loaderId", ""))
            begin_load(events, tab, id, STARTED_MS)->is_own_script =
                tw_json_is(params, "type", "Script") &&
                tw_url_same_site(tw_json_string(params, "documentURL", ""),
                                 tw_json_string(tw_json_get(params, "request"), "url", ""));
    } else if (strcmp(name, "loadingFinished") == 0 || strcmp(name, "loadingFailed") == 0) {
        const tw_load *load = find_load(events, id);
        events->arrivals.any_ms = tw_now_ms();
        if (load && load->is_own_script)
            events->arrivals.script_ms = events->arrivals.any_ms;
        end_load(events, id);
    }
}

static void on_page_event(tw_page_events *events, tw_tab *tab, const char *name,
                          const cJSON *params)
{
    const char *frame = tw_json_string(params, "frameId", "");
    bool child = *frame && strcmp(frame, tw_tab_get_state(tab).main_frame) != 0;
    if (strcmp(name, "frameNavigated") == 0 || strcmp(name, "navigatedWithinDocument") == 0) {
        events->moves++;
        /* The scripts of the document that was left will never end. */
        bool is_new =
            tw_json_is(tw_json_get(params, "frame"), "id", tw_tab_get_state(tab).main_frame);
        for (size_t i = 0; is_new && i < TW_MAX_LOADS; i++)
            events->loads[i].is_own_script &= events->loads[i].tab != tab;
    } else if (strcmp(name, "fileChooserOpened") == 0) {
        events->choosers++;
        events->chooser_node = tw_json_int(params, "backendNodeId", 0);
        snprintf(events->chooser_frame, sizeof events->chooser_frame, "%s", frame);
    } else if (child && strcmp(name, "frameRequestedNavigation") == 0) {
        if (!find_load(events, frame))
            begin_load(events, tab, frame, REQUESTED_MS);
    } else if (child && strcmp(name, "frameStartedLoading") == 0) {
        begin_load(events, tab, frame, STARTED_MS);
    } else if (strcmp(name, "frameStoppedLoading") == 0 ||
               (strcmp(name, "frameDetached") == 0 && !tw_json_is(params, "reason", "swap"))) {
        end_load(events, frame);
    }
}

static void on_runtime_event(tw_page *page, const char *name, const cJSON *params)
{
    cJSON *facts = NULL;
    tw_op op;
    tw_op_init(&op, NULL, 0);
    if (strcmp(name, "bindingCalled") == 0 &&
        strstr(tw_json_string(params, "name", ""), page->channel))
        tw_json_parse_text(&op, tw_json_string(params, "payload", ""), &facts);
    const cJSON *thrown = tw_json_at(params, "exceptionDetails.exception.description");
    if (cJSON_IsString(thrown))
        facts = tw_json("{page:{errors:[%j]}}", thrown);
    if (facts)
        keep_facts(&page->events, facts);
}

static void on_event(void *user, tw_tab *tab, const char *session, const char *method,
                     const cJSON *params)
{
    (void)session;
    tw_page_events *events = &((tw_page *)user)->events;
    tw_page_tools_on_event(events, method, params);
    if (tw_str_starts(method, "Network."))
        on_network_event(events, tab, method + strlen("Network."), params);
    else if (tw_str_starts(method, "Page."))
        on_page_event(events, tab, method + strlen("Page."), params);
    else if (tw_str_starts(method, "Runtime."))
        on_runtime_event(user, method + strlen("Runtime."), params);
    else if (strcmp(method, "Browser.downloadWillBegin") == 0 ||
             (strcmp(method, "Fetch.requestPaused") == 0 &&
              tw_json_is(params, "requestId", tw_tab_get_state(tab).refused_request)))
        events->downloads++; /* a refused one never begins, and is not to be waited for */
}

static void on_session(void *user, tw_tab *tab, const char *session, bool is_main)
{
    (void)is_main;
    const tw_page *page = user;
    char binding[sizeof page->channel + 1];
    snprintf(binding, sizeof binding, "_%s", page->channel);
    tw_tab_post(tab, session, "WebMCP.enable", tw_json("{}"));
    tw_tab_post(tab, session, "Runtime.addBinding", tw_json("{name:%s}", binding));
    tw_tab_post(
        tab, session, "Page.addScriptToEvaluateOnNewDocument",
        tw_json("{source:%s, includeCommandLineAPI:true, runImmediately:true}", page->hook));
}

tw_status tw_page_events_start(tw_op *op, tw_page *page)
{
    tw_observer observer = {.on_session = on_session, .on_event = on_event, .user = page};
    return tw_context_add_observer(op, page->context, &observer);
}

bool tw_page_events_loading(tw_page *page, const tw_tab *tab, uint64_t serial)
{
    bool loading = false;
    int64_t now = tw_now_ms();
    tw_context_lock(page->context);
    for (size_t i = 0; i < TW_MAX_LOADS && !loading; i++) {
        const tw_load *load = &page->events.loads[i];
        loading = load->tab == tab && load->serial > serial && load->expires_ms > now;
    }
    tw_context_unlock(page->context);
    return loading;
}

typedef struct {
    tw_page_events *events;
    const tw_tab *tab;
} script_wait;

static bool has_own_scripts(void *user)
{
    const script_wait *wait = user;
    for (const tw_load *load = wait->events->loads; load < wait->events->loads + TW_MAX_LOADS;
         load++)
        if (load->tab == wait->tab && load->is_own_script && load->expires_ms > tw_now_ms())
            return false;
    return true;
}

tw_arrivals tw_page_events_arrivals(tw_page *page, const tw_tab *tab)
{
    tw_context_lock(page->context);
    tw_arrivals arrivals = page->events.arrivals;
    arrivals.awaits_script = !has_own_scripts(&(script_wait){&page->events, tab});
    tw_context_unlock(page->context);
    return arrivals;
}

tw_status tw_page_await_scripts(tw_op *op, tw_page *page)
{
    tw_tab *tab = NULL;
    tw_status opened = tw_context_focused_tab(op, page->context, &tab);
    if (opened)
        return opened;
    tw_wait wait = {.timeout_ms = SCRIPTS_MS, .stop_on_navigation = true};
    tw_status rc = tw_tab_wait(op, tab, has_own_scripts, &(script_wait){&page->events, tab}, &wait);
    tw_context_lock(page->context);
    for (size_t i = 0; wait.end == TW_END_TIMEOUT && i < TW_MAX_LOADS; i++)
        page->events.loads[i].is_own_script &= page->events.loads[i].tab != tab;
    tw_context_unlock(page->context);
    tw_tab_release(tab);
    return rc == TW_EFAILED ? TW_OK : rc;
}

uint64_t tw_page_events_count(tw_page *page, const uint64_t *counter)
{
    tw_context_lock(page->context);
    uint64_t count = *counter;
    tw_context_unlock(page->context);
    return count;
}

typedef struct {
    const uint64_t *counter;
    uint64_t before;
} count_wait;

static bool count_changed(void *user)
{
    const count_wait *wait = user;
    return *wait->counter != wait->before;
}

tw_status tw_page_events_await(tw_op *op, tw_tab *tab, const uint64_t *counter, uint64_t before,
                               int timeout_ms)
{
    tw_wait wait = {.timeout_ms = timeout_ms};
    tw_status rc = tw_tab_wait(op, tab, count_changed, &(count_wait){counter, before}, &wait);
    return rc == TW_EFAILED ? TW_OK : rc;
}
