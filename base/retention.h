/* How much of something is kept: an age such as 30d, or a size such as 500MB. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One of the two is set. */
typedef struct {
    int64_t ms, bytes;
} tw_retention;

bool tw_retention_parse(const char *text, tw_retention *out);
