/* The browser's console events as lines of text. */
#pragma once

#include "base/json.h"

/* A new {level: error|warning|log, text, url?, line?, uncaught?}, not masked. NULL for an event
 * that writes nothing to the console. */
cJSON *tw_console_entry(const char *method, const cJSON *params);
