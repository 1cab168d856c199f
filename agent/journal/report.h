/* A run as one HTML file that needs nothing else. */
#pragma once

#include "base/config.h"

/* name is as for tw_journal_find(). Only the user can read the file. */
tw_status tw_report_write(tw_op *op, const tw_config *config, const char *name, const char *path);
