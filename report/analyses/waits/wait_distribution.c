/* How waits are spread, from none to a week. */
#include "report/charting.h"

static const struct bucket buckets[] = {{10, "under 10 s"},           {MINUTE_S, "to 1 min"},
                                        {10 * MINUTE_S, "to 10 min"}, {HOUR_S, "to 1 h"},
                                        {4 * HOUR_S, "to 4 h"},       {DAY_S, "to 1 day"},
                                        {7 * DAY_S, "to 1 week"},     {INFINITY, "longer"}};

static void fill(const struct query *query, const struct groups *groups, struct table *table)
{
    (void)query;
    TABLE_COLUMNS(table, {"bucket", "Wait", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT},
                  {"share", "Share", UNIT_SHARE}, {"waiting_hours", "Hours waited", UNIT_NUMBER});
    EACH_GROUP (group, groups) {
        struct total waits[COUNT_OF(buckets)] = {{0}};
        double jobs = 0;
        EACH_JOB (job, &group->selection) {
            if (known(job->wait_s) && selection_holds(&group->selection, job_booked_start(job))) {
                total_add(&waits[bucket_of(buckets, job->wait_s)], job->wait_s);
                jobs++;
            }
        }
        for (size_t i = 0; jobs > 0 && i < COUNT_OF(buckets); i++) {
            group_row(groups, group, table);
            table_ordinal(table, buckets[i].label, i);
            TABLE_NUMBERS(table, (double)waits[i].count, (double)waits[i].count / jobs,
                          waits[i].sum / HOUR_S);
        }
    }
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_buckets(query, table, charts, buckets, "jobs", "How long jobs waited")->x_label = "Wait";
}

const struct analysis wait_distribution_analysis = {
    .name = "wait-distribution",
    .terms = "histogram, queue time",
    .title = "Distribution of waits",
    .about = "Started jobs by how long they waited.",
    .section = SECTION_WAITS,
    .needs = HAS(WAIT),
    .by = "partition",
    .fill = fill,
    .chart = chart,
};
