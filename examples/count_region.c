/* The smallest measurement: the instructions of one loop.
 *
 *     cc count_region.c $(pkg-config --cflags --libs papillon)
 */
#include <papi.h>
#include <stdio.h>

static int failed(void)
{
    PAPI_perror("count_region");
    return 1;
}

int main(void)
{
    int events[] = {PAPI_TOT_INS};
    long long instructions;
    volatile double sum = 0; /* or the compiler may move the loop out of the region */

    if (PAPI_start_counters(events, 1) != PAPI_OK)
        return failed();
    for (int i = 1; i <= 1000000; i++)
        sum += 1.0 / i;
    if (PAPI_stop_counters(&instructions, 1) != PAPI_OK)
        return failed();

    printf("A million terms add up to %f in %lld instructions.\n", sum, instructions);
    return 0;
}
