/* How long jobs ran before they failed. */
#include "report/charting.h"
#include "report/energy_sums.h"

static const struct bucket buckets[] = {{10, "under 10 s"},           {MINUTE_S, "to 1 min"},
                                        {10 * MINUTE_S, "to 10 min"}, {HOUR_S, "to 1 h"},
                                        {6 * HOUR_S, "to 6 h"},       {DAY_S, "to 1 day"},
                                        {INFINITY, "longer"}};

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct energy_adder adder;
    struct groups groups;
    if (energy_adder_init(&adder, query->data, error))
        return -1;
    struct query failures = query_of_failures(query);
    groups_begin(&groups, &failures, table);
    TABLE_COLUMNS(table, {"bucket", "Ran for", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT},
                  {"wasted_kwh", "Wasted kWh", UNIT_KWH}, APART_COLUMN);
    EACH_GROUP (group, &groups) {
        struct energy_sums sums[COUNT_OF(buckets)] = {{0}};
        EACH_JOB (job, &group->selection)
            if (known(job->elapsed_s))
                energy_sums_add(&sums[bucket_of(buckets, job->elapsed_s)], &adder, group, job);
        for (size_t i = 0; i < COUNT_OF(buckets); i++) {
            if (sums[i].jobs == 0)
                continue;
            group_row(&groups, group, table);
            table_text(table, buckets[i].label);
            TABLE_NUMBERS(table, sums[i].wasted_jobs, total_sum(sums[i].wasted),
                          energy_sums_apart(&sums[i]));
        }
    }
    groups_release(&groups);
    note_waste(query, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_buckets(query, table, charts, buckets, "jobs", "How long jobs ran before they failed")
        ->x_label = "Run time";
    chart_buckets(query, table, charts, buckets, "wasted_kwh",
                  "Wasted energy by how long the job ran")
        ->x_label = "Run time";
}

const struct analysis time_to_failure_analysis = {
    .name = "time-to-failure",
    .title = "Time to failure",
    .about = "A job that fails in seconds costs nothing; one that fails after a day costs the day.",
    .section = SECTION_WASTE,
    .needs = HAS(STATE) | HAS(ELAPSED),
    .by = "state",
    .run = run,
    .chart = chart,
};
