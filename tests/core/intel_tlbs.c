/* The TLBs of Intel's processors, from a scripted CPUID in the layout of Intel's manual. */
#include <cpuid.h>

#include "support/suite.h"

struct answer {
    unsigned leaf, subleaf, a, b, c, d;
};

static const struct answer *answers;

static void answer_cpuid(unsigned leaf, unsigned subleaf, unsigned *a, unsigned *b, unsigned *c,
                         unsigned *d)
{
    const struct answer *answer = answers;
    while (answer->leaf && (answer->leaf != leaf || answer->subleaf != subleaf))
        answer++;
    *a = answer->a, *b = answer->b, *c = answer->c, *d = answer->d;
}

#define __get_cpuid_count answer_cpuid
#include "host/processor_x86_64.c" /* NOLINT(bugprone-suspicious-include) */

static void expect_tlb(struct tlb_shape shape, unsigned entries, unsigned ways)
{
    ck_assert_uint_eq(shape.entries, entries);
    ck_assert_uint_eq(shape.ways, ways);
}

START_TEST(descriptors_are_looked_up)
{
    struct host_caches caches = {0};
    answers = (const struct answer[]){{2, 0, 0x76036301, 0x00f0b6ff, 0, 0x00c30000}, {0}};
    processor_describe_tlbs(&caches);
    expect_tlb(caches.data_tlb[0], 64, 4);
    expect_tlb(caches.instruction_tlb[0], 128, 8);
    expect_tlb(caches.data_tlb[1], 1536, 6);
    expect_tlb(caches.instruction_tlb[1], 1536, 6);
}
END_TEST

enum { SMALL = 1, LARGE = 2, HUGE = 8, FOR_CODE = 2, FOR_BOTH, FOR_LOADS, FOR_STORES };

#define ARRAY(subleaf, level, use, pages, ways, sets)                                              \
    {                                                                                              \
        0x18, subleaf, 0, (ways) << 16 | (pages), sets, (level) << 5 | (use)                       \
    }

START_TEST(arrays_for_small_pages_are_added_up)
{
    struct host_caches caches = {0};
    answers = (const struct answer[]){{0x18, 0, 6, 0, 0, 0},
                                      ARRAY(1, 1, FOR_CODE, SMALL, 8, 16),
                                      ARRAY(2, 1, FOR_LOADS, SMALL, 4, 16),
                                      ARRAY(3, 1, FOR_LOADS, LARGE, 4, 8),
                                      ARRAY(4, 1, FOR_STORES, SMALL | LARGE | HUGE, 16, 1),
                                      ARRAY(5, 2, FOR_BOTH, SMALL | LARGE, 8, 128),
                                      ARRAY(6, 2, FOR_BOTH, SMALL | HUGE, 8, 128),
                                      {0}};
    processor_describe_tlbs(&caches);
    expect_tlb(caches.instruction_tlb[0], 128, 8);
    expect_tlb(caches.data_tlb[0], 64, 4);
    expect_tlb(caches.data_tlb[1], 2048, 16);
    expect_tlb(caches.instruction_tlb[1], 2048, 16);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, descriptors_are_looked_up);
    tcase_add_test(tests, arrays_for_small_pages_are_added_up);
}
