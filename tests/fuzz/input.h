/* What the fuzzers share. Each defines LLVMFuzzerTestOneInput(), and aborts where a rule breaks. */
#ifndef TESTS_FUZZ_INPUT_H
#define TESTS_FUZZ_INPUT_H

#include <stdbool.h>
#include <stddef.h>

int LLVMFuzzerTestOneInput(const char *data, size_t size);

/* The path of a file in memory that holds the input, until the next call. */
const char *input_as_file(const char *data, size_t size);

/* Sets the variable to the input, up to its first NUL. */
void input_as_variable(const char *variable, const char *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition))
_Noreturn void fail_at(const char *file, int line, const char *condition);

#endif
