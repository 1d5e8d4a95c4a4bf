#include "features/features.h"
#include "model/learn/forest.h"
#include "model/learn/ridge.h"

#include "tests/unit/support.h"

enum { ROWS = 4000 };

/* y = 3a + b for two fair coins, beside noise: a explains 9/10 of the variance. */
static struct matrix two_coins(double *y)
{
    struct matrix x = matrix_make(ROWS, 3);
    struct random random = random_stream(5, 0);
    for (size_t row = 0; row < ROWS; row++) {
        size_t a = row % 2, b = row / 2 % 2;
        matrix_column(&x, 0)[row] = (float)random_unit(&random);
        matrix_column(&x, 1)[row] = (float)a;
        matrix_column(&x, 2)[row] = (float)b;
        y[row] = (double)(3 * a + b);
    }
    return x;
}

TEST(importances_are_shares_of_the_variance_of_independent_causes)
{
    static double y[ROWS], predicted[ROWS];
    double shares[3], on_one_thread[3];
    struct matrix x = two_coins(y);
    struct forest forest;
    forest_fit(&forest, &x, y, &(struct forest_options){40, 12, 5, 1, 2});
    forest_importances(&forest, shares);
    forest_predict(&forest, &x, 2, predicted);
    assert_near(shares[0], 0, 1e-6);
    assert_near(shares[1], 0.9, 0.01);
    for (size_t row = 0; row < ROWS; row++)
        assert_near(predicted[row], y[row], 1e-9);
    forest_release(&forest);
    forest_fit(&forest, &x, y, &(struct forest_options){40, 12, 5, 1, 1});
    forest_importances(&forest, on_one_thread);
    assert_memory_equal(shares, on_one_thread, sizeof(shares));
    forest_release(&forest);
    free(x.values);
}

/* With uncorrelated columns, a standardised coefficient is its correlation with y over 1 + penalty.
 */
TEST(ridge_shrinks_uncorrelated_columns_alike)
{
    static double y[ROWS];
    struct matrix all = two_coins(y), coins = {ROWS, 2, matrix_column(&all, 1)};
    struct ridge ridge;
    ridge_fit(&ridge, &coins, y, 0.25);
    assert_near(ridge.coefficients[0], sqrt(0.9) / 1.25, 1e-9);
    assert_near(ridge.coefficients[1], sqrt(0.1) / 1.25, 1e-9);
    ridge_release(&ridge);
    free(all.values);
}

TEST(load_counts_earlier_rows_and_the_calendar_starts_on_monday)
{
    struct fixture fixture;
    fixture_load(&fixture, (const char *[]){"JobID|State|Submit|NCPUS|ReqCPUS\n"
                                            "1|COMPLETED|2025-03-03T03:00:00|8|1\n"
                                            "2|COMPLETED|2025-03-03T07:00:00|8|\n"
                                            "3|COMPLETED|2025-03-03T08:00:00|8|1\n"
                                            "4|COMPLETED|2025-03-03T08:00:00|8|2\n",
                                            NULL});
    struct feature_set set = features_select(
        &fixture.data, "submits_1h,submits_6h,hour,weekday,mem_req,cpus", KNOWN_AT_SUBMISSION);
    struct matrix x = features_matrix(&fixture.data, &set, (const uint32_t[]){1, 3}, 2);
    const float wanted[] = {0, 2, 1, 3, 7, 8, 0, 0, 8, 2};
    assert_int_equal(set.count, 5);
    assert_memory_equal(x.values, wanted, sizeof(wanted));
    free(x.values);
    fixture_release(&fixture);
}

RUN_TESTS(CASE(importances_are_shares_of_the_variance_of_independent_causes),
          CASE(ridge_shrinks_uncorrelated_columns_alike),
          CASE(load_counts_earlier_rows_and_the_calendar_starts_on_monday))
