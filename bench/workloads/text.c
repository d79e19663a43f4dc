/* Formatting, parsing and allocating with the C library. */
#include "workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t rounds;
static uint64_t sum;

static void prepare(size_t size)
{
    rounds = size;
}

static void run(void)
{
    char line[96];
    for (size_t i = 0; i < rounds; i++) {
        snprintf(line, sizeof line, "%zu,item-%zx,%.3f", i, i * 2654435761U, (double)i / 7);
        char *copy = strdup(line);
        if (!copy)
            abort();
        sum += strtoul(copy, NULL, 10) + (uint64_t)strtod(strrchr(copy, ',') + 1, NULL);
        free(copy);
    }
}

static uint64_t checksum(void)
{
    return sum;
}

const struct workload text_workload = {"text", 300000, prepare, run, checksum};
