/* A SOCKS5 proxy on loopback, for the connections that CDP cannot pause: WebSockets, and those that
 * the browser makes ahead of need. It relays what is allowed and closes the rest. */
#pragma once

#include "browser/network/proxy.h"

typedef struct tw_gate tw_gate;

/* Called on the gate's threads. A scheme of ws or wss means a WebSocket. */
typedef bool (*tw_gate_judge)(void *user, const tw_origin *origin);

/* upstream must outlive the gate. */
tw_status tw_gate_start(tw_op *op, const tw_proxy *upstream, tw_gate_judge allows, void *user,
                        tw_gate **out);
/* NULL for a NULL gate. */
const tw_gate_ports *tw_gate_get_ports(const tw_gate *gate);
/* Waits for a running judge, so hold no lock that it takes. */
void tw_gate_free(tw_gate *gate);
