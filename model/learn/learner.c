#include "model/learn/learner.h"

#include "base/util/stats.h"
#include "model/learn/forest.h"
#include "model/learn/ridge.h"
#include "model/learn/svr.h"

#include <string.h>

struct matrix matrix_rows(const struct matrix *x, const uint32_t *rows, size_t count)
{
    struct matrix some = matrix_make(count, x->columns);
    for (size_t column = 0; column < x->columns; column++)
        for (size_t i = 0; i < count; i++)
            matrix_column(&some, column)[i] = matrix_column(x, column)[rows[i]];
    return some;
}

struct baseline {
    double centre;
    int last_column;
    bool chance;
};

static void *fit_median(const struct lesson *lesson)
{
    struct baseline *model = xmalloc(1, sizeof(*model));
    size_t rows = lesson->x->rows;
    double *sorted = xmalloc(rows, sizeof(*sorted)), sum = 0;
    for (size_t row = 0; row < rows; row++)
        sum += sorted[row] = lesson->y[row];
    *model = (struct baseline){lesson->chance ? sum / (double)rows
                                              : percentile(sorted, sort_values(sorted, rows), 0.5),
                               -1, lesson->chance};
    free(sorted);
    return model;
}

static void *fit_last(const struct lesson *lesson)
{
    struct baseline *model = fit_median(lesson);
    model->last_column = lesson->last_column;
    return model;
}

static void predict_baseline(const void *fitted, const struct matrix *x, int threads, double *out)
{
    const struct baseline *model = fitted;
    (void)threads;
    for (size_t row = 0; row < x->rows; row++) {
        double last =
            model->last_column < 0 ? MISSING : matrix_column(x, (size_t)model->last_column)[row];
        out[row] = or_else(model->chance ? last : log1p(last), model->centre);
    }
}

/* Ridge and the SVR need columns of like scale with no long tails. */
struct scaled_model {
    double *means, *deviations;
    struct ridge ridge;
    struct svr svr;
};

static float tamed(float value)
{
    return copysignf(logf(1 + fabsf(value)), value);
}

/* A missing value becomes the mean, and none strays far from what was seen. */
static struct matrix scaled(const struct scaled_model *model, const struct matrix *x)
{
    enum { MOST_DEVIATIONS = 4 };
    struct matrix z = matrix_make(x->rows, x->columns);
    for (size_t column = 0; column < x->columns; column++) {
        for (size_t row = 0; row < x->rows; row++) {
            double value =
                or_else(ratio(tamed(matrix_column(x, column)[row]) - model->means[column],
                              model->deviations[column]),
                        0);
            matrix_column(&z, column)[row] =
                (float)greater(lesser(value, MOST_DEVIATIONS), -MOST_DEVIATIONS);
        }
    }
    return z;
}

static struct scaled_model *find_scales(const struct matrix *x)
{
    struct scaled_model *model = xcalloc(1, sizeof(*model));
    model->means = xmalloc(x->columns, sizeof(double));
    model->deviations = xmalloc(x->columns, sizeof(double));
    for (size_t column = 0; column < x->columns; column++) {
        struct total sum = {0}, squares = {0};
        for (size_t row = 0; row < x->rows; row++) {
            double value = tamed(matrix_column(x, column)[row]);
            total_add(&sum, value);
            total_add(&squares, value * value);
        }
        double mean = model->means[column] = total_mean(sum);
        double variance = total_mean(squares) - mean * mean;
        model->deviations[column] = variance > 1e-9 ? sqrt(variance) : 0;
    }
    return model;
}

static void *fit_ridge(const struct lesson *lesson)
{
    struct scaled_model *model = find_scales(lesson->x);
    struct matrix z = scaled(model, lesson->x);
    ridge_fit(&model->ridge, &z, lesson->y, 0.02);
    free(z.values);
    return model;
}

static void *fit_svr(const struct lesson *lesson)
{
    struct scaled_model *model = find_scales(lesson->x);
    struct matrix z = scaled(model, lesson->x);
    double gamma = 0.5 / greater((double)z.columns, 1);
    svr_fit(&model->svr, &z, lesson->y,
            lesson->chance ? (struct svr_options){1, gamma, 0.1}
                           : (struct svr_options){8, gamma, 0.3});
    free(z.values);
    return model;
}

static void predict_scaled(const void *fitted, const struct matrix *x, int threads, double *out)
{
    const struct scaled_model *model = fitted;
    struct matrix z = scaled(model, x);
    if (model->svr.weights)
        svr_predict(&model->svr, &z, threads, out);
    else
        ridge_predict(&model->ridge, &z, out);
    free(z.values);
}

static void free_scaled(void *fitted)
{
    struct scaled_model *model = fitted;
    svr_release(&model->svr);
    ridge_release(&model->ridge);
    free(model->means);
    free(model->deviations);
    free(model);
}

static void *fit_forest(const struct lesson *lesson)
{
    struct forest *forest = xmalloc(1, sizeof(*forest));
    forest_fit(forest, lesson->x, lesson->y, &(struct forest_options){12, 10, 10, lesson->seed, 1});
    return forest;
}

static void predict_forest(const void *forest, const struct matrix *x, int threads, double *out)
{
    forest_predict(forest, x, threads, out);
}

static void free_forest(void *forest)
{
    forest_release(forest);
    free(forest);
}

/* More rows bear more and deeper trees. A bound is rougher work than a median. */
struct boost_options lesson_boosting(const struct lesson *lesson)
{
    bool bound = lesson->quantile != 0.5;
    double rows = (double)lesson->x->rows, columns = (double)lesson->x->columns;
    double trees = greater(lesser(1.2 * sqrt(rows), 350), 60) / (bound ? 4 : 1);
    return (struct boost_options){
        .quantile = lesson->chance ? 0 : lesson->quantile,
        .trees = (size_t)trees,
        .depth = bound || lesson->chance ? 5 : 7,
        .leaf_rows = rows < 500 ? 5
                     : bound    ? 50
                                : 20,
        .rate = (bound            ? 8
                 : lesson->chance ? 6
                                  : 12) /
                trees,
        .tree_rows = 25000,
        .column_share = greater(lesser(12 / greater(columns, 1), 1), 0.3),
        .seed = lesson->seed,
    };
}

static void *fit_boosting(const struct lesson *lesson)
{
    struct boost *boost = xmalloc(1, sizeof(*boost));
    struct boost_options options = lesson_boosting(lesson);
    boost_fit(boost, lesson->x, lesson->y, &options);
    return boost;
}

static void predict_boosting(const void *boost, const struct matrix *x, int threads, double *out)
{
    boost_predict(boost, x, threads, out);
}

static void free_boosting(void *boost)
{
    boost_release(boost);
    free(boost);
}

const struct learner learners[LEARNER_COUNT] = {
    {"median", "Training median", SIZE_MAX, false, fit_median, predict_baseline, free},
    {"last", "Last known value", SIZE_MAX, false, fit_last, predict_baseline, free},
    {"ridge", "Ridge regression", 8000, false, fit_ridge, predict_scaled, free_scaled},
    {"svr", "Support vector regression", 800, false, fit_svr, predict_scaled, free_scaled},
    {"forest", "Random forest", 8000, false, fit_forest, predict_forest, free_forest},
    {"boosting", "Gradient boosting", SIZE_MAX, true, fit_boosting, predict_boosting,
     free_boosting},
};
