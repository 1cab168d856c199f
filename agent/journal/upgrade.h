#pragma once

#include "base/json.h"

/* Gives a stored event the typed fields that the first release did not write. */
tw_status tw_event_upgrade(tw_op *op, cJSON *event);
