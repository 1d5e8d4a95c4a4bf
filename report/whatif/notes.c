/* What goes with the table of a what-if: its notes and its chart. */
#include "features/energy/cost.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/charting.h"
#include "report/thresholds.h"
#include "report/whatif/describe.h"
#include "report/whatif/whatif.h"

bool rests_on_nominal_watts(const struct cluster *cluster)
{
    bool nominal = false;
    EACH (node, cluster->nodes)
        nominal |= cluster->on_nodes && node_idle_basis(cluster->data, node) == IDLE_NOMINAL;
    return nominal;
}

static void note_scenario(const struct whatif *whatif, size_t index, struct table *table)
{
    const struct experiment *experiment = &whatif->experiment;
    const char *name = experiment->scenarios->all.items[index].name;
    for (struct span rest = span_of(strbuf_text(&experiment_scenario(experiment, index)->cautions));
         rest.length;) {
        struct span line = span_take(&rest, '\n');
        table_note(table, "%.*s", (int)line.length, line.at);
    }
    if (experiment_changes_nothing(experiment, index))
        table_note(table, "'%s' changes no job's wait, and no CPUs or energy.", name);
    struct interval period = experiment->replay->workload.period;
    double behind_s = experiment_backlog_s(experiment, index);
    if (behind_s > BACKLOG_SHARE * (period.to - period.from))
        table_note(table,
                   "Under '%s' the queue ends %s behind. If it cannot keep up, waits grow with the "
                   "length of the log.",
                   name, say_seconds(behind_s).text);
    double refused = experiment_cannot_run(experiment, index);
    if (refused > 0)
        table_note(table,
                   "Under '%s', %s of the log cannot run. That leaves room for the others, whose "
                   "waits are shown.",
                   name, say_counted(refused, "job").text);
}

static void note_distrust(const struct whatif *whatif, struct table *table)
{
    bool by_partition = table->key_count == 2 && table_has_column(table, "partition");
    for (size_t row = 0; by_partition && row < table_rows(table); row++) {
        const char *partition = table_text_at(table, row, "partition");
        if (*partition && !strcmp(table_text_at(table, row, "verdict"), "do not trust"))
            table_note(table,
                       "Do not trust the figures for %s: the replay does not reproduce the "
                       "recorded waits there.",
                       partition);
    }
    if (!replay_fidelity(whatif->experiment.replay, &whatif->query->selection).trusted)
        table_note(table, "Do not trust the figures for the whole: the replay could not be "
                          "confirmed on these jobs.");
}

void note_energy_price(const struct dataset *data, struct table *table)
{
    struct strbuf text = {0};
    tariff_describe(data, &text);
    if (text.length)
        table_note(table, "%s", text.data);
    if (!known(tariff_of(data)->money_per_kwh))
        table_note(table, "To price the energy, give energy.price in the site file or with --set.");
    strbuf_release(&text);
}

void whatif_side_effects(const struct whatif *whatif, struct strbuf *out)
{
    const struct experiment *experiment = &whatif->experiment;
    if (experiment->scenarios->all.count != 1 || experiment_changes_nothing(experiment, 0))
        return;
    struct comparison all = experiment_compare(experiment, 0, &whatif->query->selection);
    double kwh = experiment_change_kwh(experiment, 0);
    bool summary_gives_energy = strstr(strbuf_text(out), " kWh");
    strbuf_addf(out, "Of these jobs, %s would start sooner and %s later.",
                say_share(all.gain_share).text, say_share(all.lose_share).text);
    if (fabs(kwh) >= 1 && !summary_gives_energy)
        strbuf_addf(
            out, " The cluster would use an estimated %s %s.",
            say_energy_and_cost(
                experiment->data,
                (struct energy_figure){fabs(kwh), 0,
                                       rests_on_nominal_watts(&experiment->today) ? fabs(kwh) : 0})
                .text,
            kwh > 0 ? "more" : "less");
    strbuf_addc(out, '\n');
}

void whatif_notes(const struct whatif *whatif, bool brief, struct table *table)
{
    struct interval period = whatif->experiment.workload.period;
    const struct zone *zone = &whatif->query->data->context->zone;
    note_distrust(whatif, table);
    for (size_t i = 0; i < whatif->experiment.scenarios->all.count; i++)
        note_scenario(whatif, i, table);
    if (brief) {
        if (whatif->experiment.rules_differed)
            table_note(table, "The rules changed within the log, so today's give other waits than "
                              "were recorded.");
        replay_note_limits(whatif->experiment.replay, table);
        return;
    }
    if (whatif->experiment.rules_differed)

        table_note(table, "The rules changed within the log. Replayed is every job under the rules "
                          "of today, so that a change is "
                          "measured from those. The replay's error is measured under the rules "
                          "that held at the time.");
    replay_note_error(whatif->experiment.replay, &whatif->query->selection, table);
    table_note(table,
               "Expected is the recorded figure, moved as the replay's was. The 90%% interval on "
               "the change comes from %s and from resampling time; it leaves out the replay's own "
               "error.",
               say_counted(whatif->experiment.runs, "run").text);
    if (whatif->experiment.replay->cluster.on_nodes)
        table_note(table,
                   "Use and energy cover every job on those nodes, from %s to %s. Energy is an "
                   "estimate: the jobs' own, and the "
                   "idle power of every node that is on.",
                   say_date(zone, period.from).text, say_date(zone, period.to - 1).text);
    else
        table_note(table, "Energy needs real nodes: ask sacct for NodeList, or name slurm.conf.");
    if (whatif->experiment.replay->cluster.on_nodes)
        note_energy_price(whatif->query->data, table);
    if (rests_on_nominal_watts(&whatif->experiment.replay->cluster))
        note_nominal_watts(dataset_settings(whatif->experiment.replay->cluster.data), table);
    replay_note_model(whatif->experiment.replay, table);
}

void whatif_chart(const struct table *table, struct charts *charts)
{
    struct chart *chart = charts_add(charts, CHART_BARS, "waits", "Mean wait under each scenario");
    struct strbuf label = {0};
    double *moves = xmalloc(table_rows(table), sizeof(*moves));
    chart->x_label = "Mean wait (hours)";
    chart->caption = "The rows that change most. Compare the scenario with the replay, and the "
                     "replay with the record.";
    chart_add_series(chart, "Recorded", COLOUR_GREY);
    chart_add_series(chart, "Replayed", COLOUR_BLUE);
    chart_add_series(chart, "Scenario", COLOUR_ORANGE);
    for (size_t row = 0; row < table_rows(table); row++)
        moves[row] = -fabs(table_number_at(table, row, "change_hours"));
    uint32_t *order = order_by(moves, table_rows(table));
    for (size_t i = 0; i < table_rows(table) && i < MOST_BARS / 2; i++) {
        size_t row = order[i];
        strbuf_cut(&label, 0);
        for (size_t key = table->key_count; key--;)
            strbuf_join(&label, " / ",
                        *table_cell(table, row, key).text ? table_cell(table, row, key).text
                                                          : "all");
        bool trusted = table_number_at(table, row, "trusted") > 0;
        chart_add_row(chart,
                      (struct chart_row){strbuf_text(&label), trusted ? NULL : "not trusted", 0},
                      (const double[]){table_number_at(table, row, "recorded_mean_s") / HOUR_S,
                                       table_number_at(table, row, "replayed_mean_s") / HOUR_S,
                                       table_number_at(table, row, "scenario_mean_s") / HOUR_S});
    }
    strbuf_release(&label);
    free(order);
    free(moves);
}
