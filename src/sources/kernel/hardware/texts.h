#ifndef PAPILLON_SOURCES_KERNEL_HARDWARE_TEXTS_H
#define PAPILLON_SOURCES_KERNEL_HARDWARE_TEXTS_H

/* A copy that lasts as long as the process, shared by equal texts. NULL if memory is short. */
const char *text_keep(const char *text);

#endif
