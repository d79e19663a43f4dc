#include "input.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *input_as_file(const char *data, size_t size)
{
    static char path[32];
    static int file;
    if (!*path) {
        file = memfd_create("input", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    REQUIRE(pwrite(file, data, size, 0) == (ssize_t)size && !ftruncate(file, (off_t)size));
    return path;
}

/* setenv() would keep every value for good. The text ends where its block does, for ASan. */
void input_as_variable(const char *variable, const char *data, size_t size)
{
    static char *entry;
    static const char *earlier_variable;
    if (earlier_variable)
        unsetenv(earlier_variable);
    free(entry);
    earlier_variable = variable;
    char *text = strndup(data, size);
    REQUIRE(asprintf(&entry, "%s=%s", variable, text) > 0 && !putenv(entry));
    free(text);
}

void fail_at(const char *file, int line, const char *condition)
{
    printf("%s:%d: it is not so that %s\n", file, line, condition);
    fflush(stdout);
    abort();
}
