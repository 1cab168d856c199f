/* Which of the built-in actions a session has, and in which form. */
#include <stdlib.h>

#include "base/text/str.h"
#include "tools/actions/shared.h"
#include "tools/registry/internal.h"
#include "tools/session/internal.h"

enum { ACTION_TIMEOUT_MS = 180000 };

extern const tw_action *const tw_action_families[];

tw_status tw_session_add_action(tw_op *op, tw_session *session, const tw_action *entry)
{
    tw_action action = *entry;
    if (!action.timeout_ms)
        action.timeout_ms = ACTION_TIMEOUT_MS;
    action.offers_pixels = tw_action_takes_pixels(&action) && tw_session_has_vision(session) &&
                           (session->traits.clicks_by_coordinates ||
                            tw_str_equal(tw_config_text(session->config, "vision"), "on"));
    if (action.traits.ends_run && session->output_schema)
        return tw_done_add_typed(op, session->registry, &action, session->output_schema);
    tw_status rc = tw_registry_add(op, session->registry, &action);
    /* Code in the page could read a secret back. */
    if (!rc && tw_action_param(&action, TW_ROLE_CODE) &&
        tw_secrets_loaded(&session->shared->secrets) &&
        !tw_config_flag(session->config, "allow-evaluate"))
        rc = tw_registry_disable(op, session->registry, action.name);
    return rc;
}

/* Other layers add actions later, so only a name that is close to a built-in one is a mistake. */
static tw_status check_disabled_name(tw_op *op, const char *name)
{
    tw_suggestion suggestion = {.word = name};
    for (const tw_action *const *family = tw_action_families; *family; family++) {
        for (const tw_action *action = *family; action->name; action++) {
            if (tw_str_equal(action->name, name))
                return action->traits.ends_run
                           ? tw_op_fail(op, TW_EUSAGE, "--disable-action %s: a run needs it to end",
                                        name)
                           : TW_OK;
            tw_suggestion_offer(&suggestion, action->name);
        }
    }
    if (!suggestion.best)
        return TW_OK;
    return tw_op_fail(op, TW_EUSAGE, "--disable-action: there is no action %s; did you mean %s?",
                      name, suggestion.best);
}

tw_status tw_session_add_builtins(tw_op *op, tw_session *session)
{
    const cJSON *disabled = tw_config_list(session->config, "disable-action"), *name;
    tw_status rc = tw_registry_new(op, disabled, &session->registry);
    cJSON_ArrayForEach(name, disabled)
        rc = rc ? rc : check_disabled_name(op, name->valuestring);
    for (const tw_action *const *family = tw_action_families; *family; family++)
        for (const tw_action *action = *family; action->name && !rc; action++)
            rc = tw_session_add_action(op, session, action);
    return rc;
}

tw_status tw_session_warn_of_names(tw_op *op, tw_session *session)
{
    const cJSON *name;
    tw_status rc = TW_OK;
    if (session->warned_of_names || session->parent)
        return TW_OK;
    session->warned_of_names = true;
    cJSON_ArrayForEach(name, tw_config_list(session->config, "disable-action")) {
        if (rc || tw_json_contains(session->registry->turned_away, name->valuestring))
            continue;
        char *text = tw_format("--disable-action %s matches no action so far.", name->valuestring);
        rc = text ? tw_session_notify(op, session, "warning", text) : tw_op_nomem(op);
        free(text);
    }
    return rc;
}
