/* How much of the GPUs that jobs held was used. */
#include "features/gpu/gpu_polls.h"
#include "report/analyses/gpu/gpu_query.h"
#include "report/thresholds.h"

struct gpu_sums {
    double jobs, running_jobs;
    struct total hours, slice_hours, unmeasured_hours;
    struct fraction util, mem;
    double bound_hours;  /* measured only by gres/gpuutil, an upper bound */
    double stepped_jobs; /* whose steps may add up to more than is shown */
    double gaps[GAP_COUNT], caveats[CAVEAT_LAST_CARD + 1]; /* jobs */
};

static struct gpu_sums measure(const struct group *group, bool with_unreliable)
{
    const struct gpu_uses *uses = gpu_uses_of(group->selection.data);
    struct gpu_sums sums = {.jobs = 0};
    EACH_JOB (job, &group->selection) {
        const struct gpu_use *use = gpu_use_at(uses, job_index(group->selection.data, job));
        if (!use || !group_overlaps_job(group, job))
            continue;
        sums.jobs += group_counts_job(group, job);
        sums.running_jobs++;
        double hours = group_gpu_hours(group, job),
               util = use->caveat && !with_unreliable ? MISSING : use->util;
        sums.gaps[use->gap]++;
        sums.caveats[use->caveat]++;
        sums.stepped_jobs += use->util_ceiling > use->util;
        total_add(&sums.hours, hours);
        total_add(&sums.slice_hours, hours * use->slice);
        total_add(&sums.unmeasured_hours, hours * !known(util));
        fraction_add(&sums.util, util * hours, hours);
        fraction_add(&sums.mem, use->mem_used_bytes * hours / job->gpus,
                     use->mem_total_bytes * hours / job->gpus);
        sums.bound_hours += use->source == GPU_PEAKS && known(util) ? or_else(hours, 0) : 0;
    }
    return sums;
}

static void note_unmatched_telemetry(const struct dataset *data, struct table *table)
{
    size_t rows = gpu_uses_of(data)->unmatched_rows;
    if (rows)
        table_note(table, "%s of per-job GPU use matched no job that ran on a GPU.",
                   say_counted((double)rows, "row").text);
    const struct names *hosts =
        data->site.gpu_samples.count ? &gpu_polls_of(data)->unknown_hosts : NULL;
    /* A host's name may come from a file's name, which could identify someone. */
    if (hosts && hosts->texts.count)
        table_note(table,
                   "Samples of %s were not used, as no single node has that name%s%s. Add a "
                   "hostname column, or name each file after its node.",
                   say_counted((double)hosts->texts.count, "host").text,
                   data->anonymous ? "" : "; the first is ",
                   data->anonymous ? "" : names_text(hosts, 1));
}

static void note_caveats(const struct query *query, struct table *table)
{
    static const char *const gaps[GAP_COUNT] = {
        [GAP_FEW_POLLS] = "Polled samples cover too little of the run (gpu.polled_share)",
        [GAP_WHICH_CARD] = "Polled samples were not used where a node is shared or partly polled, "
                           "and the job's own cards are unknown",
        [GAP_DAMAGED] = "The Jobstats comment is damaged or cut short",
        [GAP_DISPUTED] = "Per-job rows that disagree were not used"};
    struct gpu_sums all = measure(&(struct group){.selection = query->selection}, true);
    if (!all.util.count)
        table_note(table, "No job's GPU use was measured. Ask sacct for TRESUsageInTot (with "
                          "steps) or AdminComment, or add nvidia-smi samples as a source.");
    if (all.bound_hours > 0)
        table_note(table,
                   "%s of the measured hours rest on gres/gpuutil, a sum of peaks: there, use is "
                   "an upper bound and unused hours a lower bound.",
                   say_share(all.bound_hours / all.util.below).text);
    if (all.stepped_jobs > 0)
        table_note(
            table,
            "For %s of several steps, that is the busiest step's. If steps ran side by side, "
            "use was higher; nobody is flagged unless it would be low even then.",
            say_counted(all.stepped_jobs, "job").text);
    if (all.util.count && !all.mem.count)
        table_note(table, "Memory use needs a reading and the card's size; give sizes under "
                          "[gpu_memory] in the site file.");
    for (int gap = GAP_NONE + 1; gap < GAP_COUNT; gap++)
        if (all.gaps[gap] > 0)
            table_note(table, "%s: %s.", gaps[gap], say_counted(all.gaps[gap], "job").text);
    if (all.caveats[CAVEAT_ALL_ZERO] > 0)
        table_note(table,
                   "%s ran on a GPU type that never reads above zero, so the meter may be off. "
                   "Nobody is flagged for these.",
                   say_counted(all.caveats[CAVEAT_ALL_ZERO], "job").text);
    if (all.caveats[CAVEAT_LAST_CARD] > 0)
        table_note(table,
                   "gres/gpuutil never passes 100, as when Slurm (before 24.05.1) records only one "
                   "of a task's cards. So the use of %s of several cards may be higher than shown. "
                   "Nobody is flagged for these.",
                   say_counted(all.caveats[CAVEAT_LAST_CARD], "job").text);
    note_unmatched_telemetry(query->data, table);
    if (all.util.count)
        table_note(table, LOW_USE_CAVEAT);
}

static void fill(const struct query *query, const struct groups *groups, struct table *table)
{
    TABLE_COLUMNS(
        table, {"jobs", "Jobs", UNIT_COUNT}, {"gpu_hours", "GPU-hours", UNIT_NUMBER},
        {"slice_hours", "Of these, MIG slices", UNIT_NUMBER},
        {"gpu_util", "Compute used", UNIT_SHARE}, {"gpu_mem_eff", "Memory used", UNIT_SHARE},
        {"used_gpu_hours", "Used", UNIT_NUMBER}, {"unused_gpu_hours", "Unused", UNIT_NUMBER},
        {"unmeasured_gpu_hours", "Not measured", UNIT_NUMBER},
        {"upper_bound_share", "Use is an upper bound for", UNIT_SHARE}, RUNNING_COLUMN);
    EACH_GROUP (group, groups) {
        struct gpu_sums sums = measure(group, true);
        if (!sums.hours.count && !sums.hours.missing && query->by.count)
            continue;
        double used = sums.util.count ? sums.util.above : MISSING;
        group_row(groups, group, table);
        TABLE_NUMBERS(table, sums.jobs, total_sum(sums.hours), total_sum(sums.slice_hours),
                      fraction_value(sums.util), fraction_value(sums.mem), used,
                      sums.util.below - used, total_sum(sums.unmeasured_hours),
                      ratio(sums.bound_hours, sums.util.below), sums.running_jobs);
    }
    note_caveats(query, table);
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    if (table_rows(table) < 2 && !keys_have(&query->by, KEY_GPU_TYPE))
        return;
    struct chart *chart = chart_table(
        query, table, charts,
        (struct table_chart){.title = "GPU-hours",
                             .axis = "GPU-hours (a MIG slice counts as one GPU)",
                             .columns = "used_gpu_hours,unused_gpu_hours,unmeasured_gpu_hours",
                             .colours = (const colour[]){COLOUR_BLUE, COLOUR_ORANGE, COLOUR_GREY},
                             .stacked = true,
                             .additive = true});
    if (table_sum(table, "upper_bound_share") > 0)
        chart->caption =
            chart_text(chart, "%s%sWhere only gres/gpuutil is known, \"used\" is an upper bound.",
                       chart->caption ? chart->caption : "", chart->caption ? " " : "");
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    (void)table;
    struct query narrowed;
    struct error error;
    if (!gpu_query_init(&narrowed, query, NULL, &error)) {
        struct gpu_sums all = measure(&(struct group){.selection = narrowed.selection}, false);
        double unused = all.util.below - all.util.above, whole = cluster_gpu_hours(&narrowed);
        if (unused > NORMAL_GPU_UNUSED_SHARE * all.util.below) {
            findings_add(
                findings, unused / whole,
                "Jobs left %s%s GPU-hours unused: %s of the %s that were measured, out of %s held.",
                all.stepped_jobs > 0  ? "about "
                : all.bound_hours > 0 ? "at least "
                                      : "",
                say_number(unused).text, say_share(unused / all.util.below).text,
                say_number(all.util.below).text, say_number(total_sum(all.hours)).text);
            findings_advise(findings,
                            "Start with those who leave GPUs idle again and again (`qwatt "
                            "letters`)%s. " LOW_USE_CAVEAT,
                            gpu_uses_of(query->data)->models.count > 1
                                ? ", and move light work to smaller cards"
                                : "");
        } else if (!all.util.count && all.caveats[CAVEAT_ALL_ZERO] > 0) {
            findings_add(findings, UNKNOWN_GPU_USE_WEIGHT,
                         "Jobs held %s GPU-hours, and no reading of their use is trusted: some "
                         "GPU types never read above zero.",
                         say_number(total_sum(all.hours)).text);
            findings_advise(findings,
                            "Check that Slurm gathers GPU use (AutoDetect=nvml or rsmi "
                            "in gres.conf), or poll nvidia-smi and add its CSV as a source.");
        } else if (!all.util.count && all.caveats[CAVEAT_LAST_CARD] == 0 &&
                   total_sum(all.hours) > 0) {
            findings_add(findings, UNKNOWN_GPU_USE_WEIGHT,
                         "Jobs held %s GPU-hours, and nothing tells whether they used them.",
                         say_number(total_sum(all.hours)).text);
            findings_advise(findings,
                            "Ask sacct for TRESUsageInTot with steps (Slurm 23.02, "
                            "AutoDetect=nvml), or poll nvidia-smi and add its CSV as a source.");
        }
    }
    query_release(&narrowed);
}

const struct analysis gpu_analysis = {
    .name = "gpu",
    .columns = "jobs,gpu_hours,gpu_util,gpu_mem_eff,unused_gpu_hours,unmeasured_gpu_hours",
    .title = "GPU use",
    .about = "GPU-hours held, and what was used of the cards' compute and of their memory at its "
             "peak, over the jobs that were measured.",
    .section = SECTION_GPUS,
    .by = "partition",
    .also_by = "gpu_type;user;group;week",
    .order = "gpu_hours",
    .check = gpu_check_log,
    .narrow = gpu_query_init,
    .fill = fill,
    .chart = chart,
    .findings = findings,
};
