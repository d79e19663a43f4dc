/* sleeper PAGES: a fault for each page, and a sleep for each hundred. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    size_t page = (size_t)getpagesize(), pages = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    char *memory =
        mmap(NULL, (pages + 1) * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return EXIT_FAILURE;
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++) {
        ((volatile char *)memory)[i * page] = 1;
        if (i % 100 == 0)
            usleep(1000);
    }
    return EXIT_SUCCESS;
}
