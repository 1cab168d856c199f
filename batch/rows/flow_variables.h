/* A flow's variables, held against the columns that are to fill them. */
#pragma once

#include "base/json.h"

/* {name: its default, null if it must be given, or true if it is only used}, for a flow and those
 * that it includes. *out is NULL if the file cannot be read: running it will say why. */
tw_status tw_flow_variables(tw_op *op, const char *path, cJSON **out);

typedef struct {
    bool uses_column;
    tw_buf defaults; /* the variables that nothing gives, as: $month ("April") */
} tw_flow_fit;

/* Gives each variable in vars the value of its column, however the two are spelled. columns has the
 * names as written, and vars their values under the plain form. A variable that is left without any
 * value is TW_EUSAGE. Clear fit->defaults whatever the status. */
tw_status tw_flow_fill(tw_op *op, const char *path, const cJSON *variables, const cJSON *columns,
                       cJSON *vars, tw_flow_fit *fit);

/* Refuses defaults if no column is used, since all rows would do what was recorded. Else appends a
 * warning, as a line, if there are any. */
tw_status tw_flow_judge_fit(tw_op *op, const char *path, const cJSON *columns,
                            const tw_flow_fit *fit, tw_buf *warnings);
