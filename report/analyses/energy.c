/* Energy as reported and as corrected, and how much of it was wasted. */
#include "features/energy.h"
#include "report/charting.h"

struct energy_sums {
    double jobs, metered_jobs;
    struct total reported, corrected, wasted, wasted_reported, completed;
    struct fraction metered;
};

static struct energy_sums add_up(const struct group *group)
{
    const struct dataset *data = group->selection.data;
    const struct job_energy *energies = energy_of(data);
    struct energy_sums sums = {.jobs = 0};
    EACH_JOB (job, &group->selection) {
        const struct job_energy *energy = &energies[job_index(data, job)];
        double part =
            job_ran(job) ? selection_part(&group->selection, job) * group_weight(group, job) : 0;
        if (part == 0)
            continue;
        double kwh = energy->joules * part / JOULES_PER_KWH,
               reported_kwh = job->energy_reported_j * part / JOULES_PER_KWH;
        bool wasted = job_is_wasted(data, job);
        sums.jobs++;
        sums.metered_jobs += energy_is_metered(energy);
        total_add(&sums.reported, reported_kwh);
        total_add(&sums.corrected, kwh);
        total_add(&sums.wasted, kwh * wasted);
        total_add(&sums.wasted_reported, reported_kwh * wasted);
        total_add(&sums.completed, kwh * (job->state == STATE_COMPLETED));
        fraction_add(&sums.metered, job->cpu_alloc_s * part * energy_is_metered(energy),
                     job->cpu_alloc_s * part);
    }
    return sums;
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    struct groups groups;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(
        table, {"jobs", "Jobs", UNIT_COUNT}, {"reported_kwh", "Reported", UNIT_KWH},
        {"energy_kwh", "Corrected", UNIT_KWH}, {"completed_kwh", "Completed", UNIT_KWH},
        {"wasted_kwh", "Wasted", UNIT_KWH}, {"other_kwh", "Cancelled or running", UNIT_KWH},
        {"wasted_share", "Wasted share", UNIT_SHARE}, {"metered_jobs", "Metered jobs", UNIT_COUNT},
        {"metered_share", "Metered share", UNIT_SHARE});
    EACH_GROUP (group, &groups) {
        struct energy_sums sums = add_up(group);
        double all = total_sum(sums.corrected), wasted = total_sum(sums.wasted),
               completed = total_sum(sums.completed);
        if (sums.jobs == 0 && query->by.count)
            continue;
        group_row(&groups, group, table);
        TABLE_NUMBERS(table, sums.jobs, total_sum(sums.reported), all, completed, wasted,
                      all - wasted - completed < 1e-9 * all ? 0 : all - wasted - completed,
                      ratio(wasted, all), sums.metered_jobs, fraction_value(sums.metered));
    }
    groups_release(&groups);
    if (!dataset_has(query->data, HAS(ENERGY)))
        table_note(
            table,
            "The log has no energy readings, so every figure is an estimate from nominal watts.");
    else if (table_sum(table, "metered_jobs") < table_sum(table, "jobs"))
        table_note(table, "Jobs without a reading are estimated from those with one. The metered "
                          "share is by allocated CPU-hours.");
    if (dataset_has(query->data, HAS(ENERGY)) &&
        !dataset_has(query->data, HAS(NODE_LIST) | HAS(START) | HAS(ELAPSED)))
        table_note(table, "Without NodeList, Start and End, shared nodes cannot be divided, so "
                          "totals may count a node more than once.");
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    if (keys_have(&query->by, KEY_STATE) && dataset_has(query->data, HAS(ENERGY))) {
        chart_table(query, table, charts,
                    (struct table_chart){.title = "What the meters cover",
                                         .columns = "metered_share",
                                         .axis = "Share of allocated CPU-hours with a reading"})
            ->value_to = 1;
        return;
    }
    chart_table(query, table, charts,
                (struct table_chart){.title = "Energy, completed against wasted,",
                                     .axis = "kWh, with estimates",
                                     .columns = "completed_kwh,wasted_kwh,other_kwh",
                                     .stacked = true,
                                     .additive = true});
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    struct energy_sums all = add_up(&(struct group){.selection = query->selection});
    double wasted = total_sum(all.wasted), share = ratio(wasted, total_sum(all.corrected));
    long top = table_top_row(table, "wasted_kwh");
    struct strbuf more = {0};
    if (!known(share))
        return;
    if (top >= 0 && table_rows(table) > 1 && wasted > 0)
        strbuf_addf(&more, " %s holds %s of it.", table_text_at(table, top, "partition"),
                    say_share(table_number_at(table, top, "wasted_kwh") / wasted).text);
    if (all.metered.above > 0)
        strbuf_addf(&more, " Meters cover %s of allocated CPU-hours; the rest is estimated.",
                    say_share(fraction_value(all.metered)).text);
    else
        strbuf_adds(&more, " Nothing is metered: this is an estimate from nominal watts.");
    findings_add(findings, share + 0.3,
                 "Jobs that failed used %s, %s of the %s that all jobs used.%s",
                 say_kwh(wasted).text, say_share(share).text,
                 say_kwh(total_sum(all.corrected)).text, more.data);
    strbuf_release(&more);
}

const struct analysis energy_analysis = {
    .name = "energy",
    .title = "Energy",
    .about = "Slurm charges each job its nodes' whole power, and often leaves killed jobs blank. "
             "The corrected figure "
             "divides shared nodes and estimates what has no reading.",
    .section = SECTION_ENERGY,
    .needs = HAS(STATE),
    .by = "partition",
    .also_by = "state",
    .order = "energy_kwh",
    .run = run,
    .chart = chart,
    .findings = findings,
};
