/* The same input for each of several runs. A file is rewound. What comes from a pipe or socket is
 * kept as it is passed on, and none of it is taken until a run has begun to read. */
#ifndef PAPILLON_CLI_INPUT_H
#define PAPILLON_CLI_INPUT_H

/* Around each run, which finds the input as stdin. */
void input_begin(void);
void input_end(void);

#endif
