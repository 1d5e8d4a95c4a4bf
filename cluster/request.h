/* What jobs ask of the scheduler, whose they are, and the one test of whether a request fits. */
#ifndef CLUSTER_REQUEST_H
#define CLUSTER_REQUEST_H

#include "cluster/cluster.h"

struct job_request {
    uint32_t partition;
    name_id gpu_type;     /* that it must have, or 0 */
    name_id had_gpu_type; /* that it ran on, for billing and limits */
    name_id constraints, reservation;
    bool exclusive;         /* it asked for whole nodes */
    bool spread;            /* it takes CPUs wherever they are free, on any number of nodes */
    union resources amount; /* over all its nodes; `jobs` is 1 */
};

/* A user in an account, under a QOS, in a partition. */
struct association {
    name_id user, account, qos;
    uint32_t partition;
    /* Numbers for the user, in one series: over all partitions, and within this one. */
    uint32_t counter, partition_counter;
    bool unknown_user; /* it stands for many people, whom the log does not tell apart */
};

/* The distinct requests and associations of a dataset's jobs. */
struct request_set {
    ARRAY(struct job_request) requests;
    ARRAY(struct association) associations;
    uint32_t counters;
    uint32_t *request_of_job, *association_of_job;
    index_array started; /* the jobs with run times, in the order in which they became eligible */
};

/* The same for a cluster and for all its copies. It lasts as long as the dataset. */
const struct request_set *request_set_of(const struct cluster *cluster);

/* Whether the log tells when the job joined the queue, started and ended. */
static inline bool job_has_run_times(const struct job *job)
{
    return job_is_placed(job) && known(job_ready(job)) && job->stop - job->start < LAST_INSTANT;
}

static inline double job_run_s(const struct job *job)
{
    return or_else(job_held_s(job), job->stop - job->start);
}

/* Its time limit, or its partition's default; never less than its run time. */
double job_limit_s(const struct cluster *cluster, size_t job);
/* Where the later half begins, among the listed jobs that ran for some time. Settings are fitted on
 * the earlier half, so that the later half can test them. */
size_t later_half_of(const struct dataset *data, struct index_list jobs);

/* The type of GPU that serves the request. A job that had whole cards may not fit a slice of one.
 */
static inline const char *request_gpu_type(const struct cluster *cluster,
                                           const struct job_request *request)
{
    bool had_whole = request->had_gpu_type &&
                     !gpu_type_is_slice(dataset_name(cluster->data, request->had_gpu_type));
    return !request->gpu_type && had_whole ? ANY_WHOLE_GPU
                                           : dataset_name(cluster->data, request->gpu_type);
}

/* What the scheduler can allocate on an empty node, counting the GPUs of the request's type. Memory
 * is INFINITY where it is unknown or not scheduled. */
union resources node_offer(const struct cluster *cluster, const struct node *node,
                           const char *gpu_type);
/* What of that, or of what is `free` on the node, one job of the partition may take. `held_cpus` is
 * what the partition's jobs have of it already. */
static inline union resources partition_offer(const struct partition *partition,
                                              const struct node *node, union resources free,
                                              double held_cpus)
{
    const double rounding = 1e-6; /* an oversubscribed job holds a fraction of each CPU */
    free.cpus = lesser(floor(free.cpus * partition->policy.jobs_per_cpu + rounding),
                       lesser(node->cpus, partition->policy.cpus_per_node - held_cpus));
    return free;
}

/* Whether the node has the features and the type of GPU that the request asks for. */
bool node_suits(const struct cluster *cluster, const struct node *node,
                const struct job_request *request);

/* The part of a request that a node can take, given what is `free` on it and what the request still
 * `lacks`. The part has no CPUs if the node is of no use. */
static inline union resources request_part(const struct job_request *request,
                                           const union resources *lacks,
                                           const union resources *free)
{
    union resources part = {.nodes = 1};
    if (request->spread) {
        double each_bytes = request->amount.mem_bytes / request->amount.cpus;
        part.cpus = lesser(floor(lesser(free->cpus, free->mem_bytes / each_bytes)),
                           greater(lacks->cpus, 1));
        part.gpus = lesser(free->gpus, lacks->gpus);
        part.mem_bytes = floor(part.cpus * each_bytes);
        return part.cpus >= 1 && (lacks->cpus > 0 || part.gpus > 0) ? part : (union resources){{0}};
    }
    part.cpus = ceil(lacks->cpus / lacks->nodes);
    part.gpus = ceil(lacks->gpus / lacks->nodes);
    part.mem_bytes = ceil(request->amount.mem_bytes / request->amount.nodes);
    bool fits =
        free->cpus >= part.cpus && free->gpus >= part.gpus && free->mem_bytes >= part.mem_bytes;
    return fits ? part : (union resources){{0}};
}

/* Adds to `found` what a node with `free` could give the request, and returns whether that is now
 * enough. Each node must have room for the largest part, so their order does not matter. */
static inline bool request_gather(const struct job_request *request, const union resources *free,
                                  union resources *found)
{
    union resources part = request_part(request, &request->amount, free);
    resources_add(found, &part, 1);
    return request->spread
               ? found->cpus >= request->amount.cpus && found->gpus >= request->amount.gpus
               : found->nodes >= request->amount.nodes;
}

/* What a request draws from a pool of this kind. */
static inline double request_draws(const struct job_request *request, enum pool_kind kind)
{
    return kind == POOL_GPUS ? request->amount.gpus : request->amount.cpus;
}

/* Whether the node, when empty, could take a part of the request. */
bool node_can_serve(const struct cluster *cluster, const struct node *node,
                    const struct job_request *request);
/* Whether the request could start if nothing else ran, limits aside. */
bool cluster_can_run(const struct cluster *cluster, const struct job_request *request);

#endif
