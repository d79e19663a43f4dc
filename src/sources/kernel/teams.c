#include "sources/kernel/teams.h"

#include <linux/perf_event.h>
#include <papi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/error.h"
#include "sources/kernel/calls.h"

/* Real-time signals queue up while a thread blocks them, and when the queue is full the kernel
 * sends SIGIO, which kills. So an alarm falls silent after this many, until they are handled. */
enum { SIGNAL_RATION = 256 };
enum { MOST_SLACK_NS = 20000 };

bool teams_are_parents(const struct teams *teams)
{
    return teams->process != getpid();
}

void teams_close(struct teams *teams)
{
    for (size_t i = teams->member_count; i-- > 0;) {
        if (teams->members[i].page && !teams_are_parents(teams))
            kernel_unmap(teams->members[i].page, 0);
        kernel_close(teams->members[i].descriptor);
    }
    free(teams->members);
    free(teams->list);
    *teams = (struct teams){0};
}

int team_enable(struct team *team)
{
    int leader = team->members->descriptor;
    if (!team->threshold || team->rationed)
        return -kernel_control(leader, PERF_EVENT_IOC_ENABLE, 0);
    team->rationed = true;
    return -kernel_control(leader, PERF_EVENT_IOC_REFRESH, SIGNAL_RATION);
}

/* The team whose enabled time stands for all core types is enabled last, and read and disabled
 * first. Its time then exceeds the sum of their running times only by what was really missed. */
void teams_enable(struct teams *teams)
{
    if (teams_are_parents(teams))
        return;
    teams->refusal = 0;
    for (size_t i = teams->count; i-- > 0 && !teams->refusal;)
        teams->refusal = team_enable(&teams->list[i]);
}

void teams_disable(struct teams *teams)
{
    if (teams_are_parents(teams))
        return;
    for (size_t i = 0; i < teams->count; i++)
        kernel_control(teams->list[i].members->descriptor, PERF_EVENT_IOC_DISABLE, 0);
}

static int read_failure(long result)
{
    if (result == 0)
        return fail(PAPI_ECLOST, "another user of the hardware counters took them while the set "
                                 "was running, so its counts are incomplete; stop that profiler or "
                                 "event set, count fewer events, or use PAPI_set_multiplex");
    return fail(PAPI_ESYS, "a counter's file descriptor cannot be read; the program must not close "
                           "descriptors that it did not open");
}

static int add_team(const struct team *team, struct reading *readings)
{
    uint64_t size_and_counts[1 + team->size];
    long result = kernel_read(team->members->descriptor, size_and_counts, sizeof size_and_counts);
    if (result != (long)sizeof size_and_counts)
        return read_failure(result);
    for (size_t i = 0; i < team->size; i++)
        if (team->members[i].adds_count)
            readings[team->members[i].counter].count += size_and_counts[1 + i];
    return PAPI_OK;
}

static int add_member(const struct member *member, bool timed, struct reading *readings)
{
    struct reading part;
    long result = kernel_read(member->descriptor, &part, sizeof part);
    if (result != (long)sizeof part)
        return read_failure(result);
    struct reading *sum = &readings[member->counter];
    sum->count += member->adds_count ? part.count : 0;
    sum->enabled_ns += timed && member->adds_enabled ? part.enabled_ns : 0;
    sum->running_ns += timed ? part.running_ns : 0;
    return PAPI_OK;
}

static int add_members(const struct team *team, bool timed, struct reading *readings)
{
    int status = PAPI_OK;
    for (size_t i = 0; i < team->size && status == PAPI_OK; i++)
        status = add_member(&team->members[i], timed, readings);
    return status;
}

/* Some kernels lose a moment whenever they reschedule a thread's events. */
static bool ran_throughout(const struct reading *reading)
{
    uint64_t slack = reading->running_ns / 1024;
    return reading->enabled_ns <=
           reading->running_ns + (slack < MOST_SLACK_NS ? slack : MOST_SLACK_NS);
}

void teams_settle_times(struct reading *readings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ran_throughout(&readings[i]))
            readings[i].enabled_ns = readings[i].running_ns;
}

int teams_read(const struct teams *teams, struct reading *readings)
{
    memset(readings, 0, teams->counter_count * sizeof *readings);
    for (const struct team *team = teams->list; team < teams->list + teams->count; team++) {
        if (team->threshold)
            continue;
        int status = teams->read_singly ? add_members(team, teams->timed, readings)
                                        : add_team(team, readings);
        if (status != PAPI_OK)
            return status;
    }
    if (teams->timed)
        teams_settle_times(readings, teams->counter_count);
    return PAPI_OK;
}

bool teams_hold_counters(const struct teams *teams)
{
    for (const struct team *team = teams->list; team < teams->list + teams->count; team++) {
        uint64_t values[3 + team->size];
        bool pinned = !teams->timed || team->threshold;
        if (pinned && kernel_read(team->members->descriptor, values, sizeof values) == 0)
            return false;
    }
    return true;
}
