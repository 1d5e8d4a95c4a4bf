#include "model/forecast/skill.h"

#include "model/thresholds.h"

#include <gsl/gsl_statistics_double.h>

double r_squared(const double *actual, const double *predicted, size_t count)
{
    double mean = gsl_stats_mean(actual, 1, count), total = gsl_stats_tss_m(actual, 1, count, mean);
    double residual = 0;
    for (size_t i = 0; i < count; i++)
        residual += (actual[i] - predicted[i]) * (actual[i] - predicted[i]);
    return total > 1e-12 * mean * mean * (double)count ? 1 - residual / total : MISSING;
}

double mean_absolute_error(const double *actual, const double *predicted, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabs(actual[i] - predicted[i]);
    return ratio(sum, (double)count);
}

double constant_error(const double *actual, double constant, size_t count)
{
    return count ? gsl_stats_absdev_m(actual, 1, count, constant) : MISSING;
}

bool beats_constants(double error, double baseline_error, const double *actual, size_t count)
{
    double best = constant_error(actual, percentile_of(actual, count, 0.5), count);
    return error < (1 - SKILL_MIN_GAIN) * lesser(baseline_error, best);
}

/* The chance that a failed job was ranked above a completed one, by Mann and Whitney's U. It
 * replaces the predictions by their ranks. */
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

struct skill backtest_skill(const struct backtest *backtest, const job_indices *rows,
                            double baseline_error)
{
    double *actual = xmalloc(3 * rows->count, sizeof(double)), *predicted = actual + rows->count;
    double *errors = predicted + rows->count;
    struct total squared = {0}, covered = {0};
    size_t jobs = 0;
    EACH (row, *rows) {
        double bound = backtest->bound[*row];
        predicted[jobs] = backtest->predicted[*row];
        actual[jobs] = target_value(&backtest->target, backtest->jobs[*row]);
        errors[jobs] = fabs(predicted[jobs] - actual[jobs]);
        total_add(&squared, errors[jobs] * errors[jobs]);
        total_add(&covered, known(bound) ? actual[jobs] <= bound : MISSING);
        jobs += known(predicted[jobs]);
    }
    struct skill skill = {.jobs = jobs,
                          .median_error = percentile_of(errors, jobs, 0.5),
                          .mean_error = mean_absolute_error(actual, predicted, jobs),
                          .r2 = r_squared(actual, predicted, jobs),
                          .log_r2 = MISSING,
                          .coverage = total_mean(covered),
                          .auc = MISSING};
    if (backtest->target.kind == TARGET_FAILURE) {
        skill.error = total_mean(squared);
        skill.auc = auc_of(actual, predicted, jobs);
        skill.trusted = skill.r2 >= SKILL_MIN_R2;
    } else {
        for (size_t i = 0; i < jobs; i++) {
            actual[i] = log1p(actual[i]);
            predicted[i] = log1p(predicted[i]);
        }
        skill.error = mean_absolute_error(actual, predicted, jobs);
        skill.log_r2 = r_squared(actual, predicted, jobs);
        skill.trusted = beats_constants(skill.error, baseline_error, actual, jobs);
    }
    skill.trusted &= jobs >= SKILL_MIN_JOBS;
    free(actual);
    return skill;
}

job_indices backtest_pooled_rows(const struct backtest *backtest)
{
    job_indices rows = {0};
    for (uint32_t i = 0; i < backtest->count; i++)
        if (!backtest->sample || job_sample_is_uniform(backtest->sample, backtest->jobs[i]))
            PUSH(rows, i);
    return rows;
}

bool learner_is_compared(enum learner_kind learner, enum target_kind target)
{
    return target == TARGET_WAIT || target == TARGET_ENERGY ||
           (learner != LEARNER_SVR && learner != LEARNER_FOREST);
}

enum learner_kind best_learner(const struct selection *selection, enum target_kind target)
{
    double errors[LEARNER_COUNT];
    enum learner_kind best = LEARNER_COUNT;
    /* Drawn now, or all threads but one would wait for it. */
    job_sample_of(selection);
#pragma omp parallel for num_threads(selection->data->context->threads) schedule(dynamic)
    for (int learner = LEARNER_COUNT - 1; learner >= 0; learner--) {
        errors[learner] = MISSING;
        if (!learner_is_compared(learner, target))
            continue;
        const struct backtest *validation =
            backtest_of(selection, target, learner, BACKTEST_VALIDATION);
        job_indices rows = backtest_pooled_rows(validation);
        errors[learner] = backtest_skill(validation, &rows, MISSING).error;
        free(rows.items);
    }
    for (int learner = 0; learner < LEARNER_COUNT; learner++)
        if (known(errors[learner]) && (best == LEARNER_COUNT || errors[learner] < errors[best]))
            best = learner;
    return best;
}
