/* One key at many values: the curve, and the first value that meets a target. */
#include "report/whatif/whatif.h"

enum { MOST_VALUES = 64, USUAL_STEPS = 8 };

/* A value's sign, number and unit, as in +8, 20% or 12h. */
struct point {
    bool signed_;
    double number;
    struct span unit;
};

static bool read_point(struct span text, struct point *point)
{
    point->signed_ = span_eat(&text, '+') || span_starts(text, "-");
    point->number = MISSING;
    bool read = span_take_number(&text, '.', &point->number);
    point->unit = text;
    return read;
}

static int spell_range(struct span range, const char *dots, struct strbuf *list,
                       struct error *error)
{
    struct span rest = span_between(dots + 2, span_end(range)), last = span_take(&rest, ':');
    struct point from, to, step = {.number = MISSING};
    if (!read_point(span_between(range.at, dots), &from) || !read_point(last, &to) ||
        (rest.length && (!read_point(rest, &step) || !(step.number > 0))) ||
        !(from.number < to.number) || (from.unit.length && !span_equals(from.unit, to.unit)))
        return misuse(error, "a range rises, in one unit, as in +0..+8:2 or 6h..48h; not '%.*s'",
                      SPAN_BRIEF(range));
    double width = to.number - from.number;
    double each = or_else(step.number,
                          width == floor(width) ? ceil(width / USUAL_STEPS) : width / USUAL_STEPS);
    for (int i = 0; i <= MOST_VALUES; i++) {
        double value = lesser(from.number + i * each, to.number);
        strbuf_addf(list, "%s%s%.10g%.*s", i ? "," : "",
                    (from.signed_ || to.signed_) && value >= 0 ? "+" : "", value,
                    SPAN_BRIEF(to.unit));
        if (value >= to.number)
            break;
    }
    return 0;
}

static int read_target(struct curve *curve, const char *target, struct error *error)
{
    struct span rest = span_of(target), measure = span_take(&rest, '=');
    if (!list_has("mean,p50,p90,p99", ',', measure) || !scenario_duration(rest, &curve->target_s))
        return misuse(error,
                      "--target takes mean, p50, p90 or p99 and a time, as in p90=4h; not '%s'",
                      target);
    curve->measure = arena_text(&curve->texts, measure.at, measure.length);
    return 0;
}

/* Durations are drawn in hours. */
static double x_of(struct span value)
{
    struct point point;
    double seconds;
    if (!read_point(value, &point))
        return MISSING;
    bool timed = point.unit.length && !point.signed_ && scenario_duration(value, &seconds);
    return timed ? seconds / HOUR_S : point.number;
}

int curve_expand(struct curve *curve, const char *text, const char *target,
                 scenario_list *scenarios, struct error *error)
{
    struct span values = span_of(text), key = span_trim(span_take(&values, '='));
    *curve = (struct curve){.measure = "p90", .target_s = MISSING};
    curve->key = arena_text(&curve->texts, key.at, key.length);
    if (scenarios->count > 1)
        return misuse(error, "--sweep goes with at most one scenario");
    if (!values.length)
        return misuse(error, "--sweep takes KEY=A,B,C or KEY=FROM..TO[:STEP], not '%s'", text);
    struct scenario base = scenarios->count ? scenarios->items[0] : (struct scenario){0};
    struct strbuf list = {0};
    const char *dots = strstr(values.at, "..");
    scenarios->count = 0;
    int status = (target && read_target(curve, target, error)) ||
                 (dots && spell_range(values, dots, &list, error));
    for (values = dots ? span_of(strbuf_text(&list)) : values; values.length && !status;) {
        struct span value = span_trim(span_take(&values, ','));
        struct scenario scenario = {0};
        scenario.name = arena_format(&scenario.texts, "%s=%.*s", curve->key, SPAN_BRIEF(value));
        for (size_t i = 0; i < base.changes.count; i++)
            scenario_add(&scenario, span_of(base.changes.items[i].key),
                         span_of(base.changes.items[i].value), error);
        status = scenarios->count == MOST_VALUES
                     ? misuse(error, "a sweep has at most %d values", MOST_VALUES)
                     : scenario_add(&scenario, key, value, error);
        if (!status && span_starts(key, "partition."))
            curve->partition = scenario.changes.items[base.changes.count].subject;
        PUSH(*scenarios, scenario);
        PUSH(curve->xs, x_of(value));
    }
    strbuf_release(&list);
    scenario_release(&base);
    return status;
}

static const char *partition_shown(const struct curve *curve, const struct table *table)
{
    return table_has_column(table, "partition") ? curve->partition : NULL;
}

bool curve_has_row(const struct curve *curve, const struct table *table, size_t row)
{
    if (partition_shown(curve, table))
        return !strcmp(table_text_at(table, row, "partition"), curve->partition);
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
    while (whatif->scenarios->items[index].name != table_text_at(table, row, "scenario"))
        index++;
    return index;
}

int curve_check(const struct curve *curve, const struct table *table, struct error *error)
{
    for (size_t row = 0; row < table_rows(table); row++)
        if (curve_has_row(curve, table, row))
            return 0;
    return misuse(
        error,
        "the filters leave no job of '%s'; add --by none to sweep for the jobs that they choose",
        curve->partition);
}

void curve_answer(const struct curve *curve, const struct whatif *whatif, const struct table *table,
                  struct strbuf *out)
{
    long best = -1;
    double best_s = INFINITY;
    for (size_t row = 0; row < table_rows(table) && best_s > curve->target_s; row++) {
        double wait_s = figure_at(table, row, "expected", curve->measure);
        if (curve_has_row(curve, table, row) && wait_s < best_s &&
            whatif_cannot_run(whatif, scenario_of(whatif, table, row)) == 0) {
            best = (long)row;
            best_s = wait_s;
        }
    }
    const char *partition = partition_shown(curve, table);
    bool met = best_s <= curve->target_s;
    strbuf_addf(out, "%s keeps the %s wait%s%s within %s, with every job able to run",
                met ? "The first value that" : "No value tried", curve->measure,
                partition ? " in " : "", partition ? partition : "",
                say_seconds(curve->target_s).text);
    if (best >= 0)
        strbuf_addf(out, "%s %s: %s expected, against %s recorded%s",
                    met ? ", is" : "; the best is", table_text_at(table, (size_t)best, "scenario"),
                    say_seconds(best_s).text,
                    say_seconds(figure_at(table, (size_t)best, "recorded", curve->measure)).text,
                    table_number_at(table, (size_t)best, "trusted") > 0
                        ? ""
                        : ". But the replay is not to be trusted there");
    strbuf_addc(out, '.');
}

void curve_chart(const struct curve *curve, const struct table *table, struct charts *charts)
{
    bool numeric = true, trusted = true, with_mean = strcmp(curve->measure, "mean") != 0;
    for (size_t i = 0; i < curve->xs.count; i++)
        numeric &= known(curve->xs.items[i]) && (!i || curve->xs.items[i] > curve->xs.items[i - 1]);
    const char *partition = partition_shown(curve, table);
    struct chart *chart =
        charts_add(charts, numeric ? CHART_LINES : CHART_BARS, "sweep", "Expected wait%s%s, by %s",
                   partition ? " in " : "", partition ? partition : "", curve->key);
    chart_add_series(chart, curve->measure, COLOUR_BLUE);
    chart_add_series(chart, with_mean ? "mean" : "p90", COLOUR_ORANGE);
    chart_add_series(chart, chart_text(chart, "%s as recorded", curve->measure), COLOUR_GREY);
    if (known(curve->target_s))
        chart_add_series(chart, "target", COLOUR_GREEN);
    const char *last = "";
    for (size_t row = 0, scenario = 0; row < table_rows(table); row++) {
        const char *name = table_text_at(table, row, "scenario");
        scenario += row && name != table_text_at(table, row - 1, "scenario");
        if (!curve_has_row(curve, table, row))
            continue;
        last = name + strlen(curve->key) + 1;
        trusted &= table_number_at(table, row, "trusted") > 0;
        chart_add_row(
            chart, (struct chart_row){.label = last, .x = curve->xs.items[scenario]},
            (const double[]){figure_at(table, row, "expected", curve->measure) / HOUR_S,
                             figure_at(table, row, "expected", with_mean ? "mean" : "p90") / HOUR_S,
                             figure_at(table, row, "recorded", curve->measure) / HOUR_S,
                             curve->target_s / HOUR_S});
    }
    struct point point;
    read_point(span_of(last), &point);
    bool timed = point.unit.length && !point.signed_;
    const char *axis = chart_text(chart, "%s%s%s", point.signed_ ? "Change in " : "", curve->key,
                                  span_starts(point.unit, "%") ? " (%)"
                                  : timed                      ? " (hours)"
                                                               : "");
    chart->x_label = numeric ? axis : "Wait (hours)";
    chart->y_label = numeric ? "Wait (hours)" : NULL;
    chart->caption = trusted
                         ? "The recorded wait, moved as a replay's was."
                         : "Do not trust this: the replay does not reproduce the recorded waits.";
}

void curve_release(struct curve *curve)
{
    free(curve->xs.items);
    arena_release(&curve->texts);
}
