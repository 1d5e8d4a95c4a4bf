/* What users do: when an app submits, what it asks for, and how its jobs turn out. */
#ifndef GENERATOR_WORKLOAD_H
#define GENERATOR_WORKLOAD_H

#include "apps.h"
#include "rng.h"

#define NEVER INT64_MAX

/* When the app submits for the first time. */
int64_t workload_first_submit(struct rng *rng, const struct app *app);

/*
 * When it submits again, or NEVER. `now` is the moment of its last submission if its rhythm is
 * AT_RANDOM, and otherwise the end of its last job.
 */
int64_t workload_next_submit(struct rng *rng, const struct app *app, int64_t now);

/* Fill a zeroed job with the app's next request and the way it would run if all went well. */
void workload_describe(struct rng *rng, struct app *app, struct job *job);

/* Decide whether a job fails, and after how long, once its nodes are chosen. */
void workload_decide_fate(struct rng *rng, struct job *job);

/* Note a failure of the app, which keeps its next jobs from failing. */
void workload_note_failure(struct app *app);

#endif
