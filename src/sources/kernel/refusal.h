/* Why the kernel would not count, and what to do about it. Each returns a code from fail(). */
#ifndef PAPILLON_SOURCES_KERNEL_REFUSAL_H
#define PAPILLON_SOURCES_KERNEL_REFUSAL_H

#include <sys/types.h>

struct perf_event_attr;

/* perf_event_open gave this errno value for an event on its own. */
int refusal_to_open(int error, const struct perf_event_attr *attr, pid_t thread, int cpu);

int refusal_no_pmu(void);
int refusal_too_many(void);
int refusal_counters_taken(void);
int refusal_to_enable(int error);

#endif
