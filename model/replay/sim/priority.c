#include "model/replay/sim/priority.h"

struct decayed_usage {
    double cpus;     /* in use now */
    double mean, at; /* the decaying mean of that, and when it was last brought up to date */
};

void priorities_init(struct priorities *priorities, const struct workload *workload,
                     const struct cluster *cluster)
{
    uint32_t counters = request_set_of(cluster)->counters;
    *priorities = (struct priorities){workload,
                                      cluster,
                                      xcalloc(counters + 1, sizeof(struct decayed_usage)),
                                      counters,
                                      cluster_cpus(cluster),
                                      1,
                                      1};
    EACH (partition, cluster->partitions)
        priorities->top_partition_factor =
            greater(priorities->top_partition_factor, partition->factor);
    EACH (qos, cluster->qos_factors)
        priorities->top_qos_factor = greater(priorities->top_qos_factor, qos->factor);
}

void priorities_release(struct priorities *priorities)
{
    free(priorities->usage);
}

static double usage_of(struct priorities *priorities, uint32_t counter, double now)
{
    struct decayed_usage *usage = &priorities->usage[counter];
    if (now > usage->at) {
        double kept = exp2((usage->at - now) / priorities->cluster->policy.half_life_s);
        usage->mean = usage->mean * kept + usage->cpus * (1 - kept);
        usage->at = now;
    }
    return usage->mean;
}

void priorities_charge(struct priorities *priorities, const struct sim_job *job, double now,
                       int sign)
{
    const struct workload *workload = priorities->workload;
    const uint32_t counters[] = {priorities->everyone,
                                 workload->associations[job->association].overall[SCOPE_USER]};
    for (size_t i = 0; i < COUNT_OF(counters) && priorities->cluster->policy.fairshare > 0; i++) {
        usage_of(priorities, counters[i], now);
        priorities->usage[counters[i]].cpus += sign * sim_job_request(workload, job)->amount.cpus;
    }
}

/* Slurm's classic factor, 2^(-usage / share), with equal shares. It is 1 for a user who ran
 * nothing.
 */
static double fair_share(struct priorities *priorities, uint32_t user, double now)
{
    double all = usage_of(priorities, priorities->everyone, now);
    return all > 0
               ? exp2(-usage_of(priorities, user, now) / all * priorities->workload->active_users)
               : 1;
}

double priority_of(struct priorities *priorities, const struct sim_job *job, double age_s,
                   double now)
{
    const struct cluster *cluster = priorities->cluster;
    const struct policy *policy = &cluster->policy;
    const struct job_request *request = sim_job_request(priorities->workload, job);
    const struct association *association = &priorities->workload->associations[job->association];
    double size = request->amount.cpus / priorities->cpus;
    if (cluster->on_nodes && !request->spread)
        size = (size + request->amount.nodes / (double)cluster->nodes.count) / 2;
    double priority = policy->age * lesser(age_s / policy->max_age_s, 1) +
                      policy->size * (policy->favor_small > 0 ? 1 - size : size) +
                      policy->partition * cluster->partitions.items[request->partition].factor /
                          priorities->top_partition_factor +
                      policy->recorded * job->priority +
                      policy->expansion * greater(age_s, 0) / greater(job->limit_s, 10 * MINUTE_S);
    if (policy->fairshare > 0)
        priority +=
            policy->fairshare * fair_share(priorities, association->overall[SCOPE_USER], now);
    EACH (qos, cluster->qos_factors)
        if (qos->qos == association->qos)
            priority += policy->qos * qos->factor / priorities->top_qos_factor;
    return priority;
}
