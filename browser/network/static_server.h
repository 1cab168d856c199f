/* Serves a folder on a loopback port of its own, for tests. */
#pragma once

#include "base/op.h"

typedef struct tw_server tw_server;

tw_status tw_server_start(tw_op *op, const char *folder, tw_server **out);
/* Such as "http://127.0.0.1:40123/". */
const char *tw_server_url(const tw_server *server);
void tw_server_free(tw_server *server);
