/* The system prompt and the reply's schema, built once and kept until something in them changes. */
#include <stdlib.h>
#include <string.h>

#include "agent/internal.h"
#include "agent/loop/reply.h"
#include "base/text/str.h"

static void forget_prompt(tw_briefing *briefing)
{
    tw_prompt_clear(&briefing->prompt);
    briefing->prompt = (tw_prompt){0};
    cJSON_Delete(briefing->schema);
    briefing->schema = NULL;
    tw_buf_clear(&briefing->schema_notes);
}

static void clear_section(tw_prompt_section *section)
{
    free((char *)section->name);
    free((char *)section->source);
    free((char *)section->text);
}

/* The section of that name, or a new empty one. NULL when memory runs out. */
static tw_prompt_section *place_for(tw_briefing *briefing, const char *name)
{
    for (size_t i = 0; i < briefing->section_count; i++)
        if (tw_str_equal(briefing->sections[i].name, name))
            return &briefing->sections[i];
    tw_prompt_section *sections =
        realloc(briefing->sections, (briefing->section_count + 1) * sizeof *sections);
    if (!sections)
        return NULL;
    briefing->sections = sections;
    sections[briefing->section_count] = (tw_prompt_section){0};
    return &sections[briefing->section_count++];
}

tw_status tw_agent_set_section(tw_op *op, tw_agent *agent, const tw_prompt_section *section)
{
    tw_prompt_section copy = *section;

    copy.name = strdup(section->name);
    copy.source = strdup(section->source ? section->source : "");
    copy.text = strdup(section->text ? section->text : "");
    tw_prompt_section *place =
        copy.name && copy.source && copy.text ? place_for(&agent->briefing, copy.name) : NULL;
    if (!place) {
        clear_section(&copy);
        return tw_op_nomem(op);
    }
    if (!tw_str_equal(place->text, copy.text))
        forget_prompt(&agent->briefing);
    clear_section(place);
    *place = copy;
    return TW_OK;
}

tw_status tw_briefing_prepare(tw_op *op, tw_agent *agent, const char *task)
{
    tw_status rc = TW_OK;

    forget_prompt(&agent->briefing); /* its date may have passed since the last task */
    for (size_t i = 0; i < agent->feature_count && !rc; i++) {
        const tw_attached_feature *at = &agent->features[i];
        if (at->feature->prepare)
            rc = at->feature->prepare(op, agent, at->state, task);
    }
    return rc;
}

static tw_status list_actions(tw_op *op, const tw_registry *registry, cJSON **out)
{
    const tw_action *action;
    tw_status rc = (*out = tw_json("[]")) ? TW_OK : tw_op_nomem(op);

    for (size_t i = 0; !rc && (action = tw_registry_at(registry, i)); i++)
        if (tw_registry_offers(registry, action))
            rc = tw_json_push(op, *out,
                              tw_json("{name:%s, terminates_sequence:%b}", action->name,
                                      action->terminates_sequence));
    return rc;
}

static tw_status build_prompt(tw_op *op, tw_agent *agent, tw_llm_choice choice)
{
    const tw_registry *registry = tw_session_registry(agent->session);
    tw_briefing *briefing = &agent->briefing;
    tw_buf actions_text = {0}, output_format = {0};
    cJSON *actions = NULL;
    tw_status rc;

    tw_registry_describe(registry, &actions_text);
    tw_reply_describe(briefing->mode, &output_format);
    if (!(rc = tw_buf_check(op, &actions_text)) && !(rc = tw_buf_check(op, &output_format)) &&
        !(rc = list_actions(op, registry, &actions))) {
        tw_prompt_inputs inputs = {
            .config = tw_session_config(agent->session),
            .provider = choice.provider,
            .model = choice.model,
            .actions_text = tw_buf_text(&actions_text),
            .actions = actions,
            .output_format = tw_buf_text(&output_format),
            .sections = briefing->sections,
            .section_count = briefing->section_count,
            .decoding = tw_session_decoding(agent->session),
        };
        rc = tw_prompt_build(op, &inputs, &briefing->prompt);
    }
    cJSON_Delete(actions);
    tw_buf_clear(&output_format);
    tw_buf_clear(&actions_text);
    return rc;
}

/* Context files and the caller's additions may quote a secret. */
static tw_status mask_prompt(tw_op *op, tw_agent *agent)
{
    tw_buf masked = {0};

    tw_session_mask(agent->session, agent->briefing.prompt.text, &masked);
    free(agent->briefing.prompt.text);
    return tw_buf_finish(op, &masked, &agent->briefing.prompt.text);
}

/* --prompt-mode none and most system files list no actions, so the schema has to explain them. */
static tw_status explain_actions_somewhere(tw_op *op, const tw_registry *registry,
                                           tw_briefing *briefing)
{
    tw_buf *notes = &briefing->schema_notes;
    bool listed = briefing->prompt.lists_actions;

    if (!listed)
        tw_registry_describe(registry, notes);
    tw_registry_describe_schemas(registry, notes);
    if (listed || notes->failed)
        return tw_buf_check(op, notes);
    return tw_registry_annotate(op, registry,
                                tw_json_at(briefing->schema, "properties.action.items"));
}

tw_status tw_briefing_refresh(tw_op *op, tw_agent *agent)
{
    const tw_config *config = tw_session_config(agent->session);
    const tw_registry *registry = tw_session_registry(agent->session);
    tw_briefing *briefing = &agent->briefing;
    tw_status rc;

    if (briefing->prompt.text && briefing->revision == tw_registry_revision(registry))
        return TW_OK;
    tw_llm_choice choice = tw_llm_choose(config);
    forget_prompt(briefing);
    briefing->mode = tw_output_mode_of(config, choice.provider, choice.model);
    briefing->revision = tw_registry_revision(registry);
    tw_registry_set_classic(tw_session_registry(agent->session),
                            tw_prompt_is_tuned(config, choice.provider, choice.model));
    if ((rc = tw_reply_schema(op, briefing->mode, registry, NULL, &briefing->schema)) ||
        (rc = build_prompt(op, agent, choice)) || (rc = mask_prompt(op, agent)) ||
        (rc = explain_actions_somewhere(op, registry, briefing))) {
        forget_prompt(briefing);
        return rc;
    }
    tw_buf schema_text = {0};
    tw_json_write(&schema_text, briefing->schema);
    briefing->size = strlen(briefing->prompt.text) + schema_text.size;
    tw_buf_clear(&schema_text);
    return TW_OK;
}

tw_status tw_agent_preview(tw_op *op, tw_agent *agent, tw_prompt *prompt, cJSON **schema)
{
    tw_briefing *briefing = &agent->briefing;
    tw_status rc;

    *prompt = (tw_prompt){0};
    *schema = NULL;
    if ((rc = tw_briefing_prepare(op, agent, NULL)) || (rc = tw_briefing_refresh(op, agent)))
        return rc;
    *prompt = briefing->prompt;
    *schema = briefing->schema;
    briefing->prompt = (tw_prompt){0};
    briefing->schema = NULL;
    return TW_OK;
}

void tw_briefing_clear(tw_briefing *briefing)
{
    forget_prompt(briefing);
    for (size_t i = 0; i < briefing->section_count; i++)
        clear_section(&briefing->sections[i]);
    free(briefing->sections);
    *briefing = (tw_briefing){0};
}
