#include "stat/parts.h"

#include <stdio.h>
#include <string.h>

#include <papillon.h>

#include "command.h"
#include "events/formula.h"

static const PAPI_event_info_t *describe(const struct counted *event)
{
    static PAPI_event_info_t info;
    int code;
    must(PAPI_event_name_to_code(event->name, &code));
    must(PAPI_get_event_info(code, &info));
    return &info;
}

static bool has_formula(const PAPI_event_info_t *info)
{
    return *info->postfix || strcmp(info->derived, "NOT_DERIVED") != 0;
}

/* Gives its place. */
static size_t find_part(const struct measurement *parts, const char *name)
{
    size_t i = 0;
    while (i < parts->count && strcmp(parts->events[i].name, name) != 0)
        i++;
    return i;
}

static void add_part(struct measurement *parts, const char *name)
{
    if (find_part(parts, name) < parts->count)
        return;
    if (parts->count == MOST_GROUP_NAMES)
        die("at most %d events can be counted at once", MOST_GROUP_NAMES);
    struct counted *part = &parts->events[parts->count++];
    *part = (struct counted){.quality = PAPILLON_MEASURED, .fraction = 1};
    snprintf(part->name, sizeof part->name, "%s", name);
}

static void read_formula(const struct counted *event, const PAPI_event_info_t *info,
                         struct formula *formula)
{
    if (formula_parse_postfix(formula, has_formula(info) ? info->postfix : "N0|", info->count))
        die("cannot count %s on the engine: its formula is too long, or has more than %d events",
            event->name, PAPI_MAX_INFO_TERMS);
}

void parts_list(const struct measurement *whole, struct measurement *parts)
{
    for (const struct counted *event = whole->events; event < whole->events + whole->count;
         event++) {
        const PAPI_event_info_t *info = describe(event);
        read_formula(event, info, &(struct formula){0});
        for (unsigned i = 0; i < info->count; i++)
            add_part(parts, info->name[i]);
    }
}

static bool combine(struct counted *event, const struct measurement *parts)
{
    const PAPI_event_info_t *info = describe(event);
    long long values[PAPI_MAX_INFO_TERMS];
    struct formula formula;
    read_formula(event, info, &formula);
    for (unsigned i = 0; i < info->count; i++) {
        const struct counted *part = &parts->events[find_part(parts, info->name[i])];
        values[i] = part->value;
        event->quality = part->quality > event->quality ? part->quality : event->quality;
    }
    return formula_evaluate(&formula, values, &event->value);
}

bool parts_combine(struct measurement *whole, const struct measurement *parts)
{
    for (struct counted *event = whole->events; event < whole->events + whole->count; event++) {
        if (!combine(event, parts)) {
            complain("%s has no value: its formula divides by zero, or is out of range",
                     event->name);
            return false;
        }
    }
    return true;
}

char *parts_only_one(const struct counted *event)
{
    const PAPI_event_info_t *info = describe(event);
    return has_formula(info) && strcmp(info->postfix, "N0|") != 0 ? NULL
                                                                  : formatted("%s", info->name[0]);
}
