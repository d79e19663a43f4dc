/* The kernel takes its counters away from a process that executes a program which gains privilege,
 * or which may not be read. This notices that, for any descendant. */
#ifndef PAPILLON_CLI_ESCAPES_H
#define PAPILLON_CLI_ESCAPES_H

#include <sys/types.h>

/* The process has yet to exec. Nothing is watched where perf_event is forbidden. */
void escapes_watch(pid_t pid);

/* The name of such a program, until the next call, or NULL. */
const char *escapes_finish(void);

#endif
