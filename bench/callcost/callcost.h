/* Times one call of any implementation of PAPI, or its floor, for bench/calls.py. */
#ifndef PAPILLON_BENCH_CALLCOST_H
#define PAPILLON_BENCH_CALLCOST_H

#include <stdbool.h>
#include <time.h>

enum { MOST_EVENTS = 16 };

struct call {
    const char *name;
    void (*prepare)(void); /* in each thread; may be NULL */
    void (*make)(void);
    bool is_first_use; /* timed once, as it happens once in a process */
};

/* Each ends with a nameless row. */
extern const struct call papi_calls[], floor_calls[];

extern struct options {
    char **events;
    int event_count, threads;
    bool whole_process, inherit, huge_program;
    void (*work)(void); /* in each region, and before each read; may be NULL */
} options;

/* False if there is none of that name. */
bool work_choose(const char *name);
void work_through_huge_program(void);

static inline void work(void)
{
    if (options.work)
        options.work();
}

static inline long long clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

#endif
