/* What the engine has cost the program so far, for those who must leave it out: the kernel's
 * software events and the rate calls. The engine registers its meter here. */
#ifndef PAPILLON_HOST_OWN_COST_H
#define PAPILLON_HOST_OWN_COST_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "host/tls.h"

struct own_cost {
    uint64_t cpu_ns;      /* an estimate */
    uint64_t page_faults; /* minor ones, seen while own_cost_faults_are_watched() */
};

typedef struct own_cost own_cost_meter(bool whole_process);

/* Counters of page faults add themselves here: all that are open, those of them that cover many
 * threads, and those that are running for this thread alone. */
extern atomic_int own_cost_fault_watchers, own_cost_wide_watchers;
extern FAST_THREAD_LOCAL atomic_int own_cost_thread_watchers;

/* Telling the engine's faults apart takes system calls. A program that opens no counter may have
 * threads without thread-local storage. */
static inline bool own_cost_faults_are_watched(void)
{
    return own_cost_fault_watchers && (own_cost_wide_watchers || own_cost_thread_watchers);
}

void own_cost_register(own_cost_meter *meter);

/* For the calling thread, or all threads. Zero where the engine has never run. */
struct own_cost own_cost_so_far(bool whole_process);

#endif
