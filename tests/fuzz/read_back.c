#include "read_back.h"

#include <stdlib.h>
#include <string.h>

#include "input.h"

/* An event with the name of another key is the one thing that JSON cannot tell apart. */
static bool is_ambiguous(const struct journal_header *header)
{
    for (size_t i = 0; i < header->column_count; i++)
        if (strstr("name parent_region_id region_count", header->columns[i].name))
            return true;
    return false;
}

void read_back(const struct results *results)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    results_print(results, stream);
    fclose(stream);

    struct results again;
    if (reader_parse(&again, text, length))
        REQUIRE(is_ambiguous(results->header));
    else
        REQUIRE(again.thread_count == results->thread_count);
    results_free(&again);
    free(text);
}
