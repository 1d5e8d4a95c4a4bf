/* Forecasts of jobs that the model never saw. In order of arrival, the later half of the window's
 * jobs is the test, in five folds; a fold's model learns only from what was known before it. */
#ifndef MODEL_FORECAST_BACKTEST_H
#define MODEL_FORECAST_BACKTEST_H

#include "model/forecast/panel.h"

enum backtest_kind {
    BACKTEST_WHOLE,  /* every selected test job */
    BACKTEST_SAMPLE, /* the same in a small log; otherwise a sample, with a smaller training set */
    BACKTEST_TRIAL,  /* the last fifth of the earlier half: for choosing a learner without the test
                      */
};

struct backtest {
    const uint32_t *jobs; /* in order of arrival */
    size_t count;
    size_t tested;             /* how many jobs they stand for */
    const struct panel *panel; /* that they were sampled from, or null */
    /* In the target's own unit; missing where nothing was known before the fold. */
    float *predicted;
    float *bound; /* meant to cover 90%; missing for failure, and in a trial */
};

const struct backtest *backtest_of(const struct selection *selection, enum target target,
                                   enum learner_kind learner, enum backtest_kind kind);

/* How well some forecasts did. */
struct skill {
    size_t jobs;
    double log_error;                /* mean |ln(1 + predicted) - ln(1 + actual)| */
    double hindsight_error;          /* the same for the best constant: these jobs' own median */
    double median_error, mean_error; /* absolute, in the target's unit */
    double r2, log_r2;               /* of the values, and of ln(1 + value) */
    double coverage;                 /* the share within the bound */
    double brier, auc;               /* for failure */
};

/* Over the backtest's jobs at these places. */
struct skill backtest_skill(const struct backtest *backtest, const struct aim *aim,
                            const uint32_t *places, size_t count);
/* The error by which learners are compared. */
static inline double skill_error(const struct skill *skill, enum target target)
{
    return target == TARGET_FAILURE ? skill->brier : skill->log_error;
}

#endif
