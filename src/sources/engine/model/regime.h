/* Chooses between the sieve and the stamps, by what each would cost on the latest records. */
#ifndef PAPILLON_ENGINE_REGIME_H
#define PAPILLON_ENGINE_REGIME_H

#include "repeats.h"

struct regime {
    struct sieve *sieve;
    struct repeats *repeats;
    uint64_t records;                /* since the last choice */
    unsigned setbacks;               /* each doubles the wait for the next */
    uint64_t kept, misses, searches; /* as they stood at the last choice, or review */
    uint64_t bulk;                   /* accesses in loops and strings since then */
    int64_t gain, credit;            /* of the stamps: for each record, and so far */
    struct stamps stamps;
};

/* After so many more records. */
void regime_review(struct regime *regime, uint64_t records);
/* Before one record that stands for so many accesses. */
void regime_expect(struct regime *regime, uint64_t accesses);

/* Does nothing if the geometry rules them out. */
void regime_use_stamps(struct regime *regime);
void regime_use_sieve(struct regime *regime);

#endif
