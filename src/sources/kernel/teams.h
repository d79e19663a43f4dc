/* The descriptors behind a group. A team is what the kernel calls a group: events that it
 * schedules together and that one read() returns. One counter may have a member in many teams,
 * by thread, type of core or socket, and is their sum.
 *
 * Teams are pinned where they can be: the kernel then either counts all the time or reports a
 * loss. Multiplexed and inherited teams cannot be, and come with their times instead. */
#ifndef PAPILLON_SOURCES_KERNEL_TEAMS_H
#define PAPILLON_SOURCES_KERNEL_TEAMS_H

#include "sources/source.h"

struct perf_event_mmap_page;

struct member {
    const struct perf_event_mmap_page *page; /* NULL unless mapped */
    int descriptor;
    uint32_t counter;
    bool adds_count;   /* false for a stand-in, which is there to tell the time */
    bool adds_enabled; /* true for one type of core only, since all are enabled at once */
};

struct team {
    struct member *members; /* the first leads */
    size_t size;
    uint64_t threshold;    /* of a team that is only an alarm */
    bool rationed;         /* the alarm has been given its ration of signals */
    uint32_t checked_lock; /* for hardware/user_read.c */
};

struct teams {
    struct member *members;
    struct team *list;
    size_t member_count, count, counter_count;
    pid_t process;
    int refusal; /* the errno value of the latest teams_enable(), or 0 */
    bool read_singly, timed;
};

struct teams_request {
    const struct counter_spec *counters;
    size_t count;
    struct scope scope;
    pid_t caller;               /* whom scope.attached == 0 stands for */
    const uint64_t *thresholds; /* one per counter, or NULL */
    bool alarms_in_counters;    /* else each alarm takes a counter of its own */
    bool for_user_reads;
};

/* They open disabled. Nothing is left open on failure. */
int teams_open(struct teams *teams, const struct teams_request *request);
void teams_close(struct teams *teams);

/* Enabling also revives a team that has lost its counters. In a forked child both do nothing. */
void teams_enable(struct teams *teams);
void teams_disable(struct teams *teams);
int team_enable(struct team *team); /* 0, or an errno value */

int teams_read(const struct teams *teams, struct reading *readings);
void teams_settle_times(struct reading *readings, size_t count);
/* Whether each pinned team is still counting. Leaves no message. */
bool teams_hold_counters(const struct teams *teams);

/* Whether this process inherited the descriptors, but not the mappings, through fork. */
bool teams_are_parents(const struct teams *teams);

#endif
