#include "features/energy/cost.h"

#include "base/time/timestamp.h"
#include "base/util/files.h"

#include <stdio.h>

struct readings {
    ARRAY(double) times, grams;
};

static struct span unquoted(struct span cell)
{
    cell = span_trim(cell);
    bool quoted = cell.length > 1 && cell.at[0] == '"' && span_end(cell)[-1] == '"';
    return quoted ? span_between(cell.at + 1, span_end(cell) - 1) : cell;
}

/* The first column with "intensity" in its name, else the second. */
static size_t intensity_column(struct span header)
{
    span_take(&header, ',');
    for (size_t column = 1; header.length; column++) {
        struct span name = span_take(&header, ',');
        if (span_contains(name, "ntensity") || span_contains(name, "NTENSITY"))
            return column;
    }
    return 1;
}

static int parse_readings(const struct context *context, struct span text,
                          struct readings *readings, struct error *error)
{
    const char *path = context->settings.carbon_file;
    const struct zone *zone = &context->log_zone;
    size_t column = 1;
    text = span_skip(text, span_starts(text, "\xef\xbb\xbf") ? 3 : 0);
    for (size_t number = 1; text.length; number++) {
        struct span line = span_trim(span_take_line(&text)), rest = line;
        struct span when = unquoted(span_take(&rest, ',')), cell = rest;
        struct timestamp time;
        double grams;
        if (!line.length || line.at[0] == '#')
            continue;
        if (timestamp_parse(when, zone, DATE_ORDER_UNKNOWN, &time)) {
            if (readings->times.count || (when.length && is_digit(when.at[0])))
                return fail(error, "%s:%zu: '%.*s' is no time", path, number, SPAN_BRIEF(when));
            column = intensity_column(line);
            zone = span_contains(when, "UTC") ? &zone_utc : zone;
            continue;
        }
        for (size_t i = 0; i < column; i++)
            cell = unquoted(span_take(&rest, ','));
        if (!cell.length)
            continue;
        if (!span_number(cell, &grams) || !(grams >= 0 && grams <= 1e4))
            return fail(error, "%s:%zu: '%.*s' is no carbon intensity in g per kWh", path, number,
                        SPAN_BRIEF(cell));
        PUSH(readings->times, time.instant);
        PUSH(readings->grams, grams);
    }
    return readings->times.count ? 0 : fail(error, "%s: no carbon intensities in it", path);
}

static void add_stretch(struct tariff *tariff, double to, double kg_per_kwh)
{
    size_t last = tariff->times.count - 1;
    if (to <= tariff->times.items[last])
        return;
    PUSH(tariff->integrals,
         tariff->integrals.items[last] + (to - tariff->times.items[last]) * kg_per_kwh);
    PUSH(tariff->times, to);
}

/* A reading holds until the next, but for an hour at most. */
static void integrate(const struct dataset *data, const struct readings *readings,
                      struct tariff *tariff)
{
    size_t count = readings->times.count;
    double scale = dataset_settings(data)->pue / 1000, sum = 0, covered_s = 0;
    uint32_t *order = order_by(readings->times.items, count);
    for (size_t i = 0; i < count; i++)
        sum += readings->grams.items[i];
    tariff->uncovered_kg_per_kwh = or_else(tariff->kg_per_kwh, sum * scale / (double)count);
    tariff->kg_per_kwh = tariff->uncovered_kg_per_kwh;
    PUSH(tariff->times, 0);
    PUSH(tariff->integrals, 0);
    for (size_t i = 0; i < count; i++) {
        double from = readings->times.items[order[i]];
        double to =
            lesser(from + HOUR_S, i + 1 < count ? readings->times.items[order[i + 1]] : MISSING);
        add_stretch(tariff, from, tariff->uncovered_kg_per_kwh);
        add_stretch(tariff, to, readings->grams.items[order[i]] * scale);
        covered_s += known(data->first) ? overlap(from, to, data->first, data->last) : 0;
    }
    add_stretch(tariff, 2 * LAST_INSTANT, tariff->uncovered_kg_per_kwh);
    tariff->covered_share = or_else(ratio(covered_s, data->last - data->first), 0);
    tariff->kg_per_kwh = tariff_kg(tariff, 1, data->complete_from, data->complete_to);
    free(order);
}

static void *compute_tariff(const struct dataset *data, const void *unused)
{
    (void)unused;
    const struct settings *settings = dataset_settings(data);
    struct tariff *tariff = xcalloc(1, sizeof(*tariff));
    struct readings readings = {.times = {0}};
    struct strbuf text = {0};
    tariff->money_per_kwh = settings->kwh_price * settings->pue;
    tariff->kg_per_kwh = settings->carbon_g_per_kwh * settings->pue / 1000;
    if (!*settings->carbon_file)
        return tariff;
    tariff->failed = file_read(settings->carbon_file, &text, &tariff->error) ||
                     parse_readings(data->context, (struct span){strbuf_text(&text), text.length},
                                    &readings, &tariff->error);
    if (tariff->failed)
        tariff->kg_per_kwh = MISSING;
    else
        integrate(data, &readings, tariff);
    free(readings.times.items);
    free(readings.grams.items);
    strbuf_release(&text);
    return tariff;
}

static void free_tariff(void *result)
{
    struct tariff *tariff = result;
    free(tariff->times.items);
    free(tariff->integrals.items);
    free(tariff);
}

const struct tariff *tariff_of(const struct dataset *data)
{
    static const struct derivation derivation = {compute_tariff, free_tariff};
    return dataset_derived(data, &derivation, 0, NULL);
}

static double integral_to(const struct tariff *tariff, double time)
{
    const double *times = tariff->times.items, *integrals = tariff->integrals.items;
    size_t at = 1 + count_below(times + 1, tariff->times.count - 2, time);
    return integrals[at - 1] + (integrals[at] - integrals[at - 1]) * (time - times[at - 1]) /
                                   (times[at] - times[at - 1]);
}

double tariff_kg(const struct tariff *tariff, double kwh, double from, double to)
{
    if (!tariff->times.count || !known(from) || !known(to))
        return kwh * tariff->kg_per_kwh;
    to = greater(to, from + 1);
    return kwh * (integral_to(tariff, to) - integral_to(tariff, from)) / (to - from);
}

void tariff_describe(const struct dataset *data, struct strbuf *out)
{
    const struct settings *settings = dataset_settings(data);
    const struct tariff *tariff = tariff_of(data);
    if (!known(tariff->money_per_kwh) && !known(tariff->kg_per_kwh))
        return;
    strbuf_addf(out, "Assumed: a PUE of %g, which the kWh leave out", settings->pue);
    if (known(settings->kwh_price))
        strbuf_addf(out, "; a price of %g%s%s a kWh", settings->kwh_price,
                    *settings->currency ? " " : "", settings->currency);
    if (tariff->times.count)
        strbuf_addf(out,
                    "; carbon intensity by the hour for %s of the log's time, and otherwise %s g "
                    "CO2e a kWh",
                    say_share(tariff->covered_share).text,
                    say_number(tariff->uncovered_kg_per_kwh * 1000 / settings->pue).text);
    else if (known(tariff->kg_per_kwh))
        strbuf_addf(out, "; %g g CO2e a kWh", settings->carbon_g_per_kwh);
    strbuf_addc(out, '.');
}

/* A smaller part from nominal watts moves a figure by only a few percent, as meters do. */
static const double least_nominal_share = 0.01;

struct energy_range nominal_range(const struct settings *settings, double amount, double nominal)
{
    return (struct energy_range){amount + nominal * (settings->nominal_low - 1),
                                 amount + nominal * (settings->nominal_high - 1)};
}

bool energy_is_range(struct energy_figure figure)
{
    return figure.nominal_kwh > least_nominal_share * figure.kwh;
}

static struct words say_co2(double kg)
{
    struct words words;
    snprintf(words.text, sizeof(words.text), "%.40s %s",
             say_number(kg < 1000 ? kg : kg / 1000).text, kg < 1000 ? "kg" : "t");
    return words;
}

/* Appends the figure's kWh times `rate`, or their range. A unit that both ends have is said once.
 */
static void add_amount(struct strbuf *out, const struct settings *settings,
                       struct energy_figure figure, double rate, struct words (*say)(double))
{
    struct energy_range range =
        nominal_range(settings, figure.kwh * rate, figure.nominal_kwh * rate);
    struct words low = say(range.low), high = say(range.high);
    char *unit = strchr(low.text, ' ');
    if (!energy_is_range(figure) || !strcmp(low.text, high.text)) {
        strbuf_adds(out, say(figure.kwh * rate).text);
        return;
    }
    if (unit && span_ends(span_of(high.text), unit))
        *unit = '\0';
    strbuf_addf(out, "%s to %s", low.text, high.text);
}

static void add_basis(struct strbuf *aside, struct energy_figure figure)
{
    bool range = energy_is_range(figure);
    double share = ratio(range ? figure.nominal_kwh : figure.estimated_kwh, figure.kwh);
    const char *basis = range ? "estimated from nominal watts" : "estimated";
    if (share > 0.995)
        strbuf_adds(aside, basis);
    else if (range || share >= 0.05)
        strbuf_addf(aside, "%s %s", say_share(share).text, basis);
}

static void add_cost(struct strbuf *aside, const struct dataset *data, struct energy_figure figure)
{
    const struct tariff *tariff = tariff_of(data);
    const struct settings *settings = dataset_settings(data);
    if (known(figure.kwh * tariff->money_per_kwh)) {
        strbuf_join(aside, ", ", *settings->currency ? "" : "costing ");
        add_amount(aside, settings, figure, tariff->money_per_kwh, say_money);
        strbuf_addf(aside, "%s%.24s", *settings->currency ? " " : "", settings->currency);
    }
    if (known(figure.kwh * tariff->kg_per_kwh)) {
        strbuf_join(aside, ", ", "about ");
        add_amount(aside, settings, figure, tariff->kg_per_kwh, say_co2);
        strbuf_adds(aside, " CO2e");
    }
}

/* Releases `aside`. */
static struct energy_words words_of(const struct dataset *data, struct energy_figure figure,
                                    struct strbuf *aside)
{
    struct strbuf text = {0};
    struct energy_words words;
    add_amount(&text, dataset_settings(data), figure, 1, say_kwh);
    if (aside->length)
        strbuf_addf(&text, " (%s)", aside->data);
    snprintf(words.text, sizeof(words.text), "%s", strbuf_text(&text));
    strbuf_release(&text);
    strbuf_release(aside);
    return words;
}

struct energy_words say_energy_amount(const struct dataset *data, struct energy_figure figure)
{
    return words_of(data, figure, &(struct strbuf){0});
}

struct energy_words say_energy(const struct dataset *data, struct energy_figure figure)
{
    struct strbuf aside = {0};
    add_basis(&aside, figure);
    return words_of(data, figure, &aside);
}

struct energy_words say_energy_and_cost(const struct dataset *data, struct energy_figure figure)
{
    struct strbuf aside = {0};
    add_basis(&aside, figure);
    add_cost(&aside, data, figure);
    return words_of(data, figure, &aside);
}
