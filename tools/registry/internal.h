#pragma once

#include "tools/registry.h"

typedef struct tw_registry_entry {
    tw_action action; /* points into `owned`; its `parameters` is NULL */
    cJSON *owned;     /* {name, description, schema, accepted?, domains?} */
    bool from_table;  /* its parameters were tw_param entries, which its line describes in full */
    struct tw_registry_entry *next;
} tw_registry_entry;

struct tw_registry {
    tw_registry_entry *first;
    cJSON *disabled;
    cJSON *turned_away; /* the disabled names that somebody tried to add */
    uint64_t revision;
    tw_action_loader load;
    void *load_user;
    bool classic;
};

const tw_registry_entry *tw_registry_entry_of(const tw_registry *registry, const char *name);

/* What a reply is validated against, which may be more than the model is offered. */
const cJSON *tw_registry_accepted_schema(const tw_registry_entry *entry);
