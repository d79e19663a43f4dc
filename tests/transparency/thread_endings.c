/* Threads that begin, end or are cancelled inside a region. */
#include "harness/scenario.h"
#include "harness/system.h"

#include <limits.h>
#include <papi.h>
#include <semaphore.h>
#include <unistd.h>

void call_with_destructor(void (*body)(void), int *destroyed); /* in exceptions.cpp */

enum { THREADS = 20 };

static sem_t running;
static int victim_set, destroyed, cleaned;
static struct tally tally;

static void *spin_and_return(void *argument)
{
    spin(1000000);
    return argument;
}

static void run_a_thread(long unused)
{
    (void)unused;
    REQUIRE(join_thread(spawn_thread(spin_and_return, &running)) == &running);
}

MODE_TEST(a_new_thread_is_not_counted)
{
    for (int i = 0; i < THREADS; i++)
        expect_between(count(run_a_thread, 0), 100, 500000);
}

static void *return_at_once(void *argument)
{
    return argument;
}

SCENARIO(threads_are_created_by_hot_code, .varies = true)
{
    REQUIRE(join_thread(spawn_thread(return_at_once, &running)) == &running);
}

static void stop_in_cleanup(void *unused)
{
    (void)unused;
    cleaned++;
    tally = end(victim_set);
}

static void (*ending)(void);

static void *count_until_the_end(void *unused)
{
    victim_set = new_set(THIS_THREAD);
    pthread_cleanup_push(stop_in_cleanup, NULL);
    begin(victim_set);
    spin(1000000);
    call_with_destructor(ending, &destroyed);
    pthread_cleanup_pop(0);
    return unused;
}

static void sleep_forever(void)
{
    sem_post(&running);
    for (;;)
        pause();
}

static void compute_forever(void)
{
    /* Nothing below this frame has a destructor, so it can be unwound from anywhere. */
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); /* NOLINT: the point of the test */
    sem_post(&running);
    for (volatile unsigned turn = 0;; turn++)
        ;
}

static void cancel_itself(void)
{
    sem_post(&running);
    pthread_cancel(pthread_self());
    pthread_testcancel();
}

static void exit_early(void)
{
    sem_post(&running);
    pthread_exit(PTHREAD_CANCELED);
}

enum canceller { NOBODY, UNCOUNTED_THREAD, COUNTED_THREAD };

static void cancel(long thread)
{
    REQUIRE(pthread_cancel((pthread_t)thread) == 0);
}

static void end_threads(void (*how)(void), enum canceller canceller)
{
    ending = how;
    sem_init(&running, 0, 0);
    for (int i = 1; i <= THREADS; i++) {
        pthread_t victim = spawn_thread(count_until_the_end, NULL);
        sem_wait(&running);
        usleep(1000);
        if (canceller == UNCOUNTED_THREAD)
            cancel((long)victim);
        if (canceller == COUNTED_THREAD)
            expect_between(count(cancel, (long)victim), 10, LLONG_MAX);
        REQUIRE(join_thread(victim) == PTHREAD_CANCELED);
        REQUIRE(destroyed == i && cleaned == i);
        expect_between(tally, SPIN_COST(1000000), LLONG_MAX);
    }
}

MODE_TEST(sleeping_thread_is_cancelled_by_an_uncounted_one)
{
    end_threads(sleep_forever, UNCOUNTED_THREAD);
}

MODE_TEST(sleeping_thread_is_cancelled_by_a_counted_one)
{
    end_threads(sleep_forever, COUNTED_THREAD);
}

MODE_TEST(computing_thread_is_cancelled_by_an_uncounted_one)
{
    end_threads(compute_forever, UNCOUNTED_THREAD);
}

static void *wait_to_be_cancelled(void *unused)
{
    pause();
    return unused;
}

/* The count is exact once the C library has installed its handler, at the first cancellation. */
MODE_TEST(computing_thread_is_cancelled_by_a_counted_one)
{
    pthread_t first = spawn_thread(wait_to_be_cancelled, NULL);
    cancel((long)first);
    join_thread(first);
    end_threads(compute_forever, COUNTED_THREAD);
}

MODE_TEST(thread_cancels_itself)
{
    end_threads(cancel_itself, NOBODY);
}

MODE_TEST(thread_calls_pthread_exit)
{
    end_threads(exit_early, NOBODY);
}

static pthread_key_t key;

static void note_key_destructor(void *unused)
{
    (void)unused;
    spin(HOT);
    destroyed++;
}

static void *never_stop(void *argument)
{
    begin(new_set(THIS_THREAD));
    pthread_setspecific(key, argument);
    spin(HOT);
    return argument;
}

MODE_TEST(thread_returns_with_its_set_running)
{
    pthread_key_create(&key, note_key_destructor);
    for (int i = 1; i <= THREADS; i++) {
        REQUIRE(join_thread(spawn_thread(never_stop, &key)) == &key && destroyed == i);
        expect_count(count(spin, HOT), SPIN_COST(HOT));
    }
}

static volatile bool ids_changed;

static void *count_while_ids_change(void *unused)
{
    victim_set = new_set(THIS_THREAD);
    begin(victim_set);
    sem_post(&running);
    while (!ids_changed)
        spin(100);
    tally = end(victim_set);
    return unused;
}

/* The C library installs a handler of its own for this, and signals every thread. */
MODE_TEST(setgid_reaches_a_counted_thread)
{
    sem_init(&running, 0, 0);
    pthread_t counted = spawn_thread(count_while_ids_change, NULL);
    sem_wait(&running);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(setgid(getgid()) == 0);
    ids_changed = true;
    join_thread(counted);
    expect_between(tally, 1, LLONG_MAX);
}
