/* The calling thread's CPU time, for programs that ask for it all the time. The kernel tells it
 * only through a system call. But in a lull it passes like the wall's, so that such a thread asks
 * the kernel only after leaving its CPU, and every 50 microseconds. */
#ifndef PAPILLON_SOURCES_KERNEL_SOFTWARE_CPU_CLOCK_H
#define PAPILLON_SOURCES_KERNEL_SOFTWARE_CPU_CLOCK_H

#include <stdint.h>

/* Never goes back. Safe in a signal handler. */
uint64_t cpu_clock_ns(void);

#endif
