/* An agent's life: its session, its features and what other threads may ask of it. */
#include <stdlib.h>

#include "agent/internal.h"
#include "agent/senders/senders.h"
#include "base/text/str.h"

static tw_status open_session(tw_op *op, tw_agent *agent, const tw_session_options *options)
{
    tw_session_options configured = *options;
    tw_config *config = options->config ? tw_config_copy(options->config) : tw_config_new();
    tw_status rc = config ? TW_OK : tw_op_nomem(op);

    for (size_t i = 0; i < tw_feature_count && !rc; i++)
        if (tw_features[i]->configure)
            rc = tw_features[i]->configure(op, config);
    configured.config = config;
    if (!rc) {
        configured.isolated |= tw_sender_is_stranger(config);
        rc = tw_session_new(op, &configured, &agent->session);
    }
    tw_config_free(config);
    return rc;
}

/* Keeps the features that are in use. */
static tw_status attach_features(tw_op *op, tw_agent *agent)
{
    tw_status rc = TW_OK;

    for (size_t i = 0; i < tw_feature_count && !rc; i++) {
        tw_attached_feature next = {.feature = tw_features[i]};
        if (next.feature->attach)
            rc = next.feature->attach(op, agent, &next.state);
        if (next.state)
            agent->features[agent->feature_count++] = next;
    }
    return rc;
}

static void count_usage(tw_run *run, const cJSON *reported)
{
    tw_usage usage = {
        .input_tokens = tw_json_int64(reported, "input_tokens", 0),
        .cached_tokens = tw_json_int64(reported, "cached_tokens", 0),
        .output_tokens = tw_json_int64(reported, "output_tokens", 0),
        .cost = tw_json_number(reported, "cost", 0),
        .cost_unknown = !cJSON_IsNumber(tw_json_get(reported, "cost")),
    };

    tw_usage_add(&run->usage, &usage);
    tw_usage_add(&run->step_usage, &usage);
}

static bool is_own(const tw_agent *agent, const cJSON *event)
{
    return tw_json_is(event, "agent", tw_session_agent_name(agent->session));
}

static tw_status remember(tw_op *op, tw_agent *agent, const cJSON *event)
{
    tw_status rc = tw_history_add(op, &agent->history, event);

    return rc ? rc : tw_step_log_add(op, &agent->step_log, event);
}

static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    tw_agent *agent = user;

    /* A subagent's events come on its own thread, and are none of this agent's history. */
    if (!is_own(agent, event->json))
        return TW_OK;
    if (tw_str_equal(event->type, "model_reply"))
        count_usage(&agent->run, tw_json_get(event->json, "usage"));
    return remember(op, agent, event->json);
}

tw_status tw_agent_reload_event(tw_op *op, tw_agent *agent, const cJSON *event)
{
    tw_status rc = is_own(agent, event) ? remember(op, agent, event) : TW_OK;

    if (tw_json_is(event, "type", "observed"))
        agent->start_page_opened = true;
    for (size_t i = 0; i < agent->feature_count && !rc; i++) {
        const tw_attached_feature *at = &agent->features[i];
        if (at->feature->reload)
            rc = at->feature->reload(op, agent, at->state, event);
    }
    return rc;
}

tw_status tw_agent_open_under(tw_op *op, tw_agent *parent, const tw_session_options *options,
                              tw_agent **out)
{
    tw_agent *agent = calloc(1, sizeof *agent);
    tw_status rc;

    *out = NULL;
    if (!agent)
        return tw_op_nomem(op);
    pthread_mutex_init(&agent->instructions_lock, NULL);
    pthread_mutex_init(&agent->action_turn.lock, NULL);
    tw_cond_init(&agent->action_turn.ended);
    agent->is_subagent = options->parent != NULL;
    agent->parent = parent;
    agent->budget = &agent->own_budget;
    agent->features = calloc(tw_feature_count, sizeof *agent->features);
    rc = agent->features ? open_session(op, agent, options) : tw_op_nomem(op);
    if (rc || (rc = tw_session_listen(op, agent->session, hear, agent)) ||
        (rc = attach_features(op, agent)) ||
        (parent && (rc = tw_custom_actions_inherit(op, agent)))) {
        tw_agent_free(agent);
        return rc;
    }
    *out = agent;
    return TW_OK;
}

tw_status tw_agent_open(tw_op *op, const tw_session_options *options, tw_agent **out)
{
    return tw_agent_open_under(op, NULL, options, out);
}

tw_status tw_agent_new(tw_op *op, tw_browser *browser, const tw_config *config, tw_agent **out)
{
    return tw_agent_open(op, &(tw_session_options){.browser = browser, .config = config}, out);
}

void tw_agent_free(tw_agent *agent)
{
    if (!agent)
        return;
    if (agent->phase == TW_AGENT_DRIVEN) {
        tw_op closing;
        tw_op_init(&closing, NULL, 0);
        /* What the hook points to may be gone already. */
        tw_session_set_hook(agent->session, TW_HOOK_EVENT, NULL, NULL);
        tw_agent_end_driving(&closing, agent);
    }
    tw_agent_stop_subagents(agent);
    while (agent->feature_count) {
        const tw_attached_feature *last = &agent->features[--agent->feature_count];
        if (last->feature->free)
            last->feature->free(last->state);
    }
    tw_session_free(agent->session);
    tw_custom_actions_free(agent->custom_actions);
    tw_briefing_clear(&agent->briefing);
    tw_history_clear(&agent->history);
    tw_step_log_clear(&agent->step_log);
    cJSON_Delete(agent->instructions);
    pthread_mutex_destroy(&agent->instructions_lock);
    pthread_mutex_destroy(&agent->action_turn.lock);
    pthread_cond_destroy(&agent->action_turn.ended);
    free(agent->features);
    free(agent);
}

tw_session *tw_agent_session(tw_agent *agent)
{
    return agent->session;
}

bool tw_agent_is_subagent(const tw_agent *agent)
{
    return agent->is_subagent;
}

tw_agent *tw_agent_parent(const tw_agent *agent)
{
    return agent->parent;
}

void tw_agent_set_background(tw_agent *agent)
{
    agent->in_background = true;
}

bool tw_agent_is_last_step(const tw_agent *agent)
{
    return agent->run.last_step;
}

void *tw_agent_feature(tw_agent *agent, const char *name)
{
    for (size_t i = 0; i < agent->feature_count; i++)
        if (tw_str_equal(agent->features[i].feature->name, name))
            return agent->features[i].state;
    return NULL;
}

tw_status tw_agent_notify(tw_op *op, tw_agent *agent, const char *kind, const char *format, ...)
{
    tw_buf text = {0};
    va_list args;

    va_start(args, format);
    tw_buf_vprintf(&text, format, args);
    va_end(args);
    cJSON *fields = text.failed ? NULL : tw_json("{kind:%s, text:%s}", kind, tw_buf_text(&text));
    tw_buf_clear(&text);
    return tw_session_emit(op, agent->session, "notice", fields);
}

tw_status tw_agent_set_hook(tw_agent *agent, tw_hook hook, tw_callback callback, void *user)
{
    if ((unsigned)hook > TW_HOOK_STEP || agent->stepping)
        return TW_EUSAGE;
    tw_session_set_hook(agent->session, hook, callback, user);
    return TW_OK;
}

void tw_agent_pause(tw_agent *agent, bool paused)
{
    tw_session_pause(agent->session, paused);
}

tw_status tw_agent_instruct(tw_agent *agent, const char *text)
{
    tw_op op;

    if (tw_str_blank(text))
        return TW_EUSAGE;
    tw_op_init(&op, NULL, 0);
    pthread_mutex_lock(&agent->instructions_lock);
    if (!agent->instructions)
        agent->instructions = tw_json("[]");
    tw_status rc = agent->instructions
                       ? tw_json_push(&op, agent->instructions, tw_json("{text:%s}", text))
                       : TW_ENOMEM;
    pthread_mutex_unlock(&agent->instructions_lock);
    return rc;
}

bool tw_agent_has_instructions(tw_agent *agent)
{
    pthread_mutex_lock(&agent->instructions_lock);
    bool any = agent->instructions && agent->instructions->child;
    pthread_mutex_unlock(&agent->instructions_lock);
    return any;
}

tw_status tw_agent_deliver_instructions(tw_op *op, tw_agent *agent)
{
    tw_status rc = TW_OK;

    pthread_mutex_lock(&agent->instructions_lock);
    cJSON *queued = agent->instructions;
    agent->instructions = NULL;
    pthread_mutex_unlock(&agent->instructions_lock);
    while (!rc && queued && queued->child)
        rc = tw_session_emit(op, agent->session, "instruction",
                             cJSON_DetachItemFromArray(queued, 0));
    cJSON_Delete(queued);
    return rc;
}

tw_status tw_agent_history(tw_op *op, tw_agent *agent, char **json)
{
    tw_buf text = {0};

    tw_step_log_write(&text, &agent->step_log);
    return tw_buf_finish(op, &text, json);
}
