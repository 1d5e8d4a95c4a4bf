#include "model/stats/level_shift.h"

#include "base/util/stats.h"
#include "model/thresholds.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fit.h>

enum { BLOCK_DAYS = 3, MAX_BLOCKS_A_SIDE = 15, MAX_OTHER_DAYS = 56 };

struct shift_cell {
    uint32_t stratum;
    int day;
    double weight, value, load; /* the last two are weighted sums */
};

void shift_data_add(struct shift_data *data, uint64_t stratum, int day, double weight, double value,
                    double load)
{
    if (!known(value) || !(weight > 0))
        return;
    uint32_t number = numbering_add(&data->strata, stratum);
    uint32_t at = numbering_add(&data->cell_numbers, key_pair(number, (uint32_t)day));
    if (at == data->cells.count)
        PUSH(data->cells, (struct shift_cell){.stratum = number, .day = day});
    data->cells.items[at].weight += weight;
    data->cells.items[at].value += weight * value;
    data->cells.items[at].load += weight * load;
}

void shift_data_release(struct shift_data *data)
{
    numbering_release(&data->strata);
    numbering_release(&data->cell_numbers);
    free(data->cells.items);
}

/* The cells of one window, whose days count from its start. */
struct window_data {
    int days; /* on each side */
    uint32_t strata;
    ARRAY(struct shift_cell) cells;
};

static struct window_data cut_window(const struct shift_data *all, struct shift_window window)
{
    struct window_data data = {.days = window.days};
    struct numbering strata = {0};
    EACH (cell, all->cells) {
        struct shift_cell copy = *cell;
        copy.day -= window.day - window.days;
        if (copy.day < 0 || copy.day >= 2 * window.days)
            continue;
        copy.stratum = numbering_add(&strata, cell->stratum);
        PUSH(data.cells, copy);
    }
    data.strata = strata.count;
    numbering_release(&strata);
    return data;
}

struct fit {
    double shift;
    double explained; /* the fall in squared error from the shift, given the load */
};

enum { AFTER, LOAD, VALUE, TERMS, WEIGHT = TERMS, WIDTH };

/* The slope of one column of `rows` on another. Its variance is 1 / the sum of squares of `x`. */
static double slope_of(double (*rows)[WIDTH], size_t count, int x, int y, double *variance)
{
    double slope, residual;
    gsl_fit_wmul(*rows + x, WIDTH, *rows + WEIGHT, WIDTH, *rows + y, WIDTH, count, &slope, variance,
                 &residual);
    return slope;
}

/* With the shift on `shift_day`, and without the days in [skip_from, skip_to). By the theorem of
 * Frisch and Waugh, the strata's means and then the load can be taken out one after the other. */
static struct fit fit_shift(const struct window_data *data, int shift_day, int skip_from,
                            int skip_to)
{
    struct fraction(*means)[TERMS] = xcalloc(data->strata, sizeof(*means));
    double(*rows)[WIDTH] = xmalloc(data->cells.count, sizeof(*rows));
    double squares[TERMS] = {0}, variance;
    const struct shift_cell *cells = data->cells.items;
    size_t count = data->cells.count;
    for (size_t i = 0; i < count; i++) {
        rows[i][AFTER] = cells[i].day >= shift_day;
        rows[i][LOAD] = cells[i].load / cells[i].weight;
        rows[i][VALUE] = cells[i].value / cells[i].weight;
        rows[i][WEIGHT] = cells[i].day >= skip_from && cells[i].day < skip_to ? 0 : cells[i].weight;
        for (int k = 0; k < TERMS; k++)
            fraction_add(&means[cells[i].stratum][k], rows[i][k] * rows[i][WEIGHT],
                         rows[i][WEIGHT]);
    }
    for (size_t i = 0; i < count; i++) {
        for (int k = 0; k < TERMS; k++) {
            double centred = rows[i][k] - fraction_value(means[cells[i].stratum][k]);
            /* A constant must leave 0, not its rounding error. */
            rows[i][k] = fabs(centred) > 1e-12 * fabs(rows[i][k]) ? centred : 0;
            squares[k] += rows[i][WEIGHT] * rows[i][k] * rows[i][k];
        }
    }
    double on_load =
        squares[LOAD] > 1e-9 * squares[AFTER] ? slope_of(rows, count, LOAD, AFTER, &variance) : 0;
    for (size_t i = 0; i < count; i++)
        rows[i][AFTER] -= on_load * rows[i][LOAD];
    double shift = slope_of(rows, count, AFTER, VALUE, &variance);
    free(rows);
    free(means);
    bool identified = 1 / variance > 1e-6 * squares[AFTER];
    return identified ? (struct fit){shift, shift * shift / variance} : (struct fit){MISSING, 0};
}

static bool has_days(const struct window_data *data, int from, int to)
{
    EACH (cell, data->cells)
        if (cell->day >= from && cell->day < to)
            return true;
    return false;
}

/* Student's t times the jackknife's standard error. */
static double margin_of(const struct window_data *data, double shift, size_t tests)
{
    int each_side =
        data->days / BLOCK_DAYS < MAX_BLOCKS_A_SIDE ? data->days / BLOCK_DAYS : MAX_BLOCKS_A_SIDE;
    int counts[2] = {0};
    double squares = 0;
    for (int block = 0; block < 2 * each_side; block++) {
        int from = block * data->days / each_side, to = (block + 1) * data->days / each_side;
        if (!has_days(data, from, to))
            continue;
        double deviation = fit_shift(data, data->days, from, to).shift - shift;
        squares += deviation * deviation;
        counts[block >= each_side]++;
    }
    int blocks = counts[0] + counts[1];
    if (counts[0] < SHIFT_MIN_BLOCKS || counts[1] < SHIFT_MIN_BLOCKS)
        return MISSING;
    return sqrt(squares * (blocks - 1) / blocks) *
           gsl_cdf_tdist_Qinv(SHIFT_FALSE_ALARM / 2 / (double)tests, blocks - 2);
}

static struct shift_estimate estimate_in(const struct window_data *data, size_t tests)
{
    struct fraction sides[2] = {{0}};
    EACH (cell, data->cells)
        fraction_add(&sides[cell->day >= data->days], cell->value, cell->weight);
    struct fit fit = fit_shift(data, data->days, 0, 0);
    struct shift_estimate estimate = {fraction_value(sides[0]),
                                      fraction_value(sides[1]),
                                      fit.shift,
                                      margin_of(data, fit.shift, tests),
                                      data->days,
                                      fit.shift > 0 ? SHIFT_UP : SHIFT_DOWN};
    if (!(fabs(fit.shift) > estimate.margin)) {
        estimate.verdict = known(estimate.margin) ? SHIFT_NONE : SHIFT_UNKNOWN;
        return estimate;
    }
    double most = SHIFT_OTHER_DAY_RATIO * fit.explained;
    for (int day = BLOCK_DAYS; day <= 2 * data->days - BLOCK_DAYS;
         day += 1 + 2 * data->days / (MAX_OTHER_DAYS + 1)) {
        double explained = fit_shift(data, day, 0, 0).explained;
        estimate.best_day = explained > most ? day : estimate.best_day;
        most = greater(most, explained);
    }
    if (abs(estimate.best_day - data->days) > SHIFT_SAME_DAY_WITHIN)
        estimate.verdict = SHIFT_ON_OTHER_DAY;
    return estimate;
}

struct shift_estimate shift_estimate_of(const struct shift_data *data, struct shift_window window,
                                        size_t tests)
{
    struct window_data cut = cut_window(data, window);
    struct shift_estimate estimate = estimate_in(&cut, tests);
    estimate.best_day += window.day - window.days;
    free(cut.cells.items);
    return estimate;
}

double shift_size_of(const struct shift_data *data, struct shift_window window, size_t tests)
{
    struct window_data cut = cut_window(data, window);
    double shift = fit_shift(&cut, cut.days, 0, 0).shift;
    double size = ratio(fabs(shift), margin_of(&cut, shift, tests));
    free(cut.cells.items);
    return size;
}

void shift_estimate_widen(struct shift_estimate *estimate, double factor)
{
    estimate->margin *= factor;
    if (estimate->verdict != SHIFT_UNKNOWN && !(fabs(estimate->shift) > estimate->margin))
        estimate->verdict = SHIFT_NONE;
}
