#ifndef PAPILLON_SOURCES_KERNEL_HARDWARE_PRESETS_H
#define PAPILLON_SOURCES_KERNEL_HARDWARE_PRESETS_H

#include "sources/source.h"

/* The first way to make the preset whose counters this machine can really run together. */
int hardware_find_preset(int code, struct recipe *recipe);

#endif
