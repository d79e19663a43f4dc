#include "host/own_cost.h"

atomic_int own_cost_fault_watchers, own_cost_wide_watchers;
FAST_THREAD_LOCAL atomic_int own_cost_thread_watchers;

static own_cost_meter *_Atomic registered;

void own_cost_register(own_cost_meter *meter)
{
    registered = meter;
}

struct own_cost own_cost_so_far(bool whole_process)
{
    own_cost_meter *meter = registered;
    return meter ? meter(whole_process) : (struct own_cost){0};
}
