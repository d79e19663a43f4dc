/* The names of presets, and of the engine's, the kernel's software and the system's events. */
#include <papi.h>

#include "input.h"
#include "lookup.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    REQUIRE(initialise_without_hardware() == PAPI_VER_CURRENT);
    check_name(data, size);
    return 0;
}
