#include "cli/command.h"
#include "cli/demo/scripted_model.h"
#include "cli/demo/shop.h"

static tw_status run_in_shop(const tw_invocation *call, tw_result **result)
{
    /* The script fits one set of options, whatever the user's own config says. */
    static const char *const dropped[] = {"provider", "judge", "output-schema"};
    for (size_t i = 0; i < TW_COUNT(dropped); i++)
        tw_config_unset(call->config, dropped[i]);
    tw_agent *agent = NULL;
    int moves = 0;
    tw_status rc = TW_OK;
    /* A script answers too fast for pictures to be taken while it thinks. */
    if (!tw_config_is_set(call->config, "journal-screenshots"))
        rc = tw_config_replace(call->op, call->config, "journal-screenshots", "always");
    if (!rc && !(rc = tw_config_replace(call->op, call->config, "model", "scripted")) &&
        !(rc = tw_cli_agent_new(call, &agent)) &&
        !(rc = tw_agent_set_hook(agent, TW_HOOK_MODEL, tw_demo_model, &moves)))
        rc = tw_agent_run(call->op, agent, tw_demo_task, result);
    tw_agent_free(agent);
    return rc;
}

static int run(const tw_invocation *call)
{
    tw_shop shop;
    tw_result *result = NULL;
    if (!tw_json_bool(call->flags, "events", false))
        tw_cli_warn(
            "Demo: a local shop in real Chromium, with a scripted model in place of a real one.\n"
            "Task: %s\n\n",
            tw_demo_task);
    tw_status rc = tw_shop_open(call->op, call->config, &shop);
    if (!rc)
        rc = run_in_shop(call, &result);
    tw_shop_close(&shop);
    return tw_cli_finish(call, rc, result);
}

const tw_command tw_command_demo = {
    .name = "demo",
    .order = 910,
    .summary = "Watch a scripted model order from a bundled shop. Needs no key.",
    .examples = "tabwright demo\n"
                "tabwright demo --headed",
    .flags = (const tw_option[]){TW_RUN_FLAGS, {0}},
    .groups = "browser journal general",
    .common = "headed browser no-sandbox",
    .run = run,
};
