/* A process's file of regions. */
#include "input.h"
#include "read_back.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct results results;
    if (!reader_parse(&results, data, size))
        read_back(&results);
    results_free(&results);
    return 0;
}
