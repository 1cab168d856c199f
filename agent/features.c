/* The features, in the order in which each of their hooks is called. */
#include "agent/agent.h"

extern const tw_feature tw_feature_journal, tw_feature_senders, tw_feature_questions,
    tw_feature_subagents, tw_feature_skills, tw_feature_context, tw_feature_grounding,
    tw_feature_memory, tw_feature_cite, tw_feature_prompt_hook, tw_feature_judge,
    tw_feature_outside_tools, tw_feature_recorder, tw_feature_reuse, tw_feature_driving,
    tw_feature_scripts;

const tw_feature *const tw_features[] = {
    &tw_feature_journal, /* first, so that an event is stored before any feature acts on it */
    &tw_feature_scripts,       &tw_feature_senders,  &tw_feature_questions,
    &tw_feature_subagents,     &tw_feature_skills,   &tw_feature_context,
    &tw_feature_grounding,     &tw_feature_memory,   &tw_feature_cite,
    &tw_feature_prompt_hook,   &tw_feature_judge, /* after the checks that cost nothing */
    &tw_feature_outside_tools, &tw_feature_recorder, &tw_feature_reuse,
    &tw_feature_driving,
};
const size_t tw_feature_count = sizeof tw_features / sizeof(const tw_feature *);

tw_status tw_features_list_actions(tw_op *op, tw_registry *registry)
{
    tw_status rc = TW_OK;
    for (size_t i = 0; i < tw_feature_count; i++)
        for (const tw_action *each = tw_features[i]->actions; !rc && each && each->name; each++)
            rc = tw_registry_add(op, registry, each);
    return rc;
}
