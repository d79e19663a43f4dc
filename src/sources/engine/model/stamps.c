#include "stamps.h"

static size_t way_count(const struct level *level)
{
    return (level->code.first_set + level->code.sets) * level->stride;
}

/* Lines with one slot must have one set. */
static bool is_within_page(const struct bank *bank)
{
    return !(bank->sets & (bank->sets - 1)) && bank->sets <= STAMP_MOST_SETS;
}

bool stamps_suit(const struct cascade *cascade)
{
    const struct level *level = cascade->levels;
    return cascade->shift == STAMP_LINE_SHIFT && level->stride <= WIDE_SET &&
           is_within_page(&level->data) && is_within_page(&level->code);
}

static void vacate(struct stamps *stamps, size_t slot)
{
    stamps->slots[slot].key = ~slot >> (STAMP_SLOT_BITS - 1) & 1;
}

void stamps_begin(struct stamps *stamps, struct cascade *cascade)
{
    const struct level *level = cascade->levels;
    for (size_t slot = 0; !stamps->cascade && slot < STAMP_SLOTS; slot++)
        vacate(stamps, slot);
    for (size_t way = 0; way < way_count(level); way++) {
        stamps->slot_of_way[way] = STAMP_SLOTS + way;
        stamps->slots[STAMP_SLOTS + way].time = level->stride - 1 - (way & (level->stride - 1));
    }
    stamps->now = level->stride;
    stamps->cascade = cascade;
    cascade_pass_by(cascade, 1);
}

static uint32_t time_of(const struct stamps *stamps, size_t way)
{
    return stamps->slots[stamps->slot_of_way[way]].time;
}

static void put_in_order(struct stamps *stamps, size_t first, size_t ways)
{
    uint32_t *set = stamps->cascade->levels->numbers + first;
    uint32_t ordered[WIDE_SET];
    for (size_t way = 0; way < ways; way++) {
        size_t newer = 0;
        for (size_t other = 0; other < ways; other++)
            newer += time_of(stamps, first + other) > time_of(stamps, first + way);
        ordered[newer] = set[way];
        vacate(stamps, stamps->slot_of_way[first + way]);
    }
    for (size_t way = 0; way < ways; way++)
        set[way] = ordered[way];
}

void stamps_end(struct stamps *stamps)
{
    const struct level *level = stamps->cascade->levels;
    for (size_t first = 0; first < way_count(level); first += level->stride)
        put_in_order(stamps, first,
                     first < level->code.first_set * level->stride ? level->data.ways
                                                                   : level->code.ways);
    cascade_pass_by(stamps->cascade, -1);
}

/* The one that has this number, or else the oldest, which is found without a branch. */
static size_t way_for(const struct stamps *stamps, size_t first, size_t ways, uint32_t number)
{
    const uint32_t *numbers = stamps->cascade->levels->numbers;
    uint64_t least = UINT64_MAX;
#pragma GCC unroll 4
    for (size_t way = first; way < first + ways; way++) {
        uint64_t age = (uint64_t)time_of(stamps, way) << 16 | way;
        if (numbers[way] == number)
            return way;
        least = age < least ? age : least;
    }
    return (uint16_t)least;
}

static void move_owner_out(struct stamps *stamps, size_t first, size_t slot)
{
    size_t way = first;
    while (stamps->slot_of_way[way] != slot)
        way++;
    stamps->slot_of_way[way] = STAMP_SLOTS + way;
    stamps->slots[STAMP_SLOTS + way].time = stamps->slots[slot].time;
}

void stamps_search(struct stamps *stamps, uint64_t record, size_t slot)
{
    struct cascade *cascade = stamps->cascade;
    const struct level *level = cascade->levels;
    const struct bank *bank = record & RECORD_CODE_BIT ? &level->code : &level->data;
    uint32_t number =
        zones_number(cascade->zones, (int64_t)(record & RECORD_ADDRESS_MASK), STAMP_LINE_SHIFT);
    size_t first = (bank->first_set + (number & (bank->sets - 1))) * level->stride;
    size_t way = way_for(stamps, first, bank->ways, number);
    vacate(stamps, stamps->slot_of_way[way]);
    if ((stamps->slots[slot].key ^ slot >> (STAMP_SLOT_BITS - 1) ^ 1) & 1)
        move_owner_out(stamps, first, slot);
    stamps->slot_of_way[way] = slot;
    stamps->slots[slot].key = record >> STAMP_KEY_SHIFT;
    stamps->searches++;
    if (level->numbers[way] != number) {
        level->numbers[way] = number;
        cascade_take_miss(cascade, number, tag_kind(record >> TAG_SHIFT));
    }
}
