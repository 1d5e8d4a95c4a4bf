/* The simulated scheduler's one entry. */
#ifndef MODEL_REPLAY_SIM_EVALUATE_H
#define MODEL_REPLAY_SIM_EVALUATE_H

#include "model/replay/sim/workload.h"

/* What one job held of one node or pool. */
struct allocation {
    uint32_t job, unit;
    double from, to;
    union resources held;
};

struct evaluation {
    /* By job of the workload: */
    float *waits_s;          /* from eligible to start; missing for one that cannot run */
    float *requeued_waits_s; /* the same, after it was preempted and requeued */
    float *ran_s;            /* over all its attempts */
    float *lost_s;           /* the part of that which preemption threw away */
    double *starts; /* only with initial conditions: its first start, or missing if it had none */
    /* Within the workload's period: */
    double *busy_s;                       /* CPU-seconds by node or, with pools, by pool */
    double *partition_busy_s;             /* CPU-seconds by partition */
    double *boot_waits_s;                 /* of jobs for their nodes to power up, by partition */
    double *down_s;                       /* seconds out of service, by node */
    double *off_s;                        /* seconds powered down while in service, by node */
    ARRAY(struct allocation) allocations; /* only if the workload asks for them */
    bool cancelled;                       /* it stopped early, and every wait is missing */
};

/* Runs the workload on the cluster, which starts empty or in the initial conditions. It changes
 * neither, so any number of threads may call it at once. Unless `seed` is 0, each job's run time
 * moves at random by up to 1% or a second. If `cancel` is not null, another thread may set it to
 * stop the run. */
struct evaluation evaluate(const struct workload *workload, const struct cluster *cluster,
                           uint64_t seed, const _Atomic bool *cancel);
void evaluation_release(struct evaluation *evaluation);

#endif
