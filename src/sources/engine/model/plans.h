/* The plans that have been made, each of which serves all runs whose tracks lie alike. */
#ifndef PAPILLON_ENGINE_PLANS_H
#define PAPILLON_ENGINE_PLANS_H

#include "plan.h"

enum { PLAN_SLOT_BITS = 10, PLAN_STORE_WORDS = 32 << 10 };

struct plans {
    struct layout layout; /* of the latest loop; the caller sets the shift and the classes */
    union loop_room key;
    struct plan_slot {
        uint32_t hash;
        uint32_t end_of_key; /* in the store, where the plan begins; 0 if there is none yet */
    } slots[1 << PLAN_SLOT_BITS];
    struct window window;
    size_t stored;
    uint64_t store[PLAN_STORE_WORDS];
};

/* NULL if a plan would not pay. */
const struct plan *plans_find(struct plans *plans, const struct loop *loop);

#endif
