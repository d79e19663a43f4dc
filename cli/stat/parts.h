/* An event of PAPI_USER_EVENTS_FILE is a formula over others, which are all that the engine knows.
 * Any other event is its own one part. */
#ifndef PAPILLON_CLI_PARTS_H
#define PAPILLON_CLI_PARTS_H

#include "stat/measure.h"

/* Adds each event's parts to a measurement that has none yet. */
void parts_list(const struct measurement *whole, struct measurement *parts);

/* Gives each event its value. False, after a complaint, if a formula has none. */
bool parts_combine(struct measurement *whole, const struct measurement *parts);

/* The one event that this is another name for, or NULL if it takes arithmetic. Free it. */
char *parts_only_one(const struct counted *event);

#endif
