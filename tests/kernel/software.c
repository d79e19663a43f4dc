/* The kernel's software events, against what the test itself causes and what getrusage says. Each
 * test runs as the caller, as an ordinary user, and with perf_event_open forbidden. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "host/own_cost.h"
#include "kernel/sets.h"

enum mode { AS_IT_IS, UNPRIVILEGED, FORBIDDEN, MODE_COUNT };
enum { NOBODY = 65534, READS_THAT_OPEN_A_LULL = 100, MS = 1000000 };

/* Sanitizers fault in pages of their own. */
#define FAULTS(value, pages) BETWEEN(value, pages, (pages) + (pages) / 4 + 40)

static void forbid_perf_events(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}));
}

static void enter(int mode)
{
    if (mode == UNPRIVILEGED && getuid() == 0 && setuid(NOBODY) == 0)
        OK(prctl(PR_SET_DUMPABLE, 1, 0, 0, 0));
    if (mode == FORBIDDEN)
        forbid_perf_events();
    init_with_hardware();
}

static bool perf_events_are_allowed(void)
{
    return PAPI_query_named_event("perf::ALIGNMENT-FAULTS") == PAPI_OK;
}

static void touch_pages(size_t count)
{
    size_t page = (size_t)getpagesize();
    volatile char *pages =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * page] = 1;
    munmap((void *)pages, count * page);
}

static long long ns_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void burn(long long ns)
{
    for (long long end = ns_on(CLOCK_THREAD_CPUTIME_ID) + ns; ns_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

static long long switches_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static int started_and_much_read(const char *events)
{
    int set = set_of(events);
    OK(PAPI_start(set));
    for (int i = 0; i < READS_THAT_OPEN_A_LULL; i++)
        read_one(set);
    OK(PAPI_reset(set));
    return set;
}

START_TEST(each_page_fault_is_seen_by_the_next_read)
{
    long long values[3];
    enter(_i);
    int set = started_and_much_read("perf::PAGE-FAULTS minor-faults perf::MAJOR-FAULTS");
    for (int i = 0; i < 1500; i++) {
        long long before = read_one(set);
        touch_pages(1);
        FAULTS(read_one(set) - before, 1);
    }
    OK(PAPI_stop(set, values));
    FAULTS(values[0], 1500);
    FAULTS(values[1], 1500);
    BETWEEN(values[2], 0, 40);
}

START_TEST(faults_are_still_seen_after_a_burst_of_any_size)
{
    enter(AS_IT_IS);
    for (size_t burst = 190; burst < 210; burst++) {
        int set = started_and_much_read("perf::PAGE-FAULTS");
        touch_pages(burst);
        for (int i = 0; i < 3; i++) {
            long long before = read_one(set);
            touch_pages(1);
            FAULTS(read_one(set) - before, 1);
        }
        stop_one(set);
        OK(PAPI_cleanup_eventset(set));
    }
}

/* The other set has to ask the kernel after each fault. */
START_TEST(faults_counted_without_the_kernel_are_the_kernels)
{
    enter(_i);
    int quick = started_and_much_read("perf::PAGE-FAULTS");
    int witness = started_and_much_read("perf::PAGE-FAULTS perf::MINOR-FAULTS");
    long long gap = 0, compared = 0;
    for (size_t i = 0; i < 3000; i++) {
        touch_pages(i % 500 == 499 ? 300 : i % 3 == 0);
        long long before = read_one(witness), count = read_one(quick);
        if (before != read_one(witness))
            continue;
        gap = compared++ ? gap : count - before;
        BETWEEN(count - before, gap, gap);
    }
    BETWEEN(compared, 2000, 3000);
}

static int perf_mappings(void)
{
    char line[512];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    ck_assert_ptr_nonnull(maps);
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "[perf_event]") != NULL;
    fclose(maps);
    return count;
}

START_TEST(sets_that_come_and_go_leave_one_page_until_shutdown)
{
    enter(_i);
    for (int i = 0; i < 10; i++) {
        int set = set_of("perf::PAGE-FAULTS");
        OK(PAPI_start(set));
        touch_pages(5);
        FAULTS(stop_one(set), 5);
        OK(PAPI_cleanup_eventset(set));
        OK(PAPI_destroy_eventset(&set));
    }
    ck_assert_int_eq(perf_mappings(), perf_events_are_allowed());
    PAPI_shutdown();
    ck_assert_int_eq(perf_mappings(), 0);
}

static void *compare_virtual_clock(void *mappings)
{
    enum { SLACK_NS = 60000 };
    long long latest = 0;
    errno = EDOM;
    for (int i = 0; i < 15000; i++) {
        if (i % 200 == 0)
            usleep(1);
        long long before = ns_on(CLOCK_THREAD_CPUTIME_ID), now = PAPI_get_virt_nsec();
        if (now < latest || now < before - SLACK_NS || errno != EDOM ||
            now > ns_on(CLOCK_THREAD_CPUTIME_ID) + SLACK_NS)
            return NULL;
        latest = now;
    }
    *(int *)mappings = perf_mappings();
    return mappings;
}

START_TEST(a_much_read_virtual_clock_is_the_threads_own)
{
    int mappings = 0, status = 0;
    void *agreed = NULL;
    pthread_t thread;
    enter(_i);
    OK(pthread_create(&thread, NULL, compare_virtual_clock, &mappings));
    OK(pthread_join(thread, &agreed));
    ck_assert_ptr_nonnull(agreed);
    ck_assert_int_eq(mappings, perf_events_are_allowed());
    ck_assert_int_eq(perf_mappings(), 0);

    ck_assert_ptr_nonnull(compare_virtual_clock(&mappings));
    if (fork() == 0)
        _exit(!compare_virtual_clock(&mappings) || mappings != perf_events_are_allowed());
    wait(&status);
    ck_assert_int_eq(status, 0);
}

START_TEST(context_switches_are_the_real_ones)
{
    enter(_i);
    int set = started_and_much_read("perf::CONTEXT-SWITCHES");
    for (int i = 0; i < 30; i++) {
        long long outer = switches_so_far(), before = read_one(set), inner = switches_so_far();
        usleep(50);
        inner = switches_so_far() - inner;
        long long counted = read_one(set) - before;
        BETWEEN(counted, inner, switches_so_far() - outer);
    }
    BETWEEN(stop_one(set), 15, 10000);
}

/* The kernel's task clock includes what a hypervisor steals, and the CPU clock may not. */
START_TEST(clocks_count_work_and_not_sleep)
{
    long long values[2];
    enter(_i);
    int set = started_and_much_read("perf::TASK-CLOCK perf::CPU-CLOCK");
    long long start = ns_on(CLOCK_MONOTONIC), slept = 0, before = 0;
    OK(PAPI_reset(set));
    for (int i = 0; i < 100; i++, slept += MS / 2) {
        burn(MS / 5);
        usleep(500);
        long long now = read_one(set);
        BETWEEN(now, before + MS / 10, 1LL << 62);
        before = now;
    }
    OK(PAPI_stop(set, values));
    long long awake = ns_on(CLOCK_MONOTONIC) - start - slept * 3 / 4;
    BETWEEN(values[0], 18 * MS, awake);
    BETWEEN(values[1], 18 * MS, awake);
}

START_TEST(quick_reads_of_a_clock_keep_pace_with_it)
{
    enter(_i);
    int set = started_and_much_read("perf::TASK-CLOCK");
    long long wall = ns_on(CLOCK_MONOTONIC), first = read_one(set), latest = first;
    long long cpu = ns_on(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < 50000; i++) {
        long long now = read_one(set);
        BETWEEN(now, latest, 1LL << 62);
        latest = now;
    }
    cpu = ns_on(CLOCK_THREAD_CPUTIME_ID) - cpu;
    long long counted = read_one(set) - first;
    BETWEEN(counted, cpu * 9 / 10, (ns_on(CLOCK_MONOTONIC) - wall) * 11 / 10);
}

static void move_to(int cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    OK(sched_setaffinity(0, sizeof only, &only));
}

START_TEST(migrations_are_counted_or_refused)
{
    cpu_set_t allowed;
    int cpus[2], found = 0;
    OK(sched_getaffinity(0, sizeof allowed, &allowed));
    for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[found++] = cpu;
    enter(_i);
    if (found < 2 || PAPI_query_named_event("perf::CPU-MIGRATIONS") != PAPI_OK) {
        note_skip("perf::CPU-MIGRATIONS", found < 2 ? "there is one CPU" : papillon_last_error());
        return;
    }
    move_to(cpus[1]);
    int set = started_and_much_read("perf::CPU-MIGRATIONS");
    for (int i = 0; i < 10; i++)
        move_to(cpus[i % 2]);
    ck_assert_int_eq(stop_one(set), 10);
}

static void *touch_then_read(void *set)
{
    touch_pages(2000);
    return set ? (void *)read_one(*(int *)set) : NULL;
}

static long long in_a_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    void *result;
    OK(pthread_create(&thread, NULL, work, argument));
    OK(pthread_join(thread, &result));
    return (long long)result;
}

START_TEST(another_thread_reads_the_owners_counts)
{
    enter(_i);
    in_a_thread(touch_then_read, NULL);
    int set = started_and_much_read("perf::PAGE-FAULTS perf::CS perf::TASK-CLOCK");
    touch_pages(500);
    FAULTS(in_a_thread(touch_then_read, &set), 500);
}

static void touch_in_a_child(size_t pages)
{
    pid_t child = fork();
    if (child == 0) {
        touch_pages(pages);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

START_TEST(a_process_includes_its_threads)
{
    enter(_i);
    int set = set_of("perf::PAGE-FAULTS perf::CS"), status = set_granularity(set, PAPI_GRN_PROC);
    OK(status);
    OK(PAPI_start(set));
    in_a_thread(touch_then_read, NULL);
    touch_in_a_child(4000);
    FAULTS(stop_one(set), 2000);
}

START_TEST(inheritance_includes_children_or_is_refused)
{
    enter(_i);
    int set = set_of("perf::PAGE-FAULTS");
    if (!perf_events_are_allowed()) {
        ck_assert_int_lt(set_inherit(set), 0);
        return;
    }
    OK(set_inherit(set));
    OK(PAPI_start(set));
    touch_in_a_child(4000);
    FAULTS(stop_one(set), 4000);
}

START_TEST(an_attached_set_counts_its_target)
{
    long long values[3];
    enter(_i);
    pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP);
        touch_pages(1000);
        burn(20 * MS);
        raise(SIGSTOP);
        _exit(0);
    }
    waitpid(child, NULL, WUNTRACED);
    int set = set_of("perf::PAGE-FAULTS perf::CS perf::TASK-CLOCK");
    OK(PAPI_attach(set, (unsigned long)child));
    OK(PAPI_start(set));
    touch_pages(3000);
    kill(child, SIGCONT);
    waitpid(child, NULL, WUNTRACED);
    usleep(10000);
    int status = PAPI_stop(set, values);
    kill(child, SIGKILL);
    OK(status);
    FAULTS(values[0], 1000);
    BETWEEN(values[1], 1, 10000);
    BETWEEN(values[2], 15 * MS, 10000LL * MS);
}

START_TEST(a_forked_child_leaves_its_parent_counting)
{
    enter(_i);
    int set = started_and_much_read("perf::PAGE-FAULTS"), status = -1;
    if (fork() == 0) {
        long long value;
        PAPI_stop(set, &value);
        init_with_hardware();
        int own = started_and_much_read("perf::PAGE-FAULTS");
        touch_pages(300);
        FAULTS(stop_one(own), 300);
        _exit(0);
    }
    wait(&status);
    OK(status);
    OK(PAPI_reset(set));
    touch_pages(700);
    FAULTS(stop_one(set), 700);
}

START_TEST(faults_in_kernel_mode_alone_are_counted_or_refused)
{
    enter(_i);
    int set = empty_set(), status = PAPI_add_named_event(set, "perf::PAGE-FAULTS:k");
    if (status != PAPI_OK) {
        ck_assert_int_eq(status, PAPI_EPERM);
        return;
    }
    OK(PAPI_start(set));
    touch_pages(500);
    BETWEEN(stop_one(set), 0, 40);
}

static void *count_briefly(void *unused)
{
    int set = set_of("perf::PAGE-FAULTS perf::TASK-CLOCK");
    OK(PAPI_start(set));
    return unused;
}

START_TEST(short_threads_leave_no_descriptors)
{
    enter(AS_IT_IS);
    int keeper = set_of("perf::TASK-CLOCK"), before = open_descriptors();
    for (int batch = 0; batch < 200; batch++) {
        pthread_t threads[50];
        for (int i = 0; i < 50; i++)
            OK(pthread_create(&threads[i], NULL, count_briefly, NULL));
        for (int i = 0; i < 50; i++)
            OK(pthread_join(threads[i], NULL));
    }
    ck_assert_int_eq(open_descriptors(), before);
    ck_assert_int_eq(own_cost_fault_watchers, 0);
    OK(PAPI_cleanup_eventset(keeper));
}

static struct own_cost pretended;

static struct own_cost pretend(bool whole_process)
{
    (void)whole_process;
    return pretended;
}

START_TEST(the_engines_share_is_left_out_and_counts_never_go_back)
{
    long long values[2];
    enter(_i);
    own_cost_register(pretend);
    int set = started_and_much_read("perf::PAGE-FAULTS perf::TASK-CLOCK");
    ck_assert(own_cost_faults_are_watched());
    touch_pages(1000);
    pretended.page_faults = 600;
    long long first = read_one(set);
    BETWEEN(first, 400, 700);
    pretended = (struct own_cost){.cpu_ns = 100000LL * MS, .page_faults = 5000};
    OK(PAPI_stop(set, values));
    ck_assert(!own_cost_faults_are_watched());
    ck_assert_int_eq(values[0], first);
    BETWEEN(values[1], 0, 10000LL * MS);
    OK(PAPI_start(set));
    touch_pages(200);
    FAULTS(stop_one(set), 200);
}

static volatile int calls;

static void note(int set, void *address, long long vector, void *context)
{
    (void)address, (void)vector, (void)context;
    read_one(set);
    calls++;
}

static bool can_signal(void)
{
    if (!perf_events_are_allowed())
        note_skip("overflow signals of software events", papillon_last_error());
    return perf_events_are_allowed();
}

START_TEST(faults_overflow_once_per_threshold)
{
    enter(_i);
    if (!can_signal())
        return;
    int set = set_of("perf::TASK-CLOCK perf::PAGE-FAULTS"), code;
    long long values[2];
    OK(PAPI_event_name_to_code("perf::PAGE-FAULTS", &code));
    OK(PAPI_overflow(set, code, 5, 0, note));
    for (int round = 0; round < 2; round++) {
        calls = 0;
        OK(PAPI_start(set));
        touch_pages(4000);
        OK(PAPI_stop(set, values));
        touch_pages(100);
        BETWEEN(calls, values[1] / 5 - 4, values[1] / 5 + 2);
        FAULTS(values[1], 4000);
    }
}

/* A full queue of real-time signals would turn into SIGIO, which kills. */
START_TEST(blocked_overflows_do_not_fill_the_signal_queue)
{
    sigset_t all, saved;
    struct rlimit queue;
    enter(_i);
    if (!can_signal())
        return;
    int set = set_of("perf::PAGE-FAULTS"), code;
    OK(getrlimit(RLIMIT_SIGPENDING, &queue));
    OK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){1500, queue.rlim_max}));
    OK(PAPI_event_name_to_code("perf::PAGE-FAULTS", &code));
    OK(PAPI_overflow(set, code, 2, 0, note));
    OK(PAPI_start(set));
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &saved);
    touch_pages(6000);
    sigprocmask(SIG_SETMASK, &saved, NULL);
    int delivered = calls;
    touch_pages(200);
    FAULTS(stop_one(set), 6200);
    BETWEEN(calls - delivered, 90, 200);
}

START_TEST(whatever_is_listed_starts)
{
    int code = PAPI_NATIVE_MASK, listed = 0;
    enter(_i);
    OK(PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, 0));
    do {
        int set = empty_set();
        errno = EDOM;
        OK(PAPI_add_event(set, code));
        OK(PAPI_start(set));
        BETWEEN(stop_one(set), 0, 1LL << 40);
        BETWEEN(errno, EDOM, EDOM);
        OK(PAPI_cleanup_eventset(set));
    } while (++listed < 100 && PAPI_enum_cmp_event(&code, PAPI_ENUM_EVENTS, 0) == PAPI_OK);
    ck_assert_int_ge(listed, 14);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_page_fault_is_seen_by_the_next_read, 0, MODE_COUNT);
    tcase_add_test(tests, faults_are_still_seen_after_a_burst_of_any_size);
    tcase_add_loop_test(tests, faults_counted_without_the_kernel_are_the_kernels, 0, FORBIDDEN);
    tcase_add_loop_test(tests, sets_that_come_and_go_leave_one_page_until_shutdown, 0, MODE_COUNT);
    tcase_add_loop_test(tests, a_much_read_virtual_clock_is_the_threads_own, 0, MODE_COUNT);
    tcase_add_loop_test(tests, context_switches_are_the_real_ones, 0, MODE_COUNT);
    tcase_add_loop_test(tests, clocks_count_work_and_not_sleep, 0, MODE_COUNT);
    tcase_add_loop_test(tests, quick_reads_of_a_clock_keep_pace_with_it, 0, MODE_COUNT);
    tcase_add_loop_test(tests, migrations_are_counted_or_refused, 0, MODE_COUNT);
    tcase_add_loop_test(tests, another_thread_reads_the_owners_counts, 0, MODE_COUNT);
    tcase_add_loop_test(tests, a_process_includes_its_threads, 0, MODE_COUNT);
    tcase_add_loop_test(tests, inheritance_includes_children_or_is_refused, 0, MODE_COUNT);
    tcase_add_loop_test(tests, an_attached_set_counts_its_target, 0, MODE_COUNT);
    tcase_add_loop_test(tests, a_forked_child_leaves_its_parent_counting, 0, MODE_COUNT);
    tcase_add_loop_test(tests, faults_in_kernel_mode_alone_are_counted_or_refused, 0, MODE_COUNT);
    tcase_add_test(tests, short_threads_leave_no_descriptors);
    tcase_add_loop_test(tests, the_engines_share_is_left_out_and_counts_never_go_back, 0,
                        MODE_COUNT);
    tcase_add_loop_test(tests, faults_overflow_once_per_threshold, 0, FORBIDDEN);
    tcase_add_loop_test(tests, blocked_overflows_do_not_fill_the_signal_queue, 0, FORBIDDEN);
    tcase_add_loop_test(tests, whatever_is_listed_starts, 0, MODE_COUNT);
}
