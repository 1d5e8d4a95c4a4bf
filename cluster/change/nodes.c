/* The changes that add, remove, move and reserve nodes. */
#include "base/text/hostlist.h"
#include "base/time/window.h"
#include "cluster/change/kinds.h"

#include <stdio.h>

static double amount_wanted(const struct change *change, double now)
{
    return change->percent    ? now * change->number / 100
           : change->relative ? change->number
                              : change->number - now;
}

static double node_amount(const struct node *node, size_t by)
{
    return by == RESOURCE_NODES  ? node->cpus > 0
           : by == RESOURCE_CPUS ? or_else(node->cpus, 0)
                                 : node_gpus(node, "");
}

/* A copy's GPUs serve the jobs that its model's first type serves. */
static struct node node_like(const struct node *model, const struct node_differences *differences)
{
    struct node node = *model;
    node.speed = differences->speed;
    node.idle_w = differences->idle_w;
    if (differences->cpus > 0) {
        node.cores *= differences->cpus / node.cpus;
        node.cpus = differences->cpus;
    }
    node.mem_bytes = differences->mem_bytes > 0 ? differences->mem_bytes : node.mem_bytes;
    if (differences->gpus > 0) {
        memset(node.gpu_kinds + 1, 0, sizeof(node.gpu_kinds) - sizeof(node.gpu_kinds[0]));
        node.gpus = node.gpu_kinds[0].count = differences->gpus;
    }
    return node;
}

static void drop_marked(struct partition *partition, const bool *marked)
{
    size_t kept = 0;
    EACH (node, partition->nodes)
        if (!marked[*node])
            partition->nodes.items[kept++] = *node;
    partition->nodes.count = kept;
}

static void add_marked(const struct cluster *cluster, struct partition *partition,
                       const bool *marked)
{
    drop_marked(partition, marked);
    for (uint32_t i = 0; i < cluster->nodes.count; i++)
        if (marked[i])
            PUSH(partition->nodes, i);
}

/* The nodes that the change is about and that have some of the resource, grouped by type. */
struct inventory {
    index_array *types;
    size_t type_count;
    double amount;
};

static struct inventory inventory_of(struct cluster *cluster, const struct change *change)
{
    struct inventory inventory = {xcalloc(cluster->nodes.count, sizeof(index_array)), 0, 0};
    struct numbering types = {0}, seen = {0};

    EACH_CHANGED (partition, cluster, change) {
        for (size_t i = 0; i < partition->nodes.count; i++) {
            const struct node *node = &cluster->nodes.items[partition->nodes.items[i]];
            uint32_t fresh = seen.count;
            double amount = node_amount(node, change->kind->variant);
            if (!(amount > 0) || numbering_add(&seen, partition->nodes.items[i]) != fresh)
                continue;
            uint32_t type = numbering_add(&types, key_mix(node_type(node), partition->original));
            inventory.type_count = types.count;
            PUSH(inventory.types[type], partition->nodes.items[i]);
            inventory.amount += amount;
        }
    }
    numbering_release(&types);
    numbering_release(&seen);
    return inventory;
}

/* The type to copy or remove next, so that the mix stays the same (Sainte-Laguë's method). */
static size_t next_type(const struct inventory *inventory, const size_t *taken)
{
    size_t best = 0;
    for (size_t i = 1; i < inventory->type_count; i++)
        if (inventory->types[i].count * (2 * taken[best] + 1) >
            inventory->types[best].count * (2 * taken[i] + 1))
            best = i;
    return best;
}

static bool covers_node(struct cluster *cluster, const struct change *change, uint32_t node)
{
    EACH_CHANGED (partition, cluster, change)
        if (partition_has_node(partition, node))
            return true;
    return false;
}

/* A copy joins the partition that the change names, or else those of its model. */
static void add_copy(struct cluster *cluster, const struct change *change, uint32_t model)
{
    struct node node = node_like(&cluster->nodes.items[model], &change->differences);
    uint32_t index = (uint32_t)cluster->nodes.count;
    node.present = (struct interval){-INFINITY, INFINITY};
    node.down.count = node.asleep.count = node.jobs.count = 0;
    PUSH(cluster->nodes, node);
    EACH_CHANGED (partition, cluster, change)
        if ((change->subject && *change->rest &&
             (partition->cluster == node.cluster || cluster->record.clusters.count < 2)) ||
            partition_has_node(partition, model))
            PUSH(partition->nodes, index);
}

/* Adds or removes whole nodes, in the present mix of types, as near to the amount as it can. */
static int resize_nodes(struct cluster *cluster, const struct change *change, struct error *error)
{
    size_t by = change->kind->variant;
    uint32_t model =
        *change->rest ? cluster_find_node(cluster, 0, span_of(change->rest)) : NO_INDEX;
    if (*change->rest &&
        (model == NO_INDEX || !(node_amount(&cluster->nodes.items[model], by) > 0)))
        return misuse(error, "there is no node '%s' with %s", change->rest,
                      by == RESOURCE_GPUS ? "GPUs" : "CPUs");
    if (change->differences.gpus > 0 && !cluster->nodes.items[model].gpu_kinds[0].type)
        return misuse(error, "'%s' has no GPUs, so no job asks for those of its copy",
                      change->rest);
    if (*change->rest && !change->subject && !covers_node(cluster, change, model))
        return misuse(error, "'%s' is in no partition; name one, as in partition.NAME.%s",
                      change->rest, change->key);
    struct inventory inventory = inventory_of(cluster, change);
    double wanted = amount_wanted(change, inventory.amount), left = fabs(wanted);
    size_t *taken = xcalloc(inventory.type_count, sizeof(*taken)), before = cluster->nodes.count;
    bool *marked = xcalloc(before, sizeof(*marked));
    int status = 0;
    if (wanted < 0 && model != NO_INDEX)
        status = misuse(error, "to take named nodes out, use remove=");
    else if (model == NO_INDEX && !inventory.type_count)
        status = fail(error, "there is no such node to copy; name one, as in +8:NODE");
    else if (-wanted > inventory.amount)
        status = misuse(error, "there are only %g", inventory.amount);
    for (bool first = true; !status && left > 0; first = false) {
        size_t type = next_type(&inventory, taken);
        const index_array *alike = model == NO_INDEX ? &inventory.types[type] : NULL;
        if (alike && (!alike->count || (wanted < 0 && taken[type] == alike->count)))
            break;
        uint32_t node =
            alike ? alike->items[alike->count - 1 - taken[type]++ % alike->count] : model;
        struct node copy = node_like(&cluster->nodes.items[node], &change->differences);
        double amount = node_amount(&copy, by);
        if (left < amount / 2 && first)
            status = misuse(error, "that is less than half a node");
        else if (cluster->nodes.count >= before + HOSTLIST_LIMIT / 10)
            status = misuse(error, "that is over %d new nodes", HOSTLIST_LIMIT / 10);
        if (status || left < amount / 2)
            break;
        left -= amount;
        if (wanted > 0)
            add_copy(cluster, change, node);
        else
            marked[node] = true;
    }
    for (size_t i = 0; wanted < 0 && i < cluster->partitions.count; i++)
        drop_marked(&cluster->partitions.items[i], marked);
    for (size_t i = 0; i < inventory.type_count; i++)
        free(inventory.types[i].items);
    free(inventory.types);
    free(marked);
    free(taken);
    return status;
}

/* Nodes bring GPUs in the proportion that is there. */
static int resize_pools(struct cluster *cluster, const struct change *change, struct error *error)
{
    size_t by = change->kind->variant;
    double each = by == RESOURCE_NODES ? cluster->cpus_per_node : 1, now = 0;
    if (*change->rest || (!(each > 0) && !change->percent))
        return fail(error, "the log does not say what its nodes are; give a share such as +20%%, "
                           "change cpus, or name slurm.conf as a source");
    bool *covered = xcalloc(cluster->pools.count, sizeof(*covered));
    EACH_CHANGED (partition, cluster, change)
        for (int k = 0; k < POOL_KINDS; k++)
            if (partition->pools[k] != NO_INDEX &&
                (k == POOL_GPUS ? by != RESOURCE_CPUS : by != RESOURCE_GPUS))
                covered[partition->pools[k]] = true;
    /* The amount is of the partition's own pool if it has one, and otherwise of the clusters'. */
    enum pool_kind counted = by == RESOURCE_GPUS ? POOL_GPUS : POOL_CLUSTER;
    for (size_t i = 0; i < cluster->pools.count && change->subject; i++)
        counted =
            covered[i] && cluster->pools.items[i].kind == POOL_PARTITION ? POOL_PARTITION : counted;
    for (size_t i = 0; i < cluster->pools.count; i++)
        now += covered[i] && cluster->pools.items[i].kind == counted ? cluster->pools.items[i].size
                                                                     : 0;
    each = change->percent ? 1 : each;
    double more = amount_wanted(change, now / each) * each;
    for (size_t i = 0; i < cluster->pools.count && now > 0; i++) {
        struct pool *pool = &cluster->pools.items[i];
        bool whole = counted == POOL_PARTITION && pool->kind == POOL_CLUSTER;
        if (covered[i])
            pool->size = greater(round(pool->size + (whole ? more : more * pool->size / now)), 0);
    }
    free(covered);
    if (!(now > 0))
        return fail(error, "no job there used a GPU");
    return -more > now ? misuse(error, "there are only %g", now / each) : 0;
}

int change_size(struct cluster *cluster, const struct change *change, struct error *error)
{
    EACH (partition, cluster->partitions)
        partition->growth /= greater(partition_cpus(cluster, partition), 1);
    int status = cluster->on_nodes ? resize_nodes(cluster, change, error)
                                   : resize_pools(cluster, change, error);
    EACH (partition, cluster->partitions)
        partition->growth *= greater(partition_cpus(cluster, partition), 1);
    return status;
}

struct marking {
    const struct cluster *cluster;
    bool *marked;
    char unknown[64];
};

static void mark_node(void *context, struct span name)
{
    struct marking *marking = context;
    uint32_t node = *marking->unknown ? NO_INDEX : cluster_find_node(marking->cluster, 0, name);
    if (node != NO_INDEX)
        marking->marked[node] = true;
    else if (!*marking->unknown)
        snprintf(marking->unknown, sizeof(marking->unknown), "%.*s", SPAN_BRIEF(name));
}

/* A flag for each node, for the caller to free; or null. */
static bool *mark_nodes(const struct cluster *cluster, struct span list, struct error *error)
{
    struct marking marking = {cluster, xcalloc(cluster->nodes.count, sizeof(bool)), ""};
    if (!list.length || !hostlist_each(list, mark_node, &marking))
        error_set(error, true, "'%.*s' is no list of nodes", SPAN_BRIEF(list));
    else if (*marking.unknown)
        error_set(error, true, "there is no node '%s'", marking.unknown);
    else
        return marking.marked;
    free(marking.marked);
    return NULL;
}

int change_members(struct cluster *cluster, const struct change *change, struct error *error)
{
    bool *marked = mark_nodes(cluster, span_of(change->value), error);
    if (!marked)
        return -1;
    for (uint32_t i = 0; i < cluster->nodes.count; i++) {
        if (marked[i] && change->subject && change->kind->variant == NODES_REMOVED &&
            !covers_node(cluster, change, i)) {
            free(marked);
            return misuse(error, "'%s' is not in that partition", cluster->nodes.items[i].name);
        }
    }
    EACH (partition, cluster->partitions) {
        bool covered = change_covers(cluster, change, partition);
        if (change->kind->variant == (covered ? NODES_REMOVED : NODES_TAKEN))
            drop_marked(partition, marked);
        else if (covered)
            add_marked(cluster, partition, marked);
    }
    free(marked);
    return 0;
}

/* Whether the key names the partition, or the value lists it. */
static bool is_merged(const struct cluster *cluster, const struct change *change,
                      const struct partition *partition)
{
    return change_covers(cluster, change, partition) ||
           list_has(change->value, ',', span_of(dataset_name(cluster->data, partition->name)));
}

#define EACH_MERGED(partition, cluster, change) \
    EACH (partition, (cluster)->partitions)     \
        if (is_merged(cluster, change, partition))

static void merge_nodes(struct cluster *cluster, const struct change *change)
{
    bool *marked = xcalloc(cluster->nodes.count, sizeof(*marked));
    EACH_MERGED (partition, cluster, change)
        EACH (node, partition->nodes)
            marked[*node] = true;
    EACH_MERGED (partition, cluster, change)
        add_marked(cluster, partition, marked);
    free(marked);
}

/* The partitions' own pools become one pool, which takes over their outages. */
static void merge_pools(struct cluster *cluster, const struct change *change)
{
    struct numbering parts = {0};
    struct pool sum = {POOL_PARTITION, 0, BASIS_INFERRED};
    EACH_MERGED (partition, cluster, change) {
        uint32_t pool = partition->pools[POOL_PARTITION], fresh = parts.count;
        if (numbering_add(&parts, pool) == fresh)
            sum.size += pool == NO_INDEX ? INFINITY : cluster->pools.items[pool].size;
    }
    uint32_t merged = isinf(sum.size) ? NO_INDEX : (uint32_t)cluster->pools.count;
    EACH_MERGED (partition, cluster, change)
        partition->pools[POOL_PARTITION] = merged;
    for (size_t i = 0; merged != NO_INDEX && i < cluster->outages.count; i++) {
        struct outage *outage = &cluster->outages.items[i];
        if (numbering_find(&parts, outage->unit) == NO_INDEX)
            continue;
        float part = (float)(cluster->pools.items[outage->unit].size / greater(sum.size, 1));
        outage->share *= part;
        outage->seen_in_use *= part;
        outage->unit = merged;
    }
    if (merged != NO_INDEX)
        PUSH(cluster->pools, sum);
    numbering_release(&parts);
}

int change_merge(struct cluster *cluster, const struct change *change, struct error *error)
{
    for (struct span rest = span_of(change->value); rest.length;)
        if (check_partition(cluster, span_trim(span_take(&rest, ',')), error))
            return -1;
    (cluster->on_nodes ? merge_nodes : merge_pools)(cluster, change);
    return 0;
}

/* Adds a partition with the named nodes for each that the change is about, in the same order. */
int change_split(struct cluster *cluster, const struct change *change, struct error *error)
{
    struct span rest = span_of(change->value), list = span_take(&rest, ':');
    double limit_s;
    if (!change_parse_duration(rest, &limit_s))
        return misuse(error, "it takes nodes and a time limit, such as c[01-02]:2h");
    bool *marked = mark_nodes(cluster, list, error);
    if (!marked)
        return -1;
    for (size_t i = 0, count = cluster->partitions.count; i < count; i++) {
        struct partition added = cluster->partitions.items[i];
        if (!change_covers(cluster, change, &added))
            continue;
        added.nodes = (index_array){0};
        add_marked(cluster, &added, marked);
        drop_marked(&cluster->partitions.items[i], marked);
        PUSH(cluster->partitions, added);
    }
    free(marked);
    return 0;
}

int change_reservation(struct cluster *cluster, const struct change *change, struct error *error)
{
    struct span rest = span_of(change->value), list = span_take_word(&rest);
    double times[2];
    for (int i = 0; i < 2; i++) {
        struct span word = span_take_word(&rest);
        char text[64];
        snprintf(text, sizeof(text), "%.*s", SPAN_BRIEF(word));
        if (moment_parse(i ? "its end" : "its start", text, &cluster->data->context->zone,
                         cluster->data->last, &times[i], error))
            return -1;
    }
    if (span_trim(rest).length || !(times[0] < times[1]))
        return misuse(error, "it takes nodes, a start and a later end");
    bool *marked = mark_nodes(cluster, list, error);
    if (!marked)
        return -1;
    name_id name = names_find(&cluster->data->names, span_of(change->subject));
    for (uint32_t i = 0; i < cluster->nodes.count; i++)
        if (marked[i])
            PUSH(cluster->outages,
                 (struct outage){times[0], times[1], i, BASIS_SITE_FILE, .share = 1,
                                 .reserved = true, .reservation = name, .name = change->subject});
    free(marked);
    return 0;
}
