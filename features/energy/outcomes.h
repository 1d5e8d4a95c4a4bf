/* What each job's ending means: waste, or a failure in name only; and runs of failures in a row. */
#ifndef FEATURES_ENERGY_OUTCOMES_H
#define FEATURES_ENERGY_OUTCOMES_H

#include "base/data/dataset.h"
#include "base/util/numbering.h"

enum outcome {
    OUTCOME_OTHER, /* it never ran, or its state is not among waste.states */
    OUTCOME_WASTED,
    OUTCOME_EXCUSED, /* by the site file */
    OUTCOME_CHAINED, /* a timeout in what looks like a deliberate checkpoint chain */
};

/* Failures in a row of one user's jobs of one name. Members are indices of jobs. */
struct streak {
    bool is_chain;     /* a checkpoint chain; otherwise a resubmit loop */
    uint32_t attempts; /* jobs that were submitted together count as one */
    uint32_t first, last;
    uint32_t finisher; /* the completed job that ended it, or NO_INDEX */
};

struct outcomes {
    uint8_t *of_job;         /* enum outcome */
    uint32_t *streak_of_job; /* or NO_INDEX */
    ARRAY(struct streak) streaks;
};

/* Always from all jobs, so that no filter makes or breaks a streak. */
const struct outcomes *outcomes_of(const struct dataset *data);

/* The key of a job's family: its user and name, else its partition and request. */
uint64_t job_family(const struct job *job);

/* Slurm may lose the CPU time of steps that it kills, so only a job that ended by itself tells. */
static inline bool job_cpu_time_is_whole(const struct job *job)
{
    return job->state == STATE_COMPLETED || job->state == STATE_FAILED;
}

/* A job that failed or was stopped early may never have reached its peak of memory. */
static inline bool job_reached_its_peak(const struct job *job)
{
    return job->state == STATE_COMPLETED || job->state == STATE_TIMEOUT;
}

static inline bool job_is_named(const struct job *job)
{
    return job->user && job->name;
}

#endif
