/* Tells a thread, for free, whether it has made a system call.
 *
 * The kernel's way back from any system call loads the stack segment register with its usual
 * value, whereas interrupts preserve it, and 64-bit code does not use it. So it is set to another
 * segment, and looked at later. */
#ifndef PAPILLON_ENGINE_TRIPWIRE_H
#define PAPILLON_ENGINE_TRIPWIRE_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

enum {
    TRIPWIRE_ENTRY = 511, /* the last in the first page of the local descriptor table */
    TRIPWIRE_SELECTOR = TRIPWIRE_ENTRY << 3 | 7,
    USUAL_SELECTOR = 0x2b,
};

/* Makes the segment, the first time. Returns whether tripwires can be set now. */
bool tripwire_prepare(void);

static inline void tripwire_load(unsigned selector)
{
    __asm__ volatile("mov %0, %%ss" : : "r"(selector) : "memory");
}

static inline void tripwire_set(void)
{
    tripwire_load(TRIPWIRE_SELECTOR);
}

/* Returns whether it was still intact. */
static inline bool tripwire_take_down(void)
{
    unsigned selector = 0;
    __asm__ volatile("mov %%ss, %0" : "=r"(selector) : : "memory");
    if (selector == TRIPWIRE_SELECTOR)
        tripwire_load(USUAL_SELECTOR);
    return selector == TRIPWIRE_SELECTOR;
}

/* The return from a handler would mend a wire that the handler has tripped. */
void tripwire_trip_in(ucontext_t *context);

#endif
