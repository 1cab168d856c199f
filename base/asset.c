#include "base/asset.h"

#include <string.h>

const char *tw_asset_in(const tw_asset_entry *assets, const char *path)
{
    for (; assets->path; assets++)
        if (strcmp(assets->path, path) == 0)
            return assets->text;
    return NULL;
}

const char *tw_asset(const char *path)
{
    return tw_asset_in(tw_assets, path);
}
