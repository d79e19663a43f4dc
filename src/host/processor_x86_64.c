#include "host/processor.h"

#include <cpuid.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include <x86intrin.h>

#include "host/clock.h"

struct leaf {
    unsigned a, b, c, d;
};

/* All zero for a leaf that the CPU lacks. */
static struct leaf cpuid(unsigned number, unsigned subleaf)
{
    struct leaf leaf = {0};
    __get_cpuid_count(number, subleaf, &leaf.a, &leaf.b, &leaf.c, &leaf.d);
    return leaf;
}

static unsigned bits(unsigned word, unsigned lowest, unsigned width)
{
    return (word >> lowest) & ((1U << width) - 1);
}

static struct tlb_shape tlb(unsigned entries, unsigned ways)
{
    return (struct tlb_shape){entries, ways && ways < entries ? ways : entries};
}

/* AMD's programmer's manual, volume 3, E.4.5: a code gives the least of a range of ways. */
static struct tlb_shape amd_second_level(unsigned half, unsigned scale)
{
    static const uint8_t ways[16] = {0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128, 0};
    return tlb(bits(half, 0, 12) * scale, ways[bits(half, 12, 4)]);
}

static bool describe_amd_tlbs(struct host_caches *caches)
{
    unsigned first = cpuid(0x80000005, 0).b;
    if (!first)
        return false;
    unsigned second = cpuid(0x80000006, 0).b;
    unsigned scale = bits(cpuid(0x80000021, 0).a, 14, 1) ? 32 : 1; /* L2TlbSizeX32 */
    caches->instruction_tlb[0] = tlb(bits(first, 0, 8), bits(first, 8, 8));
    caches->data_tlb[0] = tlb(bits(first, 16, 8), bits(first, 24, 8));
    caches->instruction_tlb[1] = amd_second_level(second, scale);
    caches->data_tlb[1] = amd_second_level(second >> 16, scale);
    return true;
}

/* One level may have two arrays with equal sets that both take small pages, each beside another
 * size. */
static void add_array(struct tlb_shape *shape, unsigned ways, unsigned sets)
{
    if (!shape->entries || shape->entries == shape->ways * sets)
        *shape = tlb(shape->entries + ways * sets, shape->ways + ways);
}

/* Intel's manual, volume 2, CPUID leaf 18H. */
static bool describe_intel_tlbs(struct host_caches *caches)
{
    enum { DATA = 1, INSTRUCTION, UNIFIED, LOAD_ONLY, MOST_SUBLEAVES = 32 };
    unsigned last = cpuid(0x18, 0).a;
    for (unsigned i = 0; i <= last && i < MOST_SUBLEAVES; i++) {
        struct leaf leaf = cpuid(0x18, i);
        unsigned type = bits(leaf.d, 0, 5), level = bits(leaf.d, 5, 3), ways = leaf.b >> 16;
        bool maps_small_pages = leaf.b & 1;
        if (!maps_small_pages || level < 1 || level > 2)
            continue;
        if (type == DATA || type == UNIFIED || type == LOAD_ONLY)
            add_array(&caches->data_tlb[level - 1], ways, leaf.c);
        if (type == INSTRUCTION || type == UNIFIED)
            add_array(&caches->instruction_tlb[level - 1], ways, leaf.c);
    }
    return caches->data_tlb[0].entries;
}

/* The same manual's leaf 2 descriptors for 4 KiB pages, from Nehalem to Cascade Lake. */
static void apply_descriptor(struct host_caches *caches, uint8_t code)
{
    enum { DATA, INSTRUCTION, SHARED };
    static const struct {
        uint8_t code, kind;
        struct tlb_shape shape;
    } rows[] = {
        {0x03, DATA, {64, 4}},         {0xb2, INSTRUCTION, {64, 4}}, {0xb5, INSTRUCTION, {64, 8}},
        {0xb6, INSTRUCTION, {128, 8}}, {0xc1, SHARED, {1024, 8}},    {0xc3, SHARED, {1536, 6}},
        {0xca, SHARED, {512, 4}},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (rows[i].code != code)
            continue;
        if (rows[i].kind != INSTRUCTION)
            caches->data_tlb[rows[i].kind == SHARED] = rows[i].shape;
        if (rows[i].kind != DATA)
            caches->instruction_tlb[rows[i].kind == SHARED] = rows[i].shape;
    }
}

void processor_describe_tlbs(struct host_caches *caches)
{
    if (describe_amd_tlbs(caches) || describe_intel_tlbs(caches))
        return;
    struct leaf leaf = cpuid(2, 0);
    unsigned words[] = {leaf.a & ~0xffU, leaf.b, leaf.c, leaf.d};
    for (unsigned i = 0; i < 16; i++)
        if (!(words[i / 4] >> 31))
            apply_descriptor(caches, (uint8_t)bits(words[i / 4], i % 4 * 8, 8));
}

void processor_describe_caches(struct host_caches *caches)
{
    enum { INSTRUCTION = 2, MOST_SUBLEAVES = 16 };
    unsigned number = bits(cpuid(4, 0).a, 0, 5) ? 4 : 0x8000001d;
    for (unsigned i = 0; i < MOST_SUBLEAVES; i++) {
        struct leaf leaf = cpuid(number, i);
        unsigned type = bits(leaf.a, 0, 5);
        if (!type)
            break;
        struct cache_shape *shape = cache_at(caches, bits(leaf.a, 5, 3), type == INSTRUCTION);
        if (!shape)
            continue;
        shape->ways = bits(leaf.b, 22, 10) + 1;
        shape->line_bytes = bits(leaf.b, 0, 12) + 1;
        shape->sharing_cpus = bits(leaf.a, 14, 12) + 1;
        shape->bytes =
            (leaf.c + 1ULL) * (bits(leaf.b, 12, 10) + 1) * shape->ways * shape->line_bytes;
    }
}

struct instant {
    uint64_t ns, cycles;
};

/* Of several tries, the one that was disturbed least. */
static struct instant read_both_clocks(void)
{
    struct instant best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        uint64_t before = __rdtsc(), ns = clock_real_ns(), width = __rdtsc() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct instant){ns, before + width / 2};
        }
    }
    return best;
}

/* Timing the counter takes less than the CPUID exits of a VM would, and works on every vendor. */
uint64_t processor_nominal_khz(void)
{
    enum { INTERVAL_NS = 100000 };
    struct instant first = read_both_clocks(), last;
    do
        last = read_both_clocks();
    while (last.ns - first.ns < INTERVAL_NS);
    double mhz = 1e3 * (double)(last.cycles - first.cycles) / (double)(last.ns - first.ns);
    return (uint64_t)(mhz + 0.5) * 1000;
}

uint64_t processor_cycles(void)
{
    return __rdtsc();
}

void processor_hypervisor(char *name, size_t size)
{
    unsigned highest, signature[3] = {0};
    if (cpuid(1, 0).c >> 31)
        __cpuid(0x40000000, highest, signature[0], signature[1], signature[2]);
    snprintf(name, size, "%.12s", (const char *)signature);
}

void *processor_interrupted_at(const void *context)
{
    return (void *)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}
