#include "lookup.h"

#include <stdlib.h>
#include <string.h>

#include <papillon.h>

#include "input.h"

int initialise_without_hardware(void)
{
    setenv("PAPILLON_SOURCE", PAPILLON_ENGINE ? "engine" : "auto", 1);
    return PAPI_library_init(PAPI_VER_CURRENT);
}

void check_event(int code)
{
    PAPI_event_info_t info;
    int again = 0;
    REQUIRE(PAPI_get_event_info(code, &info) == PAPI_OK);
    REQUIRE(PAPI_event_name_to_code(info.symbol, &again) == PAPI_OK && again == code);
}

void check_name(const char *data, size_t size)
{
    char *name = strndup(data, size);
    int code = 0;
    if (PAPI_event_name_to_code(name, &code))
        REQUIRE(*papillon_last_error());
    else
        check_event(code);
    free(name);
}
