/* A task from somebody other than the owner runs without what is the owner's alone. */
#include "agent/senders/senders.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "agent/section.h"
#include "base/system/file.h"
#include "base/text/utf8.h"

enum { MAX_SENDER_CHARACTERS = 80 };

static const char *const private_options[] = {
    "secrets",      "storage-state", "save-storage-state", "profile",    "http-credentials",
    "extra-header", "memory",        "mcp-config",         "allow-file", "allow-scheme",
};

static bool is_inside(const char *path, const char *folder)
{
    char inner[PATH_MAX], outer[PATH_MAX];
    return path && folder && realpath(path, inner) && realpath(folder, outer) &&
           tw_path_is_within(inner, outer);
}

/* Whether read_file could reach what the stranger is not given. */
static tw_status exposes(tw_op *op, const tw_config *config, const char *folder, bool *exposed)
{
    static const char *const paths[] = {
        "context", "secrets", "storage-state", "save-storage-state", "profile", "mcp-config"};
    char *home = NULL;
    if (tw_config_home_path(op, config, ".", &home) == TW_ENOMEM)
        return TW_ENOMEM;
    *exposed = is_inside(home, folder);
    for (size_t i = 0; i < TW_COUNT(paths); i++)
        *exposed |= is_inside(tw_config_text(config, paths[i]), folder);
    free(home);
    return TW_OK;
}

static tw_status configure(tw_op *op, tw_config *config)
{
    if (!tw_sender_is_stranger(config))
        return TW_OK;
    bool exposed = false;
    tw_status rc = exposes(op, config, tw_config_text(config, "workspace"), &exposed);
    if (exposed)
        tw_config_unset(config, "workspace");
    for (size_t i = 0; i < TW_COUNT(private_options); i++)
        tw_config_unset(config, private_options[i]);
    return rc;
}

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    const tw_config *config = tw_harness_config(agent);
    const char *sender = tw_config_text(config, "sender");
    (void)state;
    if (!tw_sender_is_stranger(config))
        return TW_OK;
    /* A stranger may choose their own name, so it must not pass for a line of the prompt. */
    tw_buf shortened = {0}, name = {0};
    tw_utf8_shorten(&shortened, sender ? sender : "", MAX_SENDER_CHARACTERS);
    for (char *quote = shortened.data; quote && (quote = strchr(quote, '"'));)
        *quote = '\'';
    tw_harness_write_inline(&name, tw_buf_text(&shortened));
    tw_prompt_section section = {.slot = TW_SLOT_CALLER, .name = "sender", .source = "--sender"};
    tw_status rc = tw_harness_set_section(
        op, agent, section,
        shortened.failed || name.failed ? NULL : tw_json("{sender:%s}", tw_buf_text(&name)));
    tw_buf_clear(&shortened);
    tw_buf_clear(&name);
    return rc;
}

const tw_feature tw_feature_senders = {.name = "senders", .configure = configure, .attach = attach};
