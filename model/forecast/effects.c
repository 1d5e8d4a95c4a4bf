/* Accumulated local effects: the direction and size of a feature's effect on a model. */
#include "model/forecast/drivers.h"
#include "model/forecast/submissions.h"

enum { EFFECT_ROWS = 3000 };

/* The points of the curve: quantiles of the column, without the outer 1% at either end. */
static size_t choose_points(const struct matrix *x, size_t column, double *points)
{
    double *values = xmalloc(x->rows, sizeof(*values));
    size_t count = 0, distinct = 0;
    for (size_t row = 0; row < x->rows; row++)
        values[row] = matrix_column(x, column)[row];
    size_t known_count = sort_values(values, x->rows), tail = known_count / 100;
    const double *kept = values + tail;
    known_count -= 2 * tail;
    for (size_t i = 0; i < known_count; i++)
        distinct += !i || kept[i] != kept[i - 1];
    size_t steps = distinct <= EFFECT_POINTS ? known_count : EFFECT_POINTS / 2;
    for (size_t i = 0; i < steps; i++) {
        double value = kept[steps > 1 ? i * (known_count - 1) / (steps - 1) : 0];
        if (!count || value > points[count - 1])
            points[count++] = value;
    }
    free(values);
    return count;
}

/* Moves each row's value to one end of its interval, and sums the predictions by interval. */
static void sum_predictions(const struct boost *model, struct matrix *x, size_t column,
                            const uint8_t *intervals, const double *ends, double sign, double *sums)
{
    double *predicted = xmalloc(x->rows, sizeof(*predicted));
    for (size_t row = 0; row < x->rows; row++)
        matrix_column(x, column)[row] = (float)ends[intervals[row]];
    boost_predict(model, x, 1, predicted);
    for (size_t row = 0; row < x->rows; row++)
        sums[intervals[row]] += sign * predicted[row];
    free(predicted);
}

/* If the model is right at a point of the curve, the residuals of the later jobs there have the
 * same mean as all have. The interval of their mean says how far off it may be. */
static void add_intervals(const struct dataset *data, const struct boost *model,
                          const struct time_split *split, size_t column,
                          struct feature_effect *effect)
{
    const struct examples *later = &split->later;
    size_t count = later->x.rows;
    double *residuals = xmalloc(2 * count, sizeof(*residuals)), *near = residuals + count;
    struct total all = {0};
    struct time_blocks blocks;
    time_blocks_init(&blocks, data, split->later_jobs.items, count);
    boost_predict(model, &later->x, 1, residuals);
    for (size_t i = 0; i < count; i++) {
        residuals[i] = later->y[i] - residuals[i];
        total_add(&all, residuals[i]);
    }
    for (size_t k = 0; k < effect->count; k++) {
        double from = k ? (effect->values[k - 1] + effect->values[k]) / 2 : -INFINITY;
        double to =
            k + 1 < effect->count ? (effect->values[k] + effect->values[k + 1]) / 2 : INFINITY;
        for (size_t i = 0; i < count; i++) {
            double value = matrix_column(&later->x, column)[i];
            near[i] = value >= from && value < to ? residuals[i] - total_mean(all) : MISSING;
        }
        struct confidence_interval off =
            time_blocks_mean_interval(&blocks, near, count, data->context->seed);
        effect->intervals[k] =
            known(off.low) ? (struct confidence_interval){effect->effects[k] + lesser(off.low, 0),
                                                          effect->effects[k] + greater(off.high, 0)}
                           : off;
    }
    time_blocks_release(&blocks);
    free(residuals);
}

struct feature_effect effect_of(const struct dataset *data, const struct boost *model,
                                const struct time_split *split, size_t column)
{
    const struct matrix *all = &split->earlier.x;
    struct feature_effect effect = {.feature = split->set.items[column]};
    effect.count = choose_points(all, column, effect.values);
    if (effect.count < 2)
        return effect;
    /* Interval k runs from point k to the next. A job at a point counts on both sides of it. */
    size_t sampled = all->rows < EFFECT_ROWS ? all->rows : EFFECT_ROWS, count = 0;
    uint32_t *rows = xmalloc(2 * sampled, sizeof(*rows));
    uint8_t *intervals = xmalloc(2 * sampled, sizeof(*intervals));
    double sums[EFFECT_POINTS] = {0}, jobs[EFFECT_POINTS] = {0}, nearest[EFFECT_POINTS] = {0};
    double mean = 0, weight = 0;
    for (size_t i = 0; i < sampled; i++) {
        size_t row = i * all->rows / sampled;
        double value = matrix_column(all, column)[row];
        for (size_t k = 0; k + 1 < effect.count; k++) {
            if (value >= effect.values[k] && value <= effect.values[k + 1]) {
                rows[count] = (uint32_t)row;
                intervals[count++] = (uint8_t)k;
                jobs[k]++;
            }
        }
        if (known(value))
            nearest[count_below(effect.values, effect.count - 1, value)]++;
    }
    struct matrix x = matrix_rows(all, rows, count);
    sum_predictions(model, &x, column, intervals, effect.values + 1, 1, sums);
    sum_predictions(model, &x, column, intervals, effect.values, -1, sums);
    for (size_t k = 0; k < effect.count; k++) {
        effect.effects[k] =
            k ? effect.effects[k - 1] + or_else(ratio(sums[k - 1], jobs[k - 1]), 0) : 0;
        mean += effect.effects[k] * nearest[k];
        weight += nearest[k];
    }
    for (size_t k = 0; k < effect.count; k++)
        effect.effects[k] -= or_else(ratio(mean, weight), 0);
    add_intervals(data, model, split, column, &effect);
    free(x.values);
    free(intervals);
    free(rows);
    return effect;
}
