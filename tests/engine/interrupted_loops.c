/* Each way of recording a loop gives the models every access once, wherever the loop is left: by
 * an early exit, or for a signal. Every store straddles two lines that the cache has lost. */
#include "sweep.h"

#include <signal.h>
#include <sys/time.h>

enum { STRIDE = 4 * LINE, STORES = 3000000, FEWEST_SIGNALS = 300 };

/* A step has two stores, and the last of each run is left between them. %rax is the address. */
#define LEFT_HALFWAY(name, end_of_step)                                                            \
    ROUTINE(name,                                                                                  \
            "mov (%rdi), %r8; mov 16(%rdi), %r9; mov 24(%rdi), %rsi; mov $256, %ecx;"              \
            "1: mov %r8, %rax; mov %r9, %rdx;"                                                     \
            "2: movq $0, 60(%rax); dec %rdx; jz 3f; movq $0, 188(%rax);" end_of_step "; jmp 2b;"   \
            "3: add $0x10000, %r8; dec %ecx; jnz 4f; mov (%rdi), %r8; mov $256, %ecx;"             \
            "4: dec %rsi; jnz 1b; ret")

LEFT_HALFWAY(strided, "add $256, %rax");
LEFT_HALFWAY(strided_over_lines_of_code, ".nops 100; add $256, %rax");
LEFT_HALFWAY(strided_with_r10, "lea 256(%rax), %r10; mov %r10, %rax");
LEFT_HALFWAY(not_strided, "add $256, %rax; and $-256, %rax");
LEFT_HALFWAY(not_strided_with_r11, "lea 256(%rax), %r11; and $-256, %r11; mov %r11, %rax");
LEFT_HALFWAY(through_a_table, "add $256, %rax; lea 5f(%rip), %r10; jmp *%r10; 5:");
LEFT_HALFWAY(through_r11, "add $256, %rax; lea 5f(%rip), %r11; jmp *%r11; 5:");

static routine *const loops[] = {strided,     strided_over_lines_of_code, strided_with_r10,
                                 not_strided, not_strided_with_r11,       through_a_table,
                                 through_r11};

/* It must not store, and reading and writing at once is a read. */
__attribute__((used)) static volatile int signals;
ROUTINE(count_signal, "incl signals(%rip); ret");

static void tick_every(long microseconds)
{
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    ck_assert_int_eq(setitimer(ITIMER_REAL, &timer, NULL), 0);
}

START_TEST(no_access_is_lost_or_repeated)
{
    long long values[3];
    long long steps = _i % 2 ? 200 : 40;
    struct sweep sweep = {fresh_memory(16 * MB), STRIDE, steps, STORES / (2 * steps)};
    long long lines = 2 * (2 * steps - 1) * sweep.passes;
    use_engine("L1D=4K:4,L1I=32K:8,LINE=64");
    signal(SIGALRM, (void (*)(int))(void *)count_signal);
    do {
        tick_every(100);
        count_call(_i % 4 < 2 ? SET_OF("PAPI_L1_DCW", "PAPI_L1_STM")
                              : SET_OF("PAPI_L1_DCW", "PAPI_L1_STM", "PAPI_L1_ICM"),
                   loops[_i / 4], &sweep, values);
        tick_every(0);
        ASSERT_NEAR(values[0], lines);
        ASSERT_NEAR(values[1], lines);
    } while (signals < FEWEST_SIGNALS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_access_is_lost_or_repeated, 0, 4 * LENGTH(loops));
}
