/* CPU-hours and GB-hours that were held and not used: the counterpart of unused GPU-hours. */
#include "report/analyses/gpu/gpu_query.h"

struct resource_hours {
    struct fraction used;
    double unused;
};

/* A job that used more than it was given does not offset other jobs' unused hours. */
static void add_hours(struct resource_hours *resource_hours, double share, double hours)
{
    fraction_add(&resource_hours->used, share * hours, hours);
    resource_hours->unused = add_known(resource_hours->unused, (share > 1 ? 0 : 1 - share) * hours);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    struct groups groups;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(
        table, {"jobs", "Jobs", UNIT_COUNT}, {"cpu_hours", "CPU-hours measured", UNIT_NUMBER},
        {"cpu_eff", "CPU used", UNIT_SHARE}, {"unused_cpu_hours", "Unused CPU-hours", UNIT_NUMBER},
        {"mem_gb_hours", "GB-hours measured", UNIT_NUMBER}, {"mem_eff", "Memory used", UNIT_SHARE},
        {"unused_gb_hours", "Unused GB-hours", UNIT_NUMBER}, RUNNING_COLUMN);
    EACH_GROUP (group, &groups) {
        struct resource_hours cpu = {.unused = MISSING}, mem = {.unused = MISSING};
        double jobs = 0, running = 0;
        EACH_JOB (job, &group->selection) {
            if (!job_ran(job) || !job_is_over(job) || !group_overlaps_job(group, job))
                continue;
            double hours = job->elapsed_s / HOUR_S * selection_part(&group->selection, job) *
                           group_weight(group, job);
            running++;
            jobs += group_counts_job(group, job);
            add_hours(&cpu, job_cpu_eff(job), job->cpus * hours);
            add_hours(&mem, job_mem_eff(job), job->mem_bytes / BYTES_PER_GB * hours);
        }
        if (running == 0 && query->by.count)
            continue;
        group_row(&groups, group, table);
        TABLE_NUMBERS(table, jobs, cpu.used.below, fraction_value(cpu.used), cpu.unused,
                      mem.used.below, fraction_value(mem.used), mem.unused, running);
    }
    groups_release(&groups);
    table_note(table,
               "Slurm may lose the CPU time of a job that it kills, and a job's memory is its "
               "greatest step's, so some of what is shown as unused may have been used.");
    table_note(table, LOW_USE_CAVEAT);
    return 0;
}

const struct analysis unused_requests_analysis = {
    .name = "unused-requests",
    .columns = "jobs,cpu_eff,unused_cpu_hours,mem_eff,unused_gb_hours",
    .title = "Unused CPUs and memory",
    .about = "What ended jobs held and did not use, over those that were measured. Memory counts "
             "as used up to the job's peak.",
    .section = SECTION_REQUESTS,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(ELAPSED),
    .by = "user",
    .also_by = "group",
    .order = "unused_cpu_hours",
    .check = require_cpu_or_memory_use,
    .run = run,
    .table_charts = TABLE_CHARTS({.title = "Unused CPU-hours",
                                  .axis = "CPU-hours held and not used",
                                  .columns = "unused_cpu_hours",
                                  .subject = "cpu",
                                  .additive = true},
                                 {.title = "Unused memory",
                                  .axis = "GB-hours held above the job's peak",
                                  .columns = "unused_gb_hours",
                                  .subject = "memory",
                                  .additive = true}),
};
