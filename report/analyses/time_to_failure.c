/* How long jobs ran before they failed. */
#include "features/energy.h"
#include "report/charting.h"

static const struct bucket buckets[] = {{10, "under 10 s"},           {MINUTE_S, "to 1 min"},
                                        {10 * MINUTE_S, "to 10 min"}, {HOUR_S, "to 1 h"},
                                        {6 * HOUR_S, "to 6 h"},       {DAY_S, "to 1 day"},
                                        {INFINITY, "longer"}};

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct job_energy *energies = energy_of(query->data);
    struct groups groups;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"bucket", "Ran for", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT},
                  {"wasted_kwh", "Wasted kWh", UNIT_KWH});
    EACH_GROUP (group, &groups) {
        struct total joules[COUNT_OF(buckets)] = {{0}};
        EACH_JOB (job, &group->selection)
            if (job_is_wasted(query->data, job) && known(job->elapsed_s) &&
                selection_holds(&group->selection, job_booked_end(job)))
                total_add(&joules[bucket_of(buckets, job->elapsed_s)],
                          energies[job_index(query->data, job)].joules * group_weight(group, job));
        for (size_t i = 0; i < COUNT_OF(buckets); i++) {
            if (!joules[i].count && !joules[i].missing)
                continue;
            group_row(&groups, group, table);
            table_text(table, buckets[i].label);
            TABLE_NUMBERS(table, (double)(joules[i].count + joules[i].missing),
                          total_sum(joules[i]) / JOULES_PER_KWH);
        }
    }
    groups_release(&groups);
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
