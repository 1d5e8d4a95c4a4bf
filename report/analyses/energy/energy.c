/* Energy as reported and as corrected, and how much of it was wasted. */
#include "features/energy/meters.h"
#include "report/analyses/energy/waste_table.h"

static void add_columns(const struct query *query, struct table *table)
{
    TABLE_COLUMNS(table, {"jobs", "Jobs that ended", UNIT_COUNT},
                  {"reported_kwh", "Reported", UNIT_KWH});
    ranged_column(uses_nominal_watts(query), (struct column){"energy_kwh", "Corrected", UNIT_KWH},
                  table);
    nominal_column(uses_nominal_watts(query), table);
    TABLE_COLUMNS(table, {"completed_kwh", "Completed", UNIT_KWH});
    ranged_column(uses_nominal_watts(query), (struct column){"wasted_kwh", "Wasted", UNIT_KWH},
                  table);
    TABLE_COLUMNS(table, APART_COLUMN, {"other_kwh", "Cancelled or running", UNIT_KWH},
                  {"wasted_share", "Wasted share", UNIT_SHARE},
                  {"reported_wasted_kwh", "Reported waste", UNIT_KWH});
    ranged_column(uses_nominal_watts(query),
                  (struct column){"avoidable_kwh", "Avoidable", UNIT_KWH}, table);
    TABLE_COLUMNS(table, {"metered_jobs", "Metered jobs", UNIT_COUNT},
                  {"metered_share", "Metered", UNIT_SHARE},
                  {"estimated_share", "Estimated", UNIT_SHARE},
                  {"set_aside_share", "Set aside", UNIT_SHARE});
    cost_columns(query, true, table);
    TABLE_COLUMNS(table, RUNNING_COLUMN);
}

static void add_cells(const struct query *query, const struct energy_sums *sums,
                      struct table *table)
{
    double all = total_sum(sums->corrected);
    double wasted = energy_sums_part(sums, total_sum(sums->wasted)),
           completed = energy_sums_part(sums, total_sum(sums->completed));
    double other = all - or_else(wasted, 0) - or_else(completed, 0) - energy_sums_apart(sums);
    TABLE_NUMBERS(table, sums->jobs, total_sum(sums->reported));
    ranged_cell(table, query, all, sums->nominal.corrected);
    nominal_cell(table, energy_sums_part(sums, sums->nominal.corrected));
    TABLE_NUMBERS(table, completed);
    ranged_cell(table, query, wasted, sums->nominal.wasted);
    TABLE_NUMBERS(table, energy_sums_part(sums, energy_sums_apart(sums)),
                  other < 1e-9 * all ? 0 : other, ratio(wasted, all),
                  known(total_sum(sums->reported)) ? total_sum(sums->wasted_reported) : MISSING);
    ranged_cell(table, query, energy_sums_part(sums, total_sum(sums->avoidable)),
                sums->nominal.avoidable);
    TABLE_NUMBERS(table, sums->metered_jobs, ratio(sums->metered_cpu_s, sums->cpu_s),
                  ratio(sums->estimated_cpu_s, sums->cpu_s),
                  ratio(sums->set_aside_cpu_s, sums->cpu_s));
}

static void add_notes(const struct query *query, struct table *table)
{
    const struct dataset *data = query->data;
    const struct energy_sums *all = energy_sums_in_all(query);
    struct estimator_error trial = estimator_errors(data)[ESTIMATOR_COUNT];
    if (dataset_has(data, HAS(ENERGY)) && all->estimated > 0)
        table_note(table,
                   "Jobs without a reading are estimated from those with one%s. The metered, "
                   "estimated and set-aside shares are of allocated CPU-hours.",
                   uses_nominal_watts(query) ? ", or else from nominal watts" : "");
    if (all->estimated > 0 && trial.metered_j > 0)
        table_note(table,
                   "Tried on %s that it had not seen, the estimate was off by %s job by job, and "
                   "by %s in total.",
                   say_counted(trial.jobs, "metered job").text,
                   say_share(trial.missed_j / trial.metered_j).text,
                   say_share(fabs(trial.estimated_j / trial.metered_j - 1)).text);
    if (all->set_aside_readings > 0)
        table_note(table,
                   "Set aside and estimated instead: %s of over %s W a node. The reported figure "
                   "still holds them, as sreport's does.",
                   say_counted(all->set_aside_readings, "reading").text,
                   say_count(dataset_settings(data)->max_node_w).text);
    if (all->partial_readings > 0)
        table_note(table,
                   "Counted as metered: %s that may miss some of the job's nodes or time, as when "
                   "it still runs, or slurm.conf lacks PrologFlags=Contain.",
                   say_counted(all->partial_readings, "reading").text);
    note_reported_waste(table);
    note_waste(query, table);
    if (all->idle_assumed > 0)
        table_note(table,
                   "Avoidable energy is the waste above idle power. For %s of the waste, idle "
                   "power is not known and is taken as %s of full power (energy.idle_share).",
                   say_share(all->idle_assumed / all->wasted.sum).text,
                   say_share(dataset_settings(data)->idle_share).text);
    else if (all->wasted.count)
        table_note(table, "Avoidable energy is the waste above idle power.");
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct energy_adder adder;
    struct groups groups;
    if (energy_adder_init(&adder, query->data, error))
        return -1;
    groups_begin(&groups, query, table);
    add_columns(query, table);
    EACH_GROUP (group, &groups) {
        struct energy_sums sums = energy_sums_of(&adder, group);
        if (!sums.any && query->by.count)
            continue;
        group_row(&groups, group, table);
        add_cells(query, &sums, table);
        cost_cells(query, &sums, true, table);
        TABLE_NUMBERS(table, sums.running_jobs);
    }
    groups_release(&groups);
    add_notes(query, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    bool metered = energy_has_readings(query->data);
    chart_table(query, table, charts,
                (struct table_chart){.title = "Energy, completed against wasted,",
                                     .axis = kwh_axis(query),
                                     .columns = table_sum(table, "apart_kwh") > 0
                                                    ? "completed_kwh,wasted_kwh,other_kwh,apart_kwh"
                                                    : "completed_kwh,wasted_kwh,other_kwh",
                                     .stacked = true,
                                     .additive = true});
    if (metered && keys_have(&query->by, KEY_STATE))
        chart_table(query, table, charts,
                    (struct table_chart){.title = "What the meters cover",
                                         .subject = "metered",
                                         .columns = "metered_share",
                                         .axis = "Share of allocated CPU-hours with a reading"})
            ->value_to = 1;
    if (metered && query->by.count == 1 && query->by.items[0] == KEY_PARTITION)
        chart_table(
            query, table, charts,
            (struct table_chart){.title = "Energy, reported against corrected,",
                                 .subject = "reported",
                                 .axis = uses_nominal_watts(query) ? kwh_axis(query) : "kWh",
                                 .columns = "reported_kwh,energy_kwh",
                                 .additive = true});
}

static void find_waste(const struct query *query, const struct table *table,
                       struct findings *findings)
{
    const struct energy_sums *all = energy_sums_in_all(query);
    double wasted = total_sum(all->wasted), share = share_of_energy(query, wasted);
    long top = table_top_row(table, "wasted_kwh");
    /* A sentence of its own says how much is estimated. */
    struct energy_figure waste = {wasted, 0, all->nominal.wasted},
                         whole = {total_sum(all->corrected), 0, all->nominal.corrected},
                         saving = {total_sum(all->avoidable), 0, all->nominal.avoidable};
    struct strbuf more = {0};
    if (!(share >= LEAST_ENERGY_SHARE))
        return;
    if (top >= 0 && table_rows(table) > 1 && *table_text_at(table, top, "partition"))
        strbuf_addf(&more, " Partition %s holds %s of that waste.",
                    table_text_at(table, top, "partition"),
                    say_share(table_number_at(table, top, "wasted_kwh") / wasted).text);
    if (all->estimated >= all->corrected.sum)
        strbuf_adds(
            &more,
            all->nominal.corrected >= all->corrected.sum ? " Nothing is metered."
            : meters_of(query->data)->usable
                ? " No job is metered by itself: this is its estimated part of what the meters "
                  "read."
                : " None of these jobs is metered: this is an estimate from other jobs' readings.");
    else if (all->estimated_cpu_s > 0)
        strbuf_addf(&more,
                    " Meters cover %s of allocated CPU-hours, and %s of the waste is estimated.",
                    say_share(all->metered_cpu_s / all->cpu_s).text,
                    say_share(all->wasted_estimated / wasted).text);
    if (energy_sums_apart(all) > 0)
        strbuf_addf(&more, " Checkpoint chains and excused jobs, %s more, are not counted.",
                    say_energy_amount(query->data, (struct energy_figure){energy_sums_apart(all), 0,
                                                                          all->nominal.chained +
                                                                              all->nominal.excused})
                        .text);
    /* Where shared nodes were divided, the reported figure may be the greater, and is then no lower
     * bound. */
    if (all->wasted_reported.count && all->wasted_reported.sum < wasted)
        strbuf_addf(&more, " As Slurm reports it, the waste is at least %s.",
                    say_kwh(all->wasted_reported.sum).text);
    findings_add(findings, share + WASTE_BASE_WEIGHT,
                 "Jobs that failed used %s, %s of the %s that %s jobs used.%s",
                 say_energy_and_cost(query->data, waste).text, say_share(share).text,
                 (energy_is_range(waste) ? say_energy_amount : say_energy)(query->data, whole).text,
                 query->filtered ? "the selected" : "all", strbuf_text(&more));
    findings_advise(findings,
                    "Start with the greatest causes and families of failures. Nodes draw power "
                    "when idle too, so ending every failure could save %s%s, unless other jobs "
                    "took their place.",
                    greater(all->idle_assumed, all->wasted_estimated) >
                            ROUGH_ESTIMATE_SHARE * wasted
                        ? "roughly "
                        : "",
                    say_energy_and_cost(query->data, saving).text);
    strbuf_release(&more);
}

static void find_miscount(const struct query *query, struct findings *findings)
{
    const struct energy_sums *all = energy_sums_in_all(query);
    double reported = total_sum(all->reported), corrected = total_sum(all->corrected);
    bool divided = energy_can_be_divided(query->data);
    if (!(fabs(reported - corrected) > LEAST_MISCOUNT_SHARE * corrected))
        return;
    findings_add(
        findings, fmin(fabs(reported / corrected - 1), 1) * MISCOUNT_FACTOR,
        "Slurm reports %s for these jobs, and the corrected figure is %s: %s.",
        say_kwh(reported).text,
        say_energy(query->data, (struct energy_figure){corrected, 0, all->nominal.corrected}).text,
        reported < corrected           ? "many job rows have no reading"
        : all->set_aside_readings == 0 ? "Slurm charges each job its nodes' whole power"
        : !divided
            ? "some readings are impossible"
            : "Slurm counts impossible readings, and charges each job its nodes' whole power");
    findings_advise(findings, "%s",
                    divided ? "Plan with the corrected figure, not with sreport's."
                            : "Ask sacct for NodeList, Start and End too: without them, both "
                              "figures may count a shared node more than once.");
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    find_waste(query, table, findings);
    find_miscount(query, findings);
}

const struct analysis energy_analysis = {
    .name = "energy",
    .columns = "jobs,energy_kwh,energy_low_kwh,energy_high_kwh,wasted_kwh,wasted_low_kwh,wasted_"
               "high_kwh,wasted_share,metered_share,cost",
    .title = "Energy",
    .about = "Slurm charges each job its nodes' whole power, and often leaves killed jobs blank. "
             "The corrected figure divides shared nodes and estimates what has no reading.",
    .section = SECTION_ENERGY,
    .needs = HAS(STATE),
    .by = "partition",
    .also_by = "state;month",
    .order = "energy_kwh",
    .run = run,
    .chart = chart,
    .findings = findings,
};
