/* A tally of what pages send that may change a site. It counts requests as they leave, so unlike an
 * action's effect it also has those that are never answered, and those between actions. */
#pragma once

#include <stdatomic.h>

/* It belongs to the caller. Several contexts may share one, and it must outlive them. */
typedef struct {
    atomic_bool counting; /* nothing is counted until the caller sets this */
    atomic_int taken;     /* writes that the page's own site accepted */
    atomic_int unsure;    /* whatever else may have been one; a write that was refused is neither */
} tw_writes;
