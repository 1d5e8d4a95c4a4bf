/* What a simulated cluster had and used: CPUs, their time, and energy. */
#ifndef MODEL_REPLAY_EXPERIMENT_RESOURCE_USE_H
#define MODEL_REPLAY_EXPERIMENT_RESOURCE_USE_H

#include "model/replay/sim/evaluate.h"

/* Of one partition, or of all. */
struct resource_use {
    double cpus;        /* their mean number over the period */
    double busy_s;      /* CPU-seconds of every job on its nodes */
    double joules;      /* its jobs' above idle power, and its part of its nodes' idle power */
    double lost_s;      /* CPU-seconds of its jobs that preemption threw away */
    double boot_wait_s; /* that its jobs waited for their nodes to be powered up */
};

/* The figures of energy that no scenario changes. */
struct energy_baseline {
    double *idle_w;   /* by node */
    double *active_j; /* by a job's first attempt in the dataset: their energy above idle power,
                         within the period */
};

void energy_baseline_init(struct energy_baseline *baseline, const struct workload *workload,
                          const struct cluster *cluster);
void energy_baseline_release(struct energy_baseline *baseline);

/* Both return an entry for each of the log's partitions and a last for all, for the caller to free.
 */
struct resource_use *simulated_use(const struct workload *workload, const struct cluster *cluster,
                                   const struct evaluation *result,
                                   const struct energy_baseline *baseline);
/* The CPUs and CPU time of the log itself, counted in the same way. */
struct resource_use *recorded_use(const struct workload *workload, const struct cluster *cluster);

#endif
