/* The running correction of a backtest of waits. A fold's model ages as the fold goes on, whereas
 * `predict` is fitted up to the moment that it is asked about. So at intervals a few more trees are
 * fitted to the model's errors on the fold's jobs so far, as far as those were known by then. */
#ifndef MODEL_FORECAST_CORRECTION_H
#define MODEL_FORECAST_CORRECTION_H

#include "model/forecast/targets.h"

/* Set `target`, and zero the rest, to start. */
struct correction {
    const struct target *target;
    job_indices jobs;
    ARRAY(float) rows; /* for each of those, its features and then the model's prediction */
};

/* For the fold's next jobs, which are in order of arrival, replaces the model's predictions by what
 * is to be added to them. Both are on the models' scale. */
void correction_next(struct correction *correction, const uint32_t *jobs, const struct matrix *x,
                     double *values);
void correction_release(struct correction *correction);

#endif
