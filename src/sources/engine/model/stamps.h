/* Level 1 in another form, for programs that seldom miss it. Each line in it has a slot in a table,
 * chosen by its address, with the time of its latest use. A hit is a comparison and a store; a miss
 * costs a mispredicted branch, and a search for the oldest time in the set. Meanwhile the level's
 * sets hold the right lines, but not in order. */
#ifndef PAPILLON_ENGINE_STAMPS_H
#define PAPILLON_ENGINE_STAMPS_H

#include "cascade.h"

enum {
    STAMP_LINE_SHIFT = 6,
    STAMP_SLOT_BITS = 14,
    STAMP_SLOTS = 2 << STAMP_SLOT_BITS,         /* for data, then for code */
    STAMP_MOST_SETS = 4096 >> STAMP_LINE_SHIFT, /* so that no zone moves a line to another */
    STAMP_MOST_WAYS = 2 * STAMP_MOST_SETS * WIDE_SET,
    /* A key is the address above the slot's bits, and the highest of those, which is known. So an
     * empty slot can have a key that nothing matches. */
    STAMP_KEY_SHIFT = STAMP_LINE_SHIFT + STAMP_SLOT_BITS - 1,
};

#define STAMP_SLOT_MASK                                                                            \
    (RECORD_CODE_BIT | (((uint64_t)1 << STAMP_SLOT_BITS) - 1) << STAMP_LINE_SHIFT)

struct stamps {
    /* After the table, each way has a slot of its own, for a line that has lost its place there. */
    struct stamp {
        uint32_t key, time;
    } slots[STAMP_SLOTS + STAMP_MOST_WAYS];
    uint16_t slot_of_way[STAMP_MOST_WAYS];
    struct cascade *cascade;
    uint32_t now;
    uint64_t searches; /* times that a line was not in its slot */
};

bool stamps_suit(const struct cascade *cascade);
/* In between, level 1 takes lines only through stamps_take(), and its misses join the cascade. */
void stamps_begin(struct stamps *stamps, struct cascade *cascade);
void stamps_end(struct stamps *stamps);

/* Makes this the slot of the record's line. */
void stamps_search(struct stamps *stamps, uint64_t record, size_t slot);

static inline void stamps_touch(struct stamps *stamps, uint64_t record, size_t slot, uint32_t time)
{
    uint32_t key = record >> STAMP_KEY_SHIFT | record << (64 - STAMP_KEY_SHIFT); /* needs no copy */
    if (__builtin_expect(stamps->slots[slot].key != key, false))
        stamps_search(stamps, record, slot);
    stamps->slots[slot].time = time;
}

/* For a record that lies within a line. */
static inline void stamps_take(struct stamps *stamps, uint64_t record)
{
    size_t slot = (record >> STAMP_LINE_SHIFT) % (STAMP_SLOTS / 2) +
                  (record & RECORD_CODE_BIT ? STAMP_SLOTS / 2 : 0);
    stamps_touch(stamps, record, slot, stamps->now++);
}

#endif
