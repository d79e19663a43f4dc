/* The clocks. They are true ones, also under the engine. */
#include <papi.h>

#include "host/clock.h"
#include "host/processor.h"
#include "sources/kernel/software/cpu_clock.h"

long long PAPI_get_real_cyc(void)
{
    return (long long)processor_cycles();
}

long long PAPI_get_real_nsec(void)
{
    return (long long)clock_epoch_ns();
}

long long PAPI_get_real_usec(void)
{
    return (long long)(clock_epoch_ns() / 1000);
}

long long PAPI_get_virt_cyc(void)
{
    return (long long)clock_ns_to_cycles(cpu_clock_ns());
}

long long PAPI_get_virt_nsec(void)
{
    return (long long)cpu_clock_ns();
}

long long PAPI_get_virt_usec(void)
{
    return (long long)(cpu_clock_ns() / 1000);
}
