/* Opens the teams that a plan wishes for, thread by thread. */
#include "sources/kernel/teams.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/error.h"
#include "sources/kernel/calls.h"
#include "sources/kernel/plan.h"
#include "sources/kernel/refusal.h"
#include "sources/kernel/spec.h"
#include "sources/kernel/thread_list.h"

enum { ATTEMPTS_AT_A_STEADY_PROCESS = 16 };

static int open_event(struct wish *wish, int leader)
{
    struct perf_event_attr *attr = &wish->attr;
    attr->disabled = leader < 0;
    attr->pinned &= leader < 0;
    int result = kernel_open_event(attr, wish->place.thread, wish->place.cpu, leader);
    if (result == -EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host) {
        attr->exclude_guest = true; /* Apple's PMU insists */
        result = kernel_open_event(attr, wish->place.thread, wish->place.cpu, leader);
    }
    return result;
}

/* The kernel gives the same error for a bad event as for one too many. */
static int explain(struct wish *wish, int leader, int error)
{
    if (error == EINVAL && attr_is_threads_only(&wish->attr)) {
        struct wish plain = *wish;
        attr_set_threads_only(&plain.attr, false);
        int descriptor = open_event(&plain, leader);
        if (descriptor >= 0) {
            kernel_close(descriptor);
            return fail(PAPI_ENOSUPP, "counting a process without its children takes Linux 5.13; "
                                      "set PAPI_INHERIT_ALL too, or count thread by thread");
        }
    }
    if (leader >= 0 && (error == EINVAL || error == ENOSPC || error == E2BIG)) {
        int descriptor = open_event(wish, -1);
        if (descriptor >= 0) {
            kernel_close(descriptor);
            return refusal_too_many();
        }
    }
    bool own = wish->place.thread == kernel_thread_id();
    return refusal_to_open(error, &wish->attr, own ? 0 : wish->place.thread, wish->place.cpu);
}

static bool are_teammates(const struct wish *a, const struct wish *b)
{
    return a == b || (!a->alone && !b->alone && a->place.thread == b->place.thread &&
                      a->place.cpu == b->place.cpu && a->place.pmu == b->place.pmu);
}

static int open_team(struct plan *plan, struct wish *first)
{
    struct teams *teams = plan->teams;
    struct team *team = &teams->list[teams->count];
    *team = (struct team){.members = &teams->members[teams->member_count],
                          .threshold = first->is_alarm ? first->attr.sample_period : 0};
    for (struct wish *wish = first; wish < plan->wishes + plan->count; wish++) {
        if (!are_teammates(first, wish))
            continue;
        int leader = team->size ? team->members->descriptor : -1;
        wish->granted = true;
        wish->member.descriptor = open_event(wish, leader);
        if (wish->member.descriptor < 0)
            return explain(wish, leader, -wish->member.descriptor);
        team->members[team->size++] = wish->member;
        teams->member_count++;
    }
    teams->count++;
    return PAPI_OK;
}

/* The first thread has the most wishes, as it also gets the shared units. Any may have alarms. */
static bool reserve(struct plan *plan, size_t thread_count)
{
    size_t most = 2 * plan->count * thread_count;
    plan->teams->members = calloc(most, sizeof(struct member));
    plan->teams->list = calloc(most, sizeof(struct team));
    return plan->teams->members && plan->teams->list;
}

static int open_for_thread(struct plan *plan, pid_t thread, bool first, size_t thread_count)
{
    int status = plan_thread(plan, thread, first);
    if (status != PAPI_OK || plan->count == 0)
        return status;
    if (first && !reserve(plan, thread_count))
        return fail_memory();
    for (size_t i = 0; i < plan->count && status == PAPI_OK; i++)
        if (!plan->wishes[i].granted)
            status = open_team(plan, &plan->wishes[i]);
    return status;
}

static int open_for_threads(struct teams *teams, const struct teams_request *request,
                            const pid_t *threads, size_t thread_count)
{
    const struct scope *scope = &request->scope;
    bool software = request->count && request->counters->type == PERF_TYPE_SOFTWARE;
    bool timed = !software && (scope->multiplex || scope_inherits(scope));
    /* A group read of inherited events fails whenever a child is half created or half gone. */
    *teams = (struct teams){.counter_count = request->count,
                            .process = getpid(),
                            .timed = timed,
                            .read_singly = timed || scope_inherits(scope)};
    struct plan plan = {.request = request, .teams = teams};
    int status = PAPI_OK;
    for (size_t i = 0; i < thread_count && status == PAPI_OK; i++)
        status = open_for_thread(&plan, threads[i], i == 0, thread_count);
    free(plan.wishes);
    if (status != PAPI_OK)
        teams_close(teams);
    return status;
}

/* A thread born meanwhile may or may not have inherited counters, so only a try during which the
 * list stood still is good. */
static int open_for_process(struct teams *teams, const struct teams_request *request, pid_t process)
{
    for (int attempt = 0; attempt < ATTEMPTS_AT_A_STEADY_PROCESS; attempt++) {
        struct thread_list threads;
        int status = thread_list_read(&threads, process);
        if (status != PAPI_OK)
            return status;
        status = open_for_threads(teams, request, threads.ids, threads.count);
        bool steady =
            (status != PAPI_OK && status != PAPI_ESYS) || thread_list_is_current(&threads, process);
        free(threads.ids);
        if (steady)
            return status;
        teams_close(teams);
    }
    return fail(PAPI_ESYS,
                "process %d keeps starting and ending threads while its counters are being opened; "
                "add the events at a quieter moment",
                (int)process);
}

int teams_open(struct teams *teams, const struct teams_request *request)
{
    const struct scope *scope = &request->scope;
    pid_t thread = scope->attached ? scope->attached : request->caller;
    if (scope->granularity == PAPI_GRN_SYS && !scope->attached)
        thread = WHOLE_CPU;
    *teams = (struct teams){0};
    return scope->granularity == PAPI_GRN_PROC ? open_for_process(teams, request, thread)
                                               : open_for_threads(teams, request, &thread, 1);
}
