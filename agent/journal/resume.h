#pragma once

#include "base/config.h"

/* Gives config the options that the named run had, but for those set with tw_config_set(), so that
 * an agent made from it can resume the run. *run_id is a new string with the run's whole id. */
tw_status tw_resume_configure(tw_op *op, tw_config *config, const char *name, char **run_id);
