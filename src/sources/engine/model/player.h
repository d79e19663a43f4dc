/* Plays lines and loops through the levels: a loop by its plan if it has one. */
#ifndef PAPILLON_ENGINE_PLAYER_H
#define PAPILLON_ENGINE_PLAYER_H

#include "cascade.h"
#include "plans.h"

struct player {
    struct cascade cascade;
    struct track lookups[LOOP_MAX_STREAMS]; /* each track's first, and its advance in a period */
    struct round lean, other;
    struct sieve sieve; /* for passes that no plan covers */
    struct feed_room room;
    struct plans plans;
};

/* In zeroed memory. */
void player_init(struct player *player, const struct level *levels, const struct zones *zoning,
                 unsigned shift, unsigned classes);
/* The loop stays in range. */
void player_take_loop(struct player *player, const struct loop *loop);

#endif
