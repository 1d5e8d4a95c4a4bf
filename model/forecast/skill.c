#include "model/forecast/skill.h"

#include "model/forecast/submissions.h"
#include "model/stats/bootstrap.h"
#include "model/thresholds.h"

#include <gsl/gsl_statistics_double.h>

enum { RESAMPLES = 2000 };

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

/* By how much a model's loss was below a constant's, in each block of time. */
struct gains {
    size_t blocks;
    double sums[MAX_TIME_BLOCKS];
};

static void sum_gains(const void *data, size_t resample, const double *weights, double *sum)
{
    (void)resample;
    const struct gains *gains = data;
    *sum = 0;
    for (size_t block = 0; block < gains->blocks; block++)
        *sum += weights[block] * gains->sums[block];
}

static double weighted_median(const double *values, const double *weights, size_t count)
{
    uint32_t *order = order_by(values, count);
    double left = gsl_stats_mean(weights, 1, count) * (double)count / 2;
    size_t at = 0;
    while ((left -= weights[order[at]]) > 0 && at + 1 < count)
        at++;
    double median = values[order[at]];
    free(order);
    return median;
}

enum loss { LOSS_ABSOLUTE, LOSS_SQUARED };

/* A paired test against the constant that suits these very jobs best. A model may know nothing but
 * how a burst's earlier jobs fared, so it must gain on the first jobs of submissions too. */
static bool gain_is_significant(const struct predictions *p, enum loss loss)
{
    struct time_blocks blocks;
    time_blocks_init(&blocks, p->data, p->jobs, p->count);
    double constant = loss == LOSS_SQUARED
                          ? gsl_stats_wmean(blocks.weights, 1, p->actual, 1, p->count)
                          : weighted_median(p->actual, blocks.weights, p->count);
    struct gains gains = {.blocks = blocks.count};
    double on_firsts = 0;
    for (size_t i = 0; i < p->count; i++) {
        double own = fabs(p->actual[i] - p->predicted[i]), other = fabs(p->actual[i] - constant);
        double gain = loss == LOSS_SQUARED ? other * other - own * own : other - own;
        gains.sums[blocks.of_job[i]] += blocks.weights[i] * gain;
        on_firsts += blocks.firsts[i] ? gain : 0;
    }
    struct random random = random_stream(p->data->context->seed, loss);
    struct confidence_interval interval;
    bootstrap_intervals(
        &(struct bootstrap){blocks.count, RESAMPLES, 1, SKILL_CONFIDENCE, sum_gains, &gains},
        &random, &interval);
    bool significant =
        blocks.submissions >= SKILL_MIN_SUBMISSIONS && interval.low > 0 && on_firsts > 0;
    time_blocks_release(&blocks);
    return significant;
}

bool explains_variance(const struct predictions *p)
{
    return p->count && r_squared(p->actual, p->predicted, p->count) >= SKILL_MIN_R2 &&
           gain_is_significant(p, LOSS_SQUARED);
}

bool beats_constants(const struct predictions *p, double baseline_error)
{
    double best = constant_error(p->actual, percentile_of(p->actual, p->count, 0.5), p->count);
    return mean_absolute_error(p->actual, p->predicted, p->count) <
               (1 - SKILL_MIN_GAIN) * lesser(baseline_error, best) &&
           gain_is_significant(p, LOSS_ABSOLUTE);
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
    uint32_t *scored = xmalloc(rows->count, sizeof(*scored));
    struct total squared = {0}, covered = {0};
    size_t jobs = 0;
    EACH (row, *rows) {
        double bound = backtest->bound[*row];
        scored[jobs] = backtest->jobs[*row];
        predicted[jobs] = backtest->predicted[*row];
        actual[jobs] = target_value(&backtest->target, backtest->jobs[*row]);
        errors[jobs] = fabs(predicted[jobs] - actual[jobs]);
        total_add(&squared, errors[jobs] * errors[jobs]);
        total_add(&covered, known(bound) ? actual[jobs] <= bound : MISSING);
        jobs += known(predicted[jobs]);
    }
    struct predictions predictions = {backtest->target.data, scored, actual, predicted, jobs};
    struct skill skill = {.jobs = jobs,
                          .median_error = percentile_of(errors, jobs, 0.5),
                          .mean_error = mean_absolute_error(actual, predicted, jobs),
                          .r2 = r_squared(actual, predicted, jobs),
                          .log_r2 = MISSING,
                          .coverage = total_mean(covered),
                          .auc = MISSING};
    if (backtest->target.kind == TARGET_FAILURE) {
        skill.error = total_mean(squared);
        for (size_t i = 0; i < jobs; i++)
            errors[i] *= errors[i];
        skill.trusted = explains_variance(&predictions);
        skill.auc = auc_of(actual, predicted, jobs);
    } else {
        for (size_t i = 0; i < jobs; i++) {
            actual[i] = log1p(actual[i]);
            predicted[i] = log1p(predicted[i]);
            errors[i] = fabs(predicted[i] - actual[i]);
        }
        skill.error = mean_absolute_error(actual, predicted, jobs);
        skill.log_r2 = r_squared(actual, predicted, jobs);
        skill.trusted = beats_constants(&predictions, baseline_error);
    }
    skill.trusted &= jobs >= SKILL_MIN_JOBS;
    struct time_blocks blocks;
    time_blocks_init(&blocks, predictions.data, scored, jobs);
    skill.error_interval =
        time_blocks_mean_interval(&blocks, errors, jobs, predictions.data->context->seed);
    time_blocks_release(&blocks);
    free(scored);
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
    errors[LEARNER_BOOSTING] *= 1 - LEARNER_MIN_GAIN;
    for (int learner = 0; learner < LEARNER_COUNT; learner++)
        if (known(errors[learner]) && (best == LEARNER_COUNT || errors[learner] < errors[best]))
            best = learner;
    return best;
}
