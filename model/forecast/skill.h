/* Scores of predictions against what happened, and whether they amount to skill. */
#ifndef MODEL_FORECAST_SKILL_H
#define MODEL_FORECAST_SKILL_H

#include "model/forecast/backtest.h"
#include "model/stats/bootstrap.h"

/* Missing if the actual values never vary. */
double r_squared(const double *actual, const double *predicted, size_t count);
double mean_absolute_error(const double *actual, const double *predicted, size_t count);
/* The mean absolute error of predicting one constant for all. */
double constant_error(const double *actual, double constant, size_t count);

/* Predictions for later jobs, which are in order of time. */
struct predictions {
    const struct dataset *data;
    const uint32_t *jobs;
    const double *actual, *predicted;
    size_t count;
};

/* The two tests of skill. Each asks for a gain over the best constant that is large enough to
 * matter, and that holds over enough separate submissions not to be luck. */

/* By the squared error. */
bool explains_variance(const struct predictions *predictions);
/* By the mean absolute error, which must be below a baseline's too. Beating the baseline alone may
 * only show that the level has drifted. */
bool beats_constants(const struct predictions *predictions, double baseline_error);

struct skill {
    size_t jobs;
    double error; /* for failure the Brier score, and otherwise the log error:
                   * mean |ln(1 + predicted) - ln(1 + actual)| */
    struct confidence_interval error_interval;
    double median_error, mean_error; /* absolute, in the target's unit */
    double r2, log_r2;               /* of the values, and of ln(1 + value) */
    double coverage;                 /* the share within the bound */
    double auc;                      /* for failure */
    bool trusted;
};

/* Over some `rows` of the backtest. `baseline_error` is LEARNER_MEDIAN's on the same rows. */
struct skill backtest_skill(const struct backtest *backtest, const job_indices *rows,
                            double baseline_error);
/* The rows that stand for all partitions together. */
job_indices backtest_pooled_rows(const struct backtest *backtest);
/* The two slowest learners are compared on the wait and the energy alone. */
bool learner_is_compared(enum learner_kind learner, enum target_kind target);
/* The one with the least error in validation; LEARNER_COUNT if there are too few jobs to tell. */
enum learner_kind best_learner(const struct selection *selection, enum target_kind target);

#endif
