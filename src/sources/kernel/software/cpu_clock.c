#include "sources/kernel/software/cpu_clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "host/clock.h"
#include "host/tls.h"
#include "sources/kernel/software/lull.h"

enum {
    LONGEST_LULL_NS = 50000, /* which bounds what an interrupt or a hypervisor can add */
    LONGEST_CALL_NS = 5000,
    CALLS_BEFORE_LULL = 10000, /* the machine's first counter takes as long to open */
};

/* It has a page that any kind of fork wipes, since a child lacks the lull's. */
struct cpu_clock {
    struct lull lull;
    volatile bool is_in_use;
    uint64_t mark, real_ns, cpu_ns; /* when the kernel was last asked */
    volatile uint64_t latest_ns;
};

static FAST_THREAD_LOCAL struct cpu_clock *this_clock;
static FAST_THREAD_LOCAL uint32_t close_calls, previous_ns;
static pthread_key_t close_at_exit;
static bool has_key;

static void close_clock(void *clock)
{
    this_clock = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    lull_close(&((struct cpu_clock *)clock)->lull);
    munmap(clock, sizeof(struct cpu_clock));
}

__attribute__((constructor)) static void create_key(void)
{
    has_key = pthread_key_create(&close_at_exit, close_clock) == 0;
}

static struct cpu_clock *map_clock(void)
{
    struct cpu_clock *clock = mmap(NULL, sizeof *clock, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (clock == MAP_FAILED)
        return NULL;
    if (has_key && !madvise(clock, sizeof *clock, MADV_WIPEONFORK) &&
        !pthread_setspecific(close_at_exit, clock))
        return clock;
    munmap(clock, sizeof *clock);
    return NULL;
}

static void open_clock(void)
{
    int saved_errno = errno;
    if (!this_clock)
        this_clock = map_clock();
    if (this_clock)
        lull_open(&this_clock->lull, 0);
    if (this_clock && this_clock->lull.page)
        close_calls = 0; /* for a forked child, which has to earn its own */
    errno = saved_errno;
}

/* Where the lull is refused, it is tried again only when the count wraps. */
static uint64_t ask_and_note_pace(void)
{
    uint64_t ns = clock_thread_cpu_ns();
    bool is_close = (uint32_t)ns - previous_ns < LONGEST_LULL_NS;
    previous_ns = (uint32_t)ns;
    if (is_close && ++close_calls == CALLS_BEFORE_LULL)
        open_clock();
    return ns;
}

static uint64_t recall_or_ask(struct cpu_clock *clock)
{
    uint64_t elapsed = clock_real_ns() - clock->real_ns, mark = lull_switches(&clock->lull);
    if (elapsed < LONGEST_LULL_NS && mark == clock->mark)
        return clock->cpu_ns + elapsed;
    clock->mark = mark;
    uint64_t asked_ns = clock_real_ns();
    clock->cpu_ns = clock_thread_cpu_ns();
    /* After a stall in between, the answer is old already. */
    uint64_t answered_ns = clock_real_ns();
    clock->real_ns = answered_ns - asked_ns < LONGEST_CALL_NS ? answered_ns : asked_ns;
    return clock->cpu_ns;
}

static uint64_t keep_rising(struct cpu_clock *clock, uint64_t ns)
{
    return ns > clock->latest_ns ? clock->latest_ns = ns : clock->latest_ns;
}

uint64_t cpu_clock_ns(void)
{
    struct cpu_clock *clock = this_clock;
    if (!clock || !clock->lull.page)
        return ask_and_note_pace();
    if (clock->is_in_use)
        return keep_rising(clock, clock_thread_cpu_ns());
    clock->is_in_use = true;
    atomic_signal_fence(memory_order_seq_cst);
    uint64_t ns = keep_rising(clock, recall_or_ask(clock));
    atomic_signal_fence(memory_order_seq_cst);
    clock->is_in_use = false;
    return ns;
}
