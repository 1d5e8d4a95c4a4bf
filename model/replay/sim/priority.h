/* A job's priority, as Slurm's multifactor plugin gives it. Private to the simulator. */
#ifndef MODEL_REPLAY_SIM_PRIORITY_H
#define MODEL_REPLAY_SIM_PRIORITY_H

#include "model/replay/sim/workload.h"

struct priorities {
    const struct workload *workload;
    const struct cluster *cluster;
    struct decayed_usage *usage; /* by counter, and a last for all users together */
    uint32_t everyone;           /* that last one */
    double cpus, top_partition_factor, top_qos_factor; /* by which the factors are normalised */
};

void priorities_init(struct priorities *priorities, const struct workload *workload,
                     const struct cluster *cluster);
void priorities_release(struct priorities *priorities);
/* Charges fair share for a job that starts (`sign` is 1) or ends (-1). */
void priorities_charge(struct priorities *priorities, const struct sim_job *job, double now,
                       int sign);
double priority_of(struct priorities *priorities, const struct sim_job *job, double age_s,
                   double now);

/* Whether the order of two waiting jobs can change as time passes. */
static inline bool priorities_change(const struct policy *policy)
{
    return policy->fairshare > 0 || policy->expansion > 0 ||
           (policy->age > 0 &&
            policy->size + policy->partition + policy->qos + policy->recorded > 0);
}

#endif
