/* /proc/cpuinfo and the lists of CPUs in /sys, which sandboxes imitate more or less well. */
#include <stdlib.h>
#include <string.h>

#include "host/machine.h"
#include "host/text_file.h"
#include "input.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    char *text = strndup(data, size);
    PAPI_hw_info_t info = {0};
    machine_identify(&info, text);
    REQUIRE(memchr(info.model_string, '\0', sizeof info.model_string));
    REQUIRE(memchr(info.vendor_string, '\0', sizeof info.vendor_string));
    cpu_list_size(text);
    cpu_list_has(text, (unsigned)size);
    free(text);
    return 0;
}
