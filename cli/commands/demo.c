#include <stdlib.h>
#include <string.h>

#include "base/asset.h"
#include "base/system/file.h"
#include "browser/launch/launch.h"
#include "browser/network/static_server.h"
#include "cli/command.h"
#include "cli/demo/scripted_model.h"

extern const tw_asset_entry tw_cli_assets[];

static tw_status unpack_shop(tw_op *op, const char *folder)
{
    tw_status rc = TW_OK;
    for (const tw_asset_entry *asset = tw_cli_assets; asset->path && !rc; asset++) {
        char *path = tw_path_join(folder, tw_path_name(asset->path));
        rc = path ? tw_file_write(op, path, asset->text, strlen(asset->text), 0600)
                  : tw_op_nomem(op);
        free(path);
    }
    return rc;
}

static tw_status run_in_shop(const tw_invocation *call, const char *url, tw_result **result)
{
    /* The script fits one set of options, whatever the user's own config says. */
    static const char *const dropped[] = {"provider", "allow-domain", "deny-domain", "judge",
                                          "output-schema"};
    for (size_t i = 0; i < TW_COUNT(dropped); i++)
        tw_config_unset(call->config, dropped[i]);
    tw_agent *agent = NULL;
    int moves = 0;
    tw_status rc = TW_OK;
    /* A script answers too fast for pictures to be taken while it thinks. */
    if (!tw_config_is_set(call->config, "journal-screenshots"))
        rc = tw_config_replace(call->op, call->config, "journal-screenshots", "always");
    if (!rc && !(rc = tw_config_replace(call->op, call->config, "url", url)) &&
        !(rc = tw_config_replace(call->op, call->config, "model", "scripted")) &&
        !(rc = tw_cli_agent_new(call, &agent)) &&
        !(rc = tw_agent_set_hook(agent, TW_HOOK_MODEL, tw_demo_model, &moves)))
        rc = tw_agent_run(call->op, agent, tw_demo_task, result);
    tw_agent_free(agent);
    return rc;
}

static int run(const tw_invocation *call)
{
    tw_held_folder shop = {0};
    tw_server *server = NULL;
    tw_result *result = NULL;
    if (!tw_json_bool(call->flags, "events", false))
        tw_cli_warn(
            "Demo: a local shop in real Chromium, with a scripted model in place of a real one.\n"
            "Task: %s\n\n",
            tw_demo_task);
    tw_status rc;
    if (!(rc = tw_scratch_make(call->op, "", &shop)) && !(rc = unpack_shop(call->op, shop.path)) &&
        !(rc = tw_server_start(call->op, shop.path, &server)))
        rc = run_in_shop(call, tw_server_url(server), &result);
    tw_server_free(server);
    tw_scratch_remove(&shop);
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
    .run = run,
};
