/* The AVX-512 kernels as they are, on SIMDe's portable intrinsics, for CPUs that lack the real. */
#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define avx512_kernels emulated_avx512_kernels
#include "model/kernels_avx512.c" // NOLINT(bugprone-suspicious-include)
