#include "results/load.h"

#include <json-c/json.h>
#include <papillon.h>

#include "command.h"
#include "events/quality.h"
#include "host/error.h"
#include "stat/series.h"

#define LEFT_OUT SIZE_MAX

bool results_are_inflated(const struct results *results)
{
    const struct journal_header *header = results->header;
    for (size_t i = 0; i < header->column_count; i++)
        if (header->columns[i].quality == PAPILLON_EXACT ||
            header->columns[i].quality == PAPILLON_MODELLED)
            return true;
    return false;
}

/* A measure for each place in a row. "cycles" there is only the real time in other units. */
static void find_measures(struct summary *summary, const struct results *results, size_t *measures)
{
    bool is_inflated = results_are_inflated(results);
    const char *caches = results->header->caches;
    summary->inflated_runs += is_inflated;
    measures[ROW_CYCLES] = LEFT_OUT;
    measures[ROW_REAL_NS] =
        is_inflated ? LEFT_OUT
                    : summary_measure(summary, ELAPSED_KEY, PAPILLON_MEASURED, false, caches);
    for (size_t i = 0; i < results->header->column_count; i++) {
        const struct column *column = &results->header->columns[i];
        size_t *measure = &measures[ROW_FIRST_COLUMN + i];
        *measure =
            summary_measure(summary, column->name, column->quality, column->is_instant, caches);
        for (const size_t *earlier = measures; earlier < measure; earlier++)
            *measure = *earlier == *measure ? LEFT_OUT : *measure;
    }
}

static void add_region(struct summary *summary, const struct results *results,
                       const size_t *measures, const struct region *region,
                       const struct region *parent, struct node *node)
{
    node->calls += region->calls;
    node->was_open |= !region->calls;
    for (size_t i = 0; region->calls && i < results_row_length(results); i++) {
        if (measures[i] == LEFT_OUT)
            continue;
        summary_add(summary, node, measures[i], region->rows[i], region->calls);
        if (!parent || !parent->calls)
            continue;
        /* A killed run's sum may lack a last call whose children are there. */
        bool is_unsure = parent->is_sum && !results->is_complete;
        cell_exclude(summary_cell(summary, node->parent, measures[i]),
                     is_unsure ? LOST : region->rows[i]);
    }
}

static void add_thread(struct summary *summary, const struct results *results,
                       const size_t *measures, const struct thread_results *thread)
{
    struct node **nodes = allocated(calloc(thread->region_count + 1, sizeof(struct node *)));
    summary->thread_count++;
    for (size_t i = 0; i < thread->region_count; i++) {
        const struct region *region = &thread->regions[i];
        bool is_outermost = region->parent == NO_PARENT;
        nodes[i] = summary_node(summary, is_outermost ? NULL : nodes[region->parent], region->name);
        add_region(summary, results, measures, region,
                   is_outermost ? NULL : &thread->regions[region->parent], nodes[i]);
    }
    free(nodes);
}

void load_regions(struct summary *summary, const struct results *results)
{
    size_t measures[ROW_FIRST_COLUMN + MOST_COLUMNS];
    find_measures(summary, results, measures);
    summary_begin_process(summary, results->header->rank);
    summary->killed_runs += !results->is_complete;
    for (size_t i = 0; i < results->thread_count; i++)
        add_thread(summary, results, measures, &results->threads[i]);
}

static json_object *member(const json_object *object, const char *key, json_type type)
{
    json_object *value = json_object_object_get(object, key);
    return json_object_is_type(value, type) ? value : NULL;
}

static const char *text_at(const json_object *object, const char *key)
{
    json_object *value = member(object, key, json_type_string);
    return value ? json_object_get_string(value) : "";
}

static long long number_at(const json_object *object, const char *key)
{
    return json_object_get_int64(member(object, key, json_type_int));
}

static struct node *program_node(struct summary *summary, const json_object *file)
{
    json_object *words = summary->merges_programs ? NULL : member(file, "command", json_type_array);
    char name[1024] = "";
    for (size_t i = 0; words && i < json_object_array_length(words); i++) {
        const char *word = json_object_get_string(json_object_array_get_idx(words, i));
        size_t used = strlen(name);
        snprintf(name + used, sizeof name - used, "%s%s", i ? " " : "", word ? word : "");
    }
    return summary_node(summary, NULL, *name ? name : "(whole program)");
}

static void add_functions(struct summary *summary, struct node *program, const json_object *file,
                          const char *event, size_t measure)
{
    /* Sampled ones lack the quality of their event. */
    json_object *functions =
        member(file, "samples", json_type_int) ? NULL : member(file, "functions", json_type_array);
    for (size_t i = 0; functions && i < json_object_array_length(functions); i++) {
        json_object *function = json_object_array_get_idx(functions, i);
        json_object *value = member(function, event, json_type_int);
        if (!value)
            continue;
        struct node *node = summary_node(summary, program, text_at(function, "name"));
        node->is_function = true;
        summary_add(summary, node, measure, json_object_get_int64(value), 1);
        node->calls = summary_cell(summary, node, measure)->calls;
        cell_exclude(summary_cell(summary, program, measure), json_object_get_int64(value));
    }
}

static int add_program(struct summary *summary, const json_object *file)
{
    json_object *events = member(file, "events", json_type_object);
    if (!events || json_object_object_length(events) > MOST_COLUMNS)
        return fail(PAPI_EINVAL, "it has no usable \"events\"");
    json_object_object_foreach (events, key, checked)
        if (!member(checked, "value", json_type_int))
            return fail(PAPI_EINVAL, "it has no whole number for %.100s", key);
    struct node *node = program_node(summary, file);
    summary_begin_process(summary, NO_RANK);
    summary->thread_count++;
    node->calls++;
    const char *caches = text_at(member(file, "caches", json_type_object), "geometry");
    if (number_at(file, "exit_status"))
        summary->exit_status = (int)number_at(file, "exit_status");
    json_object_object_foreach (events, name, event) {
        size_t measure =
            summary_measure(summary, name, quality_named(text_at(event, "quality")), false, caches);
        summary_add(summary, node, measure, number_at(event, "value"), 1);
        add_functions(summary, node, file, name, measure);
    }
    return PAPI_OK;
}

static int add_roofs(struct summary *summary, const json_object *file)
{
    struct roofs roofs = {json_object_get_double(json_object_object_get(file, "gflops")),
                          json_object_get_double(json_object_object_get(file, "gigabytes_per_s"))};
    if (!(roofs.gflops > 0 && roofs.gigabytes_per_s > 0 &&
          roofs.gflops + roofs.gigabytes_per_s < 1e9))
        return fail(PAPI_EINVAL, "its roofs are not positive numbers");
    summary->roofs = roofs;
    return PAPI_OK;
}

static int add_document(struct summary *summary, const json_object *file)
{
    bool is_roofs = !strcmp(text_at(file, "format"), ROOFS_FORMAT);
    long long version = number_at(file, "format_version");
    if (version > (is_roofs ? ROOFS_VERSION : STAT_VERSION))
        return fail(PAPI_ENOSUPP, "its format has version %lld; use a newer Papillon", version);
    return is_roofs ? add_roofs(summary, file) : add_program(summary, file);
}

static json_object *parse_whole(const struct extent *text)
{
    size_t mark = text->bytes >= 3 && !memcmp(text->start, "\xef\xbb\xbf", 3) ? 3 : 0;
    struct json_tokener *tokener = allocated(json_tokener_new());
    json_object *file =
        json_tokener_parse_ex(tokener, text->start + mark, (int)(text->bytes - mark));
    if (file && mark + json_tokener_get_parse_end(tokener) < text->bytes) {
        json_object_put(file);
        file = NULL;
    }
    json_tokener_free(tokener);
    return file;
}

bool load_other_kind(struct summary *summary, const char *path, const struct extent *text)
{
    json_object *file = text->bytes ? parse_whole(text) : NULL;
    const char *format = text_at(file, "format");
    bool is_ours = !strcmp(format, STAT_FORMAT) || !strcmp(format, ROOFS_FORMAT);
    int status = is_ours ? add_document(summary, file) : PAPI_EINVAL;
    if (status)
        complain("%s%s%s%s", is_ours ? "cannot read " : "", is_ours ? path : "",
                 is_ours ? ": " : "", error_message());
    json_object_put(file);
    return !status;
}
