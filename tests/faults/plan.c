#include "plan.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <papillon.h>

static struct {
    const struct plan *plan;
    long long values[MOST_VALUES];
    struct holdings holdings;
} reference;

const struct hardship *hardship_in_force;

const struct plan *plan_named(const char *name)
{
    const struct plan *plan = plans;
    while (plan->name && strcmp(plan->name, name) != 0)
        plan++;
    return plan->name ? plan : NULL;
}

void trouble_begin(void)
{
    if (hardship_in_force && hardship_in_force->begin)
        hardship_in_force->begin();
    trial->is_armed = true;
}

void trouble_end(void)
{
    trial->is_armed = false;
    if (hardship_in_force && hardship_in_force->end)
        hardship_in_force->end();
}

bool note_result(const char *call, int status)
{
    if (errno != EDOM)
        complain("%s changed errno to %d", call, errno);
    if (status >= 0)
        return true;
    if (!PAPI_strerror(status) || status == PAPI_EBUG || !*papillon_last_error())
        complain("%s gave %d and \"%s\"", call, status, papillon_last_error());
    trial->refused_calls++;
    snprintf(trial->latest_refusal, sizeof trial->latest_refusal, "%s: %s", call,
             papillon_last_error());
    return false;
}

void check_value(const struct plan *plan, int index, long long value)
{
    const struct expected *expected = &plan->values[index];
    long long usual = reference.plan == plan ? reference.values[index] : value;
    if (value < expected->least || value > expected->most)
        complain("%s is %lld, not from %lld to %lld", expected->event, value, expected->least,
                 expected->most);
    if (expected->repeats && llabs(value - usual) > usual / 100)
        complain("%s is %lld, and %lld without faults", expected->event, value, usual);
    trial->values[index] = value;
}

static void run_plan(const void *argument)
{
    const struct plan *plan = argument;
    mallopt(M_ARENA_MAX, 1); /* or the mappings would depend on the threads' timing */
    setenv("PAPILLON_SOURCE", plan->source, 1);
    if (plan->prepare)
        plan->prepare();
    (plan->run ? plan->run : run_with_set)(plan);
}

static void take_as_reference(const struct plan *plan)
{
    trial->is_skipped |= trial->refused_calls && plan->skip_if_refused;
    if (trial->is_skipped)
        complain("%s", plan->skip_if_refused);
    if (trial->refused_calls)
        complain("%s", trial->latest_refusal);
    reference.plan = plan;
    reference.holdings = trial->holdings;
    memcpy(reference.values, trial->values, sizeof reference.values);
}

void plan_try(const struct plan *plan, struct fault fault, const struct hardship *hardship)
{
    hardship_in_force = hardship;
    int status = trial_run(fault, run_plan, plan);
    if (plan->judge)
        plan->judge(plan, status);
    else if (status)
        complain("it exited with %d", status);
    if (reference.plan != plan)
        take_as_reference(plan);
    if (trial->refused_calls && !trial->failed_operations && !hardship)
        complain("nothing went wrong, and yet %s", trial->latest_refusal);
    holdings_check(&trial->holdings, &reference.holdings);
}

bool plan_has_failed(const struct plan *plan, const char *circumstances)
{
    if (*trial->complaint)
        printf("%s: %s, %s: %s\n%.2000s", trial->is_skipped ? "SKIP" : "FAILED", plan->name,
               circumstances, trial->complaint, trial->errors);
    return *trial->complaint && !trial->is_skipped;
}
