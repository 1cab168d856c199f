#include <signal.h>
#include <unistd.h>

#include "base/text/str.h"
#include "base/url.h"
#include "browser/launch/launch.h"
#include "browser/target/tab.h"
#include "cli/command.h"

enum { LOOK_EVERY_MS = 100, CLOSE_LIMIT_MS = 15000 };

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

/* Ends with Enter, or when the window is no longer open. */
static tw_status await_person(tw_op *op, bool (*is_open)(void *window), void *window)
{
    tw_cli_warn("Sign in in the browser's window. Then press Enter here, or close the window.\n");
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    tw_status rc;
    while (!(rc = tw_op_check(op)) && is_open(window)) {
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
                    "both --profile and --storage-state, without --plain, and end with Enter.\n");
}

static bool has_tabs(void *context)
{
    return tw_context_count_tabs(context) > 0;
}

static bool is_running(void *process)
{
    return tw_process_running(process);
}

/* Nothing controls a plain window, so what needs control would be dropped without a word. */
static tw_status check_plain_options(tw_op *op, const tw_config *config)
{
    if (!tw_config_text(config, "profile"))
        return tw_op_fail(op, TW_EUSAGE,
                          "--plain keeps the login in a profile: give --profile DIR");
    for (const tw_option_group *const *group = tw_option_groups; *group; group++) {
        bool needs_control =
            tw_str_equal((*group)->name, "site") || tw_str_equal((*group)->name, "network");
        for (const tw_option *option = (*group)->options; option->name; option++)
            if ((needs_control || tw_str_equal(option->name, "cdp-url")) &&
                tw_config_is_set(config, option->name))
                return tw_op_fail(op, TW_EUSAGE,
                                  "--%s cannot hold in a --plain window, which nothing controls; "
                                  "leave one of them out",
                                  option->name);
    }
    return TW_OK;
}

/* A browser that is killed does not write its cookies out, so it is asked to quit. */
static tw_status close_plain_window(tw_op *op, tw_process *process)
{
    bool was_open = tw_process_running(process);
    int exit_code = 0;
    tw_op limited;
    tw_op_init(&limited, NULL, CLOSE_LIMIT_MS);
    if (was_open)
        kill(tw_process_id(process), SIGINT);
    if (tw_process_wait(&limited, process, &exit_code))
        return tw_op_fail(op, TW_EBROWSER,
                          "the browser did not quit, so the login may not have been saved");
    if (exit_code > 0)
        return tw_op_fail(op, TW_EBROWSER,
                          "the browser ended with status %d. Check that there is a display for its "
                          "window, and that it starts by hand",
                          exit_code);
    return TW_OK;
}

static tw_status log_in_plainly(tw_op *op, tw_config *config, const char *address)
{
    tw_held_folder profile = {.lock = -1};
    tw_process *process = NULL;
    tw_buf url = {0};
    tw_url_complete(&url, address);
    tw_status rc = tw_buf_check(op, &url);
    if (!rc && !tw_str_starts_nocase(tw_buf_text(&url), "http"))
        rc = tw_op_fail(op, TW_EUSAGE, "expected an http or https address, not \"%s\"", address);
    if (!rc && !(rc = check_plain_options(op, config)) &&
        !(rc = tw_plain_window_open(op, config, url.data, &profile, &process))) {
        rc = await_person(op, is_running, process);
        tw_status closed = close_plain_window(rc ? &(tw_op){0} : op, process);
        rc = rc ? rc : closed;
    }
    tw_process_free(process);
    tw_folder_release(&profile);
    tw_buf_clear(&url);
    return rc;
}

static tw_status log_in(tw_op *op, tw_config *config, const char *address)
{
    tw_browser *browser = NULL;
    tw_context *context = NULL;
    /* A context of its own keeps its cookies when its last window closes. */
    const tw_context_options options = {.isolated = !tw_config_text(config, "profile") &&
                                                    !tw_config_text(config, "cdp-url")};
    tw_status rc;
    if (!(rc = set_options(op, config)) && !(rc = tw_browser_launch(op, config, &browser)) &&
        !(rc = tw_context_open(op, browser, config, &options, &context)) &&
        !(rc = open_page(op, context, address)) && !(rc = await_person(op, has_tabs, context)))
        rc = tw_context_save_storage(op, context);
    tw_context_free(context);
    tw_browser_free(browser);
    return rc;
}

static int run(const tw_invocation *call)
{
    bool is_plain = tw_json_bool(call->flags, "plain", false);
    tw_status rc = (is_plain ? log_in_plainly : log_in)(call->op, call->config, call->arguments[0]);
    if (rc)
        return tw_cli_fail(call, rc);
    say_how_to_use(call->config);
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
                "tabwright login shop.example.com --profile ~/profiles/shop\n"
                "tabwright login accounts.google.com --profile ~/profiles/mail --plain",
    .flags =
        (const tw_option[]){
            {.name = "plain",
             .type = TW_OPTION_FLAG,
             .help = "Open the window with no remote control, for a site that refuses a sign-in "
                     "under it. Needs --profile."},
            {0},
        },
    .groups = "browser site network general",
    .common = "profile save-storage-state browser",
    .run = run,
};
