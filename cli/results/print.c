#include "results/print.h"

#include <inttypes.h>
#include <math.h>

#include "output.h"
#include "regions/results.h"
#include "table.h"

enum { REPORT_VERSION = 1, DEEPEST_INDENT = 24 };

#define GEOMETRY_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789=:,"

static double imbalance(const struct measure *measure, const struct cell *cell,
                        const struct spread *spread)
{
    return measure->is_instant ? NAN : cell_imbalance(cell, spread);
}

static void add_name(struct table *table, const struct node *node)
{
    int indent = node->depth > DEEPEST_INDENT ? DEEPEST_INDENT : (int)node->depth - 1;
    table_add(table, "%*s%s%s", 2 * indent, "", node->name, node->was_open ? " (left open)" : "");
}

static void add_percentage(struct table *table, double value)
{
    if (isnan(value))
        table_add(table, "-");
    else
        table_add(table, "%.1f%%", value);
}

static void add_row(struct table *table, const struct summary *summary, const struct node *node,
                    size_t index)
{
    const struct measure *measure = &summary->measures[index];
    const struct cell *cell = node_value(node, index);
    uint64_t calls = index < node->cell_count ? node->cells[index].calls : 0;
    add_name(table, node);
    table_add(table, "%s", node->is_function ? "-" : figure_of_count((long long)calls).text);
    if (!cell) {
        table_add_each(table, calls ? "lost|-|-|-" : "-|-|-|-");
        return;
    }
    table_add(table, "%s", figure_of_count(cell->inclusive).text);
    table_add(table, "%s", cell_has_exclusive(cell) ? figure_of_count(cell->exclusive).text : "-");
    add_percentage(table, imbalance(measure, cell, &cell->threads));
    add_percentage(table, imbalance(measure, cell, &cell->processes));
}

static void print_measure(const struct summary *summary, size_t index, FILE *stream)
{
    const struct measure *measure = &summary->measures[index];
    struct table table = {.alignments = "lrrrrr"};
    if (summary->mixes_geometries && *measure->caches)
        fprintf(stream, "\nWith the caches %.*s:", (int)strspn(measure->caches, GEOMETRY_LETTERS),
                measure->caches);
    table_add(&table, "%s (%s)", measure->name, quality_word(measure->quality));
    table_add(&table, "calls");
    table_add(&table, "%s", measure->is_instant ? "highest" : "inclusive");
    table_add_each(&table, "exclusive|thread imbalance|rank imbalance");
    FOR_EACH_NODE (node, summary)
        add_row(&table, summary, node, index);
    table_print(&table, stream);
}

static void print_metrics(const struct summary *summary, FILE *stream)
{
    struct table table = {.alignments = "llrl"};
    table_add_each(&table, "region|metric|value|quality");
    FOR_EACH_NODE (node, summary) {
        struct derived *metrics = node_metrics(summary, node);
        for (const struct derived *metric = metrics; metric->label; metric++) {
            if (metric == metrics)
                add_name(&table, node);
            else
                table_add_each(&table, "");
            table_add(&table, "%s", metric->label);
            table_add(&table, "%s", figure_of_real(metric->value).text);
            table_add(&table, "%s", quality_word(metric->quality));
        }
        free(metrics);
    }
    table_print(&table, stream);
}

/* Gives how many there are. */
static size_t list_notes(const struct summary *summary, const char *notes[4])
{
    size_t count = 0;
    if (summary->unread_files)
        notes[count++] = "Some files could not be read, so the totals lack them.";
    if (summary->killed_runs)
        notes[count++] = "A process did not reach its end; only the calls that had ended are here.";
    if (summary->inflated_runs)
        notes[count++] =
            "Wall-clock time under the engine is left out, since the engine inflates it.";
    if (summary->mixes_geometries)
        notes[count++] = "Values that were modelled with different caches are kept apart.";
    return count;
}

void summary_print(const struct summary *summary, FILE *stream)
{
    const char *notes[4];
    fprintf(stream, "Processes: %zu. Threads: %zu.\n", summary->process_count,
            summary->thread_count);
    for (size_t i = 0, count = list_notes(summary, notes); i < count; i++)
        fprintf(stream, "%s\n", notes[i]);
    for (size_t i = 0; i < summary->measure_count; i++)
        print_measure(summary, i, stream);
    print_metrics(summary, stream);
}

static void begin_csv_row(const struct node *node, uint64_t calls, const char *kind,
                          const char *name, int quality, FILE *stream)
{
    fprintf(stream, "%zu,%zu,", node->id, node->parent->id);
    print_csv_text(stream, node->name);
    fprintf(stream, ",%" PRIu64 ",%s,", calls, kind);
    print_csv_text(stream, name);
    fprintf(stream, ",%s,", quality_word(quality));
}

static void print_real(double value, const char *absent, FILE *stream)
{
    if (isnan(value))
        fputs(absent, stream);
    else
        fprintf(stream, "%.9g", value);
}

static void print_exclusive(const struct cell *cell, const char *absent, FILE *stream)
{
    if (cell_has_exclusive(cell))
        fprintf(stream, "%lld", cell->exclusive);
    else
        fputs(absent, stream);
}

static void print_csv_value(const struct node *node, const struct measure *measure,
                            const struct cell *cell, FILE *stream)
{
    begin_csv_row(node, cell->calls, measure->is_instant ? "instant" : "event", measure->name,
                  measure->quality, stream);
    fprintf(stream, "%lld,", cell->inclusive);
    print_exclusive(cell, "", stream);
    fputc(',', stream);
    print_real(imbalance(measure, cell, &cell->threads), "", stream);
    fputc(',', stream);
    print_real(imbalance(measure, cell, &cell->processes), "", stream);
    fputc(',', stream);
    if (*measure->caches)
        print_csv_text(stream, measure->caches);
    fputc('\n', stream);
}

void summary_print_csv(const struct summary *summary, FILE *stream)
{
    fputs("id,parent,region,calls,kind,name,quality,inclusive,exclusive,thread_imbalance,"
          "rank_imbalance,caches\n",
          stream);
    FOR_EACH_NODE (node, summary) {
        if (node->was_open) {
            begin_csv_row(node, node->calls, "open", "", UNKNOWN_QUALITY, stream);
            fputs(",,,,\n", stream);
        }
        for (size_t i = 0; i < summary->measure_count; i++)
            if (node_value(node, i))
                print_csv_value(node, &summary->measures[i], node_value(node, i), stream);
        struct derived *metrics = node_metrics(summary, node);
        for (const struct derived *metric = metrics; metric->label; metric++) {
            begin_csv_row(node, node->calls, "metric", metric->label, metric->quality, stream);
            fprintf(stream, "%.9g,,,,\n", metric->value);
        }
        free(metrics);
    }
}

static void print_json_spread(const char *key, const struct spread *spread, double percent,
                              FILE *stream)
{
    fprintf(stream, ", \"%s\": {\"count\": %zu, \"min\": %lld, \"max\": %lld, \"imbalance\": ", key,
            spread->count, spread->least, spread->most);
    print_real(percent, "null", stream);
    fputc('}', stream);
}

static void print_json_value(const struct measure *measure, const struct cell *cell, FILE *stream)
{
    if (!cell) {
        fputs("null", stream);
        return;
    }
    fprintf(stream, "{\"calls\": %" PRIu64 ", \"inclusive\": %lld, \"exclusive\": ", cell->calls,
            cell->inclusive);
    print_exclusive(cell, "null", stream);
    print_json_spread("threads", &cell->threads, imbalance(measure, cell, &cell->threads), stream);
    print_json_spread("processes", &cell->processes, imbalance(measure, cell, &cell->processes),
                      stream);
    fputs(", \"by_process\": [", stream);
    for (size_t i = 0; i < cell->processes.count; i++)
        fprintf(stream, "%s[%zu,%lld]", i ? "," : "", cell->samples[i].process,
                cell->samples[i].value);
    fputs("]}", stream);
}

static void print_json_node(const struct summary *summary, const struct node *node, FILE *stream)
{
    fprintf(stream, "%s\n  {\"id\": %zu, \"parent\": %zu", node->id > 1 ? "," : "", node->id,
            node->parent->id);
    print_json_text(stream, ", ", "name", node->name);
    fprintf(stream, ", \"calls\": %" PRIu64 ", \"open\": %s, \"function\": %s, \"values\": [",
            node->calls, node->was_open ? "true" : "false", node->is_function ? "true" : "false");
    for (size_t i = 0; i < summary->measure_count; i++) {
        fputs(i ? ",\n    " : "\n    ", stream);
        print_json_value(&summary->measures[i], node_value(node, i), stream);
    }
    fputs("], \"metrics\": ", stream);
    struct derived *metrics = node_metrics(summary, node);
    metrics_print_json(metrics, stream);
    free(metrics);
    fputc('}', stream);
}

static void print_json_origin(const struct summary *summary, FILE *stream)
{
    const char *notes[4];
    fprintf(stream, "{\"format\": \"papillon-report\", \"format_version\": %d,\n\"notes\": [",
            REPORT_VERSION);
    for (size_t i = 0, count = list_notes(summary, notes); i < count; i++)
        fprintf(stream, "%s\"%s\"", i ? ", " : "", notes[i]);
    fprintf(stream, "],\n\"threads\": %zu,\n\"ranks\": [", summary->thread_count);
    for (size_t i = 0; i < summary->process_count; i++) {
        fputs(i ? "," : "", stream);
        print_real(summary->ranks[i] == NO_RANK ? NAN : (double)summary->ranks[i], "null", stream);
    }
    fputs("],\n", stream);
    if (summary->roofs.gflops > 0)
        fprintf(stream, "\"roofs\": {\"gflops\": %g, \"gigabytes_per_s\": %g},\n",
                summary->roofs.gflops, summary->roofs.gigabytes_per_s);
}

void summary_print_json(const struct summary *summary, FILE *stream)
{
    print_json_origin(summary, stream);
    fputs("\"events\": [", stream);
    for (size_t i = 0; i < summary->measure_count; i++) {
        const struct measure *measure = &summary->measures[i];
        print_json_text(stream, i ? ",\n  {" : "\n  {", "name", measure->name);
        print_json_text(stream, ", ", "quality", quality_word(measure->quality));
        if (*measure->caches)
            print_json_text(stream, ", ", "caches", measure->caches);
        print_json_text(stream, ", ", "type", measure->is_instant ? "instant" : "delta");
        fputc('}', stream);
    }
    fputs("],\n\"regions\": [", stream);
    FOR_EACH_NODE (node, summary)
        print_json_node(summary, node, stream);
    fputs("]}\n", stream);
}
