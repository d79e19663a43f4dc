/* In the place of libFuzzer: tries each file of a folder, whole and cut short at many places. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"

enum { LARGEST_INPUT = 1 << 20, CUTS = 64 };

static void try_start(const char *data, size_t size)
{
    char *copy = malloc(size ? size : 1); /* so that ASan sees a read past its end */
    LLVMFuzzerTestOneInput(memcpy(copy, data, size), size);
    free(copy);
}

static void try_file(const char *path)
{
    static char data[LARGEST_INPUT];
    FILE *file = fopen(path, "re");
    REQUIRE(file);
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    puts(path);
    fflush(stdout);
    try_start(data, size);
    for (size_t cut = 0; cut < size; cut += 1 + size / CUTS)
        try_start(data, cut);
}

int main(int argc, char **argv)
{
    char pattern[4096];
    glob_t files;
    REQUIRE(argc == 2);
    snprintf(pattern, sizeof pattern, "%s/*", argv[1]);
    REQUIRE(!glob(pattern, 0, NULL, &files));
    for (size_t i = 0; i < files.gl_pathc; i++)
        try_file(files.gl_pathv[i]);
    globfree(&files);
    return 0;
}
