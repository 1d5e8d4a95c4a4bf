/* Choosing resources for a job, as Slurm's select plugins do: on nodes, or in pools. The scheduler
 * itself decides only the order of the jobs. Private to the simulator. */
#ifndef MODEL_REPLAY_SIM_SELECTOR_H
#define MODEL_REPLAY_SIM_SELECTOR_H

#include "model/replay/sim/evaluate.h"

/* A job that the scheduler tries to start now. */
struct attempt {
    uint32_t job, request;
    double now, limit_s;
    /* Null if it can preempt nothing. Otherwise it gives a running job's place in the order of
     * preemption, or missing if this job may not preempt it. */
    double (*victim_order)(const void *context, const struct attempt *attempt, uint32_t victim);
    const void *context;
    uint32_t preemptor_kind; /* the same for attempts that may preempt the same jobs; or NO_INDEX */
};

struct selector {
    void *(*open)(const struct workload *workload, const struct cluster *cluster,
                  struct evaluation *result);
    void (*close)(void *state);
    /* The cluster's partitions or policy have changed. */
    void (*read_rules)(void *state);
    /* An outage begins (`sign` is 1) or ends (-1). */
    void (*apply_outage)(void *state, const struct outage *outage, int sign);
    /* Drops the reservations of the last pass, and frees the nodes that it withheld. */
    void (*begin_pass)(void *state);
    /* Whether any CPU is free for the partition, or for one that shares its hardware. */
    bool (*has_free_cpus)(void *state, uint32_t partition);
    /* Whether enough is free for the job, or can be preempted, ignoring reservations. */
    bool (*has_room)(void *state, const struct attempt *attempt);
    /* Whether it can start without delaying a reservation. `victims` gets the jobs to preempt
     * first. */
    bool (*select)(void *state, const struct attempt *attempt, index_array *victims);
    /* The same for a job that is running already, on these nodes. It takes what it can get there.
     */
    void (*select_recorded)(void *state, const struct attempt *attempt, struct index_list where);
    /* Starts the job on what `select` just found, once its victims are released. Returns a handle,
     * adds to `start` the time that its nodes take to boot, and sets `speed` to that of the
     * slowest. */
    uint32_t (*allocate)(void *state, const struct attempt *attempt, double *start, float *speed);
    /* The job ran until `until`. */
    void (*release)(void *state, uint32_t handle, double until, double now);
    /* Reserves the earliest resources for a job that cannot start now. False if there are none
     * within backfill's window. */
    bool (*reserve)(void *state, const struct attempt *attempt);
    /* Keeps a partition's resources from every later job of this pass. */
    void (*withhold)(void *state, uint32_t partition);
};

extern const struct selector pool_selector, node_selector;

static inline double expected_end(const struct policy *policy, double end)
{
    return policy->resolution_s > 0 ? ceil(end / policy->resolution_s) * policy->resolution_s : end;
}

#endif
