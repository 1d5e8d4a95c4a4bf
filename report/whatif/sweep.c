/* One key at many values: the chart, and the first value that meets a target. */
#include "report/whatif/whatif.h"

static const char *partition_shown(const struct whatif *whatif, const struct table *table)
{
    return table_has_column(table, "partition") ? whatif->experiment.scenarios->swept_partition
                                                : NULL;
}

bool sweep_has_row(const struct whatif *whatif, const struct table *table, size_t row)
{
    if (partition_shown(whatif, table))
        return !strcmp(table_text_at(table, row, "partition"),
                       whatif->experiment.scenarios->swept_partition);
    return row + 1 == table_rows(table) ||
           table_text_at(table, row, "scenario") != table_text_at(table, row + 1, "scenario");
}

static double figure_at(const struct table *table, size_t row, const char *side,
                        const char *measure)
{
    char name[32];
    snprintf(name, sizeof(name), "%s_%s_s", side, measure);
    return table_number_at(table, row, name);
}

static size_t scenario_of(const struct whatif *whatif, const struct table *table, size_t row)
{
    size_t index = 0;
    while (whatif->experiment.scenarios->all.items[index].name !=
           table_text_at(table, row, "scenario"))
        index++;
    return index;
}

int sweep_check(const struct whatif *whatif, const struct table *table, struct error *error)
{
    for (size_t row = 0; row < table_rows(table); row++)
        if (sweep_has_row(whatif, table, row))
            return 0;
    return misuse(
        error,
        "the filters leave no job of '%s'; add --by none to sweep for the jobs that they choose",
        whatif->experiment.scenarios->swept_partition);
}

void sweep_answer(const struct whatif *whatif, const struct table *table, struct strbuf *out)
{
    long best = -1;
    double best_s = INFINITY;
    for (size_t row = 0; row < table_rows(table) && best_s > whatif->target.wait_s; row++) {
        double wait_s = figure_at(table, row, "expected", whatif->target.measure);
        if (sweep_has_row(whatif, table, row) && wait_s < best_s &&
            experiment_cannot_run(&whatif->experiment, scenario_of(whatif, table, row)) == 0) {
            best = (long)row;
            best_s = wait_s;
        }
    }
    const char *partition = partition_shown(whatif, table);
    bool met = best_s <= whatif->target.wait_s;
    strbuf_addf(out, "%s keeps the %s wait%s%s within %s, with every job able to run",
                met ? "The first value that" : "No value tried", whatif->target.measure,
                partition ? " in " : "", partition ? partition : "",
                say_seconds(whatif->target.wait_s).text);
    if (best >= 0)
        strbuf_addf(
            out, "%s %s: %s expected, against %s recorded%s", met ? ", is" : "; the best is",
            table_text_at(table, (size_t)best, "scenario"), say_seconds(best_s).text,
            say_seconds(figure_at(table, (size_t)best, "recorded", whatif->target.measure)).text,
            table_number_at(table, (size_t)best, "trusted") > 0
                ? ""
                : ". But the replay is not to be trusted there");
    strbuf_addc(out, '.');
}

void sweep_chart(const struct whatif *whatif, const struct table *table, struct charts *charts)
{
    const struct scenarios *scenarios = whatif->experiment.scenarios;
    bool numeric = true, trusted = true, with_mean = strcmp(whatif->target.measure, "mean") != 0;
    EACH (scenario, scenarios->all)
        numeric &= scenario->swept_value >
                   (scenario == scenarios->all.items ? -INFINITY : scenario[-1].swept_value);
    const char *partition = partition_shown(whatif, table);
    struct chart *chart =
        charts_add(charts, numeric ? CHART_LINES : CHART_BARS, "sweep", "Expected wait%s%s, by %s",
                   partition ? " in " : "", partition ? partition : "", scenarios->swept_key);
    chart_add_series(chart, whatif->target.measure, COLOUR_BLUE);
    chart_add_series(chart, with_mean ? "mean" : "p90", COLOUR_ORANGE);
    chart_add_series(chart, chart_text(chart, "%s as recorded", whatif->target.measure),
                     COLOUR_GREY);
    if (known(whatif->target.wait_s))
        chart_add_series(chart, "target", COLOUR_GREEN);
    for (size_t row = 0; row < table_rows(table); row++) {

        if (!sweep_has_row(whatif, table, row))
            continue;
        const struct scenario *scenario = &scenarios->all.items[scenario_of(whatif, table, row)];
        trusted &= table_number_at(table, row, "trusted") > 0;
        chart_add_row(
            chart,
            (struct chart_row){.label = scenario->name + strlen(scenarios->swept_key) + 1,
                               .x = scenario->swept_value},
            (const double[]){figure_at(table, row, "expected", whatif->target.measure) / HOUR_S,
                             figure_at(table, row, "expected", with_mean ? "mean" : "p90") / HOUR_S,
                             figure_at(table, row, "recorded", whatif->target.measure) / HOUR_S,
                             whatif->target.wait_s / HOUR_S});
    }

    const char *axis = chart_text(chart, "%s%s%s", scenarios->swept_relative ? "Change in " : "",
                                  scenarios->swept_key,
                                  scenarios->swept_percent    ? " (%)"
                                  : scenarios->swept_duration ? " (hours)"
                                                              : "");
    chart->x_label = numeric ? axis : "Wait (hours)";
    chart->y_label = numeric ? "Wait (hours)" : NULL;
    chart->caption = trusted
                         ? "The recorded wait, moved as a replay's was."
                         : "Do not trust this: the replay does not reproduce the recorded waits.";
}
