#include "model/stats/bootstrap.h"

#include "tests/unit/support.h"

#include <gsl/gsl_cdf.h>

enum { BLOCKS = 100, MARKED = 30 };

/* How often one of the first MARKED blocks was drawn; the same in odd resamples only; nothing. */
static void count_marked(const void *data, size_t resample, const double *weights, double *values)
{
    (void)data;
    values[0] = 0;
    for (size_t block = 0; block < MARKED; block++)
        values[0] += weights[block];
    values[1] = resample % 2 ? values[0] : MISSING;
    values[2] = MISSING;
}

static double binomial_quantile(double share)
{
    unsigned count = 0;
    while (gsl_cdf_binomial_P(count, (double)MARKED / BLOCKS, BLOCKS) < share)
        count++;
    return count;
}

TEST(the_interval_of_a_count_of_blocks_is_the_binomial_one)
{
    struct random random = random_stream(1, 0);
    struct confidence_interval intervals[3];
    bootstrap_intervals(&(struct bootstrap){BLOCKS, 40000, 3, 0.8, count_marked, NULL}, &random,
                        intervals);
    for (size_t k = 0; k < 2; k++) {
        assert_near(intervals[k].low, binomial_quantile(0.1), 0.5);
        assert_near(intervals[k].high, binomial_quantile(0.9), 0.5);
    }
    assert_false(known(intervals[2].low) || known(intervals[2].high));
}

/* Student's t for 95% and 9 degrees of freedom is 2.262, and the normal tails beyond
 * 2.262 * sqrt(10 / 9) = 2.384 hold 1.71%. */
TEST(few_blocks_expand_the_confidence)
{
    assert_near(expanded_confidence(0.95, 10), 1 - 0.0171, 1e-4);
    assert_near(expanded_confidence(0.95, 100000), 0.95, 1e-4);
}

RUN_TESTS(CASE(few_blocks_expand_the_confidence),
          CASE(the_interval_of_a_count_of_blocks_is_the_binomial_one))
