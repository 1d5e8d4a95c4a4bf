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

/* The lower, the more that a scenario is wanted among those that meet the target. */
static double preference(const struct whatif *whatif, size_t index)
{
    const struct scenario *scenario = &whatif->experiment.scenarios->all.items[index];
    const char *key = whatif->experiment.scenarios->swept_key;
    key = strrchr(key, '.') ? strrchr(key, '.') + 1 : key;
    return !strcasecmp(key, "demand")                       ? -scenario->swept_value
           : list_has("nodes,cpus,gpus", ',', span_of(key)) ? scenario->swept_value
                                                            : (double)index;
}

/* For the scenarios from `first` on that differ only in the first key. */
static bool answer_series(const struct whatif *whatif, const struct table *table, size_t first,
                          struct strbuf *out)
{
    const struct scenarios *scenarios = whatif->experiment.scenarios;
    long best = -1;
    double best_s = INFINITY, target_s = whatif->target.wait_s;
    for (size_t row = 0; row < table_rows(table); row++) {
        double wait_s = figure_at(table, row, "expected", whatif->target.measure);
        size_t index = scenario_of(whatif, table, row);
        if (!sweep_has_row(whatif, table, row) || index < first ||
            index >= first + scenarios->swept_values ||
            experiment_cannot_run(&whatif->experiment, index) > 0)
            continue;
        if (best_s > target_s
                ? wait_s < best_s
                : wait_s <= target_s &&
                      preference(whatif, index) <
                          preference(whatif, scenario_of(whatif, table, (size_t)best))) {
            best = (long)row;
            best_s = wait_s;
        }
    }
    const char *partition = partition_shown(whatif, table),
               *series = scenarios->all.items[first].series;
    bool met = best_s <= target_s, of_demand = span_ends(span_of(scenarios->swept_key), "demand");
    strbuf_addf(out, "%s keeps the %s wait%s%s within %s, with every job able to run",
                !met        ? "No value tried"
                : of_demand ? "The greatest demand that"
                            : "The first value that",
                whatif->target.measure, partition ? " in " : "", partition ? partition : "",
                say_seconds(target_s).text);
    if (*series && !met)
        strbuf_addf(out, ", at %s", series);
    if (best >= 0)
        strbuf_addf(
            out, "%s %s: %s expected, against %s recorded%s", met ? ", is" : "; the best is",
            table_text_at(table, (size_t)best, "scenario"), say_seconds(best_s).text,
            say_seconds(figure_at(table, (size_t)best, "recorded", whatif->target.measure)).text,
            table_number_at(table, (size_t)best, "trusted") > 0
                ? ""
                : ". But the replay is not to be trusted there");
    strbuf_addc(out, '.');
    bool all_met = met && of_demand;
    for (size_t i = first; all_met && i < first + scenarios->swept_values; i++)
        all_met =
            preference(whatif, i) >= preference(whatif, scenario_of(whatif, table, (size_t)best));
    strbuf_adds(out, all_met ? " No greater demand was tried.\n" : "\n");
    return met;
}

bool sweep_answer(const struct whatif *whatif, const struct table *table, struct strbuf *out)
{
    const struct scenarios *scenarios = whatif->experiment.scenarios;
    bool met = false;
    for (size_t first = 0; first < scenarios->all.count; first += scenarios->swept_values)
        met |= answer_series(whatif, table, first, out);
    return met;
}

/* A line for each value of the other keys. */
static void fill_grid(const struct whatif *whatif, const struct table *table, struct chart *chart)
{
    const struct scenarios *scenarios = whatif->experiment.scenarios;
    size_t values = scenarios->swept_values, lines = values ? scenarios->all.count / values : 0;
    double *hours = xmalloc(values * (lines + 1), sizeof(*hours));
    for (size_t i = 0; i < values * (lines + 1); i++)
        hours[i] = i % (lines + 1) == lines ? whatif->target.wait_s / HOUR_S : MISSING;
    for (size_t i = 0; i < lines; i++)
        chart_add_series(chart, scenarios->all.items[i * values].series, colour_nth(i));
    if (known(whatif->target.wait_s))
        chart_add_series(chart, "target", COLOUR_GREY);
    for (size_t row = 0; row < table_rows(table); row++) {
        size_t index = scenario_of(whatif, table, row);
        if (values && sweep_has_row(whatif, table, row))
            hours[index % values * (lines + 1) + index / values] =
                figure_at(table, row, "expected", whatif->target.measure) / HOUR_S;
    }
    for (size_t i = 0; i < values; i++)
        chart_add_row(chart,
                      (struct chart_row){.label = scenarios->all.items[i].swept_text,
                                         .x = scenarios->all.items[i].swept_value},
                      hours + i * (lines + 1));
    free(hours);
}

static void fill_sweep(const struct whatif *whatif, const struct table *table, struct chart *chart)
{
    bool with_mean = strcmp(whatif->target.measure, "mean") != 0;
    chart_add_series(chart, whatif->target.measure, COLOUR_BLUE);
    chart_add_series(chart, with_mean ? "mean" : "p90", COLOUR_ORANGE);
    chart_add_series(chart, chart_text(chart, "%s as recorded", whatif->target.measure),
                     COLOUR_GREY);
    if (known(whatif->target.wait_s))
        chart_add_series(chart, "target", COLOUR_GREEN);
    for (size_t row = 0; row < table_rows(table); row++) {
        if (!sweep_has_row(whatif, table, row))
            continue;
        const struct scenario *scenario =
            &whatif->experiment.scenarios->all.items[scenario_of(whatif, table, row)];
        chart_add_row(
            chart, (struct chart_row){.label = scenario->swept_text, .x = scenario->swept_value},
            (const double[]){figure_at(table, row, "expected", whatif->target.measure) / HOUR_S,
                             figure_at(table, row, "expected", with_mean ? "mean" : "p90") / HOUR_S,
                             figure_at(table, row, "recorded", whatif->target.measure) / HOUR_S,
                             whatif->target.wait_s / HOUR_S});
    }
}

void sweep_chart(const struct whatif *whatif, const struct table *table, struct charts *charts)
{
    const struct scenarios *scenarios = whatif->experiment.scenarios;
    bool numeric = true, trusted = true, grid = scenarios->all.count > scenarios->swept_values;
    for (size_t i = 0; i < scenarios->swept_values; i++)
        numeric &= scenarios->all.items[i].swept_value >
                   (i ? scenarios->all.items[i - 1].swept_value : -INFINITY);
    for (size_t row = 0; row < table_rows(table); row++)
        trusted &= !sweep_has_row(whatif, table, row) || table_number_at(table, row, "trusted") > 0;
    const char *partition = partition_shown(whatif, table);
    struct chart *chart = charts_add(
        charts, numeric ? CHART_LINES : CHART_BARS, "sweep", "Expected %s%swait%s%s, by %s",
        grid ? whatif->target.measure : "", grid ? " " : "", partition ? " in " : "",
        partition ? partition : "", scenarios->swept_key);
    (grid ? fill_grid : fill_sweep)(whatif, table, chart);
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
