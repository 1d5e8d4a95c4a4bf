#include "model/replay/plan.h"

static void *duplicate(const void *items, size_t count, size_t size)
{
    void *copy = xmalloc(count, size);
    if (count)
        memcpy(copy, items, count * size);
    return copy;
}

#define OWN(array)                                                                    \
    ((array).items = duplicate((array).items, (array).count, sizeof(*(array).items)), \
     (array).capacity = (array).count)

void plan_copy(struct plan *to, const struct plan *from)
{
    *to = *from;
    OWN(to->tasks);
    OWN(to->shapes);
    OWN(to->owners);
    OWN(to->queues);
    OWN(to->hosts);
    OWN(to->pools);
    OWN(to->closures);
    OWN(to->stops);
    OWN(to->caps);
    OWN(to->qos_factors);
    for (size_t i = 0; i < to->queues.count; i++)
        OWN(to->queues.items[i].hosts);
}

void plan_release(struct plan *plan)
{
    for (size_t i = 0; i < plan->queues.count; i++)
        free(plan->queues.items[i].hosts.items);
    free(plan->tasks.items);
    free(plan->shapes.items);
    free(plan->owners.items);
    free(plan->queues.items);
    free(plan->hosts.items);
    free(plan->pools.items);
    free(plan->closures.items);
    free(plan->stops.items);
    free(plan->caps.items);
    free(plan->qos_factors.items);
    *plan = (struct plan){0};
}

void plan_narrow(struct plan *plan, double from, double to)
{
    plan->from = greater(plan->from, from);
    plan->to = greater(lesser(plan->to, to), plan->from);
    for (struct host *host = plan->hosts.items; host < plan->hosts.items + plan->hosts.count;
         host++) {
        host->from = greater(host->from, plan->from);
        host->to = lesser(host->to, plan->to);
    }
}

void plan_sort(struct plan *plan)
{
    size_t count = plan->tasks.count, rising = 1;
    while (rising < count && plan->tasks.items[rising - 1].ready <= plan->tasks.items[rising].ready)
        rising++;
    if (rising >= count)
        return;
    double *keys = xmalloc(count, sizeof(*keys));
    for (size_t i = 0; i < count; i++)
        keys[i] = plan->tasks.items[i].ready;
    uint32_t *order = order_by(keys, count);
    struct task *sorted = xmalloc(count, sizeof(*sorted));
    for (size_t i = 0; i < count; i++)
        sorted[i] = plan->tasks.items[order[i]];
    free(plan->tasks.items);
    plan->tasks.items = sorted;
    plan->tasks.capacity = count;
    free(order);
    free(keys);
}

struct limits limits_none(void)
{
    struct limits limits;
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        for (int resource = 0; resource < RESOURCE_COUNT; resource++)
            limits.most[scope][resource] = INFINITY;
    return limits;
}

double host_gpus(const struct host *host, const char *type)
{
    double count = 0;
    for (int k = 0; k < GPU_KINDS_PER_NODE && host->gpus[k].type; k++)
        count += gpu_kind_serves(&host->gpus[k], type) ? host->gpus[k].count : 0;
    return count;
}

bool host_suits(const struct plan *plan, const struct host *host, const struct shape *shape)
{
    return features_satisfy(host->features, dataset_name(plan->data, shape->constraints));
}

double host_takes(const struct plan *plan, const struct host *host, const struct shape *shape)
{
    if (!host_suits(plan, host, shape))
        return 0;
    double gpus = host_gpus(host, dataset_name(plan->data, shape->gpu_type));
    if (shape->spread)
        return shape->gpus > 0 && !(gpus > 0)
                   ? 0
                   : floor(lesser(host->cpus, host->mem_bytes / (shape->mem_bytes / shape->cpus)));
    double cpus = ceilf(shape->cpus / shape->nodes);
    bool fits = host->cpus >= cpus && host->mem_bytes >= ceil(shape->mem_bytes / shape->nodes) &&
                gpus >= ceilf(shape->gpus / shape->nodes);
    return fits ? cpus : 0;
}

bool shape_can_run(const struct plan *plan, const struct shape *shape)
{
    const struct queue *queue = &plan->queues.items[shape->queue];
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        for (int r = 0; r < RESOURCE_COUNT; r++)
            if (shape_amount(shape, r) >
                lesser(plan->limits.most[scope][r], queue->limits.most[scope][r]))
                return false;
    if (!plan->hosts.count) {
        for (int k = 0; k < POOLS_PER_QUEUE; k++)
            if (queue->pools[k] != NO_INDEX &&
                shape_draws(shape, k) > plan->pools.items[queue->pools[k]].size)
                return false;
        return true;
    }
    double cpus = 0, gpus = 0, hosts = 0;
    for (size_t i = 0; i < queue->hosts.count; i++) {
        const struct host *host = &plan->hosts.items[queue->hosts.items[i]];
        double takes = host_takes(plan, host, shape);
        cpus += takes;
        hosts += takes > 0;
        gpus += takes > 0 ? host_gpus(host, dataset_name(plan->data, shape->gpu_type)) : 0;
        if (shape->spread ? cpus >= shape->cpus && gpus >= shape->gpus : hosts >= shape->nodes)
            return true;
    }
    return false;
}

double plan_cpus(const struct plan *plan)
{
    double cpus = 0;
    for (size_t i = 0; i < plan->hosts.count; i++)
        cpus += plan->hosts.items[i].cpus;
    for (size_t i = 0; i < plan->pools.count; i++)
        cpus += plan->pools.items[i].kind == POOL_CLUSTER ? plan->pools.items[i].size : 0;
    return cpus;
}

double queue_cpus(const struct plan *plan, const struct queue *queue)
{
    double cpus = 0;
    for (size_t i = 0; i < queue->hosts.count; i++)
        cpus += plan->hosts.items[queue->hosts.items[i]].cpus;
    if (plan->hosts.count)
        return cpus;
    uint32_t own = queue->pools[POOL_OWN];
    return lesser(plan->pools.items[queue->pools[POOL_CLUSTER]].size,
                  own == NO_INDEX ? MISSING : plan->pools.items[own].size);
}
