#pragma once

/* What follows the think block that a reply in prose starts with; all of it if there is none. */
const char *tw_skip_thinking(const char *text);
