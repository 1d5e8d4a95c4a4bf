/* Histograms of the jobs that ended in the window: run time, expansion, time and memory used. */
#include "features/hours.h"
#include "report/charting.h"

enum { MOST_BUCKETS = 12 };

struct distribution {
    double (*measure)(const struct job *job);
    const struct bucket *buckets;
    const char *label, *title;
};

static const struct bucket run_times[] = {
    {MINUTE_S, "under 1 min"},  {10 * MINUTE_S, "1 to 10 min"}, {HOUR_S, "10 min to 1 h"},
    {4 * HOUR_S, "1 to 4 h"},   {12 * HOUR_S, "4 to 12 h"},     {DAY_S, "12 h to 1 day"},
    {3 * DAY_S, "1 to 3 days"}, {7 * DAY_S, "3 to 7 days"},     {INFINITY, "7 days or more"}};

static const struct bucket ratios[] = {
    {1.1, "under 1.1"}, {1.5, "1.1 to 1.5"}, {2, "1.5 to 2"},          {5, "2 to 5"},
    {10, "5 to 10"},    {100, "10 to 100"},  {INFINITY, "100 or more"}};

static const struct bucket shares[] = {
    {0.01, "under 1%"},  {0.1, "1 to 10%"},  {0.25, "10 to 25%"}, {0.5, "25 to 50%"},
    {0.75, "50 to 75%"}, {0.9, "75 to 90%"}, {1, "90 to 100%"},   {INFINITY, "100% or more"}};

static double run_time_s(const struct job *job)
{
    return job->elapsed_s;
}

static const struct distribution runtimes = {run_time_s, run_times, "Run time",
                                             "How long jobs ran"},
                                 expansion = {job_expansion, ratios, "Expansion ratio",
                                              "Time queueing and running, over time running"},
                                 time_used = {job_time_eff, shares, "Share of the time limit used",
                                              "Wall clock used against requested"},
                                 memory_used = {job_mem_eff, shares, "Share of the memory used",
                                                "Peak memory used against requested"};

static void count(const struct distribution *what, const struct query *query,
                  const struct groups *groups, struct table *table)
{
    (void)query;
    bool unmeasured = false;
    TABLE_COLUMNS(table, {"bucket", what->label, UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT},
                  {"share", "Share", UNIT_SHARE}, {"cpu_hours", "Their CPU-hours", UNIT_NUMBER});
    EACH_GROUP (group, groups) {
        struct total hours[MOST_BUCKETS] = {{0}};
        double jobs = 0;
        EACH_JOB (job, &group->selection) {
            if (!job_ran(job) || !job_ended_within(&group->selection, job))
                continue;
            double value = what->measure(job);
            unmeasured |= !known(value);
            jobs += known(value);
            if (known(value))
                total_add(&hours[bucket_of(what->buckets, value)],
                          job->cpu_alloc_s * group_weight(group, job) / HOUR_S);
        }
        for (size_t i = 0; jobs > 0 && (!i || what->buckets[i - 1].below < INFINITY); i++) {
            double within = (double)(hours[i].count + hours[i].missing);
            group_row(groups, group, table);
            table_ordinal(table, what->buckets[i].label, i);
            TABLE_NUMBERS(table, within, within / jobs, total_sum(hours[i]));
        }
    }
    if (unmeasured)
        table_note(table, "Jobs for which this cannot be worked out are left out.");
}

/* Defines fill_NAME and chart_NAME for the distribution NAME. */
#define DISTRIBUTION(name)                                                                   \
    static void fill_##name(const struct query *query, const struct groups *groups,          \
                            struct table *table)                                             \
    {                                                                                        \
        count(&(name), query, groups, table);                                                \
    }                                                                                        \
    static void chart_##name(const struct query *query, const struct table *table,           \
                             struct charts *charts)                                          \
    {                                                                                        \
        chart_buckets(query, table, charts, (name).buckets, "jobs", (name).title)->x_label = \
            (name).label;                                                                    \
    }

DISTRIBUTION(runtimes)
DISTRIBUTION(expansion)
DISTRIBUTION(time_used)
DISTRIBUTION(memory_used)

#define CPU_FIELDS (HAS(CPUS) | HAS(CPUS_REQ) | HAS(CPU_ALLOC) | HAS(NODES) | HAS(NODES_REQ))

const struct analysis runtimes_analysis = {
    .name = "runtimes",
    .title = "Run times",
    .about = "Ended jobs by how long they ran.",
    .section = SECTION_REQUESTS,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(ELAPSED),
    .reads = CPU_FIELDS,
    .by = "partition",
    .fill = fill_runtimes,
    .chart = chart_runtimes,
};

const struct analysis expansion_analysis = {
    .name = "expansion",
    .terms = "slowdown, XFactor",
    .title = "Expansion ratio",
    .about = "Ended jobs by (end − submit) / run time. A job that started at once has 1, and one "
             "that queued for as long as it ran has 2.",
    .section = SECTION_WAITS,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(SUBMIT) | HAS(END) | HAS(ELAPSED),
    .reads = CPU_FIELDS,
    .by = "partition",
    .fill = fill_expansion,
    .chart = chart_expansion,
};

const struct analysis time_used_analysis = {
    .name = "time-used",
    .title = "Wall clock requested against used",
    .about = "Ended jobs by the share of their time limit that they ran for.",
    .section = SECTION_REQUESTS,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(ELAPSED) | HAS(TIMELIMIT),
    .reads = CPU_FIELDS | HAS(TIMELIMIT),
    .by = "partition",
    .fill = fill_time_used,
    .chart = chart_time_used,
};

const struct analysis memory_used_analysis = {
    .name = "memory-used",
    .title = "Memory requested against used",
    .about = "Ended jobs by their peak memory as a share of what they were given.",
    .section = SECTION_REQUESTS,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(MEM) | HAS(MEM_USED),
    .by = "partition",
    .fill = fill_memory_used,
    .chart = chart_memory_used,
};
