/* Software events without perf_event: from getrusage, the CPU clocks and /proc. The kernel keeps
 * these accounts for everyone, but does not split them by privilege level. */
#ifndef PAPILLON_SOURCES_KERNEL_SOFTWARE_ACCOUNTS_H
#define PAPILLON_SOURCES_KERNEL_SOFTWARE_ACCOUNTS_H

#include "sources/source.h"

struct accounts {
    pid_t thread;
    bool whole_process;
};

/* False if no account covers just what the scope asks for. */
bool accounts_open(struct accounts *accounts, const struct scope *scope);

/* Some sandboxes leave these at zero. */
bool accounts_have_faults(void);

/* `events` has a bit for each PERF_COUNT_SW_* wanted, and `counts` is indexed by them. False if
 * one has no account, or the thread is gone. Safe in a signal handler. */
bool accounts_read(const struct accounts *accounts, unsigned events, bool from_within,
                   uint64_t *counts);

#endif
