#ifndef PAPILLON_SOURCES_KERNEL_HARDWARE_NATIVES_H
#define PAPILLON_SOURCES_KERNEL_HARDWARE_NATIVES_H

#include "sources/source.h"

/* Only an event that the kernel agrees to open is found. */
int hardware_find_native(const char *text, struct recipe *recipe);

#endif
