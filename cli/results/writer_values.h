/* A region's values as PAPI's script shows them. */
#ifndef PAPILLON_CLI_WRITER_VALUES_H
#define PAPILLON_CLI_WRITER_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include <json-c/json.h>

/* One event's values in the records of a region. */
struct samples {
    bool is_instant, is_lost;
    size_t count;
    struct weighted {
        long long sum;
        uint64_t calls; /* which are taken to have had its mean */
    } * at;
};

/* The value may be LOST, which loses them all. */
void samples_add(struct samples *samples, long long value, uint64_t calls);

/* "total", "min", "median" and "max"; NULL if they are lost. */
json_object *samples_describe(struct samples *samples);

/* Adds times and rates to `into`, and takes out of `totals` what it has used. `longest` is in
 * nanoseconds. Under the engine the real times are null, and rates go by CPU time. */
void writer_derive(json_object *into, json_object *totals, json_object *longest, bool is_inflated);

#endif
