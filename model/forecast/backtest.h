/* Forecasts of jobs that the model never saw. In order of arrival, the later half of the window's
 * jobs is the test set, in five folds; a fold's model learns only from what was known before it. */
#ifndef MODEL_FORECAST_BACKTEST_H
#define MODEL_FORECAST_BACKTEST_H

#include "model/forecast/job_sample.h"

enum backtest_kind {
    BACKTEST_FULL,   /* every selected test job */
    BACKTEST_SAMPLE, /* the same in a small log; otherwise a sample, with a smaller training set */
    BACKTEST_VALIDATION, /* the last fifth of the earlier half, by which a learner is chosen */
};

struct backtest {
    struct target target;
    const uint32_t *jobs; /* in order of arrival */
    size_t count;
    size_t tested;                   /* how many jobs they stand for */
    const struct job_sample *sample; /* that they are from, or null */
    /* In the target's own unit; missing where nothing was known before the fold. */
    float *predicted;
    float *bound; /* meant to cover BOUND_COVERAGE; missing for failure, and in validation */
};

const struct backtest *backtest_of(const struct selection *selection, enum target_kind target,
                                   enum learner_kind learner, enum backtest_kind kind);

#endif
