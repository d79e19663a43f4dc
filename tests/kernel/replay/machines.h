/* Machines as Linux's drivers present them. Each call sets up the files and the script. */
#ifndef TESTS_KERNEL_REPLAY_MACHINES_H
#define TESTS_KERNEL_REPLAY_MACHINES_H

#include "kernel/replay/files.h"
#include "kernel/replay/script.h"

#define PMUS "/sys/bus/event_source/devices"

/* On a hybrid, CPUs 0 to 3 are the large cores and 4 to 7 the small. */
enum { LARGE_CORES = PERF_TYPE_RAW, SMALL_CORES = 10, LARGE_CPU = 1, SMALL_CPU = 5 };
enum { ARM_CORES = 8, POWER = 20, MEMORY_CONTROLLER = 21 };

enum { SKYLAKE_SP = 0x55, ALDER_LAKE = 0x97, METEOR_LAKE = 0xaa, SAPPHIRE_RAPIDS = 0x8f };

void machine_without_pmu(void);
void machine_intel(int model, int counters);
void machine_intel_hybrid(int model);
void machine_amd(int family, int model);
void machine_arm(unsigned midr);
void machine_big_little(void);
/* An energy meter and a memory controller on each of two sockets. */
void machine_add_shared_units(void);

#endif
