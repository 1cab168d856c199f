/* Project context: the user's own files in the system prompt. They are read again for each task. */
#include <stdlib.h>

#include "agent/context/files.h"
#include "agent/internal.h"
#include "agent/section.h"
#include "agent/senders/senders.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

static const struct {
    const char *name;
    const char *purpose;
    bool owner_only;
    bool has_rules; /* so even a short prompt, such as a subagent's, keeps it */
} kinds[] = {
    {"AGENTS.md", "how to work", .has_rules = true},
    {"SOUL.md", "your persona: take on its tone in what you write to the user"},
    {"IDENTITY.md", "who you are"},
    {"USER.md", "about the user", .owner_only = true},
    {"TOOLS.md", "notes on sites and tools; it adds no actions", .has_rules = true},
    {"MEMORY.md", "what the user wants remembered", .owner_only = true},
    {"BOOTSTRAP.md", "first-time set-up"},
    {"HEARTBEAT.md", "standing checks; run them only when the request is for them"},
};

enum { KIND_COUNT = TW_COUNT(kinds) };

typedef struct {
    char *texts[KIND_COUNT];
    char *paths[KIND_COUNT];
    size_t lengths[KIND_COUNT]; /* 0 for one that is left out */
    size_t total_length;
    tw_buf left_out; /* their names */
} context_files;

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    const char *folder = tw_config_text(tw_harness_config(agent), "context");
    if (folder && !tw_is_folder(folder))
        return tw_op_fail(op, TW_EUSAGE,
                          "--context: %s is not a folder; name the one that holds AGENTS.md and "
                          "the like",
                          folder);
    *state = folder ? agent : NULL;
    return TW_OK;
}

static bool is_short(tw_agent *agent)
{
    return tw_prompt_extent_of(tw_harness_config(agent)) != TW_PROMPT_FULL;
}

/* A short prompt drops the context's slot, but never the caller's. */
static tw_prompt_slot slot_of(tw_agent *agent, bool kept)
{
    return kept && is_short(agent) ? TW_SLOT_CALLER : TW_SLOT_CONTEXT;
}

/* Secrets are masked before the cut, which could otherwise leave half of one. */
static tw_status read_kind(tw_op *op, tw_agent *agent, size_t kind, context_files *files)
{
    const tw_config *config = tw_harness_config(agent);
    if (kinds[kind].owner_only && tw_sender_is_stranger(config))
        return TW_OK;
    char *text = NULL;
    tw_status rc = tw_context_file_read(op, tw_config_text(config, "context"), kinds[kind].name,
                                        tw_session_decoding(tw_agent_session(agent)), &text,
                                        &files->paths[kind]);
    if (rc || !text)
        return rc;
    tw_buf masked = {0};
    tw_session_mask(tw_agent_session(agent), tw_str_trim(text), &masked);
    free(text);
    if (kinds[kind].has_rules || !is_short(agent))
        files->lengths[kind] = tw_utf8_length(tw_buf_text(&masked));
    else if (masked.size)
        tw_buf_printf(&files->left_out, "%s%s", files->left_out.size ? ", " : "", kinds[kind].name);
    files->total_length += files->lengths[kind];
    return tw_buf_finish(op, &masked, &files->texts[kind]);
}

static tw_status set_kind(tw_op *op, tw_agent *agent, size_t kind, const context_files *files,
                          size_t share)
{
    tw_prompt_section section = {.slot = slot_of(agent, kinds[kind].has_rules),
                                 .name = kinds[kind].name,
                                 .source = files->paths[kind] ? files->paths[kind] : "--context"};
    tw_buf text = {0};
    if (!tw_str_blank(files->texts[kind])) /* by which --explain names one that is left out */
        tw_buf_printf(&text, "## %s (%s)\n", kinds[kind].name, kinds[kind].purpose);
    if (files->lengths[kind])
        section.cut_chars = tw_context_write_cut(&text, files->texts[kind], share);
    section.text = tw_buf_text(&text);
    tw_status rc = text.failed ? tw_op_nomem(op) : tw_agent_set_section(op, agent, &section);
    tw_buf_clear(&text);
    return rc;
}

static tw_status warn_of_left_out(tw_op *op, tw_agent *agent, const tw_buf *names)
{
    if (!names->size || tw_agent_is_subagent(agent))
        return tw_buf_check(op, names);
    return tw_agent_notify(op, agent, "warning",
                           "--prompt-mode %s leaves out %s of --context; use --prompt-mode full to "
                           "send every file.",
                           tw_config_text(tw_harness_config(agent), "prompt-mode"), names->data);
}

static tw_status prepare(tw_op *op, tw_agent *agent, void *state, const char *task)
{
    (void)state, (void)task;
    const tw_config *config = tw_harness_config(agent);
    tw_prompt_section heading = {
        .slot = slot_of(agent, true), .name = "context", .source = "--context", .text = ""};
    context_files files = {0};
    tw_status rc = TW_OK;

    for (size_t i = 0; !rc && i < KIND_COUNT; i++)
        rc = read_kind(op, agent, i, &files);
    if (!rc)
        rc = files.total_length
                 ? tw_harness_set_section(op, agent, heading,
                                          tw_json("{subagent:%b}", tw_agent_is_subagent(agent)))
                 : tw_agent_set_section(op, agent, &heading);
    size_t share = tw_context_share(files.lengths, KIND_COUNT,
                                    (size_t)tw_config_integer(config, "context-file-chars"),
                                    (size_t)tw_config_integer(config, "context-total-chars"));
    for (size_t i = 0; i < KIND_COUNT; i++) {
        if (!rc)
            rc = set_kind(op, agent, i, &files, share);
        free(files.texts[i]);
        free(files.paths[i]);
    }
    if (!rc)
        rc = warn_of_left_out(op, agent, &files.left_out);
    tw_buf_clear(&files.left_out);
    return rc;
}

const tw_feature tw_feature_context = {.name = "context", .attach = attach, .prepare = prepare};
