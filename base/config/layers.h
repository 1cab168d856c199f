/* What a config holds. Each layer is an object of option names and checked values. */
#pragma once

#include "base/config.h"

/* The first layer that has an option decides it. */
typedef enum {
    TW_LAYER_TASK,
    TW_LAYER_GIVEN,
    TW_LAYER_LOADED,
    TW_LAYER_DEFAULTS,
    TW_LAYER_COUNT
} tw_layer;

struct tw_config {
    cJSON *layers[TW_LAYER_COUNT];
    tw_op last_error;
};

/* TW_EUSAGE, with a suggestion, if there is no such option. Underscores count as hyphens. */
tw_status tw_option_require(tw_op *op, const char *name, const tw_option **out);
