/* Short calls into another library, through the linkage table. */
#include "data.h"
#include "workload.h"

#include <math.h>

static size_t rounds;
static double sum;

static void prepare(size_t size)
{
    rounds = size;
}

static void run(void)
{
    for (size_t i = 1; i <= rounds; i++) {
        double x = (double)(i % 1000) / 400 + 0.1;
        sum += sin(x) * exp(-x) + log(x);
    }
}

static uint64_t checksum(void)
{
    return checksum_of(&sum, sizeof sum);
}

const struct workload libm_workload = {"libm", 6000000, prepare, run, checksum};
