/* The journal of a killed run. */
#include "input.h"
#include "read_back.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct results results;
    if (!results_replay(&results, &(struct extent){(char *)data, size, NULL}))
        read_back(&results);
    results_free(&results);
    return 0;
}
