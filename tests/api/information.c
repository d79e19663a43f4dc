/* The clocks, the machine and the process, against what libc and the linker say. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "support/expect.h"

static long long ns_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

START_TEST(clocks_agree_with_the_systems)
{
    long long before = ns_on(CLOCK_THREAD_CPUTIME_ID), ns = PAPI_get_virt_nsec(),
              us = PAPI_get_virt_usec();
    ck_assert(before <= ns && ns / 1000 <= us && us * 1000 <= ns_on(CLOCK_THREAD_CPUTIME_ID));
    ck_assert_int_lt(llabs(PAPI_get_real_usec() / 1000000 - time(NULL)), 60);

    long long outer = -ns_on(CLOCK_MONOTONIC), real = -PAPI_get_real_nsec(),
              cycles = -PAPI_get_real_cyc();
    long long cpu_cycles = -PAPI_get_virt_cyc();
    usleep(2000);
    cpu_cycles += PAPI_get_virt_cyc();
    cycles += PAPI_get_real_cyc();
    real += PAPI_get_real_nsec();
    outer += ns_on(CLOCK_MONOTONIC);
    ck_assert(real >= 2000000 && real <= outer);
    ck_assert(cpu_cycles > 0 && cpu_cycles < cycles);
}
END_TEST

START_TEST(the_machine_is_described)
{
    const PAPI_hw_info_t *machine = PAPI_get_hardware_info();
    ck_assert_int_eq(machine->totalcpus, sysconf(_SC_NPROCESSORS_ONLN));
    ck_assert_int_ge(machine->threads * machine->cores * machine->sockets, machine->totalcpus);
    ck_assert(machine->cpu_max_mhz >= 100 && machine->cpu_max_mhz < 10000);
    ck_assert(*machine->vendor_string && *machine->model_string);
#ifdef __x86_64__
    ck_assert_int_eq(machine->mem_hierarchy.level[0].cache[0].line_size,
                     sysconf(_SC_LEVEL1_DCACHE_LINESIZE));
#endif
}
END_TEST

START_TEST(devices_are_walked)
{
    void *type;
    int types = 0, devices = 0, count = 0;
    initialise();
    for (; PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, &type) == PAPI_OK; types++, devices += count)
        EXPECT_OK(PAPI_get_dev_type_attr(type, PAPI_DEV_TYPE_ATTR__INT_COUNT, &count));
    ck_assert(types == 3 && devices == 1);
    EXPECT_OK(PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__CPU, &type));
    EXPECT_OK(PAPI_get_dev_attr(type, 0, PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_ASSOC, &count));
    ck_assert_int_eq(count,
                     PAPI_get_hardware_info()->mem_hierarchy.level[0].cache[0].associativity);
    EXPECT_OK(PAPI_get_dev_attr(type, 0, PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE, &count));
    ck_assert_int_gt(count, 0);
    EXPECT(PAPI_get_dev_attr(type, 0, PAPI_DEV_ATTR__CUDA_UINT_WARP_SIZE, &count), PAPI_ENOSUPP);
}
END_TEST

static int within(const void *address, const void *start, const void *end)
{
    return (size_t)address >= (size_t)start && (size_t)address < (size_t)end;
}

START_TEST(images_hold_their_code_and_data)
{
    static int initialised = 1, zeroed;
    const PAPI_address_map_t *own = &PAPI_get_executable_info()->address_info;
    ck_assert_str_eq(own->name, "api_information");
    ck_assert(within(add_tests, own->text_start, own->text_end));
    ck_assert(within(&initialised, own->data_start, own->data_end));
    ck_assert(within(&zeroed, own->bss_start, own->bss_end));

    const PAPI_shlib_info_t *libraries = PAPI_get_shared_lib_info();
    int holders = 0;
    for (const PAPI_address_map_t *map = libraries->map; map < libraries->map + libraries->count;
         map++)
        holders += strstr(map->name, "libpapi") &&
                   within(dlsym(RTLD_NEXT, "PAPI_start"), map->text_start, map->text_end);
    ck_assert_int_eq(holders, 1);
}
END_TEST

START_TEST(memory_sizes_follow_a_mapping)
{
    enum { KIB = 65536 };
    PAPI_dmem_info_t before, after;
    EXPECT_OK(PAPI_get_dmem_info(&before));
    ck_assert(mmap(NULL, KIB * 1024, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
                   0) != MAP_FAILED);
    EXPECT_OK(PAPI_get_dmem_info(&after));
    ck_assert(after.size - before.size >= KIB && after.resident - before.resident > KIB / 2);
    ck_assert(after.peak >= after.size && after.pagesize == getpagesize());
}
END_TEST

START_TEST(a_component_described_without_descriptors_is_described_again)
{
    struct rlimit usual;
    initialise();
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    PAPI_get_component_info(0);
    setrlimit(RLIMIT_NOFILE, &usual);
    PAPI_component_info_t next = *PAPI_get_component_info(0);
    PAPI_shutdown();
    initialise();
    ck_assert_int_eq(next.num_native_events, PAPI_get_component_info(0)->num_native_events);
    ck_assert_int_eq(next.num_preset_events, PAPI_get_component_info(0)->num_preset_events);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, clocks_agree_with_the_systems);
    tcase_add_test(tests, the_machine_is_described);
    tcase_add_test(tests, devices_are_walked);
    tcase_add_test(tests, images_hold_their_code_and_data);
    tcase_add_test(tests, memory_sizes_follow_a_mapping);
    tcase_add_test(tests, a_component_described_without_descriptors_is_described_again);
}
