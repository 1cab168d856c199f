#include <unistd.h>

#include "base/url.h"
#include "browser/target/tab.h"
#include "cli/command.h"

enum { LOOK_EVERY_MS = 100 };

/* The one file is both loaded, if it is there, and saved. */
static tw_status set_options(tw_op *op, tw_config *config)
{
    const char *file = tw_config_text(config, "storage-state");
    tw_status rc = TW_OK;
    if (file && !tw_config_text(config, "save-storage-state"))
        rc = tw_config_replace(op, config, "save-storage-state", file);
    if (!rc && !tw_config_text(config, "save-storage-state") && !tw_config_text(config, "profile"))
        rc = tw_op_fail(op, TW_EUSAGE,
                        "say where to keep the login: --storage-state FILE or --profile DIR");
    return rc ? rc : tw_config_replace(op, config, "headed", "true");
}

static tw_status open_page(tw_op *op, tw_context *context, const char *address)
{
    tw_buf url = {0};
    tw_url_complete(&url, address);
    tw_tab *tab = NULL;
    cJSON *result = NULL;
    tw_status rc = tw_buf_check(op, &url);
    if (!rc && !(rc = tw_context_prepare_navigation(op, context, url.data, &tab)))
        rc = tw_tab_call(op, tab, NULL, "Page.navigate", tw_json("{url:%s}", url.data), NULL,
                         &result);
    if (*tw_json_string(result, "errorText", ""))
        rc = tw_op_fail(op, TW_EFAILED, "cannot open %s: %s", url.data,
                        tw_json_string(result, "errorText", ""));
    cJSON_Delete(result);
    tw_tab_release(tab);
    tw_buf_clear(&url);
    return rc;
}

/* Ends with Enter, or when no tab is left. */
static tw_status await_person(tw_op *op, tw_context *context)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    tw_status rc;
    while (!(rc = tw_op_check(op)) && tw_context_count_tabs(context)) {
        char key;
        if (poll(&input, 1, LOOK_EVERY_MS) <= 0)
            continue;
        if (read(input.fd, &key, 1) != 1)
            input.fd = -1;
        else if (key == '\n')
            break;
    }
    return rc;
}

static void say_how_to_use(const tw_config *config)
{
    const char *file = tw_config_text(config, "save-storage-state");
    const char *profile = tw_config_text(config, "profile");
    tw_cli_print("Saved. Use it with%s%s%s%s\n", profile ? " --profile " : "",
                 profile ? profile : "", file ? " --storage-state " : "", file ? file : "");
    if (profile)
        tw_cli_warn("A profile drops session cookies. If the site signs you out, log in with "
                    "both --profile and --storage-state, and end with Enter.\n");
}

static int run(const tw_invocation *call)
{
    tw_op *op = call->op;
    tw_config *config = call->config;
    tw_browser *browser = NULL;
    tw_context *context = NULL;
    /* A context of its own keeps its cookies when its last window closes. */
    const tw_context_options options = {.isolated = !tw_config_text(config, "profile") &&
                                                    !tw_config_text(config, "cdp-url")};
    tw_status rc;
    if (!(rc = set_options(op, config)) && !(rc = tw_browser_launch(op, config, &browser)) &&
        !(rc = tw_context_open(op, browser, config, &options, &context)) &&
        !(rc = open_page(op, context, call->arguments[0]))) {
        tw_cli_warn(
            "Sign in in the browser's window. Then press Enter here, or close the window.\n");
        if (!(rc = await_person(op, context)))
            rc = tw_context_save_storage(op, context);
    }
    tw_context_free(context);
    tw_browser_free(browser);
    if (rc)
        return tw_cli_fail(call, rc);
    say_how_to_use(config);
    return TW_EXIT_SUCCESS;
}

const tw_command tw_command_login = {
    .name = "login",
    .order = 20,
    .arguments = "URL",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Open a window to sign in by hand, and save the login for later runs.",
    .examples = "tabwright login shop.example.com --storage-state shop.json\n"
                "tabwright login shop.example.com --profile ~/profiles/shop",
    .groups = "browser site network general",
    .common = "profile save-storage-state browser",
    .run = run,
};
