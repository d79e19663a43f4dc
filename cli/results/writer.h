/* `papillon report` in the manner of PAPI's papi_hl_output_writer.py, whose keys scripts read. */
#ifndef PAPILLON_CLI_WRITER_H
#define PAPILLON_CLI_WRITER_H

#include <stdbool.h>

#define WRITER_NAME "papi_hl_output_writer.py"

struct writer_request {
    const char *source;
    bool is_detailed, is_raw;
};

/* Prints it, and saves it as papi_sum.json, or in detail as papi.json. Gives the exit status. */
int writer_run(const struct writer_request *request);

#endif
