#include "model/energy/meter_regression.h"

#include "base/util/stats.h"

#include <gsl/gsl_linalg.h>

/* The noise is estimated from the residuals, and the fit repeated, this often. It starts at the
 * first share of the mean of y, and never falls below the second. */
enum { PASSES = 6 };
#define FIRST_NOISE 0.03
#define LEAST_NOISE 0.0005

void observations_add(struct observations *group, const double *row, double weight)
{
    size_t width = group->terms.count + 1;
    if (!group->products)
        group->products = xcalloc(width * width, sizeof(double));
    for (size_t i = 0; i < width; i++)
        for (size_t k = i; row[i] != 0 && k < width; k++)
            group->products[i * width + k] += weight * row[i] * row[k];
    group->weight += weight;
    group->y_sum += weight * row[width - 1];
}

void observations_release(struct observations *group)
{
    free(group->terms.items);
    free(group->products);
}

static double product_of(const struct observations *group, size_t i, size_t k)
{
    size_t width = group->terms.count + 1;
    return group->products[i < k ? i * width + k : k * width + i];
}

static double noise_variance(const struct observations *group,
                             const struct coefficient *coefficients, bool first)
{
    size_t y = group->terms.count;
    double mean = group->y_sum / group->weight, squares = product_of(group, y, y);
    if (first)
        return pow(FIRST_NOISE * mean, 2);
    for (size_t i = 0; i < y; i++) {
        double value = coefficients[group->terms.items[i]].value;
        squares -= 2 * value * product_of(group, i, y);
        for (size_t k = 0; k < y; k++)
            squares += value * coefficients[group->terms.items[k]].value * product_of(group, i, k);
    }
    return greater(squares / group->weight, pow(LEAST_NOISE * mean, 2));
}

/* The normal equations, with each coefficient in units of its prior deviation. */
static void add_group(const struct observations *group, const struct coefficient *coefficients,
                      double variance, gsl_matrix *left, gsl_vector *right)
{
    for (size_t i = 0; i < group->terms.count; i++) {
        uint32_t row = group->terms.items[i];
        double scale = coefficients[row].deviation / variance;
        *gsl_vector_ptr(right, row) += scale * product_of(group, i, group->terms.count);
        for (size_t k = 0; k < group->terms.count; k++)
            *gsl_matrix_ptr(left, row, group->terms.items[k]) +=
                scale * coefficients[group->terms.items[k]].deviation * product_of(group, i, k);
    }
}

/* Holds the most negative coefficient at zero and solves again, until none is negative. */
static void solve_nonnegative(gsl_matrix *left, gsl_vector *right, gsl_vector *solution)
{
    gsl_matrix *factors = gsl_matrix_alloc(left->size1, left->size2);
    for (;;) {
        gsl_matrix_memcpy(factors, left);
        if (gsl_linalg_cholesky_decomp1(factors) ||
            gsl_linalg_cholesky_solve(factors, right, solution))
            gsl_vector_set_all(solution, MISSING);
        size_t lowest = gsl_vector_min_index(solution);
        if (!(gsl_vector_get(solution, lowest) < 0))
            break;
        for (size_t k = 0; k < left->size1; k++) {
            gsl_matrix_set(left, lowest, k, k == lowest);
            gsl_matrix_set(left, k, lowest, k == lowest);
        }
        gsl_vector_set(right, lowest, 0);
    }
    gsl_matrix_free(factors);
}

void regression_solve(const struct observations *groups, size_t group_count,
                      struct coefficient *coefficients, size_t count)
{
    gsl_matrix *left = gsl_matrix_alloc(count, count);
    gsl_vector *right = gsl_vector_alloc(count), *solution = gsl_vector_alloc(count);
    for (int pass = 0; pass < PASSES; pass++) {
        gsl_matrix_set_identity(left);
        for (size_t i = 0; i < count; i++)
            gsl_vector_set(right, i, coefficients[i].prior / coefficients[i].deviation);
        for (const struct observations *group = groups; group < groups + group_count; group++)
            if (group->weight > 0)
                add_group(group, coefficients, noise_variance(group, coefficients, pass == 0), left,
                          right);
        solve_nonnegative(left, right, solution);
        for (size_t i = 0; i < count; i++)
            coefficients[i].value = gsl_vector_get(solution, i) * coefficients[i].deviation;
    }
    gsl_matrix_free(left);
    gsl_vector_free(right);
    gsl_vector_free(solution);
}
