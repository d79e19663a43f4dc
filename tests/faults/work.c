#include "work.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trial.h"

enum { LINE_BYTES = 64, LARGEST_PAGE = 64 << 10, STACK_BYTES = 1 << 20 };

/* The sanitizers' checks would be counted too. */
#define PLAIN __attribute__((no_sanitize("address", "undefined")))

PLAIN void add_up(void)
{
    volatile double sum = 0;
    for (int i = 0; i < ADDITIONS; i++)
        sum += 0.5;
    REQUIRE(sum == ADDITIONS * 0.5);
}

PLAIN void sweep_memory(void)
{
    static _Alignas(4096) volatile char memory[2 << 20];
    int sum = 0;
    for (size_t bytes = 4096; bytes < sizeof memory; bytes *= 2)
        for (int pass = 0; pass < 2; pass++)
            for (size_t at = 0; at < bytes; at += LINE_BYTES)
                sum += memory[bytes + at] + 1;
    REQUIRE(sum == SWEPT_LINES);
}

PLAIN void touch_fresh_pages(void)
{
    static _Alignas(LARGEST_PAGE) char memory[FRESH_PAGES * LARGEST_PAGE];
    madvise(memory, sizeof memory, MADV_NOHUGEPAGE);
    for (int page = 0; page < FRESH_PAGES; page++)
        ((volatile char *)memory)[page * LARGEST_PAGE] = 1;
    madvise(memory, sizeof memory, MADV_DONTNEED);
}

void write_bytes(void)
{
    static char text[WRITTEN_BYTES];
    REQUIRE(writev(STDOUT_FILENO, &(struct iovec){text, sizeof text}, 1) == sizeof text);
}

static pthread_t start_on(char *stack, void *routine(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    is_spared = true;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK_BYTES);
    REQUIRE(!pthread_create(&thread, &attributes, routine, argument));
    pthread_attr_destroy(&attributes);
    is_spared = false;
    return thread;
}

pthread_t start_thread(void *routine(void *), void *argument)
{
    static _Alignas(LARGEST_PAGE) char stack[STACK_BYTES];
    return start_on(stack, routine, argument);
}

static sem_t turn_of_waiter, turn_of_caller;

static void *add_up_when_told(void *unused)
{
    for (;;) {
        sem_post(&turn_of_caller);
        REQUIRE(!sem_wait(&turn_of_waiter));
        add_up();
    }
    return unused;
}

void start_waiting_thread(void)
{
    static _Alignas(LARGEST_PAGE) char stack[STACK_BYTES];
    sem_init(&turn_of_waiter, 0, 0);
    sem_init(&turn_of_caller, 0, 0);
    start_on(stack, add_up_when_told, NULL);
    sem_wait(&turn_of_caller);
}

static void *add_up_and_end(void *unused)
{
    add_up();
    return unused;
}

void add_up_in_threads(void)
{
    add_up();
    sem_post(&turn_of_waiter);
    REQUIRE(!sem_wait(&turn_of_caller));
    pthread_join(start_thread(add_up_and_end, NULL), NULL);
}

void add_up_in_child(void)
{
    int status = 0;
    pid_t child = fork();
    add_up();
    if (!child)
        _exit(0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}
