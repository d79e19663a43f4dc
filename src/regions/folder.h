/* papi_hl_output/, with a file of results per process. Until a process has written that, it has a
 * journal of the same number in papi_hl_output.journal/: PAPI's script reads every file inside. */
#ifndef PAPILLON_REGIONS_FOLDER_H
#define PAPILLON_REGIONS_FOLDER_H

#include <limits.h>

#include "regions/results.h"

#define FOLDER_NAME "papi_hl_output"

/* Processes that find their own number taken use one from here on, clear of any MPI rank. */
enum { FIRST_SPARE_NUMBER = 500000 };

struct folder {
    char results[PATH_MAX - 128], journals[PATH_MAX - 64];
};

/* From the path of the results. */
int folder_locate(struct folder *folder, const char *path);

/* Both give `path`. */
const char *folder_result_path(const struct folder *folder, int number, char path[PATH_MAX]);
const char *folder_journal_path(const struct folder *folder, int number, char path[PATH_MAX]);

/* The N of a path that ends in rank_N.something; -1 for any other. */
int folder_number_in(const char *path);

/* Calls `visit` for each journal, by name, until it returns true; tells whether it did. */
bool folder_find_journal(const struct folder *folder, bool visit(const char *path, void *context),
                         void *context);

/* Makes the folders, and a journal for `*number` or a spare one. Gives its descriptor, or fails. */
int folder_claim(const struct folder *folder, int *number);

/* Writes a new file of results, under `*number` or a spare one. It overwrites nothing. */
int folder_publish(const struct folder *folder, int *number, const struct results *results);

/* Removes the journal, and the journals' folder with the last. */
void folder_release(const struct folder *folder, const char *journal);

/* Puts the results of a journal whose process is gone in the journal's place. Unless `family` is 0
 * it takes only a journal of that family. Gives the file's number, or an error. */
int folder_recover(const struct folder *folder, const char *journal, uint64_t family);

#endif
