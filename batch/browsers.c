#include "batch/browsers.h"

#include <stdlib.h>

/* More contexts to a browser save memory; fewer lose less when it crashes. */
enum { CONTEXTS_PER_BROWSER = 32, TASKS_PER_BROWSER = 100 };

struct tw_lease {
    tw_browser *browser;
    int users, served;
    bool retired;
    tw_lease *next;
};

void tw_browsers_init(tw_browsers *pool, const tw_config *config)
{
    *pool = (tw_browsers){.config = config};
    pthread_mutex_init(&pool->lock, NULL);
}

void tw_browsers_clear(tw_browsers *pool)
{
    while (pool->leases) {
        tw_lease *lease = pool->leases;
        pool->leases = lease->next;
        tw_browser_free(lease->browser);
        free(lease);
    }
    pthread_mutex_destroy(&pool->lock);
}

/* A browser paces only its own navigations, and one that we attach to is not ours to replace. */
static bool needs_single_browser(const tw_config *config)
{
    return tw_config_integer(config, "min-interval") || tw_config_text(config, "cdp-url");
}

static tw_status launch(tw_op *op, tw_browsers *pool, tw_lease **out)
{
    tw_lease *lease = calloc(1, sizeof *lease);
    tw_status rc = lease ? tw_browser_launch(op, pool->config, &lease->browser) : tw_op_nomem(op);
    if (rc)
        free(lease);
    else
        *out = lease;
    return rc;
}

tw_status tw_browsers_take(tw_op *op, tw_browsers *pool, tw_browser **out)
{
    bool single = needs_single_browser(pool->config);
    pthread_mutex_lock(&pool->lock);
    tw_lease **link = &pool->leases;
    while (*link && ((*link)->retired || (!single && (*link)->users >= CONTEXTS_PER_BROWSER)))
        link = &(*link)->next;
    tw_status rc = tw_op_check(op);
    if (!rc && !*link)
        rc = launch(op, pool, link);
    *out = rc ? NULL : (*link)->browser;
    if (!rc) {
        (*link)->users++;
        (*link)->retired = !single && ++(*link)->served >= TASKS_PER_BROWSER;
    }
    pthread_mutex_unlock(&pool->lock);
    return rc;
}

void tw_browsers_give_back(tw_browsers *pool, tw_browser *browser, bool broken)
{
    pthread_mutex_lock(&pool->lock);
    tw_lease **link = &pool->leases;
    while ((*link)->browser != browser)
        link = &(*link)->next;
    tw_lease *lease = *link;
    lease->retired |= broken;
    bool is_spent = --lease->users == 0 && lease->retired;
    if (is_spent)
        *link = lease->next;
    pthread_mutex_unlock(&pool->lock);
    if (is_spent) {
        tw_browser_free(browser);
        free(lease);
    }
}
