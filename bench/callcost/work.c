/* What the program does between the calls. */
#include <err.h>
#include <string.h>
#include <sys/mman.h>

#include "callcost.h"

/* The branch is never taken, and ends a block. */
#ifdef __x86_64__
#define RUN_BLOCKS(count)                                                                          \
    __asm__ volatile(".rept " #count "; test %%rsp, %%rsp; jz 1f; nop; 1:\n.endr" ::: "cc")
#else
#define RUN_BLOCKS(count) __asm__ volatile(".rept " #count "; b 1f; 1:\n.endr")
#endif

void work_through_huge_program(void)
{
    RUN_BLOCKS(100000);
}

static void wide(void)
{
    RUN_BLOCKS(1000);
}

static void multiply(int times)
{
    unsigned long product = 3;
    for (int i = 0; i < times; i++) {
        product *= product;
        __asm__ volatile("" : "+r"(product));
    }
}

static void short_loop(void)
{
    multiply(1000);
}

static void long_loop(void)
{
    multiply(1000000);
}

static void fault(void)
{
    static _Thread_local char *page;
    if (!page)
        page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED || madvise(page, 1, MADV_DONTNEED))
        err(1, "cannot cause a page fault");
    *(volatile char *)page = 1;
}

static void burst(void)
{
    for (int i = 0; i < 10; i++)
        fault();
}

bool work_choose(const char *name)
{
    static const struct {
        const char *name;
        void (*work)(void);
    } kinds[] = {{"short", short_loop},
                 {"long", long_loop},
                 {"wide", wide},
                 {"fault", fault},
                 {"burst", burst}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (!strcmp(name, kinds[i].name))
            options.work = kinds[i].work;
    return options.work;
}
