#pragma once

#include "base/config.h"

/* Appends a sentence on how much space the journal takes, and what limits it. */
tw_status tw_view_journal_size(tw_op *op, const tw_config *config, tw_buf *out);
