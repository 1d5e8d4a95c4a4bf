#include "cluster/request.h"

double job_limit_s(const struct cluster *cluster, size_t index)
{
    const struct job *job = &cluster->data->jobs[index];
    const struct site_partition *stated = cluster_job_partition(cluster, index)->stated;
    double limit_s = or_else(job->timelimit_s, or_else(stated->default_time_s, stated->max_time_s));
    return greater(lesser(or_else(limit_s, 0), 365 * DAY_S), job_run_s(job));
}

size_t later_half_of(const struct dataset *data, struct index_list jobs)
{
    size_t lasting = 0, half = 0;
    EACH (job, jobs)
        lasting += job_run_s(&data->jobs[*job]) > 0;
    for (size_t seen = 0; seen < lasting / 2; half++)
        seen += job_run_s(&data->jobs[jobs.items[half]]) > 0;
    return half;
}

union resources node_offer(const struct cluster *cluster, const struct node *node,
                           const char *gpu_type)
{
    bool counted = node->mem_bytes > 0 && cluster->policy.schedules_memory > 0;
    return (union resources){.cpus = or_else(node->cpus, 0),
                             .gpus = node_gpus(node, gpu_type),
                             .mem_bytes = counted ? node->mem_bytes : INFINITY};
}

/* Slurm reads a&b|c from left to right. A node whose features are unknown suits any constraint, and
 * one with brackets or counts is not checked. */
static bool features_satisfy(const char *features, const char *constraint)
{
    const char *at = constraint;
    bool suits = true;
    if (!*features || strpbrk(at, "[(*"))
        return true;
    for (char joint = '&'; *at; joint = *at, at += *at != 0) {
        struct span feature = {at, strcspn(at, "&|,")};
        bool has = list_has(features, ',', feature);
        suits = joint == '|' ? suits || has : suits && has;
        at = span_end(feature);
    }
    return suits;
}

bool node_suits(const struct cluster *cluster, const struct node *node,
                const struct job_request *request)
{
    return (!request->constraints ||
            features_satisfy(node->features, dataset_name(cluster->data, request->constraints))) &&
           (!(request->amount.gpus > 0) || node_gpus(node, request_gpu_type(cluster, request)) > 0);
}

bool node_can_serve(const struct cluster *cluster, const struct node *node,
                    const struct job_request *request)
{
    union resources offer = node_offer(cluster, node, request_gpu_type(cluster, request));
    return node_suits(cluster, node, request) &&
           request_part(request, &request->amount, &offer).cpus > 0;
}

bool cluster_can_run(const struct cluster *cluster, const struct job_request *request)
{
    const struct partition *partition = &cluster->partitions.items[request->partition];
    if (!cluster->on_nodes) {
        for (enum pool_kind kind = 0; kind < POOL_KINDS; kind++)
            if (partition->pools[kind] != NO_INDEX &&
                request_draws(request, kind) > cluster->pools.items[partition->pools[kind]].size)
                return false;
        return true;
    }
    union resources found = {{0}};
    EACH (index, partition->nodes) {
        const struct node *node = &cluster->nodes.items[*index];
        union resources offer = partition_offer(
            partition, node, node_offer(cluster, node, request_gpu_type(cluster, request)), 0);
        if (node_suits(cluster, node, request) && request_gather(request, &offer, &found))
            return true;
    }
    return false;
}

/* The job did run, so if it fits no nodes, our picture of it is too strict. This gives up the least
 * certain parts of its request first. */
static void relax(const struct cluster *cluster, struct job_request *request)
{
    if (cluster_can_run(cluster, request))
        return;
    request->constraints = 0;
    if (!cluster_can_run(cluster, request))
        request->gpu_type = 0;
    if (!cluster_can_run(cluster, request) && request->amount.nodes > 1)
        request->spread = true;
    if (!cluster_can_run(cluster, request))
        request->amount.mem_bytes = 0;
    if (!cluster_can_run(cluster, request))
        request->spread = true;
    if (!cluster_can_run(cluster, request))
        request->amount.gpus = 0;
}

struct builder {
    const struct cluster *cluster;
    struct request_set *set;
    struct numbering requests, associations, counters;
};

static uint32_t add_request(struct builder *builder, const struct job *job, uint32_t partition)
{
    const struct cluster *cluster = builder->cluster;
    struct job_request request = {
        partition, .amount = {.cpus = greater(ceilf(job->cpus), 1), .nodes = 1, .jobs = 1}};
    union resources *amount = &request.amount;
    if (!cluster->textbook) {
        amount->gpus = greater(ceilf(job->gpus), 0);
        request.reservation = job->reservation;
    }
    uint64_t key =
        key_mix(key_mix(key_pair(partition, request.reservation), amount->cpus), amount->gpus);
    if (cluster->on_nodes) {
        request.spread = !known(job->nodes) || (job->nodes > job->nodes_req && !(job->gpus > 0));
        amount->nodes = request.spread ? 1 : lesser(greater(job->nodes, 1), amount->cpus);
        amount->mem_bytes = greater(job->mem_bytes, 0);
        /* A log that never shows a requested type may not record them, so its jobs keep theirs. */
        request.gpu_type = !(amount->gpus > 0)                             ? 0
                           : dataset_has(cluster->data, HAS(GPU_TYPE_REQ)) ? job->gpu_type_req
                                                                           : job->gpu_type;
        request.had_gpu_type = amount->gpus > 0 ? job->gpu_type : 0;
        request.exclusive = job->exclusive > 0;
        request.constraints = job->constraints;
        key = key_mix(key_mix(key, request.spread ? 0 : amount->nodes), amount->mem_bytes);
        key = key_mix(key_mix(key, request.gpu_type), request.constraints);
        key = key_mix(key_mix(key, request.had_gpu_type), request.exclusive);
    }
    uint32_t index = numbering_add(&builder->requests, key);
    if (index == builder->set->requests.count) {
        if (cluster->on_nodes && job_ran(job))
            relax(cluster, &request);
        PUSH(builder->set->requests, request);
    }
    return index;
}

/* In a log without users, each array stands for one user, and all the other jobs for one more. */
static uint32_t add_association(struct builder *builder, const struct job *job, uint32_t partition)
{
    double user = job->user ? job->user : -or_else(job_array_id(job), 0);
    uint64_t key = key_mix(key_mix(key_pair(job->account, job->qos), user), partition);
    uint32_t index = numbering_add(&builder->associations, key);
    if (index < builder->set->associations.count)
        return index;
    key = key_mix(job->cluster, user);
    uint32_t counter = numbering_add(&builder->counters, key);
    PUSH(builder->set->associations,
         (struct association){job->user, job->account, job->qos, partition, counter,
                              numbering_add(&builder->counters, key_mix(key, partition)),
                              user == 0});
    return index;
}

static void *build_set(const struct dataset *data, const void *cluster)
{
    struct request_set *set = xcalloc(1, sizeof(*set));
    struct builder builder = {.cluster = cluster, .set = set};
    double *ready = xmalloc(data->count, sizeof(*ready));
    set->request_of_job = xmalloc(data->count, sizeof(uint32_t));
    set->association_of_job = xmalloc(data->count, sizeof(uint32_t));
    /* Jobs that started come first, since they show that a request can run. */
    for (int started = 1; started >= 0; started--) {
        for (size_t i = 0; i < data->count; i++) {
            const struct job *job = &data->jobs[i];
            if (job_has_run_times(job) != started)
                continue;
            uint32_t partition = builder.cluster->record.partition_of_job[i];
            set->request_of_job[i] = add_request(&builder, job, partition);
            set->association_of_job[i] = add_association(&builder, job, partition);
            ready[i] = started ? job_ready(job) : MISSING;
            set->started.count += (size_t)started;
        }
    }
    set->started.items = order_by(ready, data->count);
    set->counters = builder.counters.count;
    free(ready);
    numbering_release(&builder.requests);
    numbering_release(&builder.associations);
    numbering_release(&builder.counters);
    return set;
}

static void free_set(void *result)
{
    struct request_set *set = result;
    free(set->requests.items);
    free(set->associations.items);
    free(set->request_of_job);
    free(set->association_of_job);
    free(set->started.items);
    free(set);
}

const struct request_set *request_set_of(const struct cluster *cluster)
{
    static const struct derivation derivation = {build_set, free_set};
    const struct dataset *data = cluster->data;
    return dataset_derived(data, &derivation, cluster->textbook,
                           cluster->textbook ? cluster_textbook(data) : cluster_of(data));
}
