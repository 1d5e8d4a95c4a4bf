/* Jobs that completed, and so count as useful, but left what they held idle. */
#include "report/analyses/energy/energy_sums.h"
#include "report/analyses/gpu/gpu_query.h"
#include "report/letters/underuse_rule.h"

static bool gpus_below(const struct dataset *data, const struct job *job, double least)
{
    const struct gpu_use *use = gpu_use_at(gpu_uses_of(data), job_index(data, job));
    return use && !use->caveat && use->util_ceiling < least;
}

/* CPUs and GPUs that are not measured are taken to be busy, but memory is not. A CPU time of
 * exactly zero means that Slurm gathered none. */
static bool held_idle(const struct dataset *data, const struct job *job)
{
    double least = dataset_settings(data)->idle_job_use;
    return job->state == STATE_COMPLETED && job->elapsed_s >= LEAST_JUDGED_RUN_S &&
           job->cpu_used_s > 0 && job_cpu_eff(job) < least &&
           !(job_mem_eff(job) >= MEMORY_IN_USE_SHARE) &&
           (!(job->gpus > 0) || gpus_below(data, job, least));
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct energy_adder adder;
    struct groups groups;
    struct query idle = *query;
    if (energy_adder_init(&adder, query->data, error))
        return -1;
    double all = total_sum(energy_sums_in_all(query)->corrected);
    struct exemptions exemptions;
    exemptions_init(&exemptions, query->data);
    KEEP_JOBS(&idle.selection, job,
              held_idle(query->data, job) && !exemptions_cover(&exemptions, job));
    exemptions_release(&exemptions);
    groups_begin(&groups, &idle, table);
    count_columns(query, "jobs", "Jobs", table);
    TABLE_COLUMNS(table, {"cpu_hours", "Allocated CPU-hours", UNIT_NUMBER},
                  {"cpu_eff", "CPU use", UNIT_SHARE}, {"gpu_hours", "GPU-hours", UNIT_NUMBER});
    figure_columns(query, "energy_kwh", table);
    TABLE_COLUMNS(table, {"share_of_energy", "Share of all energy", UNIT_SHARE});
    EACH_GROUP (group, &groups) {
        struct energy_sums sums = energy_sums_of(&adder, group);
        struct total used_s = {0}, gpu_s = {0};
        if (!sums.any)
            continue;
        EACH_JOB (job, &group->selection) {
            double part = selection_part(&group->selection, job) * group_weight(group, job);
            total_add(&used_s, job->cpu_used_s * part);
            total_add(&gpu_s, job->gpus * job_held_s(job) * part);
        }
        group_row(&groups, group, table);
        count_cells(table, sums.jobs, sums.running_jobs);
        TABLE_NUMBERS(table, sums.cpu_s / HOUR_S, ratio(total_sum(used_s), sums.cpu_s),
                      total_sum(gpu_s) / HOUR_S);
        figure_cells(table, query, energy_sums_corrected(&sums));
        TABLE_NUMBERS(table, ratio(total_sum(sums.corrected), all));
    }
    groups_release(&groups);
    query_release(&idle);
    table_note(table,
               "Completed jobs of %s or more that used under %s of their CPUs and of any GPUs%s. "
               "Jobs exempt from letters are left out. This energy is not counted as "
               "waste. " LOW_USE_CAVEAT,
               say_seconds(LEAST_JUDGED_RUN_S).text,
               say_share(dataset_settings(query->data)->idle_job_use).text,
               dataset_has(query->data, HAS(MEM_USED) | HAS(MEM))
                   ? ", and under half of their memory"
                   : "; the log does not tell whether they used their memory");
    note_energy_basis(query, table);
    underuse_note_caveats(query->data, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    if (table_rows(table) > 1)
        chart_table(query, table, charts,
                    (struct table_chart){.title = "Energy of completed jobs that sat idle",
                                         .axis = kwh_axis(query),
                                         .columns = "energy_kwh",
                                         .additive = true});
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    double kwh = table_sum(table, "energy_kwh"), share = share_of_energy(query, kwh);
    long top = table_top_row(table, "energy_kwh");
    if (top < 0 || !*table_text_at(table, top, "user") || !(share >= LEAST_SINGLED_OUT_SHARE))
        return;
    findings_add(
        findings, share,
        "Jobs that completed but left what they held idle took %s allocated CPU-hours and "
        "%s; %s of that "
        "energy is %s's.",
        say_number(table_sum(table, "cpu_hours")).text,
        say_energy_and_cost(query->data, figure_of_rows(table, "energy_kwh", 0, table_rows(table)))
            .text,
        say_share(table_number_at(table, top, "energy_kwh") / kwh).text,
        table_text_at(table, top, "user"));
    findings_advise(findings, "Ask whether these programs run in parallel at all; if not, one CPU "
                              "will do. Work started outside Slurm, as by ssh, also looks idle.");
}

const struct analysis idle_completed_analysis = {
    .name = "idle-completed",
    .columns = "jobs,energy_kwh,energy_low_kwh,energy_high_kwh,cpu_hours,cpu_eff,gpu_hours",
    .title = "Completed, but idle",
    .about = "Jobs that ended well and hardly used what they held.",
    .section = SECTION_WASTE,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(STATE) | HAS(ELAPSED) | HAS(CPU_USED),
    .by = "user",
    .order = "energy_kwh",
    .run = run,
    .chart = chart,
    .findings = findings,
};
