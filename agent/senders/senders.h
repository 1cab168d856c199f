#pragma once

#include "base/config.h"

/* Whether the task comes from somebody other than the owner, and so gets nothing private. */
bool tw_sender_is_stranger(const tw_config *config);
