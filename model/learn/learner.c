#include "model/learn/learner.h"

#include "base/util/stats.h"

#include <gsl/gsl_statistics_double.h>

const struct learner learners[LEARNER_COUNT] = {
    [LEARNER_MEDIAN] = {"median", "Training median", SIZE_MAX},
    [LEARNER_LAST] = {"last", "Last known value", SIZE_MAX},
    [LEARNER_RIDGE] = {"ridge", "Ridge regression", 8000},
    [LEARNER_SVR] = {"svr", "Support vector regression", 800},
    [LEARNER_FOREST] = {"forest", "Random forest", 8000},
    [LEARNER_BOOSTING] = {"boosting", "Gradient boosting", SIZE_MAX},
};

struct matrix matrix_rows(const struct matrix *x, const uint32_t *rows, size_t count)
{
    struct matrix some = matrix_make(count, x->columns);
    for (size_t column = 0; column < x->columns; column++)
        for (size_t i = 0; i < count; i++)
            matrix_column(&some, column)[i] = matrix_column(x, column)[rows[i]];
    return some;
}

static float signed_log(float value)
{
    return copysignf(logf(1 + fabsf(value)), value);
}

static void find_scales(struct regressor *model, const struct matrix *x)
{
    model->means = xmalloc(x->columns, sizeof(double));
    model->deviations = xmalloc(x->columns, sizeof(double));
    for (size_t column = 0; column < x->columns; column++) {
        struct total sum = {0}, squares = {0};
        for (size_t row = 0; row < x->rows; row++) {
            double value = signed_log(matrix_column(x, column)[row]);
            total_add(&sum, value);
            total_add(&squares, value * value);
        }
        double mean = model->means[column] = total_mean(sum);
        double variance = total_mean(squares) - mean * mean;
        model->deviations[column] = variance > 1e-9 ? sqrt(variance) : 0;
    }
}

/* Ridge and the SVR need columns of like scale with no long tails, so they get clipped z-scores of
 * the logarithms. A missing value becomes the mean. */
static struct matrix scaled(const struct regressor *model, const struct matrix *x)
{
    const double max_z = 4;
    struct matrix z = matrix_make(x->rows, x->columns);
    for (size_t column = 0; column < x->columns; column++) {
        for (size_t row = 0; row < x->rows; row++) {
            double centred = signed_log(matrix_column(x, column)[row]) - model->means[column];
            double value = or_else(ratio(centred, model->deviations[column]), 0);
            matrix_column(&z, column)[row] = (float)greater(lesser(value, max_z), -max_z);
        }
    }
    return z;
}

static void fit_scaled(struct regressor *model, const struct examples *set)
{
    const double ridge_penalty = 0.02;
    struct svr_options svr = {.cost = set->binary ? 1 : 8,
                              .gamma = 0.5 / greater((double)set->x.columns, 1),
                              .epsilon = set->binary ? 0.1 : 0.3};
    find_scales(model, &set->x);
    struct matrix z = scaled(model, &set->x);
    if (model->kind == LEARNER_RIDGE)
        ridge_fit(&model->ridge, &z, set->y, ridge_penalty);
    else
        svr_fit(&model->svr, &z, set->y, svr);
    free(z.values);
}

/* More rows support more trees. A bound is noisier than a median, and gets a smaller model. One
 * that only corrects a first guess does best with more trees, and shallow ones. */
struct boost_options default_boosting(const struct examples *set, double quantile, uint64_t seed)
{
    bool bound = quantile != 0.5;
    double rows = (double)set->x.rows, columns = (double)set->x.columns;
    double trees =
        greater(lesser((set->guess_column ? 3.6 : 1.2) * sqrt(rows), 350), 60) / (bound ? 4 : 1);
    double rate_sum = bound ? 8 : set->binary ? 6 : 12;
    uint32_t leaf_rows = bound ? 50 : 20;
    return (struct boost_options){.quantile = set->binary ? 0 : quantile,
                                  .trees = (size_t)trees,
                                  .depth = set->guess_column      ? 4
                                           : bound || set->binary ? 5
                                                                  : 7,
                                  .leaf_rows = rows < 500 ? 5 : leaf_rows,
                                  .rate = rate_sum / trees,
                                  .tree_rows = 25000,
                                  .column_share = greater(lesser(12 / greater(columns, 1), 1), 0.3),
                                  .seed = seed,
                                  .guess_column = set->guess_column};
}

void regressor_fit(struct regressor *model, enum learner_kind kind, const struct examples *set,
                   double quantile, uint64_t seed)
{
    struct boost_options boosting = default_boosting(set, quantile, seed);
    struct forest_options forest = {
        .trees = 12, .depth = 10, .leaf_rows = 10, .seed = seed, .threads = 1};
    *model =
        (struct regressor){.kind = kind, .binary = set->binary, .last_column = set->last_column};
    if (kind == LEARNER_BOOSTING)
        boost_fit(&model->boost, &set->x, set->y, &boosting);
    else if (kind == LEARNER_FOREST)
        forest_fit(&model->forest, &set->x, set->y, &forest);
    else if (kind == LEARNER_RIDGE || kind == LEARNER_SVR)
        fit_scaled(model, set);
    else
        model->constant = set->binary ? gsl_stats_mean(set->y, 1, set->x.rows)
                                      : percentile_of(set->y, set->x.rows, 0.5);
}

static void predict_baseline(const struct regressor *model, const struct matrix *x, double *out)
{
    bool use_last = model->kind == LEARNER_LAST && model->last_column >= 0;
    for (size_t row = 0; row < x->rows; row++) {
        double last = use_last ? matrix_column(x, (size_t)model->last_column)[row] : MISSING;
        out[row] = or_else(model->binary ? last : log1p(last), model->constant);
    }
}

void regressor_predict(const struct regressor *model, const struct matrix *x, int threads,
                       double *out)
{
    struct matrix z = model->means ? scaled(model, x) : (struct matrix){0};
    if (model->kind == LEARNER_BOOSTING)
        boost_predict(&model->boost, x, threads, out);
    else if (model->kind == LEARNER_FOREST)
        forest_predict(&model->forest, x, threads, out);
    else if (model->kind == LEARNER_RIDGE)
        ridge_predict(&model->ridge, &z, out);
    else if (model->kind == LEARNER_SVR)
        svr_predict(&model->svr, &z, threads, out);
    else
        predict_baseline(model, x, out);
    free(z.values);
}

void regressor_release(struct regressor *model)
{
    free(model->means);
    free(model->deviations);
    ridge_release(&model->ridge);
    svr_release(&model->svr);
    forest_release(&model->forest);
    boost_release(&model->boost);
}
