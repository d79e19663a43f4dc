/* Lookups on their way through the levels, in batches: each level sees the misses of the last. */
#ifndef PAPILLON_ENGINE_CASCADE_H
#define PAPILLON_ENGINE_CASCADE_H

#include "kernels.h"

/* Laid out as the tallies are: accesses that weights do not hold, then each level's misses. */
struct counts {
    uint64_t at[1 + CACHE_LEVELS][ACCESS_KINDS];
};

struct cascade {
    const struct level *levels;
    unsigned first_level, level_count; /* lookups pass by the levels before the first */
    const struct zones *zones;
    unsigned shift;
    struct counts counts;
    size_t count;
    uint64_t lookups[BATCH_ROOM]; /* flushed once there is a batch */
    uint32_t room[BATCH_ROOM];
};

/* A line_taker (sieve.h). */
void cascade_take_lines(void *taker, const uint64_t *lines, size_t count);
void cascade_take_rounds(struct cascade *cascade, const struct round *lookups, uint64_t first,
                         uint64_t rounds);
/* Counts a miss in the level before the first. */
void cascade_take_miss(struct cascade *cascade, uint32_t number, uint64_t kind);
void cascade_flush(struct cascade *cascade);
/* What comes from now on passes by so many more levels. */
void cascade_pass_by(struct cascade *cascade, int levels);

static inline void counts_add(struct counts *sum, const struct counts *more, uint64_t times)
{
    for (int level = 0; level <= CACHE_LEVELS; level++)
        for (int kind = 0; kind < ACCESS_KINDS; kind++)
            sum->at[level][kind] += more->at[level][kind] * times;
}

static inline struct counts counts_since(struct counts now, const struct counts *before)
{
    counts_add(&now, before, -1);
    return now;
}

#endif
