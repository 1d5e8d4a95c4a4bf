/* How long jobs ran before they failed. */
#include "report/analyses/energy/waste_table.h"

static const struct bucket buckets[] = {{10, "under 10 s"},           {MINUTE_S, "to 1 min"},
                                        {10 * MINUTE_S, "to 10 min"}, {HOUR_S, "to 1 h"},
                                        {6 * HOUR_S, "to 6 h"},       {DAY_S, "to 1 day"},
                                        {INFINITY, "longer"}};

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct failures failures;
    if (failures_begin(&failures, query, query->by, table, error))
        return -1;
    TABLE_COLUMNS(table, {"bucket", "Ran for", UNIT_TEXT});
    count_columns(query, "jobs", "Jobs", table);
    waste_columns(query, table);
    EACH_GROUP (group, &failures.groups) {
        struct energy_sums sums[COUNT_OF(buckets)] = {{0}};
        EACH_JOB (job, &group->selection)
            if (known(job->elapsed_s))
                energy_sums_add(&sums[bucket_of(buckets, job->elapsed_s)], &failures.adder, group,
                                job);
        for (size_t i = 0; i < COUNT_OF(buckets); i++) {
            if (!sums[i].any)
                continue;
            group_row(&failures.groups, group, table);
            table_ordinal(table, buckets[i].label, i);
            count_cells(table, sums[i].wasted_jobs, sums[i].running_wasted_jobs);
            waste_cells(&failures, &sums[i], table);
        }
    }
    failures_end(&failures, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_buckets(query, table, charts, buckets, "jobs", "How long jobs ran before they failed")
        ->x_label = "Run time";
    struct chart *energy = chart_buckets(query, table, charts, buckets, "wasted_kwh",
                                         "Wasted energy by how long the job ran");
    energy->x_label = "Run time";
    energy->y_label = kwh_axis(query);
}

const struct analysis time_to_failure_analysis = {
    .name = "time-to-failure",
    .columns = "bucket,jobs,wasted_kwh,wasted_low_kwh,wasted_high_kwh,share_of_waste",
    .title = "Time to failure",
    .about = "A job that fails in seconds costs nothing; one that fails after a day costs the day.",
    .section = SECTION_WASTE,
    .needs = HAS(STATE) | HAS(ELAPSED),
    .by = "state",
    .run = run,
    .chart = chart,
};
