/* The checkable facts in a text: numbers, emails and URLs. Each becomes a key that all its
 * spellings share, so that 1,249.00, 1.249,00 and 1 249 are one fact. */
#pragma once

#include "base/text/buf.h"

typedef struct {
    void (*add)(void *user, uint64_t key);
    void *user;
} tw_fact_sink;

typedef struct {
    bool (*knows)(void *user, uint64_t key);
    /* Hears each claim that no known key supports, as it was written. */
    void (*unknown)(void *user, const char *claim, size_t size, bool is_url);
    void *user;
} tw_fact_judge;

/* Gives the sink every key that text is evidence for. Relative links count as well if base_url is
 * not NULL. Both return false when memory runs out. */
bool tw_facts_read(const char *text, const char *base_url, const tw_fact_sink *sink);
bool tw_facts_check(const char *text, const tw_fact_judge *judge);

/* The same for the numbers between start and end, in a text whose digits and spaces are ASCII. They
 * look at what stands around them. *list_position carries a list's numbering between calls. */
void tw_numbers_read(const char *text, const char *start, const char *end,
                     const tw_fact_sink *sink);
void tw_numbers_check(const char *text, const char *start, const char *end, int *list_position,
                      const tw_fact_judge *judge);
