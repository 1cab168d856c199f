/* Text files that the build puts inside the library: see cmake/Assets.cmake. */
#pragma once

typedef struct {
    const char *path; /* from the project's root, such as "prompts/sections/role.md" */
    const char *text;
} tw_asset_entry;

/* Sorted by path. Ends with an empty entry. */
extern const tw_asset_entry tw_assets[];

/* NULL if there is no such asset. */
const char *tw_asset(const char *path);
const char *tw_asset_in(const tw_asset_entry *assets, const char *path);
