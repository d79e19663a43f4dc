/* A file of user events, from loading it to describing what it defines. */
#include <string.h>

#include <papillon.h>

#include "input.h"
#include "lookup.h"

static void check_each_event(void)
{
    int code = PAPI_UE_MASK;
    for (int step = PAPI_ENUM_FIRST; !PAPI_enum_event(&code, step); step = PAPI_ENUM_EVENTS)
        check_event(code);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    const char *path = input_as_file(data, size);
    input_as_variable("PAPI_USER_EVENTS_FILE", path, strlen(path));
    if (initialise_without_hardware() == PAPI_VER_CURRENT)
        check_each_event();
    else
        REQUIRE(strstr(papillon_last_error(), "PAPI_USER_EVENTS_FILE"));
    PAPI_shutdown();
    return 0;
}
