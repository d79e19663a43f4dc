/* The limits of one CPU, for a roofline. */
#ifndef PAPILLON_CLI_ROOFS_H
#define PAPILLON_CLI_ROOFS_H

struct roofs {
    double gflops;          /* in double precision */
    double gigabytes_per_s; /* read from memory */
};

/* Takes about a second of CPU time. */
struct roofs roofs_measure(void);

#endif
