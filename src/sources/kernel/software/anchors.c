#include "sources/kernel/software/anchors.h"

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "sources/kernel/calls.h"

static struct anchor {
    atomic_int counters, departures;
    const struct perf_event_mmap_page *_Atomic page;
    _Atomic pid_t process; /* a forked child lacks the page */
} anchors[PERF_COUNT_SW_MAX];

static const struct perf_event_mmap_page *map_disabled(uint64_t event)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = event,
                                   .exclude_kernel = true,
                                   .exclude_hv = true,
                                   .disabled = true};
    int descriptor = kernel_open_event(&attr, 0, -1, -1);
    if (descriptor < 0)
        return NULL;
    const struct perf_event_mmap_page *page = kernel_map(descriptor, 0);
    kernel_close(descriptor);
    return page;
}

void anchors_note_open(uint64_t event)
{
    if (event < PERF_COUNT_SW_MAX)
        anchors[event].counters++;
}

void anchors_note_close(uint64_t event)
{
    struct anchor *anchor = event < PERF_COUNT_SW_MAX ? &anchors[event] : NULL;
    if (!anchor || --anchor->counters || ++anchor->departures != 2)
        return;
    anchor->process = getpid();
    anchor->page = map_disabled(event);
}

void anchors_release(void)
{
    for (struct anchor *anchor = anchors; anchor < anchors + PERF_COUNT_SW_MAX; anchor++) {
        const struct perf_event_mmap_page *page = atomic_exchange(&anchor->page, NULL);
        if (page && anchor->process == getpid())
            kernel_unmap(page, 0);
        anchor->departures = 0;
    }
}
