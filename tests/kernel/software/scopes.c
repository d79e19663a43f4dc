/* Whom a set counts, and who may read it. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/own_cost.h"
#include "kernel/software/rig.h"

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

void add_scope_tests(TCase *tests)
{
    tcase_add_loop_test(tests, another_thread_reads_the_owners_counts, 0, MODE_COUNT);
    tcase_add_loop_test(tests, a_process_includes_its_threads, 0, MODE_COUNT);
    tcase_add_loop_test(tests, inheritance_includes_children_or_is_refused, 0, MODE_COUNT);
    tcase_add_loop_test(tests, an_attached_set_counts_its_target, 0, MODE_COUNT);
    tcase_add_loop_test(tests, a_forked_child_leaves_its_parent_counting, 0, MODE_COUNT);
    tcase_add_test(tests, short_threads_leave_no_descriptors);
}
