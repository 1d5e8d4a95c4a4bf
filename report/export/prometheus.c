/* Gauges in Prometheus's text format, for node_exporter's textfile collector. Nearly all are cells
 * of tables, in base units. The only labels are the cluster and the partition. */
#include "features/hours.h"
#include "report/analysis.h"
#include "report/export/export.h"
#include "report/overview.h"

/* The others are added up under one label. */
enum { MOST_PARTITIONS = 50 };
#define OTHER_PARTITION "(other)"

/* The queue at the log's end is in no table by partition. */
static void fill_queue(const struct query *query, const struct groups *groups, struct table *table)
{
    TABLE_COLUMNS(table, {"running", "", UNIT_COUNT}, {"pending", "", UNIT_COUNT},
                  {"longest_s", "", UNIT_SECONDS});
    EACH_GROUP (group, groups) {
        double running = 0, pending = 0, longest_s = 0,
               at = lesser(group->selection.to, query->data->last) - 1;
        EACH_JOB (job, &group->selection) {
            struct interval waiting = job_waiting_within(query->data, job, -INFINITY, INFINITY);
            bool is_open = !job_is_over(job);
            bool is_pending =
                job->submit <= at && (job_dequeued(job) > at || (is_open && !job_ran(job)));
            running += job_ran(job) && job->start <= at && (job->stop > at || is_open);
            pending += is_pending ? or_else(job->tasks, 1) : 0;
            longest_s = is_pending && waiting.to > waiting.from
                            ? greater(longest_s, at - waiting.from)
                            : longest_s;
        }
        group_row(groups, group, table);
        TABLE_NUMBERS(table, running, pending, longest_s);
    }
}

static const struct analysis queue_counts = {
    .name = "queue", .needs = HAS(SUBMIT) | HAS(START), .by = "partition", .fill = fill_queue};

static const struct gauge {
    const struct analysis *analysis;
    const char *column, *name;
    double scale;
    bool additive;
    const char *help;
} gauges[] = {
    {&queue_counts, "running", "running_jobs", 1, true,
     "Jobs that were running at the end of the window."},
    {&queue_counts, "pending", "pending_jobs", 1, true,
     "Jobs that were pending at the end of the window."},
    {&queue_counts, "longest_s", "longest_pending_seconds", 1, false,
     "The longest that a job had been eligible and pending by then."},
    {&waits_analysis, "jobs", "started_jobs", 1, true, "Jobs that started in the window."},
    {&waits_analysis, "mean_s", "wait_mean_seconds", 1, false, "Their mean wait."},
    {&waits_analysis, "p50_s", "wait_median_seconds", 1, false, "Their median wait."},
    {&waits_analysis, "p90_s", "wait_p90_seconds", 1, false,
     "The wait within which nine in ten of them started."},
    {&waits_analysis, "within_target_share", "wait_within_target_ratio", 1, false,
     "The share of them that started within the site's target."},
    {&usage_analysis, "cpu_hours", "allocated_cpu_seconds", HOUR_S, true,
     "CPU time that was allocated in the window."},
    {&usage_analysis, "gpu_hours", "allocated_gpu_seconds", HOUR_S, true,
     "GPU time that was allocated in the window."},
    {&demand_analysis, "cpu_share", "cpus_held_ratio", 1, false,
     "The mean share of the partition's CPUs that jobs held, where its size is stated."},
    {&demand_analysis, "gpu_share", "gpus_held_ratio", 1, false, "The same for its GPUs."},
    {&efficiency_analysis, "cpu_eff", "cpu_efficiency_ratio", 1, false,
     "CPU time used, over that allocated, by measured jobs that ended in the window."},
    {&efficiency_analysis, "mem_eff", "memory_efficiency_ratio", 1, false,
     "Their peak memory, over that allocated."},
    {&gpu_analysis, "gpu_util", "gpu_utilization_ratio", 1, false,
     "The mean use of the GPUs that measured jobs held."},
    {&gpu_analysis, "unused_gpu_hours", "unused_gpu_seconds", HOUR_S, true,
     "GPU time that they held and did not use."},
    {&energy_analysis, "energy_kwh", "job_energy_joules", JOULES_PER_KWH, true,
     "The energy of jobs in the window, estimated where it was not metered."},
    {&energy_analysis, "wasted_kwh", "wasted_energy_joules", JOULES_PER_KWH, true,
     "The part of it that went to jobs that failed."},
    {&energy_analysis, "metered_share", "metered_ratio", 1, false,
     "The share of the allocated CPU time whose energy was metered."},
};

static void put_heading(const char *name, const char *help, FILE *out)
{
    fprintf(out, "# HELP qwatt_%s %s\n# TYPE qwatt_%s gauge\n", name, help, name);
}

static void put_single(const char *name, const char *help, double value, FILE *out)
{
    if (!isfinite(value))
        return;
    put_heading(name, help, out);
    fprintf(out, "qwatt_%s %.12g\n", name, value);
}

static void add_label(struct strbuf *out, const char *name, const char *value)
{
    strbuf_addf(out, "%s%s=\"", out->length ? "," : "", name);
    for (const char *at = value; *at; at++)
        strbuf_addf(out, strchr("\\\"\n", *at) ? "\\%c" : "%c", *at == '\n' ? 'n' : *at);
    strbuf_addc(out, '"');
}

/* A row's labels. The text lasts as long as the table. */
static const char *labels_of(struct table *table, size_t row)
{
    struct strbuf labels = {0};
    for (size_t key = 0; key < table->key_count; key++)
        add_label(&labels, table->columns.items[key].name, table_cell(table, row, key).text);
    return strbuf_move(&labels, &table->texts).at;
}

/* The labels of the busiest partitions. A job that never started may name several, as one. */
static void choose_labels(struct query *query, const char *by, struct names *chosen)
{
    struct table usage = {0};
    if (!analysis_run(&usage_analysis, query, by, &usage, &(struct error){0})) {
        table_sort(&usage, "jobs", true);
        for (size_t row = 0, count = 0; row < table_rows(&usage) && count < MOST_PARTITIONS;
             row++) {
            const char *partition = table_has_column(&usage, "partition")
                                        ? table_text_at(&usage, row, "partition")
                                        : "";
            if (strchr(partition, ',') || !strcmp(partition, OTHER_PARTITION))
                continue;
            names_add(chosen, span_of(labels_of(&usage, row)));
            count++;
        }
    }
    table_release(&usage);
}

static void put_gauge(const struct gauge *gauge, struct table *table, const struct names *chosen,
                      FILE *out)
{
    struct strbuf lines = {0};
    double other = MISSING;
    for (size_t row = 0; row < table_rows(table); row++) {
        const char *labels = labels_of(table, row);
        double value = figure_at(table, row, gauge->column) * gauge->scale;
        if (*labels && !names_find(chosen, span_of(labels)))
            other = gauge->additive ? add_known(other, value) : other;
        else if (isfinite(value))
            strbuf_addf(&lines, "qwatt_%s{%s} %.12g\n", gauge->name, labels, value);
    }
    if (known(other))
        strbuf_addf(&lines, "qwatt_%s{partition=\"" OTHER_PARTITION "\"} %.12g\n", gauge->name,
                    other);
    if (lines.length)
        put_heading(gauge->name, gauge->help, out);
    fputs(strbuf_text(&lines), out);
    strbuf_release(&lines);
}

static void put_totals(struct query *query, double now, FILE *out)
{
    const struct dataset *data = query->data;
    struct table idle = {0};
    put_single(
        "window_seconds", "The length of the window that the other figures cover.",
        lesser(query->selection.to, data->last) - greater(query->selection.from, data->first), out);
    put_single("data_end_timestamp_seconds", "The latest time in the log.", data->last - 1, out);
    put_single("data_age_seconds", "How long before this export the log ends.",
               greater(now - (data->last - 1), 0), out);
    put_single("last_ingest_timestamp_seconds", "When jobs were last added to the store.",
               data->provenance.last_ingest > 0 ? data->provenance.last_ingest : MISSING, out);
    if (!analysis_run(&idle_energy_analysis, query, NULL, &idle, &(struct error){0}))
        put_single("idle_energy_joules",
                   "The estimated energy of nodes with no job, in the window.",
                   table_sum(&idle, "idle_kwh") * JOULES_PER_KWH, out);
    table_release(&idle);
}

void export_prometheus(const struct query *whole, double now, FILE *out)
{
    static const char *const groupings[] = {"none", "partition", "cluster", "cluster,partition"};
    struct query query = *whole;
    const char *by = groupings[2 * can_group_by(query.data, KEY_CLUSTER) +
                               can_group_by(query.data, KEY_PARTITION)];
    struct names chosen = {0};
    struct table table = {0};
    put_totals(&query, now, out);
    choose_labels(&query, by, &chosen);
    for (const struct gauge *gauge = gauges; gauge < gauges + COUNT_OF(gauges); gauge++) {
        if (gauge == gauges || gauge->analysis != gauge[-1].analysis) {
            table_release(&table);
            /* What the log cannot tell has no series. */
            if (analysis_run(gauge->analysis, &query, by, &table, &(struct error){0}))
                table_release(&table);
        }
        put_gauge(gauge, &table, &chosen, out);
    }
    table_release(&table);
    names_release(&chosen);
}
