/* Where the binary interfaces of PAPI 7.0 and 7.1 differ from 7.2's, which the core speaks. */
#ifndef PAPILLON_API_ABI_H
#define PAPILLON_API_ABI_H

#include <stdbool.h>

#include <papi.h>

/* The one thing that tells the libraries apart: 0, 1 or 2. */
extern const int abi_minor;

int abi_version(void);

/* Fails unless a program built with that PAPI_VER_CURRENT can use this library. */
int abi_check_version(int version);

int abi_enumeration_step(int step);
int abi_describe_event(int code, PAPI_event_info_t *info);
const PAPI_component_info_t *abi_describe_component(int index);

#endif
