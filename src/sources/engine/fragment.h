/* A fragment is the translation of one path through the program: a basic block at first, and a
 * trace along the likely branches once that block is hot.
 *
 * A pass adds one to a single counter, whose weights are the effects of the whole path. An exit
 * before the end adds one to a counter of its own, whose weights take the rest back. The entry
 * counter runs up to zero from minus a budget, and at zero the fragment calls the runtime. That
 * one test finds hot blocks, paces overflow, and, with a budget of none, tells the runtime of a
 * fragment's first use: so a read visits only fragments that ran, and a fragment is compared with
 * the program's code before it next runs, whenever that is in doubt. */
#ifndef PAPILLON_ENGINE_FRAGMENT_H
#define PAPILLON_ENGINE_FRAGMENT_H

#include <stdbool.h>

#include "tally.h"

enum point_flag {
    POINT_ENTERED = 1 << 0,      /* the entry counter has been raised, and not yet tested */
    POINT_CREDITED = 1 << 1,     /* the whole path has been counted, though only `done` have run */
    POINT_FLIPPED = 1 << 2,      /* the last instruction branched off the path */
    POINT_INDIRECT = 1 << 3,     /* the program counter is in a register */
    POINT_HOLDS_PASSES = 1 << 4, /* the loop's counter is in a register */
    POINT_HOLDS_CURSOR = 1 << 5, /* so is the place of the next record */
    POINT_STORE_DUE = 1 << 6,    /* the next instruction stores a counter that belongs to `done` */
    POINT_OPEN_RECORD = 1 << 7,  /* the next record, of a string or a loop, lacks its end */
};

/* How to get the program's state from the machine's, from this offset in a fragment's code on. */
struct __attribute__((packed, aligned(4))) point {
    int64_t pc : 40; /* from the fragment's */
    uint64_t offset : 16;
    uint64_t flags : 8;
    uint16_t spilled; /* registers whose true values are in their slots */
    uint8_t done;     /* instructions completed in this pass */
    uint8_t records;  /* words written past the cursor for those */
};

enum exit_kind {
    EXIT_LINK,    /* to code that may be linked to it */
    EXIT_BUDGET,  /* the entry counter reached zero */
    EXIT_FULL,    /* the record buffer needs draining */
    EXIT_STALE,   /* the program's code has changed */
    EXIT_RUNTIME, /* at an instruction that the runtime does */
};

/* A way from a fragment into the runtime. */
struct exit {
    struct fragment *from;
    struct exit *next_incoming; /* of those linked to the same fragment */
    struct point point;
    uint32_t jump, stub; /* offsets in the code cache */
    uint8_t kind;
    uint8_t flow; /* for EXIT_RUNTIME */
};

struct weight {
    int32_t amount : 24;
    uint32_t tally : 8;
};

/* For the atlas, which needs to know which steps the weights came from. */
enum counter_role { COUNTS_NO_STEPS, COUNTS_PASSES, COUNTS_EXITS, COUNTS_FLIPPED_EXITS };

struct counter {
    int64_t *value; /* where the code adds */
    int64_t seen;   /* at the last harvest */
    uint64_t total; /* up to then */
    const struct weight *weights;
    unsigned weight_count;
    bool counts_lanes; /* so it may rise by more than one in a pass */
    uint8_t role;
    uint8_t step; /* whose lanes it counts, or the first that its exit leaves undone */
};

/* A stretch of the program's code that a fragment was made from. */
struct stretch {
    int32_t pc; /* from the fragment's */
    uint32_t bytes;
};

/* Where indirect jumps land: it checks the target, and else tries the next with the same hash. */
struct pad {
    uintptr_t entry;
    uintptr_t mismatch_jump;
};

struct fragment {
    struct fragment *next_active, *next_in_bucket;
    struct counter *counters; /* the entry's comes first */
    uint16_t counter_count;
    bool active;
    uint8_t idle_harvests : 4, wakings : 4;
    uint32_t checked_epoch;
    uint32_t grant; /* its latest budget under overflow */

    uintptr_t pc;
    uint64_t place;        /* of pc, in the atlas */
    struct trail_block *trail;
    uintptr_t code, entry; /* its first byte, and where direct jumps go */
    struct pad pad;
    struct exit *incoming;
    struct fragment *block; /* the first translation at this pc, whose counters are the profile */
    const uintptr_t *last_target; /* of a block's indirect transfer */

    const struct effects *steps;
    const struct point *points;
    const struct stretch *stretches;
    const uint8_t *source; /* the stretches' bytes, one after another */
    uint16_t step_count, point_count, stretch_count;
    bool loops, checks_itself;
    int8_t passes_register, cursor_register;
};

static inline bool fragment_is_block(const struct fragment *fragment)
{
    return fragment->block == fragment;
}

static inline uint64_t counter_total(const struct counter *counter)
{
    return counter->total + (uint64_t)(*counter->value - counter->seen);
}

/* Takes back what a pass that ends at this point was credited with, but did not do. */
void fragment_take_back(const struct fragment *fragment, struct point point, uint64_t *tally);

/* Adds what its counters have counted since the last time. Returns whether it ran. */
bool fragment_harvest(struct fragment *fragment, uint64_t *tally);

/* The fragment will call the runtime instead of running for the (passes + 1)th time. */
void fragment_set_budget(struct fragment *fragment, uint64_t passes);

/* The most that one pass adds to these tallies. */
uint64_t fragment_weight(const struct fragment *fragment, uint64_t tallies);

/* Whether the program's code, all of it within [start, end), is what was translated. */
bool fragment_is_current(const struct fragment *fragment, uintptr_t start, uintptr_t end);

struct point fragment_point_at(const struct fragment *fragment, uintptr_t address);

#endif
