/* The trend of a series, with nothing in it and with a growth planted. */
#include "model/stats/trend.h"

#include "tests/unit/support.h"

#include <gsl/gsl_randist.h>

enum { SERIES = 1000, MOST_VALUES = 40 };

/* The share of noisy series whose interval holds the true rate. Each error is `memory` times the
 * last, plus a new one. */
static double coverage(size_t count, double rate, double memory)
{
    struct random random = random_stream(1, count);
    gsl_rng generator = random_for_gsl(&random);
    double held = 0, values[MOST_VALUES];
    for (int i = 0; i < SERIES; i++) {
        double error = gsl_ran_gaussian(&generator, 0.2);
        for (size_t k = 0; k < count; k++) {
            error = memory * error + gsl_ran_gaussian(&generator, 0.2);
            values[k] = 500 * exp(rate * (double)k + error);
        }
        struct trend trend = trend_of(values, count);
        held += trend.interval.low <= rate && rate <= trend.interval.high;
    }
    return held / SERIES;
}

TEST(an_exact_doubling_is_found)
{
    struct trend trend = trend_of((const double[]){1, 2, 4, 8, 16, 32}, 6);
    assert_near(trend.rate, log(2), 1e-12);
    assert_near(trend.interval.high, log(2), 1e-6);
}

TEST(too_few_values_or_a_zero_give_no_trend)
{
    assert_false(known(trend_of((const double[]){1, 2, 4, 8, 16}, 5).rate));
    assert_false(known(trend_of((const double[]){1, 2, 0, 8, 16, 32}, 6).rate));
}

TEST(the_interval_holds_the_true_rate_also_when_busy_months_follow_each_other)
{
    static const size_t counts[] = {6, 13, 39};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        assert_near(coverage(counts[i], 0, 0), 0.94, 0.055);
        assert_near(coverage(counts[i], 0.02, 0.5), 0.9, 0.07);
    }
}

RUN_TESTS(CASE(an_exact_doubling_is_found), CASE(too_few_values_or_a_zero_give_no_trend),
          CASE(the_interval_holds_the_true_rate_also_when_busy_months_follow_each_other))
