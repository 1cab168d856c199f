#pragma once

#include "tools/registry.h"

/* Appends a recorded flow as a test for @playwright/test. */
tw_status tw_playwright_write(tw_op *op, const tw_registry *registry, const cJSON *flow,
                              tw_buf *out);
