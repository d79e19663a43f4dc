#include "player.h"

#include "sweep.h"

/* Set in a lookup, so that neither a carry nor a borrow from its number reaches its kind. */
#define LOOKUP_CUSHION ((uint64_t)1 << (TAG_SHIFT - 1))

void player_init(struct player *player, const struct level *levels, const struct zones *zoning,
                 unsigned shift, unsigned classes)
{
    player->cascade.levels = levels;
    player->cascade.zones = zoning;
    player->cascade.shift = player->plans.layout.shift = shift;
    player->plans.layout.classes = classes;
    sieve_init(&player->sieve, shift, classes, cascade_take_lines, &player->cascade);
}

/* False if a track leaves its zone, as its numbers then jump. */
static bool number_tracks(struct player *player, const struct loop *loop, const struct plan *plan)
{
    const struct cascade *cascade = &player->cascade;
    for (size_t i = 0; i < loop->track_count; i++) {
        const struct track *track = &loop->tracks[i];
        int64_t first = (int64_t)track->address;
        int64_t last = (int64_t)(track->address + (loop->passes - 1) * track->stride);
        if (zones_differ(cascade->zones, first < last ? first : last,
                         (first < last ? last : first) + plan->span - 1))
            return false;
        player->lookups[i] =
            (struct track){LOOKUP_CUSHION | zones_number(cascade->zones, first, cascade->shift),
                           plan_advance(track, &player->plans.layout)};
    }
    return true;
}

static struct round *lay_out(struct round *round, const struct player *player,
                             const struct plan *plan, enum pattern_id pattern)
{
    const struct touch *touches = plan->touches + plan->starts[pattern];
    size_t count = round->count = plan_touches(plan, pattern);
    for (size_t i = 0; i < count; i++) {
        const struct track *track = &player->lookups[touches[i].track];
        round->words[i] =
            track->address + touches[i].line + ((uint64_t)touches[i].kind << TAG_SHIFT);
        round->advances[i] = track->stride;
    }
    return round;
}

/* A bit for each period up to the 64th, after which they repeat. */
static uint64_t clashing_periods(const struct player *player, const struct plan *plan,
                                 uint64_t periods)
{
    const unsigned last_class = player->plans.layout.classes - 1;
    uint64_t clashing = 0;
    for (const struct clash *clash = plan->clashes; clash < plan->clashes + plan->clash_count;
         clash++) {
        const struct track *track = &player->lookups[clash->track];
        const struct track *other = &player->lookups[clash->other];
        uint64_t distance = other->address - track->address;
        for (unsigned i = 0; i < 64 && i < periods; i++, distance += other->stride - track->stride)
            clashing |= (clash->distances >> (distance & last_class) & 1) << i;
    }
    return clashing;
}

static void take_mixed(struct player *player, const struct plan *plan, uint64_t end)
{
    const struct round *rounds[] = {lay_out(&player->lean, player, plan, PATTERN_LEAN),
                                    lay_out(&player->other, player, plan, PATTERN_FULL)};
    uint64_t clashing = clashing_periods(player, plan, end);
    for (uint64_t period = 1, alike; period < end; period += alike) {
        uint64_t ahead = clashing >> period % 64 | clashing << -period % 64;
        uint64_t changes = ahead & 1 ? ~ahead : ahead;
        alike = changes ? (uint64_t)__builtin_ctzll(changes) : end;
        alike = alike < end - period ? alike : end - period;
        cascade_take_rounds(&player->cascade, rounds[ahead & 1], period, alike);
    }
}

/* From the second period up to this one. Changing patterns costs more than a few touches do. */
static void take_middle(struct player *player, const struct plan *plan, uint64_t end)
{
    enum pattern_id pattern = plan->clash_count ? PATTERN_FULL : PATTERN_LEAN;
    if (4 * plan_touches(plan, pattern) > 5 * plan_touches(plan, PATTERN_LEAN))
        take_mixed(player, plan, end);
    else
        sweep_take((struct sweep){&player->cascade, lay_out(&player->lean, player, plan, pattern),
                                  player->plans.layout.classes, &player->other},
                   1, end - 1);
}

/* Returns how many passes it has taken. */
static uint64_t take_periods(struct player *player, const struct loop *loop)
{
    struct cascade *cascade = &player->cascade;
    const struct plan *plan = plans_find(&player->plans, loop);
    if (!plan || plan->crowd > cascade->levels->data.ways || !number_tracks(player, loop, plan))
        return 0;
    uint64_t periods = loop->passes >> __builtin_ctz(player->plans.layout.period);
    cascade_take_rounds(cascade, lay_out(&player->other, player, plan, PATTERN_OPENING), 0, 1);
    take_middle(player, plan, periods - 1);
    cascade_take_rounds(cascade, lay_out(&player->other, player, plan, PATTERN_CLOSING),
                        periods - 1, 1);
    for (int kind = 0; kind < ACCESS_KINDS; kind++)
        cascade->counts.at[0][kind] += plan->extra_accesses[kind] * periods;
    return periods * player->plans.layout.period;
}

void player_take_loop(struct player *player, const struct loop *loop)
{
    struct sieve *sieve = &player->sieve;
    uint64_t taken = take_periods(player, loop);
    if (taken == loop->passes)
        return;
    sieve_forget(sieve);
    loop_feed(loop, taken, sieve, &player->room);
    sieve_flush(sieve);
    for (int kind = 0; kind < ACCESS_KINDS; kind++) {
        player->cascade.counts.at[0][kind] += sieve->accesses[kind];
        sieve->accesses[kind] = 0;
    }
}
