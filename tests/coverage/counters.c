/* Keeps gcov's counters in a file that all processes of one binary share.
 *
 * gcov itself writes them in a destructor. That would miss the engine's work at exit and every
 * process that is killed, and the tests that fail system calls would fail gcov's. */
#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ID_BYTES = 8 };

#pragma GCC visibility push(hidden)
extern char counters_start[], counters_end[];
extern const unsigned char build_id[];

void __gcov_dump(void);

void __wrap___gcov_exit(void)
{
}

/* Its name is the start of the build ID. A byte past the counters asks for gcov's files. */
__attribute__((constructor(101))) static void share_counters(void)
{
    char path[] = FOLDER "/0123456789abcdef", *name = path + sizeof FOLDER;
    for (int i = 0; i < 2 * ID_BYTES; i++)
        name[i] = "0123456789abcdef"[build_id[i / 2] >> (i % 2 ? 0 : 4) & 15];
    long bytes = counters_end - counters_start;
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return;
    syscall(SYS_mmap, counters_start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
            0L);
    bool is_dump = syscall(SYS_lseek, file, 0L, SEEK_END) > bytes;
    syscall(SYS_close, file);
    if (is_dump) {
        __gcov_dump();
        _exit(0);
    }
}
