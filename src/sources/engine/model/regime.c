#include "regime.h"

enum {
    /* In tenths of a cycle, as measured on interpreters: what the stamps save, and cost. */
    RECORD_SAVING = 3,
    KEPT_SAVING = 110,
    SEARCH_COST = 950,
    BULK_COST = 20,
    MOST_CREDIT = 4000 * SEARCH_COST,
    LONGEST_BULK = 4096,
    SHORTEST_WAIT = 1 << 18, /* in records */
    MOST_SETBACKS = 10,
    LATEST_TIME = INT32_MAX,
};

static struct cascade *cascade_of(const struct regime *regime)
{
    return &regime->repeats->player->cascade;
}

static uint64_t misses_so_far(const struct regime *regime)
{
    const uint64_t *misses = cascade_of(regime)->counts.at[1];
    return misses[ACCESS_READ] + misses[ACCESS_WRITE] + misses[ACCESS_FETCH];
}

static void start_afresh(struct regime *regime)
{
    regime->records = regime->bulk = 0;
    regime->kept = regime->sieve->handed_on;
    regime->misses = misses_so_far(regime);
    regime->searches = regime->stamps.searches;
}

void regime_use_stamps(struct regime *regime)
{
    if (regime->sieve->stamps || !stamps_suit(cascade_of(regime)))
        return;
    sieve_flush(regime->sieve);
    repeats_restart(regime->repeats);
    stamps_begin(&regime->stamps, cascade_of(regime));
    regime->sieve->stamps = &regime->stamps;
    regime->credit = MOST_CREDIT;
    start_afresh(regime);
}

/* Laps are not found among stamps, so they must not keep coming back for a part of each lap. */
void regime_use_sieve(struct regime *regime)
{
    if (!regime->sieve->stamps)
        return;
    stamps_end(&regime->stamps);
    regime->sieve->stamps = NULL;
    sieve_forget_code(regime->sieve);
    sieve_forget(regime->sieve);
    if (regime->records > (uint64_t)2 * SHORTEST_WAIT)
        regime->setbacks = 0;
    else if (regime->setbacks < MOST_SETBACKS)
        regime->setbacks++;
    start_afresh(regime);
}

void regime_expect(struct regime *regime, uint64_t accesses)
{
    if (accesses > LONGEST_BULK)
        regime_use_sieve(regime);
    regime->bulk += accesses;
}

static void review_sieve(struct regime *regime)
{
    uint64_t kept = regime->sieve->handed_on - regime->kept;
    uint64_t saving = regime->records * RECORD_SAVING + kept * KEPT_SAVING;
    uint64_t cost =
        (misses_so_far(regime) - regime->misses) * SEARCH_COST + regime->bulk * BULK_COST;
    regime->gain = (int64_t)(saving / regime->records);
    if (cost < saving && !regime->repeats->skips)
        regime_use_stamps(regime);
    start_afresh(regime);
}

static void review_stamps(struct regime *regime, uint64_t records)
{
    uint64_t cost =
        (regime->stamps.searches - regime->searches) * SEARCH_COST + regime->bulk * BULK_COST;
    regime->credit += (int64_t)records * regime->gain - (int64_t)cost;
    regime->credit = regime->credit < MOST_CREDIT ? regime->credit : MOST_CREDIT;
    regime->searches = regime->stamps.searches;
    regime->bulk = 0;
    if (regime->credit < 0 || regime->stamps.now > LATEST_TIME)
        regime_use_sieve(regime);
}

void regime_review(struct regime *regime, uint64_t records)
{
    regime->records += records;
    if (regime->sieve->stamps)
        review_stamps(regime, records);
    else if (regime->records >= (uint64_t)SHORTEST_WAIT << regime->setbacks)
        review_sieve(regime);
}
