/* Teams that their own thread reads in user space. */
#ifndef PAPILLON_SOURCES_KERNEL_HARDWARE_USER_READ_H
#define PAPILLON_SOURCES_KERNEL_HARDWARE_USER_READ_H

#include "sources/kernel/hardware/registers.h"
#include "sources/kernel/teams.h"

/* For teams that are a single one. */
static inline bool user_read_team(const struct teams *teams, struct reading *readings)
{
    const struct member *member = teams->members, *end = member + teams->member_count;
    do {
        uint64_t count;
        if (!register_read(member->page, false, &count))
            return false;
        *readings++ = (struct reading){.count = count};
    } while (++member < end);
    return true;
}

/* For a team per type of core, or per multiplexed counter. Falls back on read() by itself. */
int user_read_teams(struct teams *teams, struct reading *readings);

/* Whether multiplexed teams can be read so. Before Linux 5.15 the page of a waiting event did not
 * learn that its thread had been off the CPU. */
bool user_read_knows_times(void);

/* Call it before the teams are first enabled: a page mapped later can have a wrong offset. */
bool user_read_map(struct teams *teams);

/* Whether, on enabled teams, user-space reads agree with the kernel's and are the faster. */
bool user_read_pays(const struct teams *teams);

#endif
