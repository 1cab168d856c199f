#include "agent/replay.h"

#include "agent/internal.h"
#include "agent/journal/journal.h"

enum { HEALING_STEPS = 6 };

static tw_status run_task(tw_op *op, void *agent, const char *task, const tw_flow_goal *healing,
                          cJSON **result)
{
    return tw_agent_run_within(op, agent, task, healing ? HEALING_STEPS : 0, healing, result);
}

static tw_status begin_flow(tw_op *op, void *agent, cJSON *fields)
{
    return tw_agent_begin(op, agent, TW_AGENT_RUNNING, fields);
}

static const char *stop_reason(tw_status status, const cJSON *fields)
{
    if (status == TW_OK)
        return tw_json_bool(fields, "success", false) ? "done" : "failed";
    return status == TW_ECANCELLED ? "cancelled"
           : status == TW_EWAITING ? "waiting"
           : status == TW_ETIMEOUT ? "timeout"
                                   : "error";
}

static tw_status end_flow(tw_op *op, tw_agent *agent, tw_status status, int64_t started,
                          cJSON *fields, tw_result **out)
{
    tw_op closing;
    tw_op_init(&closing, op, 0);
    if (tw_json_merge(&closing, fields,
                      tw_json("{stop_reason:%s, error:%s, ms:%l}", stop_reason(status, fields),
                              status ? op->message : NULL, tw_now_ms() - started))) {
        cJSON_Delete(fields);
        return tw_op_nomem(op);
    }
    tw_status rc = tw_agent_end(&closing, agent, fields, out);
    return status ? status : tw_op_adopt(op, &closing, rc);
}

static tw_status replay(tw_op *op, tw_agent *agent, const char *path, const char *root,
                        tw_flow_options options, const cJSON *storage, tw_result **out)
{
    tw_session *session = tw_agent_session(agent);
    const tw_config *config = tw_session_config(session);
    cJSON *vars = tw_config_pairs(config, "var"), *fields = NULL;
    const cJSON *own_vars = options.vars;
    options.vars = vars;
    options.agent = run_task;
    options.begin = begin_flow;
    options.user = agent;
    options.update = tw_config_flag(config, "update");
    options.heal = options.update || tw_config_flag(config, "heal");

    int64_t started = tw_now_ms();
    tw_flow *flow = NULL;
    tw_context *context;
    tw_op limited;
    tw_op_init(&limited, op, tw_config_integer(config, "timeout"));
    *out = NULL;
    tw_status rc = vars ? TW_OK : tw_op_nomem(&limited);
    if (!rc && own_vars)
        rc = tw_json_merge(&limited, vars, tw_json("%j", own_vars));
    if (!rc)
        rc = tw_flow_load(&limited, session, path, root, &flow);
    if (!rc && storage && !(rc = tw_session_context(&limited, session, &context)))
        rc = tw_context_load_storage(&limited, context, storage);
    if (!rc)
        rc = tw_flow_run(&limited, flow, session, &options, &fields);
    tw_op_adopt(op, &limited, rc);
    tw_flow_free(flow);
    cJSON_Delete(vars);
    return fields ? end_flow(op, agent, rc, started, fields, out) : rc;
}

tw_status tw_agent_replay_test(tw_op *op, tw_agent *agent, const char *path,
                               const tw_flow_options *suite, const cJSON *storage, tw_result **out)
{
    tw_flow_options options = *suite;
    options.url = tw_config_text(tw_session_config(tw_agent_session(agent)), "url");
    return replay(op, agent, path, NULL, options, storage, out);
}

tw_status tw_agent_replay_within(tw_op *op, tw_agent *agent, const char *path, const char *root,
                                 const cJSON *vars, const char *url, tw_result **out)
{
    return replay(op, agent, path, root, (tw_flow_options){.vars = vars, .url = url}, NULL, out);
}

tw_status tw_agent_replay(tw_op *op, tw_agent *agent, const char *path, tw_result **out)
{
    *out = NULL;
    if (!path || !*path)
        return tw_op_fail(op, TW_EUSAGE, "no flow file was named");
    if (agent->stepping)
        return tw_op_fail(op, TW_EUSAGE, "a callback cannot replay a flow on its own agent");
    tw_status rc = tw_agent_drop_task(op, agent);
    return rc ? rc : tw_agent_replay_test(op, agent, path, &(tw_flow_options){0}, NULL, out);
}

tw_status tw_agent_resume_flow(tw_op *op, tw_agent *agent, const char *answer, tw_result **out)
{
    tw_session *session = tw_agent_session(agent);
    const char *id = tw_session_run_id(session);
    cJSON *run = NULL, *events = NULL;
    const cJSON *event, *paused = NULL;
    tw_status rc = tw_journal_load(op, tw_session_config(session), id, &run, &events);
    *out = NULL;
    cJSON_ArrayForEach(event, events)
        if (tw_json_is(event, "type", "flow_paused") || tw_json_is(event, "type", "run_started"))
            paused = tw_json_get(event, "position") ? event : NULL;
    if (!rc && !paused)
        rc = tw_op_fail(op, TW_EUSAGE,
                        "run %s cannot go on from where its flow stopped: replay that again", id);
    if (!rc)
        rc =
            tw_agent_replay_test(op, agent, tw_json_string(paused, "flow", ""),
                                 &(tw_flow_options){.paused = paused, .answer = answer}, NULL, out);
    cJSON_Delete(events);
    cJSON_Delete(run);
    return rc;
}
