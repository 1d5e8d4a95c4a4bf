/* The table of waits, for GPU jobs alone. */
#include "report/analyses/gpu/gpu_query.h"

static int run(const struct query *query, struct table *table, struct error *error)
{
    if (!dataset_has(query->data, HAS(WAIT)))
        return fail(error, "the log has no waits; ask sacct for Submit, Eligible and Start");
    int status = waits_analysis.run(query, table, error);
    if (keys_have(&query->by, KEY_GPU_TYPE))
        table_note(table,
                   "A job that started is under the type that it got, whichever it asked for.");
    return status;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    waits_analysis.chart(query, table, charts);
}

const struct analysis gpu_waits_analysis = {
    .name = "gpu-waits",
    .columns = "jobs,mean_s,p50_s,p90_s,p99_s,within_target_share,gave_up",
    .title = "Waits for GPUs",
    .about = "From becoming eligible to starting, for the jobs that asked for a GPU.",
    .section = SECTION_GPUS,
    .flags = ANALYSIS_DETAIL,
    .by = "gpu_type",
    .order = "jobs",
    .check = gpu_check_log,
    .narrow = gpu_query_init,
    .run = run,
    .chart = chart,
};
