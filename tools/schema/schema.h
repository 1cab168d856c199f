/* JSON Schema as Pydantic and Zod write it: types and type lists, objects, arrays, tuples, enum,
 * const, local $ref (recursive too), anyOf, oneOf, allOf, not, bounds and patterns. */
#pragma once

#include "base/json.h"

/* TW_EUSAGE if the schema cannot be used: a $ref that leads nowhere, an unknown type, a bad
 * pattern. */
tw_status tw_schema_check(tw_op *op, const cJSON *schema);

/* TW_EFAILED names the path and quotes the value: `data.stock: "plenty" is not one of ["in"]`.
 * The path starts with `name`. */
tw_status tw_schema_validate(tw_op *op, const cJSON *schema, const char *name, const cJSON *value);

/* As tw_schema_validate(), for what a model wrote. *out gets a copy in which quoted numbers and
 * booleans and stringified lists and objects have their types, the nulls that strict mode forces on
 * optional properties are dropped, and missing top-level properties have their defaults. */
tw_status tw_schema_mend(tw_op *op, const cJSON *schema, const char *name, const cJSON *value,
                         cJSON **out);

/* The same for a user's data, without the guesses that suit an action's parameters: a number does
 * not become text, text does not become a list of one, and a choice keeps its letter case. */
tw_status tw_schema_mend_data(tw_op *op, const cJSON *schema, const char *name, const cJSON *value,
                              cJSON **out);

/* A copy of a valid value without the nulls of optional properties, at any depth. For a reader to
 * whom null is not the same as leaving a property out, which strict mode does not let a model do.
 */
tw_status tw_schema_omit_nulls(tw_op *op, const cJSON *schema, const cJSON *value, cJSON **out);

/* A copy of schema that can stand inside another. What its references lead to moves into the object
 * defs, under names that start with prefix; defs must become the outer schema's $defs. */
tw_status tw_schema_hoist(tw_op *op, const cJSON *schema, const char *prefix, cJSON *defs,
                          cJSON **out);

/* Moves the $defs of part, if it has any, to root, the schema that part stands in. */
tw_status tw_schema_lift_defs(tw_op *op, cJSON *root, cJSON *part);

/* What a local reference such as "#/$defs/Item" leads to, or NULL. */
const cJSON *tw_schema_resolve(const cJSON *root, const char *reference);
