#include "model/learn/ridge.h"

#include "base/util/stats.h"

#include <gsl/gsl_linalg.h>

static double standardised(const struct ridge *ridge, size_t column, double value)
{
    return known(value) && ridge->deviations[column] > 0
               ? (value - ridge->means[column]) / ridge->deviations[column]
               : 0;
}

/* Column `x->columns` is y. */
static double value_at(const struct matrix *x, const double *y, size_t row, size_t column)
{
    return column < x->columns ? matrix_column(x, column)[row] : y[row];
}

static void find_moments(struct ridge *ridge, const struct matrix *x, const double *y)
{
    for (size_t column = 0; column <= x->columns; column++) {
        struct total sum = {0}, squares = {0};
        for (size_t row = 0; row < x->rows; row++)
            total_add(&sum, value_at(x, y, row, column));
        double mean = ridge->means[column] = or_else(total_mean(sum), 0);
        for (size_t row = 0; row < x->rows; row++)
            total_add(&squares,
                      (value_at(x, y, row, column) - mean) * (value_at(x, y, row, column) - mean));
        double deviation = sqrt(squares.sum / fmax((double)x->rows, 1));
        ridge->deviations[column] = deviation > 1e-9 * fabs(mean) ? deviation : 0;
    }
    ridge->y_mean = ridge->means[x->columns];
    ridge->y_deviation = ridge->deviations[x->columns];
}

/* The correlations of all columns and y, in one pass. */
static double *correlate(const struct ridge *ridge, const struct matrix *x, const double *y)
{
    size_t width = x->columns + 1;
    double *sums = xcalloc(width * width, sizeof(*sums)), *z = xmalloc(width, sizeof(*z));
    for (size_t row = 0; row < x->rows; row++) {
        for (size_t a = 0; a < width; a++) {
            z[a] = standardised(ridge, a, value_at(x, y, row, a));
            for (size_t b = 0; b <= a; b++)
                sums[a * width + b] += z[a] * z[b];
        }
    }
    for (size_t a = 0; a < width; a++)
        for (size_t b = 0; b <= a; b++)
            sums[b * width + a] = sums[a * width + b] /= fmax((double)x->rows, 1);
    free(z);
    return sums;
}

void ridge_fit(struct ridge *ridge, const struct matrix *x, const double *y, double penalty)
{
    size_t count = x->columns, width = count + 1;
    *ridge = (struct ridge){.columns = count,
                            .means = xcalloc(width, sizeof(double)),
                            .deviations = xcalloc(width, sizeof(double)),
                            .coefficients = xcalloc(width, sizeof(double))};
    find_moments(ridge, x, y);
    if (!count)
        return;
    double *sums = correlate(ridge, x, y);
    /* A minimal penalty keeps the matrix positive definite even when two columns are the same. */
    for (size_t a = 0; a < count; a++)
        sums[a * width + a] += ridge->deviations[a] > 0 ? fmax(penalty, 1e-12) : 1;
    gsl_matrix_view system = gsl_matrix_view_array_with_tda(sums, count, count, width);
    gsl_vector_view with_y = gsl_vector_view_array(sums + count * width, count);
    gsl_vector_view solution = gsl_vector_view_array(ridge->coefficients, count);
    if (!gsl_linalg_cholesky_decomp1(&system.matrix))
        gsl_linalg_cholesky_solve(&system.matrix, &with_y.vector, &solution.vector);
    free(sums);
}

void ridge_predict(const struct ridge *ridge, const struct matrix *x, double *out)
{
    for (size_t row = 0; row < x->rows; row++)
        out[row] = ridge->y_mean;
    for (size_t column = 0; column < ridge->columns; column++)
        for (size_t row = 0; row < x->rows; row++)
            out[row] += ridge->y_deviation * ridge->coefficients[column] *
                        standardised(ridge, column, matrix_column(x, column)[row]);
}

void ridge_release(struct ridge *ridge)
{
    free(ridge->means);
    free(ridge->deviations);
    free(ridge->coefficients);
}
