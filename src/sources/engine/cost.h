/* What the engine costs a thread, so that its time and its page faults can be left out. */
#ifndef PAPILLON_ENGINE_COST_H
#define PAPILLON_ENGINE_COST_H

#include <stdbool.h>
#include <stdint.h>

#include "host/own_cost.h"

struct thread;

struct expense {
    uint64_t ticks; /* spent in the runtime since the last update */
    uint64_t counted_until;
    uint64_t looked_at, on_cpu;   /* the ticks and the CPU clock, when last compared */
    uint64_t asked_at, answer_ns; /* the same, when last read for a count */
    uint64_t overhead_seen, instructions_seen;
    uint64_t page_faults, faults_at_entry, faults_at_leaving;
    bool watching_faults, has_left;
    bool has_prepared; /* since the last harvest, which may therefore be long */
};

void cost_init(void);
uint64_t cost_ns_to_cycles(uint64_t ns);

/* Around each stay in the runtime. */
void cost_enter(struct thread *thread);
void cost_leave(struct thread *thread);

/* Work too long for a fixed price, which began at this sys_ticks(). Such spans may nest. */
void cost_add_since(struct thread *thread, uint64_t began);

/* The same for getting a fragment ready, and more if it is new. */
void cost_add_preparation(struct thread *thread, uint64_t began);
void cost_add_new_code(struct thread *thread);

/* A held thread's CPU time, mostly without a system call if it is the caller. */
uint64_t cost_cpu_clock(struct thread *thread);

/* The thread may have slept. */
static inline void cost_doubt_clock(struct expense *cost)
{
    cost->asked_at = 0;
}

/* Brings TALLY_CPU_NS and TALLY_PROGRAM_NS up to date. The other tallies must be so already. */
void cost_update(struct thread *thread);

/* So far, for every thread there has been. */
struct own_cost cost_of_process(void);
void cost_forked(void);

#endif
