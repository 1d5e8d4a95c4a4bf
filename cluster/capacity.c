#include "cluster/capacity.h"

#include "base/text/hostlist.h"
#include "cluster/events.h"

double cluster_cpus(const struct cluster *cluster)
{
    double cpus = 0;
    EACH (node, cluster->nodes)
        cpus += cluster->on_nodes ? or_else(node->cpus, 0) : 0;
    EACH (pool, cluster->pools)
        cpus += pool->kind == POOL_CLUSTER ? pool->size : 0;
    return cpus;
}

double partition_cpus(const struct cluster *cluster, const struct partition *partition)
{
    double cpus = cluster->on_nodes ? 0 : MISSING;
    EACH (node, partition->nodes)
        cpus += or_else(cluster->nodes.items[*node].cpus, 0);
    for (int kind = POOL_CLUSTER; kind <= POOL_PARTITION; kind++)
        if (partition->pools[kind] != NO_INDEX)
            cpus = lesser(cpus, cluster->pools.items[partition->pools[kind]].size);
    return cpus;
}

bool partitions_overlap(const struct cluster *cluster, const struct partition *a,
                        const struct partition *b)
{
    if (!cluster->on_nodes)
        return a->pools[POOL_CLUSTER] == b->pools[POOL_CLUSTER];
    bool *in_a = xcalloc(cluster->nodes.count, sizeof(*in_a)), shared = false;
    EACH (node, a->nodes)
        in_a[*node] = true;
    EACH (node, b->nodes)
        shared |= in_a[*node];
    free(in_a);
    return shared;
}

bool cluster_size_is_inferred(const struct cluster *cluster)
{
    bool inferred = false;
    EACH (node, cluster->nodes)
        inferred |= cluster->on_nodes && node->basis[RESOURCE_CPUS] == BASIS_INFERRED;
    EACH (pool, cluster->pools)
        inferred |= pool->kind != POOL_GPUS && pool->basis != BASIS_STATED;
    return inferred;
}

static bool part_has(struct cluster_part part, const struct partition *partition)
{
    return (!part.partitions || part.partitions[partition->name]) &&
           (!part.clusters || part.clusters[partition->cluster]);
}

static void choose_nodes(struct capacity *capacity, const struct cluster *cluster,
                         struct cluster_part part)
{
    bool *marks = xcalloc(cluster->nodes.count, sizeof(*marks));
    EACH (partition, cluster->partitions)
        if (part_has(part, partition))
            EACH (node, partition->nodes)
                marks[*node] = true;
    for (uint32_t i = 0; i < cluster->nodes.count; i++)
        if ((!part.partitions || marks[i]) &&
            (!part.clusters || part.clusters[cluster->nodes.items[i].cluster]))
            PUSH(capacity->nodes, i);
    for (uint32_t i = 0; i < cluster->data->count; i++)
        if (cluster->record.list_of_job[i] == NO_INDEX &&
            part_has(part, cluster_job_partition(cluster, i)) &&
            job_is_placed(&cluster->data->jobs[i]))
            PUSH(capacity->jobs_without_nodes, i);
    free(marks);
}

static void add_size(struct capacity *capacity, enum resource resource, double size,
                     enum basis basis)
{
    capacity->size.of[resource] = add_known(capacity->size.of[resource], size);
    if (known(size) && capacity->basis[resource] != BASIS_INFERRED)
        capacity->basis[resource] = size > 0 ? basis : BASIS_STATED;
}

/* Adds a cluster's share of the capacity, if none of the nodes is known to be that cluster's. It is
 * the most that the jobs held at once, or all the cluster's CPUs if some of the jobs could use them
 * all. */
static void add_without_nodes(struct capacity *capacity, const struct cluster *cluster,
                              name_id cluster_id, bool every_partition)
{
    EACH (node, capacity->nodes)
        if (cluster->nodes.items[*node].cluster == cluster_id ||
            !cluster->nodes.items[*node].cluster)
            return;
    index_array jobs = {0};
    const struct pool *whole = NULL;
    EACH (job, capacity->jobs_without_nodes) {
        const struct partition *partition = cluster_job_partition(cluster, *job);
        if (partition->cluster != cluster_id)
            continue;
        PUSH(jobs, *job);
        if (!cluster->on_nodes && (every_partition || partition->pools[POOL_PARTITION] == NO_INDEX))
            whole = &cluster->pools.items[partition->pools[POOL_CLUSTER]];
    }
    union resources peak = peak_use(cluster, INDEX_LIST(jobs), false);
    bool has_whole = whole && whole->basis != BASIS_UNKNOWN;
    add_size(capacity, RESOURCE_CPUS, has_whole ? whole->size : peak.cpus,
             has_whole ? whole->basis : BASIS_INFERRED);
    add_size(capacity, RESOURCE_GPUS, peak.gpus, BASIS_INFERRED);
    add_size(capacity, RESOURCE_MEM, peak.mem_bytes, BASIS_INFERRED);
    free(jobs.items);
}

void capacity_init(struct capacity *capacity, const struct cluster *cluster,
                   struct cluster_part part)
{
    *capacity = (struct capacity){.size = {{MISSING, MISSING, MISSING, MISSING, MISSING}}};
    if (part.node != NO_INDEX)
        PUSH(capacity->nodes, part.node);
    else
        choose_nodes(capacity, cluster, part);
    EACH (index, capacity->nodes) {
        const struct node *node = &cluster->nodes.items[*index];
        add_size(capacity, RESOURCE_CPUS, node->cpus, node->basis[RESOURCE_CPUS]);
        add_size(capacity, RESOURCE_GPUS, node->gpus, node->basis[RESOURCE_GPUS]);
        add_size(capacity, RESOURCE_MEM, node->mem_bytes, node->basis[RESOURCE_MEM]);
    }
    if (capacity->jobs_without_nodes.count) {
        add_without_nodes(capacity, cluster, 0, !part.partitions);
        EACH (cluster_id, cluster->record.clusters)
            add_without_nodes(capacity, cluster, *cluster_id, !part.partitions);
    }
    /* Without their sizes, a node is counted once for each job on it, which no capacity bounds. */
    if (capacity->nodes.count && capacity->basis[RESOURCE_CPUS] != BASIS_INFERRED &&
        dataset_has(cluster->data, HAS(NODE_LIST)))
        add_size(capacity, RESOURCE_NODES, (double)capacity->nodes.count, BASIS_STATED);
}

void capacity_release(struct capacity *capacity)
{
    free(capacity->nodes.items);
    free(capacity->jobs_without_nodes.items);
}

double node_present_share(const struct node *node, struct interval period)
{
    struct interval present = node_present_within(node, period);
    return or_else(ratio(present.to - present.from, period.to - period.from), 1);
}

union resources capacity_within(const struct capacity *capacity, const struct cluster *cluster,
                                struct interval period)
{
    union resources size = capacity->size;
    EACH (index, capacity->nodes) {
        const struct node *node = &cluster->nodes.items[*index];
        if (node->present.from > period.from || node->present.to < period.to)
            resources_add(&size,
                          &(union resources){{or_else(node->cpus, 0), or_else(node->gpus, 0),
                                              or_else(node->mem_bytes, 0), 1, 0}},
                          node_present_share(node, period) - 1);
    }
    return size;
}

static void mark_partition(const struct cluster *cluster, struct span name, bool *marks)
{
    EACH (partition, cluster->partitions)
        if (span_is(name, dataset_name(cluster->data, partition->name)))
            EACH (node, partition->nodes)
                marks[*node] = true;
}

struct host_marks {
    const struct names *names;
    bool *named; /* by id */
};

static void mark_host(void *context, struct span host)
{
    const struct host_marks *marks = context;
    marks->named[names_find(marks->names, host)] = true;
}

void mark_named_nodes(const struct cluster *cluster, const char *list, bool *marks)
{
    struct host_marks hosts = {&cluster->record.node_names,
                               xcalloc(names_limit(&cluster->record.node_names), sizeof(bool))};
    for (struct span rest = span_of(list); rest.length;) {
        size_t length = 0;
        for (int depth = 0; length < rest.length && (depth || rest.at[length] != ','); length++)
            depth += (rest.at[length] == '[') - (rest.at[length] == ']');
        struct span item = span_trim((struct span){rest.at, length});
        if (span_starts_nocase(item, "partition:"))
            mark_partition(cluster, span_skip(item, strlen("partition:")), marks);
        else
            hostlist_each(item, mark_host, &hosts);
        rest = span_skip(rest, length + (length < rest.length));
    }
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        const char *name = cluster->nodes.items[i].name;
        marks[i] |= hosts.named[names_find(hosts.names, span_of(name))] ||
                    (strpbrk(list, "*?") && patterns_match(list, name));
    }
    free(hosts.named);
}

int map_check_numbers(const setting_map *map, const char *section, struct error *error)
{
    for (size_t i = 0; i < map->count; i++) {
        double value;
        if (!span_number(span_of(map->items[i].value), &value) || value < 0)
            return misuse(error, "%s.%s must be a number, and not negative, not '%s'", section,
                          map->items[i].key, map->items[i].value);
    }
    return 0;
}

double *node_numbers(const struct cluster *cluster, const setting_map *map)
{
    size_t count = cluster->nodes.count;
    double *numbers = xmalloc(count, sizeof(*numbers));
    bool *marks = xcalloc(count, sizeof(*marks));
    for (size_t i = 0; i < count; i++)
        numbers[i] = MISSING;
    for (size_t line = 0; line < map->count; line++) {
        double value = MISSING;
        span_number(span_of(map->items[line].value), &value);
        mark_named_nodes(cluster, map->items[line].key, marks);
        for (size_t i = 0; i < count; i++)
            numbers[i] = marks[i] ? or_else(numbers[i], value) : numbers[i];
    }
    free(marks);
    return numbers;
}
