/* Turns counters and a scope into wishes: which events to open, on which threads and CPUs. */
#ifndef PAPILLON_SOURCES_KERNEL_PLAN_H
#define PAPILLON_SOURCES_KERNEL_PLAN_H

#include <linux/perf_event.h>

#include "sources/kernel/teams.h"

enum { WHOLE_CPU = -1 }; /* in the place of a thread */

/* Events in equal places can be in one team. */
struct place {
    pid_t thread;
    int cpu;
    const struct pmu *pmu; /* NULL for software, and for the core where sysfs is missing */
};

struct wish {
    struct place place;
    struct perf_event_attr attr;
    struct member member;
    bool alone, is_alarm, granted;
};

struct plan {
    const struct teams_request *request;
    struct teams *teams;
    struct wish *wishes;
    size_t count, capacity;
    bool out_of_memory;
};

/* Replaces the wishes with this thread's. The first thread also gets the shared units. */
int plan_thread(struct plan *plan, pid_t thread, bool is_first);

/* Whether new threads inherit the event, but new processes do not. */
bool attr_is_threads_only(const struct perf_event_attr *attr);
void attr_set_threads_only(struct perf_event_attr *attr, bool on);

#endif
