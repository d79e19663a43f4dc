/* Tells a thread, without a system call, what has happened to its software counts.
 *
 * The kernel moves the lock of an event's page whenever the thread is switched in, and the head of
 * its ring at every sample. So on an event that samples each page fault, the head counts those,
 * and while the lock stands still the thread's CPU time passes like the wall's. */
#ifndef PAPILLON_SOURCES_KERNEL_SOFTWARE_LULL_H
#define PAPILLON_SOURCES_KERNEL_SOFTWARE_LULL_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* A sample makes a fault a fifth slower, so the kernel stops the event after these: it is spent. */
enum { LULL_MOST_FAULTS = 200 };

struct lull {
    const volatile struct perf_event_mmap_page *page; /* NULL while closed */
    bool sees_faults;
};

/* For the calling thread, and any faults in these PAPI_DOM_* levels. Holds no descriptor. */
void lull_open(struct lull *lull, int fault_domain);
void lull_close(struct lull *lull);

/* It moves whenever the thread comes back to a CPU. */
static inline uint32_t lull_switches(const struct lull *lull)
{
    return lull->page->lock;
}

/* Since it was opened, until it is spent. */
static inline uint64_t lull_faults(const struct lull *lull)
{
    return lull->page->data_head / sizeof(struct perf_event_header);
}

#endif
