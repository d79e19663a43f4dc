/* A group's open teams, their place in the queue for the counters, and the way to read them.
 * Arming replaces the whole. */
#ifndef PAPILLON_SOURCES_KERNEL_HARDWARE_SEAT_H
#define PAPILLON_SOURCES_KERNEL_HARDWARE_SEAT_H

#include "sources/kernel/caller.h"
#include "sources/kernel/hardware/turns.h"
#include "sources/kernel/hardware/user_read.h"

struct seat {
    /* Who may read in user space, one pinned team or any others; else NO_CALLER. */
    uint64_t reader, teams_reader;
    struct teams teams;
    struct turn turn;
    uint64_t undecided_reader; /* becomes one of the above, or not, once the teams are enabled */
};

/* Opens the teams, if they can ever run. `owner` may then read them in user space, if that pays. */
int seat_take(struct seat *seat, struct teams_request *request, uint64_t owner);
void seat_close(struct seat *seat);

/* Whether these counters, together, could count the calling thread. */
int seat_rehearse(const struct counter_spec *counters, size_t count);

/* Before the teams are enabled, and after. */
void seat_map_pages(struct seat *seat);
void seat_choose_how_to_read(struct seat *seat);

bool spec_is_on_core(const struct counter_spec *spec);

static inline bool seat_read_quickly(const struct seat *seat, struct reading *readings)
{
    return __builtin_expect(seat->reader == caller_serial && user_read_team(&seat->teams, readings),
                            1);
}

static inline int seat_read_slowly(struct seat *seat, struct reading *readings)
{
    return seat->teams_reader == caller_serial ? user_read_teams(&seat->teams, readings)
                                               : teams_read(&seat->teams, readings);
}

#endif
