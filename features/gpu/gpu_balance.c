#include "features/gpu/gpu_balance.h"

#include "cluster/events.h"

bool node_is_described_gpu_node(const struct node *node)
{
    return node_size_is_stated(node) && node->basis[RESOURCE_GPUS] == BASIS_STATED &&
           node->gpus > 0;
}

static double stated_mem_bytes(const struct node *node)
{
    return node->basis[RESOURCE_MEM] == BASIS_STATED ? node->mem_bytes : MISSING;
}

double job_balance(const struct dataset *data, const struct cluster *cluster, const struct job *job)
{
    struct index_list nodes = cluster_job_nodes(cluster, job_index(data, job));
    double cpus = 0, mem_bytes = 0, gpus = 0;
    for (size_t i = 0; i < nodes.count; i++) {
        const struct node *node = &cluster->nodes.items[nodes.items[i]];
        if (!node_is_described_gpu_node(node))
            return MISSING;
        cpus += node->cpus;
        mem_bytes += stated_mem_bytes(node);
        gpus += node->gpus;
    }
    return greater(ratio(job->cpus, cpus), ratio(job->mem_bytes, mem_bytes)) -
           ratio(job->gpus, gpus);
}

struct holder {
    uint32_t job;
    double cpus, mem_bytes, gpus; /* on this node */
    double excess;                /* of what ran out, over its share of the GPUs */
};

typedef ARRAY(struct holder) holder_list;

/* If the node has free GPUs but no CPU or memory left, divides those GPUs among the jobs that hold
 * more than their share. `stretch` has the node and the times. */
static void share_stranded(const struct node *node, holder_list *holders, struct stranding stretch,
                           struct strandings *strandings)
{
    double cpus = node->cpus, mem_bytes = stated_mem_bytes(node), gpus = node->gpus, excess = 0;
    for (size_t i = 0; i < holders->count; i++) {
        cpus -= or_else(holders->items[i].cpus, 0);
        mem_bytes -= or_else(holders->items[i].mem_bytes, 0);
        gpus -= holders->items[i].gpus;
    }
    if (!(gpus > 0) || !(cpus < 1 || mem_bytes < BYTES_PER_GB))
        return;
    EACH (holder, *holders) {
        double share = cpus < 1 ? holder->cpus / node->cpus : holder->mem_bytes / node->mem_bytes;
        excess += holder->excess = greater(share - holder->gpus / node->gpus, 0);
    }
    for (size_t i = 0; i < holders->count; i++) {
        stretch.job = holders->items[i].job;
        stretch.gpus = gpus * ratio(holders->items[i].excess, excess);
        if (stretch.gpus > 0)
            PUSH(strandings->all, stretch);
    }
}

static void sweep_node(const struct dataset *data, const struct cluster *cluster, uint32_t index,
                       struct strandings *strandings)
{
    const struct node *node = &cluster->nodes.items[index];
    job_events events = {0};
    holder_list holders = {0};
    job_events_of(data, node->jobs, &events);
    for (size_t i = 0; i + 1 < events.count; i++) {
        struct job_event event = events.items[i];
        const struct job *job = &data->jobs[event.job];
        if (event.sign > 0)
            PUSH(holders, (struct holder){event.job, per_node(cluster, event.job, job->cpus),
                                          per_node(cluster, event.job, job->mem_bytes),
                                          per_node(cluster, event.job, job->gpus), 0});
        for (size_t k = 0; event.sign < 0 && k < holders.count; k++)
            if (holders.items[k].job == event.job)
                holders.items[k] = holders.items[--holders.count];
        if (events.items[i + 1].time > event.time)
            share_stranded(node, &holders,
                           (struct stranding){0, index, event.time, events.items[i + 1].time, 0},
                           strandings);
    }
    free(events.items);
    free(holders.items);
}

static int by_job(const void *first, const void *second)
{
    const struct stranding *a = first, *b = second;
    if (a->job != b->job)
        return a->job < b->job ? -1 : 1;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    return (a->from > b->from) - (a->from < b->from);
}

static void *find_strandings(const struct dataset *data, const void *unused)
{
    (void)unused;
    const struct cluster *cluster = cluster_of(data);
    struct strandings *strandings = xcalloc(1, sizeof(*strandings));
    for (uint32_t i = 0; i < cluster->nodes.count; i++)
        if (node_is_described_gpu_node(&cluster->nodes.items[i]))
            sweep_node(data, cluster, i, strandings);
    if (strandings->all.count)
        qsort(strandings->all.items, strandings->all.count, sizeof(struct stranding), by_job);
    return strandings;
}

static void free_strandings(void *result)
{
    free(((struct strandings *)result)->all.items);
    free(result);
}

const struct strandings *strandings_of(const struct dataset *data)
{
    static const struct derivation derivation = {find_strandings, free_strandings};
    return dataset_derived(data, &derivation, 0, NULL);
}

double job_stranded_hours(const struct strandings *strandings, size_t job, uint32_t node,
                          double from, double to)
{
    const struct stranding *all = strandings->all.items;
    size_t low = 0;
    double seconds = 0;
    for (size_t high = strandings->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].job < job)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < strandings->all.count && all[low].job == job; low++)
        if (node == NO_INDEX || all[low].node == node)
            seconds += all[low].gpus * overlap(all[low].from, all[low].to, from, to);
    return seconds / HOUR_S;
}
