/* PAPILLON_CACHE and PAPILLON_CODE_CACHE, over this machine's own geometry. */
#ifndef PAPILLON_ENGINE_SETTINGS_H
#define PAPILLON_ENGINE_SETTINGS_H

#include <stddef.h>
#include <stdint.h>

enum part { PART_L1D, PART_L1I, PART_L2, PART_L3, PART_DTLB, PART_ITLB, PART_COUNT };

/* A cache or a TLB. It has no sets if the machine lacks it, or does not describe it. */
struct geometry {
    uint32_t sets, ways;
    uint32_t sharing_cpus;
};

struct engine_settings {
    unsigned version; /* changes with the rest */
    size_t code_cache_bytes;
    unsigned line_shift;
    unsigned cpus;
    struct geometry parts[PART_COUNT]; /* complete only after settings_complete() */
};

extern struct engine_settings engine_settings;

int settings_read(void);
/* Fills in from the machine what was not set. */
int settings_complete(void);
const char *settings_part_name(enum part part);

#endif
