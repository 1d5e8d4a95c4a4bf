/* Choosing resources for a job, as Slurm's select plugins do: on nodes, or in pools. The scheduler
 * itself decides only the order of the jobs. Private to the simulator. */
#ifndef MODEL_REPLAY_SIM_SELECTOR_H
#define MODEL_REPLAY_SIM_SELECTOR_H

#include "model/replay/sim/evaluate.h"

/* A job that the scheduler tries to start now. */
struct attempt {
    uint32_t job, request;
    double now, run_s, limit_s;
};

struct selector {
    void *(*open)(const struct workload *workload, const struct cluster *cluster,
                  struct evaluation *result);
    void (*close)(void *state);
    /* An outage begins (`sign` is 1) or ends (-1). */
    void (*apply_outage)(void *state, const struct outage *outage, int sign);
    /* Drops the reservations of the last pass. */
    void (*begin_pass)(void *state);
    /* Whether any CPU is free for the partition. */
    bool (*has_free_cpus)(void *state, uint32_t partition);
    /* Whether enough is free for the job, ignoring reservations. */
    bool (*has_room)(void *state, const struct attempt *attempt);
    /* Reserves the earliest resources for a job that cannot start now. */
    void (*reserve)(void *state, const struct attempt *attempt);
    /* Starts a job that has room, and returns a handle and how long its nodes take to boot. Returns
     * NO_INDEX if the job would delay a reservation. */
    uint32_t (*allocate)(void *state, const struct attempt *attempt, double *delay_s);
    void (*release)(void *state, uint32_t handle, double now);
};

extern const struct selector pool_selector, node_selector;

static inline double expected_end(const struct policy *policy, double end)
{
    return policy->resolution_s > 0 ? ceil(end / policy->resolution_s) * policy->resolution_s : end;
}

#endif
