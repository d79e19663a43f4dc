#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "regions/results.h"

/* The system's own links, which nobody can plant. */
static bool names_a_descriptor(const char *path)
{
    static const char *const starts[] = {"/dev/std", "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (!strncmp(path, starts[i], strlen(starts[i])))
            return true;
    return false;
}

static void refuse_link(const char *path)
{
    struct stat status;
    if (!names_a_descriptor(path) && !lstat(path, &status) && S_ISLNK(status.st_mode))
        die("will not write through %s, which is a symbolic link; remove it, or name the file "
            "itself",
            path);
}

/* A file that has other names too keeps its content under those. */
static int open_emptied(const char *path)
{
    enum { FLAGS = O_WRONLY | O_CREAT | O_CLOEXEC, MODE = 0666 };
    struct stat status = {0};
    if (names_a_descriptor(path))
        return open(path, FLAGS | O_TRUNC, MODE);
    refuse_link(path);
    int file = open(path, FLAGS | O_NOFOLLOW, MODE);
    if (file < 0 || (!fstat(file, &status) && !S_ISREG(status.st_mode)))
        return file;
    if (status.st_nlink == 1)
        return ftruncate(file, 0) ? -1 : file;
    close(file);
    return unlink(path) ? -1 : open(path, FLAGS | O_EXCL, MODE);
}

FILE *output_open(const char *path)
{
    if (!strcmp(path, "-"))
        return stdout;
    int file = open_emptied(path);
    FILE *stream = file < 0 ? NULL : fdopen(file, "w");
    if (!stream)
        die("cannot write %s (%m)", path);
    return stream;
}

void output_close(FILE *stream, const char *path)
{
    if (fflush(stream) || ferror(stream) || (stream != stdout && fclose(stream)))
        die("cannot write %s (%m)", path);
}

int output_temporary(char path[PATH_MAX])
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    snprintf(path, PATH_MAX, "%s/papillon-XXXXXX", folder);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        die("cannot make a file in %s (%m); set TMPDIR to another folder", folder);
    return file;
}

void output_check(const char *path)
{
    char copy[PATH_MAX];
    struct stat status;
    snprintf(copy, sizeof copy, "%s", path);
    if (!strcmp(path, "-"))
        return;
    refuse_link(path);
    if (!stat(path, &status) && S_ISDIR(status.st_mode))
        die("cannot write %s, which is a folder", path);
    if (access(path, W_OK) && (errno != ENOENT || access(dirname(copy), W_OK)))
        die("cannot write %s (%m)", path);
}

void output_discard(const char *path, const char *mark)
{
    char start[256] = "";
    struct stat status;
    if (!path || !strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode))
        return;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return;
    bool is_result = fread(start, 1, sizeof start - 1, stream) && strstr(start, mark);
    fclose(stream);
    if (is_result)
        output_close(output_open(path), path);
}

void print_json_text(FILE *stream, const char *before, const char *key, const char *value)
{
    fputs(before, stream);
    json_print_string(stream, key);
    fputs(value ? ": " : ": null", stream);
    if (value)
        json_print_string(stream, value);
}

void print_csv_text(FILE *stream, const char *text)
{
    char first = text[strspn(text, " \t\r\n")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
}

struct figure figure_of_count(long long count)
{
    struct figure figure = {""};
    char digits[24], *end = figure.text;
    for (int i = 0, length = snprintf(digits, sizeof digits, "%lld", count); i < length; i++) {
        *end++ = digits[i];
        if (digits[i] != '-' && i < length - 1 && (length - i) % 3 == 1)
            *end++ = ',';
    }
    return figure;
}

struct figure figure_of_real(double value)
{
    struct figure figure;
    if (fabs(value) >= 100 && fabs(value) < 1e18)
        return figure_of_count(llround(value));
    snprintf(figure.text, sizeof figure.text,
             fabs(value) >= 1 && fabs(value) < 100 ? "%.2f" : "%.3g", value);
    return figure;
}
