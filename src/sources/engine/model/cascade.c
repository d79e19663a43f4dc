#include "cascade.h"

enum { FEWEST_FOR_VECTORS = 4 };

void cascade_flush(struct cascade *cascade)
{
    uint64_t *lookups = cascade->lookups;
    size_t count = cascade->count;
    cascade->count = 0;
    for (unsigned i = cascade->first_level; i < cascade->level_count && count; i++) {
        const struct level *level = &cascade->levels[i];
        count = count < FEWEST_FOR_VECTORS ? level_filter(level, lookups, count)
                                           : kernels.filter(level, lookups, count, cascade->room);
        kernels.count_kinds(lookups, count, cascade->counts.at[i + 1]);
    }
}

void cascade_pass_by(struct cascade *cascade, int levels)
{
    cascade_flush(cascade);
    cascade->first_level += levels;
}

static void grow(struct cascade *cascade, size_t more)
{
    cascade->count += more;
    if (cascade->count >= BATCH)
        cascade_flush(cascade);
}

void cascade_take_miss(struct cascade *cascade, uint32_t number, uint64_t kind)
{
    cascade->counts.at[cascade->first_level][kind]++;
    cascade->lookups[cascade->count] = number | kind << TAG_SHIFT;
    grow(cascade, 1);
}

void cascade_take_lines(void *taker, const uint64_t *lines, size_t count)
{
    struct cascade *cascade = taker;
    for (size_t now; count; count -= now, lines += now) {
        now = count < BATCH ? count : BATCH;
        kernels.number(cascade->lookups + cascade->count, lines, now, cascade->zones,
                       cascade->shift);
        grow(cascade, now);
    }
}

void cascade_take_rounds(struct cascade *cascade, const struct round *lookups, uint64_t first,
                         uint64_t rounds)
{
    for (uint64_t now; rounds && lookups->count; rounds -= now, first += now) {
        size_t room = BATCH - cascade->count;
        now = rounds * lookups->count <= room ? rounds : room / lookups->count + 1;
        kernels.unroll(cascade->lookups + cascade->count, lookups, first, now);
        grow(cascade, now * lookups->count);
    }
}
