/* A job's priority, as Slurm's multifactor plugin gives it. */
#ifndef MODEL_REPLAY_SIM_PRIORITY_H
#define MODEL_REPLAY_SIM_PRIORITY_H

#include "model/replay/sim/fair_share.h"
#include "model/replay/sim/workload.h"

struct priorities {
    const struct workload *workload;
    const struct cluster *cluster;
    struct fair_share share;
    bool uses_share; /* fair share has a weight, now or under the rules of some date */
    /* The parts that depend on the rules alone. Each is missing until it is first wanted. */
    struct request_priority *of_request;
    struct association_priority *of_association;
    double cpus, nodes;                             /* of the cluster */
    double top_partition, top_qos, top_association; /* by which those factors are divided */
};

/* The cluster is read again by priorities_read_rules, after its rules change. */
void priorities_init(struct priorities *priorities, const struct workload *workload,
                     const struct cluster *cluster, double now);
void priorities_read_rules(struct priorities *priorities);
void priorities_release(struct priorities *priorities);
/* What a job is charged toward fair share for each second that it runs. */
double priorities_rate(struct priorities *priorities, uint32_t association, uint32_t request);
/* Adds that to an association's charges; a negative rate takes it off. */
void priorities_charge(struct priorities *priorities, uint32_t association, double rate,
                       double now);
/* Works out fair share anew. */
void priorities_update(struct priorities *priorities, double now);
/* With fair share as of the last update. `request` is the job's own, or one of its alternatives. */
double priority_of(struct priorities *priorities, const struct sim_job *job, uint32_t request,
                   double age_s);
/* Whether the order of two waiting jobs can change as time passes. */
bool priorities_change(const struct policy *policy);

#endif
