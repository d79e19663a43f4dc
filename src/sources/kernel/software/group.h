/* The life of a group of software counters, as struct source describes it. */
#ifndef PAPILLON_SOURCES_KERNEL_SOFTWARE_GROUP_H
#define PAPILLON_SOURCES_KERNEL_SOFTWARE_GROUP_H

#include <linux/perf_event.h>

#include "events/cpus/generic.h"
#include "sources/source.h"

static inline bool software_is_clock(uint64_t event)
{
    return event == PERF_COUNT_SW_CPU_CLOCK || event == PERF_COUNT_SW_TASK_CLOCK;
}

static inline bool software_is_minor_fault(uint64_t event)
{
    return event == PERF_COUNT_SW_PAGE_FAULTS || event == PERF_COUNT_SW_PAGE_FAULTS_MIN;
}

static inline bool software_is_fault(uint64_t event)
{
    return software_is_minor_fault(event) || event == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
}

/* These happen in the kernel by their nature, so to leave it out would count nothing. */
static inline bool software_is_scheduling(uint64_t event)
{
    return event == PERF_COUNT_SW_CONTEXT_SWITCHES || event == PERF_COUNT_SW_CPU_MIGRATIONS ||
           event == GENERIC_CGROUP_SWITCHES;
}

int software_open(const struct counter_spec *counters, size_t count, const struct scope *scope,
                  struct group **opened);
int software_start(struct group *base, struct reading *readings);
int software_stop(struct group *base, struct reading *readings);
void software_close(struct group *base);

int software_arm(struct group *base, size_t counter, uint64_t threshold, int signal);
unsigned software_overflows(struct group *base, size_t counter, const siginfo_t *info);

#endif
