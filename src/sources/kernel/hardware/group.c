#include "sources/kernel/hardware/group.h"

#include <stdlib.h>
#include <string.h>

#include "host/error.h"
#include "host/lines.h"
#include "sources/kernel/alarms.h"
#include "sources/kernel/caller.h"
#include "sources/kernel/calls.h"
#include "sources/kernel/hardware/turns.h"
#include "sources/kernel/hardware/user_read.h"
#include "sources/kernel/kernel.h"
#include "sources/kernel/pmus.h"
#include "sources/kernel/refusal.h"
#include "sources/kernel/spec.h"

/* Open teams and their place in the queue. Arming replaces the whole. */
struct seat {
    /* Who may read in user space, one pinned team or any others; else NO_CALLER. */
    uint64_t reader, teams_reader;
    struct teams teams;
    struct turn turn;
    uint64_t undecided_reader; /* becomes one of the above, or not, once the teams are enabled */
};

struct hardware_group {
    struct group base;
    struct seat seat;
    struct teams_request request;
    uint64_t owner, strays_at_start;
    uint64_t *thresholds;
    int signal;
    struct counter_spec counters[];
};

static struct seat *seat_of(struct group *base)
{
    return &((struct hardware_group *)base)->seat;
}

static bool is_on_core(const struct counter_spec *spec)
{
    const struct pmu *pmu = spec->flags & SPEC_EVERY_CORE ? NULL : pmu_of_type(spec->type);
    return !pmu || pmu->is_core;
}

static bool counts_one_thread(const struct scope *scope)
{
    return scope->granularity == PAPI_GRN_THR && !scope->inherit;
}

/* Enabling such teams here and now shows whether they fit. */
static bool is_pinned_to_caller(const struct teams_request *request)
{
    const struct scope *scope = &request->scope;
    return counts_one_thread(scope) && !scope->attached && scope->cpu < 0 && !scope->multiplex;
}

static bool is_in_callers_registers(const struct teams_request *request)
{
    const struct scope *scope = &request->scope;
    for (size_t i = 0; i < request->count; i++)
        if (request->counters[i].cpu >= 0 || !is_on_core(&request->counters[i]))
            return false;
    return request->count && counts_one_thread(scope) && !scope->attached && scope->cpu < 0 &&
           !request->thresholds && (!scope->multiplex || user_read_knows_times());
}

static void seat_join(struct seat *seat, const struct teams_request *request)
{
    const struct scope *scope = &request->scope;
    pid_t thread = scope->attached ? scope->attached : request->caller;
    bool one_thread = scope->granularity == PAPI_GRN_THR && (scope->attached || !scope->inherit);
    seat->turn = (struct turn){.thread = one_thread ? thread : ANY_THREAD,
                               .resident = request->for_user_reads && !scope->multiplex,
                               .teams = &seat->teams};
    turn_join(&seat->turn);
}

static void seat_close(struct seat *seat)
{
    turn_quit(&seat->turn);
    teams_close(&seat->teams);
    seat->reader = seat->teams_reader = seat->undecided_reader = NO_CALLER;
    seat->turn.state = TURN_PARKED;
}

/* A large multiplexed set is reopened for each event added, so its pages wait for its start. */
static void map_pages(struct seat *seat)
{
    if (seat->undecided_reader == caller_serial && !seat->teams.members->page &&
        !user_read_map(&seat->teams))
        seat->undecided_reader = NO_CALLER;
}

static int seat_open(struct seat *seat, const struct teams_request *request, uint64_t owner)
{
    if (!pmus_known())
        return fail_descriptors();
    int status = teams_open(&seat->teams, request);
    if (status != PAPI_OK)
        return status;
    seat->reader = seat->teams_reader = NO_CALLER;
    seat->undecided_reader = request->for_user_reads ? owner : NO_CALLER;
    seat_join(seat, request);
    if (!is_pinned_to_caller(request))
        return PAPI_OK;
    map_pages(seat);
    status = turn_rehearse(&seat->turn);
    if (status != PAPI_OK)
        seat_close(seat);
    return status;
}

static void choose_how_to_read(struct seat *seat)
{
    if (seat->undecided_reader != caller_serial || seat->turn.state == TURN_PARKED)
        return;
    if (user_read_pays(&seat->teams))
        *(seat->teams.count == 1 && !seat->teams.timed ? &seat->reader : &seat->teams_reader) =
            caller_serial;
    seat->undecided_reader = NO_CALLER;
}

/* The kernel checks a team against an empty PMU, so only enabling it shows what the watchdog and
 * others have left. A group that counts elsewhere is tried on the caller instead. */
static int rehearse_on_caller(struct teams_request request)
{
    struct counter_spec *counters = calloc(request.count, sizeof *counters);
    if (!counters)
        return refusal_no_memory();
    size_t count = 0;
    for (size_t i = 0; i < request.count; i++) {
        bool shares_its_cpu = request.counters[i].cpu == request.counters[0].cpu;
        if (!is_on_core(&request.counters[i]) || shares_its_cpu) {
            counters[count] = request.counters[i];
            counters[count++].cpu = -1;
        }
    }
    request.thresholds = count == request.count ? request.thresholds : NULL;
    request.counters = counters;
    request.count = count;
    request.scope = scope_of_caller();
    request.caller = kernel_thread_id();
    struct seat seat;
    int status = seat_open(&seat, &request, NO_CALLER);
    if (status == PAPI_OK)
        seat_close(&seat);
    free(counters);
    return status;
}

int hardware_rehearse(const struct counter_spec *counters, size_t count)
{
    return rehearse_on_caller((struct teams_request){.counters = counters, .count = count});
}

static int take_seat(struct hardware_group *group)
{
    struct teams_request *request = &group->request;
    request->for_user_reads = is_in_callers_registers(request);
    if (request->count && !is_pinned_to_caller(request) && !request->scope.multiplex) {
        int status = rehearse_on_caller(*request);
        if (status != PAPI_OK)
            return status;
    }
    int status = seat_open(&group->seat, request, group->owner);
    if (status == PAPI_OK)
        choose_how_to_read(&group->seat);
    return status;
}

static int read_slowly(struct seat *seat, struct reading *readings)
{
    return seat->teams_reader == caller_serial ? user_read_teams(&seat->teams, readings)
                                               : teams_read(&seat->teams, readings);
}

static uint64_t strays_in(const struct hardware_group *group, const struct reading *readings)
{
    uint64_t strays = 0;
    for (size_t i = 0; i < group->request.count; i++)
        strays += group->counters[i].flags & SPEC_TRIPWIRE ? readings[i].count : 0;
    return strays;
}

/* A group with a tripwire has several teams, so it always comes this way. */
__attribute__((noinline)) static int snapshot_slowly(struct group *base, struct reading *readings)
{
    struct hardware_group *group = (struct hardware_group *)base;
    int status = read_slowly(&group->seat, readings);
    if (status == PAPI_OK && strays_in(group, readings) != group->strays_at_start)
        return fail(PAPI_ECLOST,
                    "the thread ran on a type of core that cannot count one of these presets; keep "
                    "it off those cores, as with taskset, for as long as it is counted");
    return status;
}

static inline bool read_quickly(const struct seat *seat, struct reading *readings)
{
    return __builtin_expect(seat->reader == caller_serial && user_read_team(&seat->teams, readings),
                            1);
}

static int snapshot(struct group *base, struct reading *readings)
{
    return read_quickly(seat_of(base), readings) ? PAPI_OK : snapshot_slowly(base, readings);
}

int hardware_open(const struct counter_spec *counters, size_t count, const struct scope *scope,
                  struct group **opened)
{
    struct hardware_group *group =
        lines_new(sizeof *group + count * (sizeof *counters + sizeof *group->thresholds));
    if (!group)
        return refusal_no_memory();
    memcpy(group->counters, counters, count * sizeof *counters);
    group->thresholds = (uint64_t *)(group->counters + count);
    group->base = (struct group){.source = &hardware_source, .snapshot = snapshot};
    group->owner = caller_identify();
    group->request = (struct teams_request){
        .counters = group->counters, .count = count, .scope = *scope, .caller = kernel_thread_id()};
    int status = take_seat(group);
    if (status == PAPI_OK)
        *opened = &group->base;
    else
        free(group);
    return status;
}

/* An idle resident may have lost its counters to someone who has since gone. */
static int enable_and_read(struct hardware_group *group, struct reading *readings)
{
    struct seat *seat = &group->seat;
    if (seat->turn.state != TURN_PARKED && read_slowly(seat, readings) == PAPI_OK)
        return PAPI_OK;
    alarms_rewind(&seat->teams, &group->request);
    map_pages(seat);
    int status = turn_take(&seat->turn);
    if (status != PAPI_OK)
        return status;
    choose_how_to_read(seat);
    status = read_quickly(seat, readings) ? PAPI_OK : read_slowly(seat, readings);
    if (status != PAPI_OK)
        turn_end(&seat->turn);
    return status;
}

__attribute__((noinline)) static int start_slowly(struct group *base, struct reading *readings)
{
    struct hardware_group *group = (struct hardware_group *)base;
    int status = enable_and_read(group, readings);
    if (status == PAPI_OK)
        group->strays_at_start = strays_in(group, readings);
    return status;
}

int hardware_start(struct group *base, struct reading *readings)
{
    struct seat *seat = seat_of(base);
    if (turn_change(&seat->turn.state, TURN_IDLE, TURN_RUNNING) && read_quickly(seat, readings))
        return PAPI_OK;
    return start_slowly(base, readings);
}

__attribute__((noinline)) static int stop_slowly(struct group *base, struct reading *readings)
{
    int status = snapshot(base, readings);
    turn_end(&seat_of(base)->turn);
    return status;
}

int hardware_stop(struct group *base, struct reading *readings)
{
    struct seat *seat = seat_of(base);
    if (read_quickly(seat, readings) && turn_change(&seat->turn.state, TURN_RUNNING, TURN_IDLE))
        return PAPI_OK;
    return stop_slowly(base, readings);
}

bool hardware_registers(struct group *base, struct registers *registers)
{
    struct seat *seat = seat_of(base);
    if (seat->reader != caller_serial || seat->teams.member_count > MOST_REGISTERS)
        return false;
    registers->turn = &seat->turn.state;
    for (size_t i = 0; i < seat->teams.member_count; i++)
        registers->pages[i] = seat->teams.members[i].page;
    return true;
}

void hardware_close(struct group *base)
{
    seat_close(seat_of(base));
    free(base);
}

static int reseat(struct hardware_group *group)
{
    struct teams_request *request = &group->request;
    seat_close(&group->seat);
    alarms_request(request, group->thresholds);
    int status = take_seat(group);
    if (status == PAPI_ECNFLCT && request->thresholds && counts_one_thread(&request->scope)) {
        request->alarms_in_counters = true;
        status = take_seat(group);
    }
    return status == PAPI_OK ? alarms_connect(&group->seat.teams, request, group->signal) : status;
}

int hardware_arm(struct group *base, size_t counter, uint64_t threshold, int signal)
{
    struct hardware_group *group = (struct hardware_group *)base;
    if (threshold && !is_on_core(&group->counters[counter]))
        return fail(PAPI_ENOSUPP, "only the CPU's own counters interrupt on overflow; use "
                                  "PAPI_OVERFLOW_FORCE_SW for this event");
    int status = threshold ? alarms_check_scope(&group->request.scope) : PAPI_OK;
    if (status != PAPI_OK)
        return status;
    uint64_t previous = group->thresholds[counter];
    group->thresholds[counter] = threshold;
    group->signal = threshold ? signal : group->signal;
    status = reseat(group);
    if (status != PAPI_OK) {
        group->thresholds[counter] = previous;
        reseat(group);
    }
    return status;
}

unsigned hardware_overflows(struct group *base, size_t counter, const siginfo_t *info)
{
    struct seat *seat = seat_of(base);
    return alarms_rung(&seat->teams, counter, info, seat->turn.state != TURN_PARKED);
}
