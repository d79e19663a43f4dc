/* From each kind of file into a summary. */
#ifndef PAPILLON_CLI_LOAD_H
#define PAPILLON_CLI_LOAD_H

#include "results/summary.h"

void load_regions(struct summary *summary, const struct results *results);

/* For a file that the region reader has refused. False after a complaint, which has that reader's
 * reason unless the file is of another kind. */
bool load_other_kind(struct summary *summary, const char *path, const struct extent *text);

#endif
