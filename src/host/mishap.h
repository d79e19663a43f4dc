/* A mishap is a failure that says nothing about the machine: descriptors or memory ran out. A file
 * that it hid would pass for one that is not there, and a type of core or a die would go uncounted.
 * So whoever surveys the machine takes a mark first, and neither keeps nor uses what it found if
 * this thread has had a mishap since. */
#ifndef PAPILLON_HOST_MISHAP_H
#define PAPILLON_HOST_MISHAP_H

#include <stdbool.h>
#include <stddef.h>

/* Takes any errno value, and ignores those that are no mishap. */
void mishap_note(int error);

unsigned mishap_mark(void);
bool mishap_since(unsigned mark);

/* `status`, or a failure in its place if there has been a mishap. */
int mishap_check(unsigned mark, int status);

/* What `describe` first wrote, without a mishap, into zeroed memory of that size. NULL on failure.
 * It takes no lock and does without the allocator. */
const void *survey_once(const void *_Atomic *kept, size_t bytes, void describe(void *));

#endif
