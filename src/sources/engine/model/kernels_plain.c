#define VECTOR_BYTES 16
#include "kernels_common.h"

INLINE bool has_any(vector words, uint64_t bits)
{
    return (words[0] | words[1]) & bits;
}

static size_t sift(struct sieve *sieve, const uint64_t *records)
{
    size_t count = 0;
    for (; count < BATCH && !sieve_straddles(records[count]); count++)
        sieve_take_line(sieve, records[count]);
    return count;
}

static size_t stamp(struct sieve *sieve, const uint64_t *records)
{
    size_t count = 0;
    for (; count < BATCH && !sieve_straddles(records[count]); count++)
        stamps_take(sieve->stamps, records[count]);
    return count;
}

static size_t filter(const struct level *level, uint64_t *lookups, size_t count,
                     uint32_t *room) // NOLINT(readability-non-const-parameter)
{
    (void)room;
    return level_filter(level, lookups, count);
}

const struct kernels plain_kernels = ALL_KERNELS;
