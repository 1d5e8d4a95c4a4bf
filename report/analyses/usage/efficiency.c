/* What jobs used of the CPUs, memory and time that they were given. */
#include "features/hours.h"
#include "report/charting.h"
#include "report/thresholds.h"

struct efficiency {
    struct fraction cpu, mem, time, allocation;
    double jobs, parts; /* a resized job has a part for each size */
};

static struct efficiency measure(const struct group *group)
{
    struct efficiency sums = {.jobs = 0};
    EACH_JOB (job, &group->selection) {
        if (!job_ran(job) || !job_part_ended_within(&group->selection, job))
            continue;
        double weight = group_weight(group, job), seconds = job->elapsed_s * weight;
        sums.jobs += !job->resized;
        sums.parts++;
        fraction_add(&sums.cpu, job->cpu_used_s * weight, job->cpus * seconds);
        fraction_add(&sums.mem, job->mem_used_bytes * seconds, job->mem_bytes * seconds);
        if (!job->resized)
            fraction_add(&sums.time, seconds + or_else(job->earlier_s, 0) * weight,
                         job->timelimit_s * weight);
        if (job->cpus_allocated)
            fraction_add(&sums.allocation, job->cpus * seconds, job->cpus_req * seconds);
    }
    return sums;
}

static void fill(const struct query *query, const struct groups *groups, struct table *table)
{
    struct error lacking;
    TABLE_COLUMNS(table, {"cpu_eff", "CPU", UNIT_SHARE}, {"mem_eff", "Memory", UNIT_SHARE},
                  {"time_eff", "Time limit", UNIT_SHARE},
                  {"cpu_alloc_ratio", "CPUs allocated / requested", UNIT_NUMBER},
                  {"jobs", "Jobs", UNIT_COUNT}, {"cpu_measured_share", "CPU measured", UNIT_SHARE},
                  {"mem_measured_share", "Memory measured", UNIT_SHARE},
                  {"time_measured_share", "Limit known", UNIT_SHARE});
    EACH_GROUP (group, groups) {
        struct efficiency sums = measure(group);
        if (sums.parts == 0 && query->by.count)
            continue;
        group_row(groups, group, table);
        TABLE_NUMBERS(
            table, fraction_value(sums.cpu), fraction_value(sums.mem), fraction_value(sums.time),
            fraction_value(sums.allocation), sums.jobs, ratio((double)sums.cpu.count, sums.parts),
            ratio((double)sums.mem.count, sums.parts), ratio((double)sums.time.count, sums.jobs));
    }
    if (require_fields(query->data, HAS(CPU_USED) | HAS(MEM_USED) | HAS(TIMELIMIT), &lacking))
        table_note(table, "The %s.", lacking.message + strlen("the "));
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    (void)table;
    struct efficiency all = measure(&(struct group){.selection = query->selection});
    const struct {
        double share;
        const char *what;
    } parts[] = {{fraction_value(all.cpu), "of their allocated CPU time"},
                 {fraction_value(all.mem), "of their memory at its peak"},
                 {fraction_value(all.time), "of their time limits"}};
    struct strbuf text = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (known(parts[i].share))
            strbuf_addf(&text, "%s%s %s", text.length ? ", " : "", say_share(parts[i].share).text,
                        parts[i].what);
    if (text.length)
        findings_add(findings, or_else(1 - parts[0].share, UNKNOWN_CPU_USE_WEIGHT), "Jobs used %s.",
                     text.data);
    strbuf_release(&text);
}

const struct analysis efficiency_analysis = {
    .name = "efficiency",
    .columns = "jobs,cpu_eff,mem_eff,time_eff,cpu_measured_share,mem_measured_share",
    .terms = "seff",
    .title = "Efficiency",
    .about = "What ended jobs used of what they were given, as ratios of sums over the jobs that "
             "were measured. "
             "Memory is the peak, weighted by hours.",
    .section = SECTION_REQUESTS,
    .needs = HAS(ELAPSED),
    .by = "partition",
    .also_by = "node",
    .order = "jobs",
    .fill = fill,
    .table_charts = TABLE_CHARTS({.title = "Share of the request that was used",
                                  .axis = "Share used",
                                  .columns = "cpu_eff,mem_eff,time_eff",
                                  .least_first = true}),
    .findings = findings,
};
