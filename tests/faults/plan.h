/* A plan says what a run does, and what it must show whatever fails in it. */
#ifndef TESTS_FAULTS_PLAN_H
#define TESTS_FAULTS_PLAN_H

#include "trial.h"

struct expected {
    const char *event;
    long long least, most;
    bool repeats; /* within 1% of a run without faults */
};

struct plan {
    const char *name, *source;
    void (*prepare)(void); /* these three may be NULL */
    int (*configure)(int set);
    void (*around_count)(bool is_counting);
    void (*work)(void);
    struct expected values[MOST_VALUES];
    const char *skip_if_refused; /* why a run without faults may fail on some machines */

    /* If NULL, the events are counted in a set. */
    void (*run)(const struct plan *plan);
    void (*judge)(const struct plan *plan, int exit_status); /* in the watcher */
    const char *command[8],
        *output; /* for run_command(): its words, and a part of what it prints */
};

/* Ends with an empty one. */
extern const struct plan plans[];

const struct plan *plan_named(const char *name);

/* What goes wrong around a run, other than a fault. Either function may be NULL. */
struct hardship {
    void (*begin)(void), (*end)(void);
};

extern const struct hardship *hardship_in_force; /* or NULL */

/* Leaves any complaint in `trial`. A plan's first trial is remembered as its reference, so it must
 * have neither a fault nor a hardship. */
void plan_try(const struct plan *plan, struct fault fault, const struct hardship *hardship);

/* Prints the trial's complaint or skip, if there is one. True for a complaint. */
bool plan_has_failed(const struct plan *plan, const char *circumstances);

/* For a plan's `run`: faults and hardships apply between these two. */
void trouble_begin(void);
void trouble_end(void);

void check_value(const struct plan *plan, int index, long long value);

/* True if it worked. A failure must be a clean one, and either must leave errno alone. */
#define CALL(call) (errno = EDOM, note_result(#call, call))
bool note_result(const char *call, int status);

void run_with_set(const struct plan *plan);
void run_with_questions(const struct plan *plan);
void run_command(const struct plan *plan);
void judge_command(const struct plan *plan, int exit_status);
void run_with_regions(const struct plan *plan);
void judge_regions(const struct plan *plan, int exit_status);

#endif
