#include "cluster/idle.h"

void node_each_gap(const struct cluster *cluster, const struct node *node, struct interval window,
                   node_gap_fn *visit, void *context)
{
    enum { AHEAD = 16 };
    const struct job *jobs = cluster->data->jobs;
    window = node_present_within(node, window);
    double free_from = window.from;
    for (size_t i = 0; i < node->jobs.count; i++) {
        const struct job *job = &jobs[node->jobs.items[i]];
        if (i + AHEAD < node->jobs.count) {
            __builtin_prefetch(&jobs[node->jobs.items[i + AHEAD]].start);
            __builtin_prefetch(&jobs[node->jobs.items[i + AHEAD]].stop);
        }
        if (job->start >= window.to || free_from >= window.to)
            break;
        if (job->start > free_from)
            visit(context, node, (struct interval){free_from, job->start});
        free_from = greater(free_from, job->stop);
    }
    if (free_from < window.to)
        visit(context, node, (struct interval){free_from, window.to});
}

/* Until they are sorted, the times alternate between the start of an idle stretch and its end. */
static void add_gap(void *context, const struct node *node, struct interval gap)
{
    struct idle_time *idle = context;
    for (size_t i = 0; i <= node->down.count && gap.from < gap.to; i++) {
        struct interval down =
            i < node->down.count ? node->down.items[i] : (struct interval){gap.to, gap.to};
        if (down.from > gap.from) {
            PUSH(idle->times, gap.from);
            PUSH(idle->times, lesser(down.from, gap.to));
        }
        gap.from = greater(gap.from, down.to);
    }
}

void idle_time_measure(struct idle_time *idle, const struct cluster *cluster)
{
    RESERVE(idle->times, 1);
    EACH (node, idle->nodes)
        node_each_gap(cluster, &cluster->nodes.items[*node],
                      (struct interval){cluster->data->first, cluster->data->last}, add_gap, idle);
    size_t count = idle->times.count;
    uint32_t *order = order_by(idle->times.items, count);
    double *times = xmalloc(count, sizeof(*times)), idle_nodes = 0;
    idle->totals_s = xmalloc(count, sizeof(*idle->totals_s));
    for (size_t i = 0; i < count; i++) {
        times[i] = idle->times.items[order[i]];
        idle->totals_s[i] = i ? idle->totals_s[i - 1] + idle_nodes * (times[i] - times[i - 1]) : 0;
        idle_nodes += order[i] % 2 ? -1 : 1;
    }
    free(idle->times.items);
    idle->times.items = times;
    idle->times.capacity = count;
    free(order);
}

void idle_time_release(struct idle_time *idle)
{
    free(idle->nodes.items);
    free(idle->times.items);
    free(idle->totals_s);
}

static double idle_until_s(const struct idle_time *idle, double time)
{
    const double *times = idle->times.items, *totals = idle->totals_s;
    size_t next = count_below(times, idle->times.count, time);
    if (!next || next == idle->times.count)
        return next ? totals[next - 1] : 0;
    double idle_nodes = (totals[next] - totals[next - 1]) / (times[next] - times[next - 1]);
    return totals[next - 1] + idle_nodes * (time - times[next - 1]);
}

double idle_time_s(const struct idle_time *idle, struct interval period)
{
    return idle_until_s(idle, period.to) - idle_until_s(idle, period.from);
}

static void *build_sets(const struct dataset *data, const void *unused)
{
    (void)unused;
    const struct cluster *cluster = cluster_of(data);
    struct idle_sets *result = xcalloc(1, sizeof(*result));
    struct numbering numbers = {0};
    uint64_t *keys = xcalloc(cluster->nodes.count, sizeof(*keys)); /* of each node's partitions */
    EACH (partition, cluster->partitions)
        EACH (node, partition->nodes)
            keys[*node] = key_mix(keys[*node], partition->original + 1.0);
    for (uint32_t i = 0; i < cluster->nodes.count; i++) {
        uint32_t set = numbering_add(&numbers, keys[i]);
        if (set >= result->sets.count)
            PUSH(result->sets, (struct idle_time){.nodes = {0}});
        PUSH(result->sets.items[set].nodes, i);
    }
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
    for (size_t set = 0; set < result->sets.count; set++)
        idle_time_measure(&result->sets.items[set], cluster);
    EACH (partition, cluster->partitions) {
        index_array own = {0};
        EACH (node, partition->nodes) {
            uint32_t set = numbering_find(&numbers, keys[*node]);
            if (result->sets.items[set].nodes.items[0] == *node)
                PUSH(own, set);
        }
        PUSH(result->of_partition, own);
    }
    numbering_release(&numbers);
    free(keys);
    return result;
}

static void free_sets(void *result)
{
    struct idle_sets *sets = result;
    EACH (idle, sets->sets)
        idle_time_release(idle);
    EACH (own, sets->of_partition)
        free(own->items);
    free(sets->sets.items);
    free(sets->of_partition.items);
    free(sets);
}

const struct idle_sets *idle_sets_of(const struct dataset *data)
{
    static const struct derivation derivation = {build_sets, free_sets};
    return dataset_derived(data, &derivation, 0, NULL);
}

double node_awake_s(const struct node *node, struct interval period)
{
    return period.to - period.from - node_down_s(node, period.from, period.to) -
           node_asleep_s(node, period.from, period.to);
}

static void add_awake_time(void *sum, const struct node *node, struct interval gap)
{
    *(double *)sum += node_awake_s(node, gap);
}

double node_idle_awake_s(const struct cluster *cluster, const struct node *node,
                         struct interval window)
{
    double sum = 0;
    node_each_gap(cluster, node, window, add_awake_time, &sum);
    return sum;
}
