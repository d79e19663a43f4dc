/* Prints the count of $EVENT over 100,000 multiplications. */
#include <papillon.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int set = PAPI_NULL;
    long long count;
    volatile double x = 1;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
        PAPI_add_named_event(set, getenv("EVENT")) || PAPI_start(set)) {
        PAPI_perror("count");
        return 1;
    }
    for (int i = 0; i < 100000; i++)
        x = x * 1.00001;
    if (PAPI_stop(set, &count))
        return 1;
    printf("%lld %s\n", count, papillon_source());
    return 0;
}
