/* Files that commands write, and users' text within them. */
#ifndef PAPILLON_CLI_OUTPUT_H
#define PAPILLON_CLI_OUTPUT_H

#include <limits.h>
#include <stdio.h>

/* "-" is stdout. Both die on failure, and a symbolic link is one. */
FILE *output_open(const char *path);
void output_close(FILE *stream, const char *path);

/* A new file in TMPDIR, which is the caller's to remove. Dies on failure. */
int output_temporary(char path[PATH_MAX]);

/* Dies unless output_open() is likely to work. Nothing is changed. */
void output_check(const char *path);

/* Empties an earlier result, known by a mark near its start, so that it cannot pass for that of a
 * run that fails. Any other file may have been named by mistake. The path may be NULL. */
void output_discard(const char *path, const char *mark);
#define JSON_MARK "\"format_version\""
#define CSV_MARK ",quality"

/* The key and the value, after `before`. A NULL value is null. */
void print_json_text(FILE *stream, const char *before, const char *key, const char *value);

/* In quotes, and so that a spreadsheet does not take it for a formula. */
void print_csv_text(FILE *stream, const char *text);

struct figure {
    char text[48];
};

/* As in 1,234,567. */
struct figure figure_of_count(long long count);
/* To three significant digits or more. */
struct figure figure_of_real(double value);

#endif
