/* Software counters take no room, so they stay enabled from open to close. Each is read from
 * perf_event if that is allowed, and else from the kernel's accounts. A thread that reads its own
 * often goes by its last real reading for as long as nothing has happened to it. */
#include "sources/kernel/software/group.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/error.h"
#include "host/lines.h"
#include "host/own_cost.h"
#include "sources/kernel/alarms.h"
#include "sources/kernel/caller.h"
#include "sources/kernel/calls.h"
#include "sources/kernel/kernel.h"
#include "sources/kernel/refusal.h"
#include "sources/kernel/software/accounts.h"
#include "sources/kernel/software/anchors.h"
#include "sources/kernel/software/lull.h"
#include "sources/kernel/spec.h"

enum {
    READS_BEFORE_LULL = 32, /* which cost about as much as opening and closing one */
    RECALLS_THAT_PAY = LULL_MOST_FAULTS * 3 / 4,
    BACKOFF_STEP = 3,
    MOST_BACKOFF = 9,
    LONGEST_LULL_NS = 1000000, /* the wall clock and the scheduler's drift apart */
    ACCOUNTED = -1,
};

struct tally {
    uint64_t event;
    int slot;        /* among the teams' counters, or ACCOUNTED */
    uint64_t recent; /* the kernel's count when the lull began */
    uint64_t bias;   /* joins each region's counts on to the last one's */
    _Atomic uint64_t latest;
};

struct software_group {
    struct group base;
    uint64_t owner; /* NO_CALLER if it counts another thread */
    pid_t process;
    bool running, has_clock, watches_own_faults, is_thread_watcher;

    struct lull lull;
    unsigned reads_until_lull; /* 0 for never */
    unsigned lull_backoff;
    int fault_domain;
    bool tells_faults_apart; /* by kind or mode, which the lull cannot */
    volatile bool in_snapshot;
    uint32_t recent_switches;
    uint64_t recent_faults, recent_ns, recalls;
    uint64_t faults_to_ask_at;           /* 0 if there is no recent reading */
    _Atomic uint64_t own_ns, own_faults; /* as the owner last saw them */

    struct accounts accounts;
    unsigned accounted_events;
    struct teams teams;
    struct teams_request request;
    struct counter_spec *specs;
    uint64_t *thresholds;
    int signal;

    size_t count;
    struct tally tallies[];
};

static bool is_minor_fault(uint64_t event)
{
    return event == PERF_COUNT_SW_PAGE_FAULTS || event == PERF_COUNT_SW_PAGE_FAULTS_MIN;
}

static bool is_fault(uint64_t event)
{
    return is_minor_fault(event) || event == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
}

static int domain_of(const struct counter_spec *counter, const struct scope *scope)
{
    return counter->domain ? counter->domain : scope->domain;
}

static bool covers_many_threads(const struct scope *scope)
{
    return scope->inherit || scope->granularity != PAPI_GRN_THR;
}

static int ask_kernel(const struct software_group *group, struct reading *readings)
{
    struct reading from_teams[group->count + 1];
    uint64_t accounted[PERF_COUNT_SW_MAX];
    int status = teams_read(&group->teams, from_teams);
    if (status != PAPI_OK)
        return status;
    if (group->accounted_events && !accounts_read(&group->accounts, group->accounted_events,
                                                  group->owner == caller_serial, accounted))
        return fail(PAPI_ECLOST,
                    "thread %d is gone, and without the right to use perf_event its counts went "
                    "with it; read them before it is reaped, or lower kernel.perf_event_paranoid",
                    (int)group->accounts.thread);
    for (size_t i = 0; i < group->count; i++) {
        const struct tally *tally = &group->tallies[i];
        readings[i].count =
            tally->slot == ACCOUNTED ? accounted[tally->event] : from_teams[tally->slot].count;
    }
    return PAPI_OK;
}

static bool recall(struct software_group *group, struct reading *readings)
{
    uint64_t elapsed = group->has_clock ? clock_real_ns() - group->recent_ns : 0;
    uint64_t faults = lull_faults(&group->lull);
    if (elapsed > LONGEST_LULL_NS || faults >= group->faults_to_ask_at ||
        lull_switches(&group->lull) != group->recent_switches)
        return false;
    for (size_t i = 0; i < group->count; i++) {
        const struct tally *tally = &group->tallies[i];
        readings[i].count = tally->recent + (software_is_clock(tally->event) ? elapsed : 0) +
                            (is_fault(tally->event) ? faults - group->recent_faults : 0);
    }
    group->recalls++;
    return true;
}

/* A lull that cost more than it saved is tried ever more rarely. */
static void end_lull(struct software_group *group)
{
    lull_close(&group->lull);
    if (group->recalls >= RECALLS_THAT_PAY)
        group->lull_backoff = 0;
    else if (group->lull_backoff < MOST_BACKOFF)
        group->lull_backoff += BACKOFF_STEP;
    group->reads_until_lull = (unsigned)READS_BEFORE_LULL << group->lull_backoff;
    group->recalls = 0;
}

/* A fault during the reading may be in it or not, so such a reading is not built on. */
static int ask_and_remember(struct software_group *group, struct reading *readings)
{
    uint64_t faults = group->recent_faults = lull_faults(&group->lull);
    group->recent_switches = lull_switches(&group->lull);
    group->faults_to_ask_at = 0;
    int status = ask_kernel(group, readings);
    if (faults >= LULL_MOST_FAULTS)
        end_lull(group);
    if (status != PAPI_OK || !group->lull.page || faults != lull_faults(&group->lull))
        return status;
    group->recent_ns = clock_real_ns();
    group->faults_to_ask_at = group->tells_faults_apart ? faults + 1 : LULL_MOST_FAULTS;
    for (size_t i = 0; i < group->count; i++)
        group->tallies[i].recent = readings[i].count;
    return PAPI_OK;
}

/* Only the owner may use the lull, and not from a handler that interrupted its use. */
static int read_counts(struct software_group *group, struct reading *readings)
{
    if (group->owner != caller_serial || group->in_snapshot)
        return ask_kernel(group, readings);
    group->in_snapshot = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (group->reads_until_lull && --group->reads_until_lull == 0)
        lull_open(&group->lull, group->fault_domain);
    int status = !group->lull.page         ? ask_kernel(group, readings)
                 : recall(group, readings) ? PAPI_OK
                                           : ask_and_remember(group, readings);
    atomic_signal_fence(memory_order_seq_cst);
    group->in_snapshot = false;
    return status;
}

static struct own_cost engines_share(struct software_group *group)
{
    const struct scope *scope = &group->request.scope;
    if (!(group->has_clock || group->watches_own_faults) || scope->attached || scope->cpu >= 0 ||
        scope->granularity == PAPI_GRN_SYS)
        return (struct own_cost){0};
    if (covers_many_threads(scope))
        return own_cost_so_far(true);
    if (group->owner != caller_serial)
        return (struct own_cost){group->own_ns, group->own_faults};
    struct own_cost cost = own_cost_so_far(false);
    atomic_store_explicit(&group->own_ns, cost.cpu_ns, memory_order_relaxed);
    atomic_store_explicit(&group->own_faults, cost.page_faults, memory_order_relaxed);
    return cost;
}

/* The engine's share is an estimate, so the rest may dip; the count then waits for it. */
static uint64_t advance(struct tally *tally, uint64_t count, bool starting)
{
    uint64_t latest = atomic_load_explicit(&tally->latest, memory_order_relaxed);
    if (starting)
        tally->bias = latest - count;
    count += tally->bias;
    while ((int64_t)(count - latest) > 0)
        if (atomic_compare_exchange_weak(&tally->latest, &latest, count))
            return count;
    return latest;
}

static int take_snapshot(struct software_group *group, struct reading *readings, bool starting)
{
    struct own_cost share = starting ? engines_share(group) : (struct own_cost){0};
    int status = read_counts(group, readings);
    if (status != PAPI_OK)
        return status;
    if (!starting)
        share = engines_share(group);
    for (size_t i = 0; i < group->count; i++) {
        struct tally *tally = &group->tallies[i];
        uint64_t own = software_is_clock(tally->event) ? share.cpu_ns
                       : is_minor_fault(tally->event)  ? share.page_faults
                                                       : 0;
        readings[i] = (struct reading){.count = advance(tally, readings[i].count - own, starting)};
    }
    return PAPI_OK;
}

static int snapshot(struct group *base, struct reading *readings)
{
    return take_snapshot((struct software_group *)base, readings, false);
}

static void count_as_open_watcher(const struct software_group *group, int change)
{
    if (!group->watches_own_faults)
        return;
    own_cost_fault_watchers += change;
    if (covers_many_threads(&group->request.scope))
        own_cost_wide_watchers += change;
}

/* A group that another thread stops stays in its owner's count, which only costs time. */
static void watch_thread(struct software_group *group, bool on)
{
    if (!group->watches_own_faults || group->is_thread_watcher == on ||
        group->owner != caller_serial)
        return;
    group->is_thread_watcher = on;
    own_cost_thread_watchers += on ? 1 : -1;
}

static void set_alarms(struct software_group *group, bool on)
{
    group->running = on;
    if (!group->request.thresholds)
        return;
    if (on)
        alarms_rewind(&group->teams, &group->request);
    alarms_switch(&group->teams, on);
}

int software_start(struct group *base, struct reading *readings)
{
    struct software_group *group = (struct software_group *)base;
    set_alarms(group, true);
    int status = take_snapshot(group, readings, true);
    if (status == PAPI_OK)
        watch_thread(group, true);
    else
        set_alarms(group, false);
    return status;
}

int software_stop(struct group *base, struct reading *readings)
{
    struct software_group *group = (struct software_group *)base;
    watch_thread(group, false);
    int status = snapshot(base, readings);
    set_alarms(group, false);
    return status;
}

static int open_teams(struct software_group *group)
{
    int status = group->request.count ? teams_open(&group->teams, &group->request) : PAPI_OK;
    int error = 0;
    for (size_t i = 0; i < group->teams.count && !error; i++)
        if (!group->teams.list[i].threshold)
            error = team_enable(&group->teams.list[i]);
    if (error)
        teams_close(&group->teams);
    return error ? refusal_to_enable(error) : status;
}

enum fallback { FOR_NOTHING, FOR_SCHEDULING, FOR_EVERYTHING };

static bool has_account(const struct counter_spec *counter, const struct scope *scope)
{
    return counter->cpu < 0 &&
           (!is_fault(counter->config[0]) ||
            (domain_of(counter, scope) & PAPI_DOM_USER && accounts_have_faults()));
}

static bool divide(struct software_group *group, const struct counter_spec *counters,
                   enum fallback fallback)
{
    group->request.count = group->accounted_events = 0;
    for (size_t i = 0; i < group->count; i++) {
        uint64_t event = counters[i].config[0];
        bool accounted = fallback == FOR_EVERYTHING ||
                         (fallback == FOR_SCHEDULING && software_is_scheduling(event));
        group->tallies[i].slot = accounted ? ACCOUNTED : (int)group->request.count;
        group->accounted_events |= (unsigned)accounted << event;
        if (accounted && !has_account(&counters[i], &group->request.scope))
            return false;
        if (!accounted)
            group->specs[group->request.count++] = counters[i];
    }
    uint64_t counts[PERF_COUNT_SW_MAX];
    return !group->accounted_events || (accounts_open(&group->accounts, &group->request.scope) &&
                                        accounts_read(&group->accounts, group->accounted_events,
                                                      group->owner == caller_serial, counts));
}

/* If the accounts cannot stand in, perf_event's refusal is the one to report. */
static int open_counters(struct software_group *group, const struct counter_spec *counters)
{
    int status = PAPI_EPERM;
    for (int fallback = FOR_NOTHING; fallback <= FOR_EVERYTHING; fallback++) {
        bool refused = status == PAPI_EPERM || status == PAPI_ENOSUPP || status == PAPI_ENOEVNT;
        if (!refused || !divide(group, counters, fallback))
            break;
        status = open_teams(group);
    }
    return status;
}

static void note_fault(struct software_group *group, uint64_t event, int domain)
{
    group->fault_domain |= domain;
    group->tells_faults_apart |= event != PERF_COUNT_SW_PAGE_FAULTS ||
                                 (domain & (PAPI_DOM_USER | PAPI_DOM_KERNEL)) != PAPI_DOM_USER;
}

static bool is_patched_in(const struct tally *tally)
{
    return tally->slot != ACCOUNTED && !software_is_clock(tally->event);
}

static void note_needs(struct software_group *group, const struct counter_spec *counters)
{
    const struct scope *scope = &group->request.scope;
    bool lull_sees_all = !scope->attached && !covers_many_threads(scope) && scope->cpu < 0;
    for (size_t i = 0; i < group->count; i++) {
        uint64_t event = group->tallies[i].event = counters[i].config[0];
        group->has_clock |= software_is_clock(event);
        group->watches_own_faults |= is_minor_fault(event) && !scope->attached;
        if (is_fault(event))
            note_fault(group, event, domain_of(&counters[i], scope));
        if (is_patched_in(&group->tallies[i]))
            anchors_note_open(event);
        lull_sees_all &=
            counters[i].cpu < 0 &&
            (is_fault(event) ? group->tallies[i].slot != ACCOUNTED
                             : software_is_clock(event) || software_is_scheduling(event));
    }
    group->reads_until_lull = lull_sees_all ? READS_BEFORE_LULL : 0;
    count_as_open_watcher(group, 1);
}

int software_open(const struct counter_spec *counters, size_t count, const struct scope *scope,
                  struct group **opened)
{
    struct software_group *group = lines_new(
        sizeof *group + count * (sizeof(struct tally) + sizeof *counters + sizeof(uint64_t)));
    if (!group)
        return refusal_no_memory();
    group->base = (struct group){.source = &software_source, .snapshot = snapshot};
    group->owner = scope->attached ? NO_CALLER : caller_identify();
    group->process = getpid();
    group->count = count;
    group->specs = (struct counter_spec *)(group->tallies + count);
    group->thresholds = (uint64_t *)(group->specs + count);
    group->request = (struct teams_request){
        .counters = group->specs, .scope = *scope, .caller = kernel_thread_id()};
    group->request.scope.multiplex = false;
    int status = open_counters(group, counters);
    if (status != PAPI_OK) {
        free(group);
        return status;
    }
    note_needs(group, counters);
    *opened = &group->base;
    return PAPI_OK;
}

void software_close(struct group *base)
{
    struct software_group *group = (struct software_group *)base;
    bool is_own = group->process == getpid();
    if (is_own)
        lull_close(&group->lull);
    for (size_t i = 0; is_own && i < group->count; i++)
        if (is_patched_in(&group->tallies[i]))
            anchors_note_close(group->tallies[i].event);
    teams_close(&group->teams);
    watch_thread(group, false);
    count_as_open_watcher(group, -1);
    free(group);
}

/* The old teams go only once the new ones are there. */
static int reopen_teams(struct software_group *group, int signal)
{
    struct teams old = group->teams;
    alarms_request(&group->request, group->thresholds);
    int status = open_teams(group);
    if (status == PAPI_OK)
        status = alarms_connect(&group->teams, &group->request, signal);
    teams_close(status == PAPI_OK ? &old : &group->teams);
    if (status != PAPI_OK)
        group->teams = old;
    group->faults_to_ask_at = 0;
    return status;
}

int software_arm(struct group *base, size_t counter, uint64_t threshold, int signal)
{
    struct software_group *group = (struct software_group *)base;
    int slot = group->tallies[counter].slot;
    if (!threshold && (slot == ACCOUNTED || !group->thresholds[slot]))
        return PAPI_OK;
    if (slot == ACCOUNTED)
        return fail(PAPI_ENOSUPP, "this event comes from getrusage or a clock here, and cannot "
                                  "signal; use PAPI_OVERFLOW_FORCE_SW");
    int status = alarms_check_scope(&group->request.scope);
    if (status != PAPI_OK)
        return status;
    uint64_t previous = group->thresholds[slot];
    group->thresholds[slot] = threshold;
    group->signal = threshold ? signal : group->signal;
    status = reopen_teams(group, group->signal);
    if (status != PAPI_OK) {
        group->thresholds[slot] = previous;
        alarms_request(&group->request, group->thresholds);
    }
    return status;
}

unsigned software_overflows(struct group *base, size_t counter, const siginfo_t *info)
{
    struct software_group *group = (struct software_group *)base;
    int slot = group->tallies[counter].slot;
    return slot == ACCOUNTED ? 0 : alarms_rung(&group->teams, (size_t)slot, info, group->running);
}
