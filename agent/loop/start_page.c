/* The page that a first task begins on. */
#include <string.h>

#include "agent/checks/links.h"
#include "agent/internal.h"
#include "base/text/str.h"
#include "base/url.h"

/* "Do not open example.com" names an address too. */
static bool is_forbidden(const char *task, const char *link)
{
    static const char *const words[] = {"not ", "n't ", "n’t ", "never ", "avoid ", "except "};

    for (const char *at = link; at > task;) {
        at--;
        if (*at == '\n' || (strchr(".!?;", *at) && tw_is_space(at[1])))
            break;
        for (size_t i = 0; i < TW_COUNT(words); i++)
            if (tw_str_starts_nocase(at, words[i]))
                return true;
    }
    return false;
}

/* Whether the task names exactly one address, however often, and does not warn against it. */
static bool find_only_url(const char *task, tw_link *only)
{
    bool found = false;
    tw_link link;

    for (const char *at = task; tw_link_find(at, &link); at = link.end) {
        size_t size = (size_t)(link.end - link.start);
        if (link.kind != TW_LINK_URL)
            continue;
        if (is_forbidden(at, link.start) || (found && (size != (size_t)(only->end - only->start) ||
                                                       memcmp(link.start, only->start, size) != 0)))
            return false;
        *only = link;
        found = true;
    }
    return found;
}

static tw_status open_url_in_task(tw_op *op, tw_agent *agent)
{
    const tw_registry *registry = tw_session_registry(agent->session);
    cJSON *actions = NULL, *calls = NULL, *results = NULL;
    tw_buf address = {0}, url = {0};
    tw_link link;
    tw_status rc;

    if (!tw_registry_find(registry, "navigate") || !find_only_url(agent->history.task, &link))
        return TW_OK;
    tw_buf_add(&address, link.start, (size_t)(link.end - link.start));
    tw_url_complete(&url, tw_buf_text(&address));
    if (address.failed || url.failed || !(actions = tw_json("[{navigate:{url:%s}}]", url.data)))
        rc = tw_op_nomem(op);
    else if (!(rc = tw_registry_parse(op, registry, actions, NULL, &calls)))
        rc = tw_multi_act(op, agent->session, calls, &results);
    cJSON_Delete(results);
    cJSON_Delete(calls);
    cJSON_Delete(actions);
    tw_buf_clear(&url);
    tw_buf_clear(&address);
    return rc;
}

tw_status tw_agent_open_start_page(tw_op *op, tw_agent *agent)
{
    if (agent->start_page_opened)
        return TW_OK;
    if (tw_config_text(tw_session_config(agent->session), "url"))
        return tw_session_open_start_url(op, agent->session);
    agent->start_page_opened = true;
    /* An embedder that has been driving the browser has chosen the page already. */
    bool is_chosen = agent->history.url || tw_session_started_page(agent->session);
    return is_chosen ? TW_OK : open_url_in_task(op, agent);
}
