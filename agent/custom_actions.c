/* Actions that an embedder adds. */
#include <stdlib.h>
#include <string.h>

#include "agent/internal.h"
#include "base/text/str.h"
#include "base/url.h"
#include "tools/schema/schema.h"

enum { MAX_NAME = 64, MAX_ONE_LINE_ANSWER = 200 };

struct tw_custom_action {
    tw_callback handler;
    void *user;
    tw_agent *agent; /* whose model calls it */
    tw_action_turn *turn;
    tw_custom_action *next;
};

/* *before gets the op of the same agent's handler that this one is nested in, or NULL. */
static tw_status take_turn(tw_op *op, const tw_custom_action *action, const tw_op **before)
{
    tw_action_turn *turn = action->turn;
    tw_status rc = TW_OK;

    pthread_mutex_lock(&turn->lock);
    while (!rc &&
           (turn->op ? turn->agent != action->agent : turn->held && action->agent->is_subagent))
        rc = tw_op_wait(op, &turn->ended, &turn->lock);
    if (!rc) {
        *before = turn->op;
        turn->agent = action->agent;
        turn->op = *before ? *before : op;
    }
    pthread_mutex_unlock(&turn->lock);
    return rc;
}

static tw_status call_in_turn(tw_op *op, const tw_custom_action *action, const cJSON *args,
                              tw_buf *answer)
{
    const tw_op *before = NULL;
    tw_status rc = take_turn(op, action, &before);

    if (rc)
        return rc;
    bool was_stepping = action->agent->stepping;
    action->agent->stepping = true; /* so that it starts no run from a flow or tw_agent_act() */
    rc = tw_callback_call(op, action->handler, action->user, args, answer);
    action->agent->stepping = was_stepping;
    pthread_mutex_lock(&action->turn->lock);
    action->turn->op = before;
    pthread_cond_broadcast(&action->turn->ended);
    pthread_mutex_unlock(&action->turn->lock);
    return rc;
}

void tw_custom_actions_hold(tw_op *op, tw_agent *agent, bool held)
{
    tw_action_turn *turn = &agent->action_turn;
    tw_op waiting;

    tw_op_init(&waiting, op, 0);
    pthread_mutex_lock(&turn->lock);
    turn->held = held;
    pthread_cond_broadcast(&turn->ended);
    while (held && turn->op && !tw_op_wait(&waiting, &turn->ended, &turn->lock))
        continue;
    pthread_mutex_unlock(&turn->lock);
}

tw_agent *tw_agent_acting(const tw_op *op, tw_agent *agent)
{
    tw_action_turn *turn = &agent->action_turn;

    pthread_mutex_lock(&turn->lock);
    while (op && op != turn->op)
        op = op->parent;
    tw_agent *acting = op ? turn->agent : agent;
    pthread_mutex_unlock(&turn->lock);
    return acting;
}

static tw_status call_handler(tw_op *op, tw_session *session, const cJSON *args, void *user,
                              tw_outcome *outcome)
{
    tw_status rc = call_in_turn(op, user, args, &outcome->content);
    const char *answer = tw_buf_text(&outcome->content);

    (void)session;
    if (!rc && outcome->content.size <= MAX_ONE_LINE_ANSWER && !strchr(answer, '\n')) {
        tw_buf_puts(&outcome->text, answer);
        tw_buf_clear(&outcome->content);
    }
    return rc;
}

static tw_status check_members(tw_op *op, const cJSON *definition)
{
    static const struct {
        const char *name;
        cJSON_bool (*fits)(const cJSON *value);
        const char *expected;
    } known[] = {
        {"name", cJSON_IsString, "a string"},
        {"description", cJSON_IsString, "a string"},
        {"parameters", cJSON_IsObject, "a JSON Schema"},
        {"terminates_sequence", cJSON_IsBool, "true or false"},
        {"domains", cJSON_IsArray, "a list of domain patterns"},
    };
    const cJSON *member;

    cJSON_ArrayForEach(member, definition) {
        size_t i = 0;
        while (i < TW_COUNT(known) && !tw_str_equal(member->string, known[i].name))
            i++;
        if (i == TW_COUNT(known))
            return tw_op_fail(op, TW_EUSAGE,
                              "\"%s\" is not one of name, description, parameters, "
                              "terminates_sequence and domains",
                              member->string);
        if (!known[i].fits(member) && !cJSON_IsNull(member))
            return tw_op_fail(op, TW_EUSAGE, "\"%s\" must be %s", known[i].name, known[i].expected);
    }
    return TW_OK;
}

static bool is_action_name(const char *name)
{
    size_t length = 0;

    while (tw_is_alpha(name[length]) || tw_is_digit(name[length]) || name[length] == '_' ||
           name[length] == '-')
        length++;
    return length && length <= MAX_NAME && !name[length];
}

static const cJSON *unless_null(const cJSON *value)
{
    return cJSON_IsNull(value) ? NULL : value;
}

/* action points into definition. */
static tw_status read_definition(tw_op *op, const cJSON *definition, tw_action *action)
{
    static const tw_param no_parameters[] = {{0}};
    const cJSON *pattern;
    tw_domain domain;
    tw_status rc;

    if (!cJSON_IsObject(definition))
        return tw_op_fail(op, TW_EUSAGE, "expected an object with a name and a description");
    if ((rc = check_members(op, definition)))
        return rc;
    action->name = tw_json_string(definition, "name", "");
    action->description = tw_json_string(definition, "description", "");
    action->schema = unless_null(tw_json_get(definition, "parameters"));
    /* One that takes a built-in action's place is guarded and recorded as that one is. */
    const tw_action *replaced = tw_action_of(NULL, definition);
    action->traits = replaced->traits;
    action->parameters = action->schema ? replaced->parameters : no_parameters;
    action->domains = unless_null(tw_json_get(definition, "domains"));
    action->terminates_sequence = tw_json_bool(definition, "terminates_sequence", false);
    if (!is_action_name(action->name))
        return tw_op_fail(op, TW_EUSAGE, "\"name\" must be 1 to %d letters, digits, _ or -",
                          MAX_NAME);
    if (action->traits.ends_run)
        return tw_op_fail(op, TW_EUSAGE, "done cannot be replaced; use the option output-schema");
    if (tw_str_blank(action->description))
        return tw_op_fail(op, TW_EUSAGE, "\"description\" must tell the model what it does");
    if (action->domains && !action->domains->child)
        action->domains = NULL;
    cJSON_ArrayForEach(pattern, action->domains)
        if ((rc =
                 tw_domain_parse(op, cJSON_IsString(pattern) ? pattern->valuestring : "", &domain)))
            return rc;
    return action->schema ? tw_schema_check(op, action->schema) : TW_OK;
}

tw_status tw_agent_add_action(tw_op *op, tw_agent *agent, const char *definition,
                              tw_callback handler, void *user)
{
    if (!definition || !handler)
        return tw_op_fail(op, TW_EUSAGE, "an action needs a definition and a handler");
    tw_custom_action *custom = malloc(sizeof *custom);
    if (!custom)
        return tw_op_nomem(op);
    *custom = (tw_custom_action){handler, user, agent, &agent->action_turn, agent->custom_actions};

    tw_action action = {.handler = call_handler, .user = custom};
    cJSON *parsed = NULL;
    tw_status rc;
    if (!(rc = tw_json_parse_text(op, definition, &parsed)) &&
        !(rc = read_definition(op, parsed, &action)))
        rc = tw_registry_add(op, tw_session_registry(agent->session), &action);
    cJSON_Delete(parsed);
    if (rc) {
        free(custom);
        return tw_op_wrap(op, rc, "action definition");
    }
    agent->custom_actions = custom;
    return TW_OK;
}

tw_status tw_custom_actions_inherit(tw_op *op, tw_agent *agent)
{
    const tw_registry *registry = tw_session_registry(agent->parent->session);
    const tw_action *entry;
    tw_status rc = TW_OK;

    for (size_t i = 0; !rc && (entry = tw_registry_at(registry, i)); i++) {
        if (entry->handler != call_handler)
            continue;
        const tw_custom_action *original = entry->user;
        tw_custom_action *custom = malloc(sizeof *custom);
        if (!custom)
            return tw_op_nomem(op);
        *custom = (tw_custom_action){original->handler, original->user, agent, original->turn,
                                     agent->custom_actions};
        agent->custom_actions = custom;
        tw_action action = *entry;
        action.user = custom;
        rc = tw_registry_add(op, tw_session_registry(agent->session), &action);
    }
    return rc;
}

void tw_custom_actions_free(tw_custom_action *actions)
{
    while (actions) {
        tw_custom_action *next = actions->next;
        free(actions);
        actions = next;
    }
}
