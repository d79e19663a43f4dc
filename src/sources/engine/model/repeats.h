/* Skips laps of lines and loops that only repeat the lap before, as an iterative solver's do.
 *
 * An LRU cache is in the same state after one lap as after any number. So level 1's misses are the
 * same from the second lap on, level 2's from the third and level 3's from the fourth. From then
 * on a lap is compared with the history, word for word, and its known counts are added. The levels
 * catch up when the words differ.
 *
 * Laps are found as in Brent's method: a short stretch serves as an anchor until it comes again,
 * or until twice as much work has passed as for the anchor before. */
#ifndef PAPILLON_ENGINE_REPEATS_H
#define PAPILLON_ENGINE_REPEATS_H

#include "player.h"

enum { CHECKPOINTS = 64 };

struct repeats {
    struct player *player;
    uint64_t *history; /* the words from the anchor's first on */
    size_t capacity, length;

    size_t anchor, distance;    /* words in the anchor, and since it began */
    uint64_t anchor_work, work; /* the same in accesses */
    uint64_t patience;

    size_t period; /* the words in a lap, or 0 while the anchor is awaited */
    size_t phase;  /* how many of this lap's have come */
    unsigned lap;
    struct counts at_lap; /* as it began, or the first that was skipped */

    bool skips;
    uint64_t laps_skipped;
    struct counts per_lap;
    /* The counts of a lap up to a phase: where the levels are, and where reads have been. */
    struct checkpoint {
        size_t phase;
        struct counts counts;
    } played, checkpoints[CHECKPOINTS];
    size_t checkpoint_count;
};

/* A line_taker (sieve.h). */
void repeats_take_lines(void *taker, const uint64_t *lines, size_t count);
void repeats_take_loop(struct repeats *repeats, const struct loop *loop);
/* Brings the player's counts up to date. */
void repeats_settle(struct repeats *repeats);
/* And its levels too, which may then be changed. */
void repeats_restart(struct repeats *repeats);

#endif
