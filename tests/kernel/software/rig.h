/* The kernel's software events, against what the test itself causes and what getrusage says. Each
 * test runs as the caller, as an ordinary user, and with perf_event_open forbidden. */
#ifndef TESTS_KERNEL_SOFTWARE_RIG_H
#define TESTS_KERNEL_SOFTWARE_RIG_H

#include <time.h>

#include "kernel/sets.h"

enum mode { AS_IT_IS, UNPRIVILEGED, FORBIDDEN, MODE_COUNT };
enum { MS = 1000000 };

/* Sanitizers fault in pages of their own. */
#define FAULTS(value, pages) BETWEEN(value, pages, (pages) + (pages) / 4 + 40)

void enter(int mode);
bool perf_events_are_allowed(void);
void touch_pages(size_t count);
long long ns_on(clockid_t clock);
void burn(long long ns);
int started_and_much_read(const char *events);
int perf_mappings(void);

void add_clock_tests(TCase *tests);
void add_scope_tests(TCase *tests);
void add_overflow_tests(TCase *tests);
void add_fault_tests(TCase *tests);

#endif
