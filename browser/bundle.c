#include "browser/bundle.h"

#include <string.h>

const tw_bundle *tw_bundle_named(const char *name)
{
    for (const tw_bundle *bundle = tw_bundles; bundle->name; bundle++)
        if (strcmp(bundle->name, name) == 0)
            return bundle;
    return NULL;
}
