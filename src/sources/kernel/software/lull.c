#include "sources/kernel/software/lull.h"

#include <papi.h>

#include "sources/kernel/calls.h"

void lull_open(struct lull *lull, int fault_domain)
{
    lull->sees_faults = fault_domain != 0;
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = PERF_TYPE_SOFTWARE,
        .config = lull->sees_faults ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_DUMMY,
        .sample_period = lull->sees_faults,
        .exclude_kernel = !(fault_domain & PAPI_DOM_KERNEL),
        .exclude_hv = true,
        .disabled = lull->sees_faults,
    };
    int descriptor = kernel_open_event(&attr, 0, -1, -1);
    if (descriptor < 0)
        return;
    lull->page = kernel_map(descriptor, lull->sees_faults);
    if (lull->sees_faults &&
        kernel_control(descriptor, PERF_EVENT_IOC_REFRESH, LULL_MOST_FAULTS) < 0)
        lull_close(lull);
    kernel_close(descriptor);
}

void lull_close(struct lull *lull)
{
    if (lull->page)
        kernel_unmap((const struct perf_event_mmap_page *)lull->page, lull->sees_faults);
    lull->page = NULL;
}
