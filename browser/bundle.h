/* Our page scripts. Each folder of browser/scripts/ is a bundle of ES modules, which the build
 * joins (cmake/WriteBundles.cmake). What its index.js exports is what C may call. */
#pragma once

typedef struct {
    const char *name;
    const char *const *needs; /* the bundles that it imports from; ends with NULL */
    /* An expression for its modules' exports, such as `.index`. It makes no global, and expects
     * each bundle that it needs in the variable $NAME. */
    const char *code;
} tw_bundle;

/* Ends with an empty entry. */
extern const tw_bundle tw_bundles[];

/* NULL if there is no such bundle. */
const tw_bundle *tw_bundle_named(const char *name);
