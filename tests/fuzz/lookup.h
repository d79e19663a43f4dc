/* The rules for a name, whichever source knows it. */
#ifndef TESTS_FUZZ_LOOKUP_H
#define TESTS_FUZZ_LOOKUP_H

#include <stddef.h>

/* PAPI_library_init's result, with the source that every machine of this kind has. */
int initialise_without_hardware(void);

/* It is refused with a sentence, or leads to an event whose own name leads to the same. */
void check_name(const char *data, size_t size);
void check_event(int code);

#endif
