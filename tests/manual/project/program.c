/* What the manual calls ./program: some arithmetic, in named regions. */
#include <papi.h>
#include <signal.h>

enum { LENGTH = 1 << 18, STEPS = 3 };

static volatile double values[LENGTH];

static void step(void)
{
    PAPI_hl_region_begin("step");
    for (int i = 1; i < LENGTH; i++)
        values[i] = (values[i - 1] + i) / 3;
    PAPI_hl_region_end("step");
}

int main(void)
{
    PAPI_hl_region_begin("solve");
    for (int i = 0; i < STEPS; i++)
        step();
#ifdef CRASH
    raise(SIGKILL);
#endif
    return PAPI_hl_region_end("solve") != PAPI_OK;
}
