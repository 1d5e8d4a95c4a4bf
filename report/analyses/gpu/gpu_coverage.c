/* Where each GPU job's measurement came from, or why it has none. */
#include "report/analyses/gpu/gpu_query.h"

enum { KINDS = GPU_SOURCE_COUNT + GAP_COUNT };

static const struct {
    const char *name, *label;
} kinds[KINDS] = {
    [GPU_PEAKS] = {"gpuutil", "gres/gpuutil (upper bound)"},
    [GPU_JOBSTATS] = {"jobstats", "Jobstats"},
    [GPU_SUMMARY] = {"table", "per-job table"},
    [GPU_POLLS] = {"polls", "polled samples"},
    [GPU_SOURCE_COUNT + GAP_NONE] = {"none", "not measured"},
    [GPU_SOURCE_COUNT + GAP_FEW_POLLS] = {"none_few_polls", "not measured: too few samples"},
    [GPU_SOURCE_COUNT + GAP_WHICH_CARD] = {"none_card_unknown", "not measured: card unknown"},
    [GPU_SOURCE_COUNT + GAP_DAMAGED] = {"none_damaged", "not measured: damaged comment"},
    [GPU_SOURCE_COUNT + GAP_DISPUTED] = {"none_disputed", "not measured: rows disagree"}};

static void fill(const struct query *query, const struct groups *groups, struct table *table)
{
    const struct gpu_uses *uses = gpu_uses_of(query->data);
    TABLE_COLUMNS(table, {"source", "Source", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT},
                  {"gpu_hours", "GPU-hours", UNIT_NUMBER},
                  {"zero_jobs", "Measured at zero", UNIT_COUNT}, RUNNING_COLUMN);
    table->key_count++;
    EACH_GROUP (group, groups) {
        struct total hours[KINDS] = {{0}};
        double jobs[KINDS] = {0}, zeros[KINDS] = {0};
        EACH_JOB (job, &group->selection) {
            const struct gpu_use *use = gpu_use_at(uses, job_index(query->data, job));
            if (!use || !group_overlaps_job(group, job))
                continue;
            int kind = use->source ? use->source : GPU_SOURCE_COUNT + use->gap;
            total_add(&hours[kind], group_gpu_hours(group, job));
            jobs[kind] += group_counts_job(group, job);
            zeros[kind] += group_counts_job(group, job) && use->util == 0;
        }
        for (int kind = 0; kind < KINDS; kind++) {
            if (!hours[kind].count && !hours[kind].missing)
                continue;
            group_row(groups, group, table);
            table_term(table, kinds[kind].name, kinds[kind].label);
            TABLE_NUMBERS(table, jobs[kind], total_sum(hours[kind]),
                          kind < GPU_SOURCE_COUNT ? zeros[kind] : MISSING,
                          (double)(hours[kind].count + hours[kind].missing));
        }
    }
}

const struct analysis gpu_coverage_analysis = {
    .name = "gpu-coverage",
    .title = "Sources of GPU measurements",
    .about = "Each job is measured by the best source that it has: polled samples, a per-job "
             "table, Jobstats, then gres/gpuutil.",
    .section = SECTION_GPUS,
    .flags = ANALYSIS_DETAIL,
    .by = "gpu_type",
    .check = gpu_check_log,
    .narrow = gpu_query_init,
    .fill = fill,
};
