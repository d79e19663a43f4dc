/* Tells a thread, for free, whether it has made a system call. Only the engine sets one.
 *
 * On x86-64, the kernel's way back from any system call loads the stack segment register with its
 * usual value, whereas interrupts preserve it, and 64-bit code does not use it. So it is set to
 * another segment, and looked at later. */
#ifndef PAPILLON_HOST_TRIPWIRE_H
#define PAPILLON_HOST_TRIPWIRE_H

#include <stdbool.h>

enum {
    TRIPWIRE_ENTRY = 511, /* the last in the first page of the local descriptor table */
    TRIPWIRE_SELECTOR = TRIPWIRE_ENTRY << 3 | 7,
    USUAL_SELECTOR = 0x2b,
};

static inline void tripwire_load(unsigned selector)
{
#ifdef __x86_64__
    __asm__ volatile("mov %0, %%ss" : : "r"(selector) : "memory");
#else
    (void)selector;
#endif
}

static inline bool tripwire_is_intact(void)
{
    unsigned selector = USUAL_SELECTOR;
#ifdef __x86_64__
    __asm__ volatile("mov %%ss, %0" : "=r"(selector) : : "memory");
#endif
    return selector == TRIPWIRE_SELECTOR;
}

/* Returns whether it was still intact. */
static inline bool tripwire_take_down(void)
{
    if (!tripwire_is_intact())
        return false;
    tripwire_load(USUAL_SELECTOR);
    return true;
}

/* Also mends one that only the library's own system calls can have tripped. */
static inline void tripwire_set_if(bool is_wanted)
{
    if (is_wanted && !tripwire_is_intact())
        tripwire_load(TRIPWIRE_SELECTOR);
}

#endif
