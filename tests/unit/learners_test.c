#include "base/util/random.h"
#include "model/learn/learner.h"

#include "tests/unit/support.h"

#include <stdio.h>

/* Longley (1967), as in NIST's Statistical Reference Datasets: employment, then six predictors. */
static const double longley[16][7] = {{60323, 83.0, 234289, 2356, 1590, 107608, 1947},
                                      {61122, 88.5, 259426, 2325, 1456, 108632, 1948},
                                      {60171, 88.2, 258054, 3682, 1616, 109773, 1949},
                                      {61187, 89.5, 284599, 3351, 1650, 110929, 1950},
                                      {63221, 96.2, 328975, 2099, 3099, 112075, 1951},
                                      {63639, 98.1, 346999, 1932, 3594, 113270, 1952},
                                      {64989, 99.0, 365385, 1870, 3547, 115094, 1953},
                                      {63761, 100.0, 363112, 3578, 3350, 116219, 1954},
                                      {66019, 101.2, 397469, 2904, 3048, 117388, 1955},
                                      {67857, 104.6, 419180, 2822, 2857, 118734, 1956},
                                      {68169, 108.4, 442769, 2936, 2798, 120445, 1957},
                                      {66513, 110.8, 444546, 4681, 2637, 121950, 1958},
                                      {68655, 112.6, 482704, 3813, 2552, 123366, 1959},
                                      {69564, 114.2, 502601, 3931, 2514, 125368, 1960},
                                      {69331, 115.7, 518173, 4806, 2572, 127852, 1961},
                                      {70551, 116.9, 554894, 4007, 2827, 130081, 1962}};

/* The first predictor is given in tenths, which a float holds exactly. */
static struct ridge fit_longley(double penalty)
{
    struct matrix x = matrix_make(16, 6);
    struct ridge ridge;
    double y[16];
    for (size_t row = 0; row < 16; row++) {
        y[row] = longley[row][0];
        for (size_t k = 0; k < 6; k++)
            matrix_column(&x, k)[row] = (float)round(longley[row][k + 1] * (k ? 1 : 10));
    }
    ridge_fit(&ridge, &x, y, penalty);
    free(x.values);
    return ridge;
}

TEST(ridge_without_a_penalty_gives_the_certified_longley_coefficients)
{
    const double wanted[] = {1.50618722713733,  -0.0358191792925910, -2.02022980381683,
                             -1.03322686717359, -0.0511041056535807, 1829.15146461355};
    struct ridge ridge = fit_longley(0);
    for (size_t k = 0; k < 6; k++)
        assert_near(ridge.coefficients[k] * ridge.y_deviation / ridge.deviations[k], wanted[k],
                    1e-6 * fabs(wanted[k]));
    ridge_release(&ridge);
}

/* As the manual of R's genridge prints them for lambda = 0.02: thousands employed for a deviation
 * of each predictor. Its penalty is on sums of 16 rows, and ours on their means. */
TEST(ridge_with_a_penalty_gives_the_published_longley_coefficients)
{
    const double wanted[] = {0.09766305, 0.4994945, -1.245137, -0.5476331, -0.86755299, 4.626116};
    struct ridge ridge = fit_longley(0.02 / 16);
    for (size_t k = 0; k < 6; k++)
        assert_near(ridge.coefficients[k] * ridge.y_deviation / 1000, wanted[k], 1e-6);
    ridge_release(&ridge);
}

TEST(the_svr_predicts_as_svm_train_and_svm_predict_do)
{
    enum { ROWS = 120 };
    char folder[] = "/tmp/qwatt-svr-XXXXXX", command[512], line[64];
    struct matrix x = matrix_make(ROWS, 2);
    struct random random = random_stream(3, 0);
    double y[ROWS], ours[ROWS];
    assert_non_null(mkdtemp(folder));
    snprintf(command, sizeof(command), "%s/data", folder);
    FILE *file = fopen(command, "w");
    assert_non_null(file);
    for (size_t row = 0; row < ROWS; row++) {
        float a = matrix_column(&x, 0)[row] = (float)random_below(&random, 64) / 16;
        float b = matrix_column(&x, 1)[row] = (float)random_below(&random, 64) / 16;
        y[row] = sin((double)a) + b * b / 4 + random_unit(&random) / 2;
        fprintf(file, "%.17g 1:%g 2:%g\n", y[row], a, b);
    }
    fclose(file);
    snprintf(command, sizeof(command),
             "cd %s && svm-train -q -s 3 -c 8 -g 0.5 -p 0.125 data model && "
             "svm-predict -q data model theirs && cat theirs; rm -r %s",
             folder, folder);
    struct svr svr;
    svr_fit(&svr, &x, y, (struct svr_options){8, 0.5, 0.125});
    svr_predict(&svr, &x, 2, ours);
    FILE *theirs = popen(command, "r");
    for (size_t row = 0; row < ROWS; row++) {
        assert_non_null(fgets(line, sizeof(line), theirs));
        assert_near(ours[row], strtod(line, NULL), 1e-4);
    }
    pclose(theirs);
    svr_release(&svr);
    free(x.values);
}

enum { ROWS = 6000 };

/* y is 0, 5 or 10 by the first column (missing, 1, 2), plus an exponential draw. The second column
 * is noise. */
static struct matrix three_levels(double *y)
{
    struct matrix x = matrix_make(ROWS, 2);
    struct random random = random_stream(9, 0);
    for (size_t row = 0; row < ROWS; row++) {
        matrix_column(&x, 0)[row] = row % 3 ? (float)(row % 3) : NAN;
        matrix_column(&x, 1)[row] = (float)random_below(&random, 2);
        y[row] = 5.0 * (double)(row % 3) - log(1 - random_unit(&random));
    }
    return x;
}

TEST(boosting_finds_the_median_the_ninth_decile_and_the_mean_as_asked)
{
    static double y[ROWS], predicted[ROWS];
    const double quantiles[] = {0.5, 0.9, 0}, wanted[] = {log(2), log(10), 1};
    struct matrix x = three_levels(y);
    for (size_t i = 0; i < COUNT_OF(quantiles); i++) {
        struct boost boost;
        double contributions[2] = {0};
        boost_fit(&boost, &x, y,
                  &(struct boost_options){quantiles[i], 120, 3, 20, 0.15, ROWS, 1, 1, 0});
        boost_predict(&boost, &x, 2, predicted);
        for (size_t row = 0; row < 3; row++)
            assert_near(predicted[row], 5.0 * (double)row + wanted[i], 0.15 * wanted[i]);
        const float row[] = {2, matrix_column(&x, 1)[2]};
        assert_near(boost_explain(&boost, row, contributions), predicted[2], 1e-9);
        assert_near(contributions[0], 5, 0.7);
        assert_near(contributions[1], 0, 0.4);
        boost_release(&boost);
    }
    free(x.values);
}

TEST(every_learner_but_the_baselines_tells_the_levels_apart)
{
    static double y[ROWS], predicted[ROWS];
    struct matrix all = three_levels(y), x = {600, 1, all.values};
    for (size_t row = 0; row < x.rows; row += 3)
        x.values[row] = 0;
    for (int kind = 0; kind < LEARNER_COUNT; kind++) {
        struct regressor model;
        regressor_fit(&model, kind, &(struct examples){x, y, false, 0, 0}, 0.5, 1);
        regressor_predict(&model, &x, 2, predicted);
        double rise = kind == LEARNER_MEDIAN ? 0 : kind == LEARNER_LAST ? log(3) : 10;
        assert_near(predicted[2] - predicted[0], rise, rise / 15);
        regressor_release(&model);
    }
    free(all.values);
}

RUN_TESTS(CASE(ridge_without_a_penalty_gives_the_certified_longley_coefficients),
          CASE(ridge_with_a_penalty_gives_the_published_longley_coefficients),
          CASE(the_svr_predicts_as_svm_train_and_svm_predict_do),
          CASE(boosting_finds_the_median_the_ninth_decile_and_the_mean_as_asked),
          CASE(every_learner_but_the_baselines_tells_the_levels_apart))
