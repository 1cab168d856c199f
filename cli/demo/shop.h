/* The bundled shop, served on loopback. */
#pragma once

#include "base/system/file.h"
#include "browser/launch/launch.h"
#include "browser/network/static_server.h"

typedef struct {
    tw_held_folder folder;
    tw_server *server;
} tw_shop;

/* Serves it, and points config at it: the user's start page and domain rules are for other sites.
 * Close the shop whatever the status. */
tw_status tw_shop_open(tw_op *op, tw_config *config, tw_shop *shop);
void tw_shop_close(tw_shop *shop);
