/* The main figures of each ended job, up to summary.rows of them. */
#include "features/hours.h"
#include "report/charting.h"

/* Columns that describe a job, unless they are already there as --by keys. */
static const enum key named[] = {KEY_CLUSTER, KEY_USER, KEY_ACCOUNT, KEY_NAME};

static void add_columns(const struct query *query, struct table *table)
{
    TABLE_COLUMNS(table, {"job_id", "Job", UNIT_TEXT}, {"array_index", "Array index", UNIT_PLAIN});
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (!keys_have(&query->by, named[i]))
            TABLE_COLUMNS(table, {key_infos[named[i]].name, key_infos[named[i]].label, UNIT_TEXT});
    TABLE_COLUMNS(
        table, {"cpus_req", "CPUs requested", UNIT_COUNT},
        {"mem_req_gb", "GB requested", UNIT_NUMBER}, {"gpus_req", "GPUs requested", UNIT_COUNT},
        {"gpu_hours", "GPU-hours", UNIT_NUMBER}, {"expansion", "Expansion", UNIT_NUMBER},
        {"cpu_used_hours", "CPU-hours used", UNIT_NUMBER}, {"mem_used_gb", "GB used", UNIT_NUMBER},
        {"submit", "Submit", UNIT_TIME}, {"start", "Start", UNIT_TIME}, {"end", "End", UNIT_TIME},
        {"run_hours", "Hours run", UNIT_NUMBER}, {"queue_hours", "Hours queued", UNIT_NUMBER});
    table->key_count++;
}

static void add_job(const struct query *query, const struct job *job, struct table *table)
{
    table_job_id(table, job);
    TABLE_NUMBERS(table, job_array_index(job));
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (!keys_have(&query->by, named[i]))
            table_text(table, job_text(job, key_infos[named[i]].field, &query->data->names));
    double queued_s = job_dequeued(job) - job->submit;
    TABLE_NUMBERS(table, or_else(job->cpus_req, job->cpus),
                  or_else(job->mem_req_bytes, job->mem_bytes) / BYTES_PER_GB,
                  or_else(job->gpus_req, job->gpus), job->gpus * job_held_s(job) / HOUR_S,
                  job_expansion(job), job->cpu_used_s / HOUR_S, job->mem_used_bytes / BYTES_PER_GB,
                  job->submit, job->start, job->end, job->elapsed_s / HOUR_S,
                  queued_s >= 0 ? queued_s / HOUR_S : MISSING);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    const char *sort = query->request.sort;
    double most = floor(dataset_settings(query->data)->summary_rows), jobs = 0;
    struct query shown = *query;
    struct groups groups;
    KEEP_JOBS(&shown.selection, job,
              job_ended_within(&query->selection, job) && (++jobs <= most || sort));
    groups_begin(&groups, &shown, table);
    add_columns(query, table);
    EACH_GROUP (group, &groups) {
        EACH_JOB (job, &group->selection) {
            if (!job_ended_within(&group->selection, job))
                continue;
            group_row(&groups, group, table);
            add_job(query, job, table);
        }
    }
    groups_release(&groups);
    query_release(&shown);
    if (sort && table_sort_as_asked(table, sort, error))
        return -1;
    if (jobs > most && sort)
        table->cells.count = (size_t)most * table->columns.count;
    if (jobs > most)
        table_note(table,
                   "These are the first %s of %s, %s. Narrow the window or the filters, "
                   "raise summary.rows, or use `qwatt show jobs`.",
                   say_count(most).text, say_counted(jobs, "job").text,
                   sort ? "in the order that was asked for" : "by submission");
    if (keys_have(&query->by, KEY_NODE))
        table_note(table, "A job is listed whole under each of its nodes.");
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    (void)query;
    struct chart *chart = charts_add(charts, CHART_POINTS, NULL, "Time queued against time run");
    chart->log_x = chart->log_y = true;
    chart->x_label = "Hours run";
    chart->y_label = "Hours queued";
    chart->caption = "A point for each job in the table, unless it started at once or never ran.";
    chart_add_series(chart, "Jobs", COLOUR_BLUE);
    for (size_t row = 0; row < table_rows(table); row++)
        if (table_number_at(table, row, "run_hours") > 0)
            chart_add_row(chart, (struct chart_row){.x = table_number_at(table, row, "run_hours")},
                          (double[]){table_number_at(table, row, "queue_hours")});
}

const struct analysis job_summary_analysis = {
    .name = "job-summary",
    .columns = "job_id,user,name,cpus_req,gpus_req,run_hours,queue_hours,cpu_used_hours",
    .title = "Job summary",
    .about = "The main figures of each job that ended in the window. Where the log has no request, "
             "the allocation stands in for it.",
    .section = SECTION_USAGE,
    .flags = ANALYSIS_DETAIL | ANALYSIS_CUT_SHORT,
    .by = "none",
    .run = run,
    .chart = chart,
};
