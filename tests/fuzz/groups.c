/* A file of metric groups. */
#include <stdlib.h>
#include <string.h>

#include "events/groups/groups.h"
#include "host/error.h"
#include "input.h"

static void check_metric(const struct metric *metric)
{
    long long operands[MOST_GROUP_NAMES] = {0, 1, 2, 3};
    double value;
    for (size_t i = 0; i < metric->formula.length; i++)
        REQUIRE(metric->formula.steps[i].kind != STEP_OPERAND ||
                (size_t)metric->formula.steps[i].value < metric->operands.count);
    REQUIRE(*metric->label && metric->formula.length);
    formula_evaluate_real(&metric->formula, operands, &value);
}

static void check_groups(const struct metric_group *groups)
{
    for (const struct metric_group *group = groups; group; group = group->next) {
        REQUIRE(groups_find(groups, group->name) == group);
        for (const struct metric *metric = group->metrics; metric; metric = metric->next)
            check_metric(metric);
    }
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    char *text = strndup(data, size);
    struct metric_group *groups = NULL;
    if (groups_parse(&groups, text, "the input"))
        REQUIRE(strstr(error_message(), "the input"));
    else
        check_groups(groups);
    groups_free(groups);
    free(text);
    return 0;
}
