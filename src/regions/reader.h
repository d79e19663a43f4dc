/* Reads the output of the region API: Papillon's, a killed run's, and that of PAPI 7. It is for
 * the command, and is not part of libpapi. */
#ifndef PAPILLON_REGIONS_READER_H
#define PAPILLON_REGIONS_READER_H

#include "regions/results.h"

/* `results` is NULL for a file that cannot be read, and error_message() says why. They are freed
 * on return, so that many ranks take the memory of one. */
typedef void reader_visitor(const char *file, const struct results *results, void *context);

/* Visits a file, or each file of a folder and each journal beside it. Gives how many failed. */
size_t reader_visit(const char *path, reader_visitor *visit, void *context);

/* From the bytes of a journal or of a JSON file. Free the results whether or not it fails. */
int reader_decode(struct results *results, const struct extent *file);

/* From the text of one JSON file. Free the results whether or not it fails. */
int reader_parse(struct results *results, const char *text, size_t length);

#endif
