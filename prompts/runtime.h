#pragma once

#include "base/text/buf.h"

/* Appends today's date and the time zone. It has no time of day, which would defeat caching. */
void tw_prompt_runtime_line(tw_buf *out);
