#include "cli/demo/shop.h"

#include <stdlib.h>
#include <string.h>

#include "base/asset.h"

extern const tw_asset_entry tw_cli_assets[];

static tw_status unpack(tw_op *op, const char *folder)
{
    tw_status rc = TW_OK;
    for (const tw_asset_entry *asset = tw_cli_assets; asset->path && !rc; asset++) {
        if (!tw_path_is_within(asset->path, "cli/assets/shop"))
            continue;
        char *path = tw_path_join(folder, tw_path_name(asset->path));
        rc = path ? tw_file_write(op, path, asset->text, strlen(asset->text), 0600)
                  : tw_op_nomem(op);
        free(path);
    }
    return rc;
}

tw_status tw_shop_open(tw_op *op, tw_config *config, tw_shop *shop)
{
    tw_status rc;
    *shop = (tw_shop){0};
    if ((rc = tw_scratch_make(op, "", &shop->folder)) || (rc = unpack(op, shop->folder.path)) ||
        (rc = tw_server_start(op, shop->folder.path, &shop->server)))
        return rc;
    tw_config_unset(config, "allow-domain");
    tw_config_unset(config, "deny-domain");
    return tw_config_replace(op, config, "url", tw_server_url(shop->server));
}

void tw_shop_close(tw_shop *shop)
{
    tw_server_free(shop->server);
    tw_scratch_remove(&shop->folder);
}
