/* Small programs of different kinds, for the benchmark and for tests that need real code. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stddef.h>
#include <stdint.h>

/* A process prepares a workload once. Only run() is measured. */
struct workload {
    const char *name;
    size_t usual_size; /* takes 0.1 to 0.2 seconds */
    void (*prepare)(size_t size);
    void (*run)(void);
    uint64_t (*checksum)(void);
};

#define WORKLOADS(X)                                                                               \
    X(matmul)                                                                                      \
    X(dgemm)                                                                                       \
    X(triad)                                                                                       \
    X(spmv)                                                                                        \
    X(stencil)                                                                                     \
    X(nbody)                                                                                       \
    X(qsort)                                                                                       \
    X(deflate)                                                                                     \
    X(chase)                                                                                       \
    X(fib)                                                                                         \
    X(hash)                                                                                        \
    X(lua)                                                                                         \
    X(libm)                                                                                        \
    X(text)

#define DECLARE_WORKLOAD(name) extern const struct workload name##_workload;
WORKLOADS(DECLARE_WORKLOAD)

extern const struct workload *const workloads[];
extern const size_t workload_count;

/* NULL if there is none of that name. */
const struct workload *workload_named(const char *name);

#endif
