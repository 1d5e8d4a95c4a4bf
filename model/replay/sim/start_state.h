/* A workload that starts at a moment of the log: with the jobs that were running on their nodes,
 * the jobs that were waiting at their ages, and the usage that counted toward fair share. */
#ifndef MODEL_REPLAY_SIM_START_STATE_H
#define MODEL_REPLAY_SIM_START_STATE_H

#include "model/replay/sim/workload.h"

/* An array with more waiting tasks than this has only so many of them simulated. */
enum { MOST_WAITING_TASKS = 100000 };

/* Whether a waiting job could be given to the simulator, and on what terms. */
enum readiness {
    READY,             /* it is eligible, or will be at a known time */
    READY_AFTER_OTHER, /* it depends on the jobs that it names */
    READY_AFTER_GUESS, /* it depends on some job, which is taken to be its user's last before it */
    NOT_READY,         /* it is held, or depends on a job that is */
    NOT_SIMULATED,     /* nothing is known of its partition */
};

/* It must not move. */
struct start_state {
    /* A record of several tasks is one job for each, in order. `run_s` is missing for a job that
     * had not ended when the log did, and the caller must set it. No job is awaited yet. */
    struct workload workload;
    /* The jobs that became eligible before the moment, in order, as if they were submitted anew. */
    ARRAY(struct sim_job) earlier;
    uint8_t *readiness;  /* by job of the dataset, for one that still waits at the log's end */
    uint32_t *waits_for; /* likewise: the last of the jobs that it depends on, or NO_INDEX */
    struct initial_conditions initial;
    struct relations relations;
};

/* The workload also has the jobs that the log shows arriving up to `until`. The cluster must have
 * one set of rules for all time. */
void start_state_init(struct start_state *state, const struct cluster *cluster, double moment,
                      double until);
void start_state_release(struct start_state *state);

static inline bool job_is_waiting(const struct job *job)
{
    return !job_ran(job) && !job_is_over(job);
}

#endif
