/* Work whose counts follow from arithmetic. Each checks its own result. */
#ifndef TESTS_FAULTS_WORK_H
#define TESTS_FAULTS_WORK_H

#include <pthread.h>

enum { ADDITIONS = 200000, FRESH_PAGES = 64, WRITTEN_BYTES = 3000 };
enum { SWEPT_LINES = 2 * ((2 << 20) - 4096) / 64 };

void add_up(void);
/* Twice through blocks from 4 KiB to 1 MiB, so that the misses depend on each cache's size. */
void sweep_memory(void);
void touch_fresh_pages(void);
void write_bytes(void);

/* Needs no memory that a fault could deny. One runs at a time. */
pthread_t start_thread(void *routine(void *), void *argument);

/* Three times add_up(): here, in a thread that waited, and in a new one. */
void start_waiting_thread(void);
void add_up_in_threads(void);
/* Twice: here, and in a forked child. */
void add_up_in_child(void);

#endif
