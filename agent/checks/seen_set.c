#include "agent/checks/seen_set.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

/* 0 marks an empty slot. */
static uint64_t stored_form(uint64_t key)
{
    return key ? key : 1;
}

/* The slot that holds key, or the empty one where it belongs. */
static uint64_t *slot_of(const tw_seen_table *table, uint64_t key)
{
    size_t mask = table->capacity - 1;
    size_t at = (size_t)((key * UINT64_C(0x9E3779B97F4A7C15)) >> 40) & mask;

    while (table->slots[at] && table->slots[at] != key)
        at = (at + 1) & mask;
    return &table->slots[at];
}

static bool holds(const tw_seen_table *table, uint64_t key)
{
    return table->slots && *slot_of(table, key);
}

static bool grow(tw_seen_table *table)
{
    tw_seen_table larger = {.capacity = table->slots ? table->capacity * 2 : FIRST_CAPACITY,
                            .count = table->count};

    if (!(larger.slots = calloc(larger.capacity, sizeof *larger.slots)))
        return false;
    for (size_t i = 0; table->slots && i < table->capacity; i++)
        if (table->slots[i])
            *slot_of(&larger, table->slots[i]) = table->slots[i];
    free(table->slots);
    *table = larger;
    return true;
}

void tw_seen_add(tw_seen_set *set, uint64_t key)
{
    tw_seen_table *table = &set->newer;

    key = stored_form(key);
    if (holds(table, key))
        return;
    if (table->count == TW_SEEN_SET_KEEPS) {
        /* Reused, since growing a new one each time fragments the heap. */
        tw_seen_table spent = set->older;
        if (spent.slots)
            memset(spent.slots, 0, spent.capacity * sizeof *spent.slots);
        set->older = *table;
        *table = (tw_seen_table){.slots = spent.slots, .capacity = spent.capacity};
    }
    if ((!table->slots || table->count * 4 >= table->capacity * 3) && !grow(table)) {
        set->failed = true;
        return;
    }
    *slot_of(table, key) = key;
    table->count++;
}

bool tw_seen_has(const tw_seen_set *set, uint64_t key)
{
    return holds(&set->newer, stored_form(key)) || holds(&set->older, stored_form(key));
}

void tw_seen_clear(tw_seen_set *set)
{
    free(set->newer.slots);
    free(set->older.slots);
    *set = (tw_seen_set){0};
}
