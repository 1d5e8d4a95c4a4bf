/* Measures of how well forecasts did. */
#include "model/forecast/backtest.h"

static double r2_of(const double *actual, const double *predicted, size_t count)
{
    double mean = 0, spread = 0, missed = 0;
    for (size_t i = 0; i < count; i++)
        mean += actual[i] / (double)count;
    for (size_t i = 0; i < count; i++) {
        spread += (actual[i] - mean) * (actual[i] - mean);
        missed += (actual[i] - predicted[i]) * (actual[i] - predicted[i]);
    }
    return spread > 1e-12 * mean * mean * (double)count ? 1 - missed / spread : MISSING;
}

/* The chance that a failed job was ranked above a completed one, by Mann and Whitney's U. */
static double auc_of(const double *actual, double *predicted, size_t count)
{
    double failed = 0, ranks = 0;
    rank_values(predicted, count);
    for (size_t i = 0; i < count; i++) {
        failed += actual[i];
        ranks += actual[i] * predicted[i];
    }
    return ratio(ranks - failed * (failed + 1) / 2, failed * ((double)count - failed));
}

struct skill backtest_skill(const struct backtest *backtest, const struct aim *aim,
                            const uint32_t *places, size_t count)
{
    double *actual = xmalloc(3 * count, sizeof(double)), *predicted = actual + count;
    double *errors = predicted + count;
    struct total error = {0}, squared = {0}, log_error = {0}, covered = {0};
    size_t jobs = 0;
    for (size_t i = 0; i < count; i++) {
        double guess = predicted[jobs] = backtest->predicted[places[i]];
        double value = actual[jobs] = aim_value(aim, backtest->jobs[places[i]]);
        double bound = backtest->bound[places[i]];
        total_add(&error, errors[jobs] = fabs(guess - value));
        total_add(&squared, (guess - value) * (guess - value));
        total_add(&log_error, fabs(log1p(guess) - log1p(value)));
        total_add(&covered, known(bound) ? value <= bound : MISSING);
        jobs += known(guess);
    }
    struct skill skill = {.jobs = jobs,
                          .log_error = total_mean(log_error),
                          .median_error = percentile(errors, sort_values(errors, jobs), 0.5),
                          .mean_error = total_mean(error),
                          .r2 = r2_of(actual, predicted, jobs),
                          .coverage = total_mean(covered),
                          .brier = total_mean(squared)};
    bool chance = aim->target == TARGET_FAILURE;
    skill.auc = chance ? auc_of(actual, predicted, jobs) : MISSING;
    for (size_t i = 0; i < jobs; i++) {
        actual[i] = log1p(actual[i]);
        predicted[i] = log1p(predicted[i]);
    }
    skill.log_r2 = chance ? MISSING : r2_of(actual, predicted, jobs);
    struct total hindsight = {0};
    double median = percentile(actual, sort_values(actual, jobs), 0.5);
    for (size_t i = 0; i < jobs; i++)
        total_add(&hindsight, fabs(actual[i] - median));
    skill.hindsight_error = total_mean(hindsight);
    free(actual);
    return skill;
}
