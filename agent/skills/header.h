/* The front matter of a SKILL.md. */
#pragma once

#include "base/json.h"

/* *out gets {name, description, hidden}; the name defaults to folder_name. A header that cannot be
 * used is TW_EUSAGE. */
tw_status tw_skill_header_parse(tw_op *op, const char *text, const char *folder_name, cJSON **out);
