/* Where sessions listen: a socket each, in a folder of the home that only the user can enter. Both
 * sides send JSON, a message to a line. */
#pragma once

#include "base/config.h"
#include "base/system/lines.h"

/* Makes the folder if need be. *folder is its descriptor. */
tw_status tw_sessions_open(tw_op *op, const tw_config *config, int *folder);
/* Held while a session is looked for, started or cleared away, so that two never share a name. */
tw_status tw_sessions_lock(tw_op *op, int folder);
void tw_sessions_unlock(int folder);
/* An array of names, sorted, or NULL. Some may be of sessions that have died. */
tw_status tw_sessions_list(tw_op *op, const tw_config *config, cJSON **names);

/* *connection is -1 if there is no such session. What a dead one left is removed. */
tw_status tw_sessions_connect(tw_op *op, int folder, const char *name, int *connection);
tw_status tw_sessions_listen(tw_op *op, int folder, const char *name, int *listener);

/* Takes message over. */
tw_status tw_message_send(tw_op *op, int connection, cJSON *message);
/* TW_EIO if the other side has gone. */
tw_status tw_message_receive(tw_op *op, tw_lines *connection, cJSON **message);
tw_lines tw_connection_of(int fd);
void tw_connection_close(tw_lines *connection);
