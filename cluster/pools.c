/* The pools, for a log that does not say what its nodes are. */
#include "cluster/build.h"
#include "cluster/events.h"
#include "cluster/request.h"

/* A partition whose peak reached this share of its cluster's is taken to span the cluster. */
#define SPANNING_SHARE 0.95
/* A stated size below this share of the peak counts something other than CPUs, such as nodes. */
#define CREDIBLE_SHARE 0.8

/* The jobs that draw on one pool. */
struct members {
    index_array jobs;
    double widest; /* the largest request among them */
};

static uint32_t add_pool(struct cluster *cluster, struct numbering *numbers, enum pool_kind kind,
                         uint32_t owner)
{
    uint32_t index = numbering_add(numbers, key_pair(kind, owner));
    if (index == cluster->pools.count)
        PUSH(cluster->pools, (struct pool){kind, 0, BASIS_INFERRED});
    return index;
}

/* Makes the pools, and returns the members of each. */
static struct members *assign_jobs(struct cluster *cluster)
{
    struct members *members = xcalloc(POOL_KINDS * cluster->partitions.count, sizeof(*members));
    struct numbering numbers = {0};
    for (uint32_t i = 0; i < cluster->data->count; i++) {
        const struct job *job = &cluster->data->jobs[i];
        uint32_t index = cluster->record.partition_of_job[i];
        struct partition *partition = &cluster->partitions.items[index];
        const bool draws[POOL_KINDS] = {true, !cluster->textbook && cluster->used_partitions > 1,
                                        !cluster->textbook && job->gpus > 0};
        for (enum pool_kind kind = 0; kind < POOL_KINDS && job_is_placed(job); kind++) {
            if (!draws[kind])
                continue;
            if (partition->pools[kind] == NO_INDEX)
                partition->pools[kind] = add_pool(
                    cluster, &numbers, kind, kind == POOL_PARTITION ? index : partition->cluster);
            struct members *own = &members[partition->pools[kind]];
            own->widest = greater(own->widest, ceilf(kind == POOL_GPUS ? job->gpus : job->cpus));
            PUSH(own->jobs, i);
        }
    }
    numbering_release(&numbers);
    return members;
}

static double header_number(const struct dataset *data, const char *key, double fallback)
{
    const char *text = site_option(&data->site, key);
    double value;
    return text && span_number(span_of(text), &value) && value >= 0 ? value : fallback;
}

/* An SWF header's size, or the sum of the described nodes'; 0 if there is neither. */
static double stated_cpus(const struct cluster *cluster)
{
    double cpus = 0;
    EACH (node, cluster->data->site.nodes)
        if (node->exists != 0)
            cpus += or_else(node->cpus, 0);
    return header_number(cluster->data, "MaxProcs", cpus);
}

static double cpus_per_node(const struct cluster *cluster)
{
    const struct dataset *data = cluster->data;
    double stated = round(ratio(stated_cpus(cluster), header_number(data, "MaxNodes", 0)));
    struct fraction each = {0};
    for (size_t i = 0; i < data->count && !(stated > 0); i++)
        if (data->jobs[i].nodes > 1)
            fraction_add(&each, data->jobs[i].cpus, data->jobs[i].nodes);
    return stated > 0 ? stated : round(fraction_value(each));
}

void cluster_add_pools(struct cluster *cluster)
{
    struct members *members = assign_jobs(cluster);
    size_t clusters = 0;
    for (size_t i = 0; i < cluster->pools.count; i++) {
        struct pool *pool = &cluster->pools.items[i];
        union resources peak = peak_use(cluster, INDEX_LIST(members[i].jobs), false);
        pool->size = greater(pool->kind == POOL_GPUS ? peak.gpus : peak.cpus, members[i].widest);
        pool->basis = pool->size > 0 ? BASIS_INFERRED : BASIS_UNKNOWN;
        pool->size = greater(pool->size, 1);
        clusters += pool->kind == POOL_CLUSTER;
        free(members[i].jobs.items);
    }
    struct pool *pools = cluster->pools.items;
    EACH (partition, cluster->partitions) {
        uint32_t *own = &partition->pools[POOL_PARTITION];
        if (*own != NO_INDEX &&
            pools[*own].size > SPANNING_SHARE * pools[partition->pools[POOL_CLUSTER]].size)
            *own = NO_INDEX;
    }
    double stated = stated_cpus(cluster);
    if (clusters == 1 && stated > (cluster->textbook ? 0 : CREDIBLE_SHARE * pools[0].size))
        pools[0] = (struct pool){POOL_CLUSTER, greater(stated, members[0].widest), BASIS_STATED};
    cluster->cpus_per_node = cpus_per_node(cluster);
    free(members);
}
