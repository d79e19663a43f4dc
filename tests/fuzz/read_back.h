#ifndef TESTS_FUZZ_READ_BACK_H
#define TESTS_FUZZ_READ_BACK_H

#include "regions/reader.h"

/* What was accepted must print as JSON that reads back. */
void read_back(const struct results *results);

#endif
