#ifndef PAPILLON_REGIONS_LITERAL_H
#define PAPILLON_REGIONS_LITERAL_H

#include <stdbool.h>
#include <stddef.h>

/* Whether a string of this length will be at this address for good: it is in a read-only part of
 * the main program, which is never unloaded. */
bool is_literal(const char *text, size_t length);

#endif
