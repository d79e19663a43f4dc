/* The program is run with libpapi preloaded, which counts it and leaves a line for each event in a
 * file (sources/engine/run.h). */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <papillon.h>

#include "command.h"
#include "host/clock.h"
#include "host/text_file.h"
#include "sources/engine/atlas.h"
#include "sources/engine/preload.h"
#include "stat/child.h"

enum { REPORT_BYTES = 16384 };

static bool is_clock(const struct counted *event)
{
    return is_software_event(event->name, PERF_COUNT_SW_TASK_CLOCK);
}

static char *setting(const char *name, const char *first, const char *second)
{
    return formatted("%s=%s%s%s", name, first ? first : "", first ? ":" : "", second);
}

static char *preload_setting(void)
{
    Dl_info library;
    char path[PATH_MAX];
    /* A function's address may be that of a stub in this program, but not a string's. */
    if (!dladdr(papillon_quality_name(PAPILLON_EXACT), &library) ||
        !realpath(library.dli_fname, path))
        die("cannot find libpapi's file");
    if (strpbrk(path, " :"))
        die("%s cannot be preloaded; install it where the path has no blank or colon", path);
    return setting("LD_PRELOAD", getenv("LD_PRELOAD"), path);
}

/* The kernel's clock would include the engine's work, so the estimate of cycles stands in. */
static char *events_setting(const struct measurement *measurement)
{
    char *text = NULL;
    size_t length;
    FILE *stream = allocated(open_memstream(&text, &length));
    fputs("PAPILLON_RUN_EVENTS=", stream);
    for (const struct counted *event = measurement->events;
         event < measurement->events + measurement->count; event++)
        fprintf(stream, "%s,", is_clock(event) ? "PAPI_TOT_CYC" : event->name);
    fclose(stream);
    return allocated(text);
}

static const char *take_counts(struct measurement *measurement, const char *report)
{
    if (!strncmp(report, "error: ", strlen("error: ")))
        return report + strlen("error: ");
    for (size_t i = 0; i < measurement->count; i++) {
        struct counted *event = &measurement->events[i];
        char *end;
        if (!(report = strchr(report, ' ')))
            return "the engine did not get into it, or could not write its counts";
        event->value = strtoll(report, &end, 10);
        report = end;
        if (is_clock(event)) {
            event->value = (long long)((double)event->value * 1e6 / (double)clock_nominal_khz());
            event->quality = PAPILLON_ESTIMATED;
        }
    }
    return NULL;
}

static void make_report_file(char path[PATH_MAX])
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    snprintf(path, PATH_MAX, "%s/papillon-XXXXXX", folder);
    int file = mkstemp(path);
    if (file < 0)
        die("cannot make a file in %s (%m); set TMPDIR to another folder", folder);
    close(file);
}

bool run_on_engine(struct measurement *measurement)
{
    char path[PATH_MAX], report[REPORT_BYTES];
    make_report_file(path);
    /* Of one length with a profile or without, so that the program's stack is at one place. */
    char *settings[] = {formatted(ATLAS_VARIABLE "=%010u", measurement->atlas),
                        preload_setting(),
                        events_setting(measurement),
                        setting("ASAN_OPTIONS", getenv("ASAN_OPTIONS"), ALLOW_PRELOADING),
                        setting("PAPILLON_RUN_OUTPUT", NULL, path),
                        NULL};
    struct child child;
    child_create(&child, measurement, settings);
    child_run(&child, measurement);
    text_file_read(report, sizeof report, "%s", path);
    unlink(path);
    child_reap(&child, measurement);
    for (char **text = settings; *text; text++)
        free(*text);
    const char *failure = take_counts(measurement, report);
    if (failure)
        complain("there are no counts for %s: %s", measurement->path, failure);
    return !failure;
}
