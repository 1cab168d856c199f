/* Targets: a name or a mapping that stands where an action takes an index. See
 * docs/reference/actions.md. */
#pragma once

#include "browser/locate/locate.h"
#include "tools/registry.h"

/* ---- As parameters ---- */

/* The parameter that gives a target in place of this one: "target" or "to_target". NULL if the
 * parameter is no element's index. */
const char *tw_target_parameter(const tw_action *action, const char *parameter);

/* A new copy of the action's schema, with each target as text beside its index. NULL when memory
 * runs out. */
cJSON *tw_targets_offer(const tw_action *action);

/* The two halves of validation. The first checks the targets in params, moves them to the new
 * object *targets, and puts an index in where a target stands alone. The second undoes that. */
tw_status tw_targets_set_aside(tw_op *op, const tw_action *action, cJSON *params, cJSON **targets);
tw_status tw_targets_put_back(tw_op *op, const cJSON *targets, cJSON *params);

/* Checks a target that a model wrote, as tw_shape_mend() does. */
tw_status tw_target_mend(tw_op *op, cJSON *target);

/* ---- Finding ---- */

/* tw_locate() for a target as it is written. */
tw_status tw_target_find(tw_op *op, tw_session *session, const cJSON *target, tw_locate_query query,
                         cJSON **found);

/* The matches of a model's target. It waits a moment for the first. With none, or with more than
 * query.most, it is TW_EFAILED and says what is there instead. */
tw_status tw_target_await(tw_op *op, tw_session *session, const cJSON *target,
                          tw_locate_query query, cJSON **matches);

/* How long that moment is from now on; 0 is the usual. */
void tw_targets_set_wait(tw_session *session, int64_t ms);
int64_t tw_targets_wait(const tw_session *session);

/* Fails with what tw_target_find() found in place of a target, so that the next call can be right.
 */
tw_status tw_target_explain_miss(tw_op *op, const cJSON *target, const cJSON *found, int most);

/* Turns each target in params into an index. Given both, the element must be both. */
tw_status tw_targets_resolve(tw_op *op, tw_session *session, const tw_action *action,
                             cJSON *params);
