/* What the models explain or forecast, and which jobs they learn it from. */
#ifndef MODEL_FORECAST_TARGETS_H
#define MODEL_FORECAST_TARGETS_H

#include "features/features.h"
#include "features/queue/sweep.h"
#include "model/learn/learner.h"

enum target {
    TARGET_WAIT,
    TARGET_COMPLETED_ENERGY,
    TARGET_FAILED_ENERGY,
    TARGET_ENERGY, /* of any job that ended */
    TARGET_WATTS,  /* a job's own, for each of its nodes */
    TARGET_FAILURE,
    TARGET_COUNT
};

/* A target in a dataset. */
struct aim {
    const struct dataset *data;
    enum target target;
    const struct job_energy *energies; /* if the target needs them */
};

struct aim aim_at(const struct dataset *data, enum target target);
/* Missing for a job that cannot teach it. Energy is the corrected figure, and never an estimate. */
double aim_value(const struct aim *aim, uint32_t job);
/* When the value became known. */
double aim_known(const struct aim *aim, uint32_t job);
/* Whether the job has a value that is booked within the window. */
bool aim_counts(const struct aim *aim, const struct selection *window, uint32_t job);
/* What a forecast of it goes by: only what is known at submission. */
struct feature_set aim_features(const struct aim *aim);
/* A lesson in the median, on those features. */
struct lesson aim_lesson(const struct aim *aim, const struct feature_set *set,
                         const struct matrix *x, const double *y);

/* Models work on ln(1 + value), or for failure on 0 and 1. */
static inline double target_scale(enum target target, double value)
{
    return target == TARGET_FAILURE ? value : log1p(value);
}

static inline double target_unscale(enum target target, double scaled)
{
    double value = target == TARGET_FAILURE ? (scaled > 1 ? 1 : scaled) : expm1(scaled);
    return value < 0 ? 0 : value;
}

/* The scaled values of some jobs, for the caller to free. */
double *aim_values(const struct aim *aim, const uint32_t *jobs, size_t count);

typedef ARRAY(uint32_t) job_indices;

/* Whether it came within a minute of the one before, from the same user to the same partition. */
bool job_follows(const struct dataset *data, const struct job *job, const struct job *before);
/* Up to `most` of the `usable` jobs, which are in order of arrival, from those whose values were
 * known before `cut`. It prefers recent jobs and thins long bursts. Nothing later bears on it. */
job_indices training_sample(const struct aim *aim, const job_indices *usable, double cut,
                            size_t most);
/* Keeps up to `most` jobs, evenly spaced. */
void indices_thin(job_indices *jobs, size_t most);

/* Features of the jobs of several lists, each worked out once. */
struct shared_rows {
    struct numbering rows; /* by job */
    job_indices jobs;
    struct matrix x; /* the caller fills it, for `jobs` */
};

void shared_rows_add(struct shared_rows *shared, const job_indices *jobs);
struct matrix shared_rows_of(const struct shared_rows *shared, const uint32_t *jobs, size_t count);
void shared_rows_release(struct shared_rows *shared);

#endif
