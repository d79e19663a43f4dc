/* The kernel patches its own code, on every CPU, when the first software counter of a kind comes
 * and when the last one goes. That is most of what opening and closing one cost. So once a process
 * has closed its last one twice, it keeps one that is disabled, and holds no descriptor. */
#ifndef PAPILLON_SOURCES_KERNEL_SOFTWARE_ANCHORS_H
#define PAPILLON_SOURCES_KERNEL_SOFTWARE_ANCHORS_H

#include <stdint.h>

/* After opening a counter of this PERF_COUNT_SW_* event, and before closing it. */
void anchors_note_open(uint64_t event);
void anchors_note_close(uint64_t event);

void anchors_release(void);

#endif
