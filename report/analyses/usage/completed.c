/* Counts of the jobs that ended in the window: in all, and those that were idle. */
#include "base/util/numbering.h"
#include "features/hours.h"
#include "report/charting.h"

static void fill_completed(const struct query *query, const struct groups *groups,
                           struct table *table)
{
    double states = dataset_has(query->data, HAS(STATE)) ? 1 : MISSING;
    TABLE_COLUMNS(table, {"jobs", "Ended", UNIT_COUNT}, {"succeeded", "Succeeded", UNIT_COUNT},
                  {"cancelled", "Cancelled", UNIT_COUNT}, {"other", "Failed or other", UNIT_COUNT},
                  {"users", "Users", UNIT_COUNT});
    EACH_GROUP (group, groups) {
        struct numbering users = {0};
        double jobs = 0, succeeded = 0, cancelled = 0;
        EACH_JOB (job, &group->selection) {
            if (!job_ended_within(&group->selection, job))
                continue;
            jobs++;
            succeeded += job->state == STATE_COMPLETED;
            cancelled += job->state == STATE_CANCELLED;
            if (job->user)
                numbering_add(&users, job->user);
        }
        if (jobs > 0 || !query->by.count) {
            group_row(groups, group, table);
            TABLE_NUMBERS(table, jobs, succeeded * states, cancelled * states,
                          (jobs - succeeded - cancelled) * states,
                          dataset_has(query->data, HAS(USER)) ? users.count : MISSING);
        }
        numbering_release(&users);
    }
    if (!dataset_has(query->data, HAS(END)))
        table_note(table, "The log has no end times, so a job is booked to its submission.");
}

static void chart_completed(const struct query *query, const struct table *table,
                            struct charts *charts)
{
    bool states = dataset_has(query->data, HAS(STATE));
    chart_table(
        query, table, charts,
        (struct table_chart){.title = "Jobs completed",
                             .axis = "Jobs that ended",
                             .columns = states ? "succeeded,cancelled,other" : "jobs",
                             .subject = "jobs",
                             .colours = (const colour[]){COLOUR_BLUE, COLOUR_GREY, COLOUR_RED},
                             .stacked = true,
                             .additive = true});
    chart_table(query, table, charts,
                (struct table_chart){.title = "Unique users",
                                     .axis = "Users with a job that ended",
                                     .columns = "users",
                                     .subject = "users"});
}

const struct analysis jobs_completed_analysis = {
    .name = "jobs-completed",
    .title = "Jobs completed and unique users",
    .about = "Jobs that ended in the window, well or not, and how many users they belong to.",
    .section = SECTION_USAGE,
    .flags = ANALYSIS_DETAIL,
    .reads = HAS(USER),
    .by = "partition",
    .also_by = "week",
    .order = "jobs",
    .fill = fill_completed,
    .chart = chart_completed,
};

static void fill_idle(const struct query *query, const struct groups *groups, struct table *table)
{
    TABLE_COLUMNS(table, {"jobs", "Jobs", UNIT_COUNT}, {"measured_jobs", "Measured", UNIT_COUNT},
                  {"under_2_jobs", "Under 2%", UNIT_COUNT},
                  {"under_10_jobs", "Under 10%", UNIT_COUNT},
                  {"under_10_share", "Of measured", UNIT_SHARE},
                  {"under_10_cpu_hours", "Their CPU-hours", UNIT_NUMBER});
    EACH_GROUP (group, groups) {
        double jobs = 0, measured = 0, under_2 = 0, under_10 = 0, hours = 0;
        EACH_JOB (job, &group->selection) {
            if (!job_ran(job) || !job_ended_within(&group->selection, job))
                continue;
            double efficiency = job_cpu_eff(job);
            jobs++;
            measured += known(efficiency);
            under_2 += efficiency < 0.02;
            under_10 += efficiency < 0.1;
            hours += efficiency < 0.1 ? job->cpu_alloc_s * group_weight(group, job) / HOUR_S : 0;
        }
        if (jobs == 0 && query->by.count)
            continue;
        double if_measured = measured > 0 ? 1 : MISSING;
        group_row(groups, group, table);
        TABLE_NUMBERS(table, jobs, measured, under_2 * if_measured, under_10 * if_measured,
                      ratio(under_10, measured), hours * if_measured);
    }
}

const struct analysis idle_jobs_analysis = {
    .name = "idle-jobs",
    .columns = "jobs,measured_jobs,under_10_jobs,under_10_share,under_10_cpu_hours",
    .title = "Idle jobs",
    .about = "Ended jobs that used under 2%, and under 10%, of their allocated CPU time. They may "
             "have hung, been forgotten, used one core of many, or done their work on a GPU.",
    .section = SECTION_REQUESTS,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(CPU_USED) | HAS(CPUS) | HAS(ELAPSED),
    .by = "partition",
    .also_by = "user",
    .order = "under_10_cpu_hours",
    .fill = fill_idle,
    .table_charts = TABLE_CHARTS({.title = "Jobs that barely used their CPUs",
                                  .axis = "Jobs",
                                  .columns = "under_10_jobs,under_2_jobs",
                                  .additive = true}),
};
