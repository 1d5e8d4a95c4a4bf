/* The machine as pools, for a log that does not say what its nodes are. */
#include "model/replay/build.h"

static uint32_t add_pool(struct plan *plan, struct numbering *pools, int kind, uint32_t of,
                         name_id cluster)
{
    uint32_t index = numbering_add(pools, key_pair((uint32_t)kind, of));
    if (index == plan->pools.count)
        PUSH(plan->pools, (struct pool){0, cluster, kind});
    return index;
}

/* Sizes each pool by the most that was in use at once. */
static void measure_pools(struct plan *plan)
{
    size_t count = plan->tasks.count;
    double *times = xmalloc(2 * count, sizeof(*times));
    double *used = xcalloc(plan->pools.count, sizeof(*used));
    for (size_t i = 0; i < count; i++) {
        times[count + i] = plan->data->jobs[plan->tasks.items[i].job].start;
        times[i] = times[count + i] + plan->tasks.items[i].run_s;
    }
    uint32_t *order = order_by(times, 2 * count);
    for (size_t i = 0; i < 2 * count; i++) {
        bool starts = order[i] >= count;
        const struct task *task = &plan->tasks.items[order[i] - (starts ? count : 0)];
        const struct shape *shape = &plan->shapes.items[task->shape];
        for (int k = 0; k < POOLS_PER_QUEUE; k++) {
            uint32_t pool = plan->queues.items[shape->queue].pools[k];
            if (pool == NO_INDEX)
                continue;
            used[pool] += starts ? shape_draws(shape, k) : -shape_draws(shape, k);
            double *size = &plan->pools.items[pool].size;
            *size = greater(*size, greater(used[pool], shape_draws(shape, k)));
        }
    }
    free(order);
    free(used);
    free(times);
}

void plan_add_pools(struct plan *plan, bool plain)
{
    const struct dataset *data = plan->data;
    struct numbering pools = {0};
    double stated = option_number(data, "MaxProcs", 0), widest = 0, clusters = 0;
    for (size_t i = 0; i < data->site.nodes.count && !site_option(&data->site, "MaxProcs"); i++)
        stated += or_else(data->site.nodes.items[i].cpus, 0);
    for (size_t i = 0; i < plan->shapes.count; i++) {
        const struct shape *shape = &plan->shapes.items[i];
        struct queue *queue = &plan->queues.items[shape->queue];
        widest = greater(widest, shape->cpus);
        queue->pools[POOL_CLUSTER] =
            add_pool(plan, &pools, POOL_CLUSTER, queue->cluster, queue->cluster);
        if (!plain && plan->queues.count > 1)
            queue->pools[POOL_OWN] = add_pool(plan, &pools, POOL_OWN, shape->queue, queue->cluster);
        if (shape->gpus > 0)
            queue->pools[POOL_GPUS] =
                add_pool(plan, &pools, POOL_GPUS, queue->cluster, queue->cluster);
    }
    numbering_release(&pools);
    measure_pools(plan);
    for (size_t i = 0; i < plan->pools.count; i++)
        clusters += plan->pools.items[i].kind == POOL_CLUSTER;
    for (size_t i = 0; i < plan->queues.count; i++) {
        uint32_t *own = &plan->queues.items[i].pools[POOL_OWN];
        double all = plan->pools.items[plan->queues.items[i].pools[POOL_CLUSTER]].size;
        if (*own != NO_INDEX && plan->pools.items[*own].size > 0.95 * all)
            *own = NO_INDEX;
    }
    /* A header that the log far exceeds counts something else, such as nodes. */
    struct pool *first = &plan->pools.items[0];
    if (clusters == 1 && stated > 0 && (plain || stated > 0.8 * first->size))
        first->size = greater(stated, widest);
    plan->node_cpus = round(ratio(stated, option_number(data, "MaxNodes", 0)));
    struct fraction each = {0};
    for (size_t i = 0; i < data->count && !(plan->node_cpus > 0); i++)
        if (data->jobs[i].nodes > 1)
            fraction_add(&each, data->jobs[i].cpus, data->jobs[i].nodes);
    plan->node_cpus = plan->node_cpus > 0 ? plan->node_cpus : round(fraction_value(each));
}
