/* The quantities that the models explain or forecast, and the choice of jobs to train on. */
#ifndef MODEL_FORECAST_TARGETS_H
#define MODEL_FORECAST_TARGETS_H

#include "features/features.h"
#include "model/learn/learner.h"

enum target_kind {
    TARGET_WAIT,
    TARGET_COMPLETED_ENERGY,
    TARGET_FAILED_ENERGY,
    TARGET_ENERGY, /* of any job that ended */
    TARGET_WATTS,  /* a job's own, for each of its nodes */
    TARGET_FAILURE,
    TARGET_COUNT
};

struct target {
    const struct dataset *data;
    enum target_kind kind;
    const struct job_energy *energies; /* if the kind needs them */
};

struct target target_of(const struct dataset *data, enum target_kind kind);
/* Missing for a job that has none. Energy is the corrected reading, and never an estimate. */
double target_value(const struct target *target, uint32_t job);
/* When the value became known. */
double target_known_at(const struct target *target, uint32_t job);
/* Whether the job has a value that is booked within the selection's window. */
bool target_in_window(const struct target *target, const struct selection *selection, uint32_t job);
/* The features from which it is forecast: only ones that are known at submission. */
struct feature_set target_features(const struct target *target);
/* The jobs' features and target values. Models work on ln(1 + value), or for failure on 0 and 1. */
struct examples target_examples(const struct target *target, const struct feature_cache *cache,
                                const struct feature_set *set, const uint32_t *jobs, size_t count);
/* From the models' scale back to the target's unit. */
double target_unscale(const struct target *target, double scaled);

/* A bound on the wait is calibrated apart for each class of predicted wait: under a minute, an hour
 * or a day, and longer. */
enum { WAIT_CLASSES = 4 };

static inline int wait_class(double predicted_s)
{
    return (predicted_s >= MINUTE_S) + (predicted_s >= HOUR_S) + (predicted_s >= DAY_S);
}

/* The share of a class that its bound aims to cover. */
double class_coverage(int class);
/* A model's bound before it is calibrated. All three are on the models' scale. */
double bound_above_median(double bound, double median, int class);

enum { TRAINING_LOOK_BACK = 10 };

/* Up to `most` of the `usable` jobs, which are in order of arrival, from those whose values were
 * known before `cut`. It prefers recent jobs and thins long bursts. Nothing later affects it. */
job_indices training_sample(const struct target *target, const job_indices *usable, double cut,
                            size_t most);
/* Up to `most` of the jobs, evenly spaced, as a new list. */
job_indices evenly_spaced(const uint32_t *jobs, size_t count, size_t most);

#endif
