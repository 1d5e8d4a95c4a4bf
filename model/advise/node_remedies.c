/* The remedies that buy, share, move and retire nodes. */
#include "model/advise/finder.h"

enum { TYPES_PER_PARTITION = 3, MOST_PURCHASES = 12, MOST_LENDERS = 2, MOST_RETIREMENTS = 6 };

const char *unpriced_unit(const struct cluster *cluster, bool plural)
{
    bool has_gpus = false;
    EACH (pool, cluster->pools)
        has_gpus |= pool->kind == POOL_GPUS;
    return cluster->on_nodes || cluster->cpus_per_node > 0 ? (plural ? "nodes" : "node")
           : has_gpus ? (plural ? "CPUs or GPUs" : "CPU or GPU")
           : plural   ? "CPUs"
                      : "CPU";
}

static bool is_in_service(const struct node *node)
{
    return isinf(node->present.to) && node->cpus > 0;
}

/* What to buy, and how to write that. */
struct purchase {
    const char *key, *suffix; /* around the count, as in nodes=+ and :g07 */
    const char *noun, *kind;  /* "node", " like g07" */
    double owned;             /* how many the site has for those jobs */
    const struct node_price *price;
};

/* Counts rise by one, and then by about a twenty-fifth, up to three times what is there. */
static void add_purchase_steps(struct finder *finder, struct purchase purchase)
{
    struct remedy *remedy = remedy_add(finder, REMEDY_BUY, 0);
    if (!remedy)
        return;
    remedy->life_years = purchase.price ? purchase.price->life_years : MISSING;
    double unit = greater(floor(purchase.owned / 200), 1);
    for (size_t count = (size_t)unit; (double)count <= greater(3 * purchase.owned, 16);
         count += (size_t)greater(unit, floor((double)count / 25))) {
        remedy_add_step(remedy,
                        REMEDY_TEXT(finder, "%s=+%zu%s", purchase.key, count, purchase.suffix),
                        REMEDY_TEXT(finder, "buy %s%s",
                                    say_counted((double)count, purchase.noun).text, purchase.kind));
        struct remedy_step *step = &remedy->steps.items[remedy->steps.count - 1];
        step->cost = (double)count * (purchase.price ? purchase.price->price : 1);
        if (!finder->cluster->on_nodes)
            step->watts = purchase.price && purchase.price->differences.idle_w > 0
                              ? (double)count * purchase.price->differences.idle_w
                              : MISSING;
        remedy->usual_steps +=
            !remedy->usual_steps || (double)count <= greater(purchase.owned / 2, 2);
        remedy->stride += !remedy->stride || (double)count <= purchase.owned / 16;
    }
}

/* A copy joins the partitions of its model. If that is only one, the key names it. */
static void add_key_of_copies(const struct cluster *cluster, uint32_t model, struct strbuf *out)
{
    uint32_t count = 0, only = 0;
    EACH (partition, cluster->partitions) {
        if (partition_has_node(partition, model)) {
            only = partition->original;
            count++;
        }
    }
    if (count == 1)
        add_partition_prefix(cluster, only, out);
    strbuf_adds(out, "nodes");
}

static void add_differences(const struct node_differences *differences, struct strbuf *out)
{
    const struct {
        const char *key, *unit;
        double value;
    } all[] = {{"cpus", "", differences->cpus},
               {"gpus", "", differences->gpus},
               {"memory", "G", differences->mem_bytes / BYTES_PER_GB},
               {"speed", "", differences->speed},
               {"watts", "", differences->idle_w}};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].value > 0)
            strbuf_addf(out, ":%s=%.10g%s", all[i].key, all[i].value, all[i].unit);
}

static void buy_copies(struct finder *finder, uint32_t model, double owned,
                       const struct node_price *price)
{
    const char *name = finder->cluster->nodes.items[model].name;
    struct strbuf key = {0}, suffix = {0};
    size_t before = finder->remedies->all.count;
    bool differs = price && price->differences.cpus + price->differences.gpus +
                                    price->differences.mem_bytes + price->differences.speed >
                                0;
    if (price && price->partition)
        strbuf_addf(&key, "partition.%s.nodes", price->partition);
    else
        add_key_of_copies(finder->cluster, model, &key);
    strbuf_addf(&suffix, ":%s", name);
    if (price)
        add_differences(&price->differences, &suffix);
    add_purchase_steps(
        finder,
        (struct purchase){key.data, suffix.data, "node",
                          price && price->like
                              ? REMEDY_TEXT(finder, " of type %s", price->name)
                              : REMEDY_TEXT(finder, " like %s%s", name,
                                            differs ? ", but as the prices describe it" : ""),
                          owned, price});
    if (price && price->differences.speed > 0 && price->differences.speed != 1 &&
        finder->remedies->all.count > before)
        finder->remedies->all.items[before].assumes = REMEDY_TEXT(
            finder, "Every job runs %g times as fast on %s as it did, at the same power.",
            price->differences.speed, price->name);
    strbuf_release(&key);
    strbuf_release(&suffix);
}

/* The nodes of one type in one partition. */
struct node_group {
    index_array nodes;
    uint32_t partition;
    double weight; /* the lowest comes first */
};

typedef ARRAY(struct node_group) node_groups;

static void add_groups(const struct cluster *cluster, uint32_t partition, node_groups *groups)
{
    struct numbering types = {0};
    size_t first = groups->count;
    RESERVE(*groups, first + 1);

    EACH (index, cluster->partitions.items[partition].nodes) {
        if (!is_in_service(&cluster->nodes.items[*index]))
            continue;
        size_t at = first + numbering_add(&types, node_type(&cluster->nodes.items[*index]));
        if (at >= groups->count)
            PUSH(*groups, (struct node_group){.partition = partition});
        PUSH(groups->items[at].nodes, *index);
    }
    numbering_release(&types);
}

static int by_weight(const void *first, const void *second)
{
    const struct node_group *a = first, *b = second;
    uint64_t x = key_pair(a->nodes.items[0], a->partition),
             y = key_pair(b->nodes.items[0], b->partition);
    return a->weight != b->weight ? (a->weight > b->weight) - (a->weight < b->weight)
                                  : (x > y) - (x < y);
}

static void sort_groups(node_groups *groups)
{
    qsort(RESERVE(*groups, 1), groups->count, sizeof(*groups->items), by_weight);
}

static void release_groups(node_groups *groups)
{
    EACH (group, *groups)
        free(group->nodes.items);
    free(groups->items);
}

/* The waiting that more nodes of a type could relieve: all that was for such nodes, and half of the
 * rest, which may come to be for them once a limit is lifted. */
static double waiting_for_type(const struct finder *finder, const struct node_group *group)
{
    double seconds = (double)group->nodes.count;
    for (size_t i = 0; i < finder->bottlenecks->all.count; i++) {
        const struct bottleneck *bottleneck = &finder->bottlenecks->all.items[i];
        if (bottleneck->partition != group->partition)
            continue;
        if (bottleneck->kind != BOTTLENECK_NODES)
            seconds += finder->bottleneck_s[i] / 2;
        else if (partition_has_node(&(struct partition){.nodes = bottleneck->nodes},
                                    group->nodes.items[0]))
            seconds += finder->bottleneck_s[i];
    }
    return seconds;
}

static void buy_nodes(struct finder *finder)
{
    const struct cluster *cluster = finder->cluster;
    const struct price_list *prices = finder->remedies->prices;
    struct numbering models = {0};
    EACH (type, prices->all) {
        uint32_t model = type->like ? cluster_find_node(cluster, 0, span_of(type->like)) : NO_INDEX;
        double owned = 0;
        for (size_t i = 0; model != NO_INDEX && i < cluster->nodes.count; i++)
            owned += node_type(&cluster->nodes.items[i]) == node_type(&cluster->nodes.items[model]);
        if (model != NO_INDEX)
            buy_copies(finder, model, owned, type);
    }
    EACH (partition, finder->partitions) {
        node_groups groups = {0};
        add_groups(cluster, *partition, &groups);
        EACH (group, groups)
            group->weight = -waiting_for_type(finder, group);
        sort_groups(&groups);
        for (size_t i = 0;
             i < groups.count && i < TYPES_PER_PARTITION && models.count < MOST_PURCHASES; i++) {
            uint32_t model = groups.items[i].nodes.items[0], unseen = models.count;
            if (-groups.items[i].weight < NOTABLE_SHARE * finder->partition_s[*partition] ||
                numbering_add(&models, model) != unseen)
                continue;
            const struct node_price *price = price_of_node(prices, cluster, model);
            if (price || !prices->all.count)
                buy_copies(finder, model, (double)groups.items[i].nodes.count, price);
            else
                strbuf_join(&finder->remedies->unpriced, ", ", cluster->nodes.items[model].name);
        }
        release_groups(&groups);
    }
    numbering_release(&models);
}

/* How a pool grows. Its key is for the caller to free. */
static struct purchase pool_purchase(const struct cluster *cluster, const struct price_list *prices,
                                     uint32_t partition, enum pool_kind kind)
{
    double size = cluster->pools.items[cluster->partitions.items[partition].pools[kind]].size;
    bool by_node =
        cluster->cpus_per_node > 0 && (!prices->all.count || price_of_unit(prices, "node"));
    const char *unit = by_node ? "node" : kind == POOL_GPUS ? "gpu" : "cpu";
    struct strbuf key = {0};
    if (kind == POOL_PARTITION)
        add_partition_prefix(cluster, partition, &key);
    strbuf_addf(&key, "%ss", unit);
    return (struct purchase){strbuf_detach(&key),
                             "",
                             by_node             ? "node"
                             : kind == POOL_GPUS ? "GPU"
                                                 : "CPU",
                             "",
                             by_node ? (kind == POOL_GPUS ? cluster_cpus(cluster) : size) /
                                           cluster->cpus_per_node
                                     : size,
                             price_of_unit(prices, unit)};
}

static void buy_for_pools(struct finder *finder)
{
    const struct cluster *cluster = finder->cluster;
    struct numbering keys = {0};
    EACH (partition, finder->partitions) {
        for (enum pool_kind kind = 0; kind < POOL_KINDS && keys.count < MOST_PURCHASES; kind++) {
            double seconds = 0;
            for (size_t i = 0; i < finder->bottlenecks->all.count; i++) {
                const struct bottleneck *bottleneck = &finder->bottlenecks->all.items[i];
                if (bottleneck->partition == *partition && bottleneck->kind == BOTTLENECK_NODES &&
                    bottleneck->pool == kind)
                    seconds += finder->bottleneck_s[i];
            }
            if (cluster->partitions.items[*partition].pools[kind] == NO_INDEX ||
                (kind != POOL_CLUSTER && seconds < NOTABLE_SHARE * finder->partition_s[*partition]))
                continue;
            struct purchase purchase =
                pool_purchase(cluster, finder->remedies->prices, *partition, kind);
            uint32_t unseen = keys.count;
            if (kind == POOL_PARTITION)
                purchase.kind =
                    REMEDY_TEXT(finder, " for partition %s", partition_name(cluster, *partition));
            bool is_new = numbering_add(&keys, span_hash(span_of(purchase.key))) == unseen;
            if (is_new && (purchase.price || !finder->remedies->prices->all.count))
                add_purchase_steps(finder, purchase);
            else if (is_new)
                strbuf_join(&finder->remedies->unpriced, ", ", kind == POOL_GPUS ? "gpu" : "cpu");
            free((void *)purchase.key);
        }
    }
    numbering_release(&keys);
}

void find_purchases(struct finder *finder)
{
    if (finder->remedies->kinds >> REMEDY_BUY & 1)
        (finder->cluster->on_nodes ? buy_nodes : buy_for_pools)(finder);
}

void add_purchase(const struct cluster *cluster, const struct bottleneck *bottleneck,
                  struct strbuf *out)
{
    if (cluster->on_nodes && bottleneck->nodes.count) {
        add_key_of_copies(cluster, bottleneck->nodes.items[0], out);
        strbuf_addf(out, "=+%.0f:%s", ceil((double)bottleneck->nodes.count / 10),
                    cluster->nodes.items[bottleneck->nodes.items[0]].name);
    } else if (!cluster->on_nodes) {
        struct purchase purchase = pool_purchase(cluster, &(struct price_list){0},
                                                 bottleneck->partition, bottleneck->pool);
        strbuf_addf(out, "%s=+%d%%", purchase.key, bottleneck->pool == POOL_GPUS ? 50 : 20);
        free((void *)purchase.key);
    }
}

/* Every node once, in the group of its first partition; those of the idlest partitions first. */
static node_groups idlest_groups(const struct finder *finder)
{
    const struct cluster *cluster = finder->cluster;
    const struct resource_use *use = finder->remedies->experiment->baseline.use;
    bool *seen = xcalloc(cluster->nodes.count, sizeof(*seen));
    node_groups all = {0}, groups = {0};
    EACH (partition, cluster->partitions)
        add_groups(cluster, partition->original, &all);
    EACH (group, all) {
        struct node_group own = {
            .partition = group->partition,
            .weight = or_else(ratio(use[group->partition].busy_s, use[group->partition].cpus), 0)};
        EACH (node, group->nodes) {
            if (!seen[*node])
                PUSH(own.nodes, *node);
            seen[*node] = true;
        }
        if (own.nodes.count)
            PUSH(groups, own);
    }
    sort_groups(&groups);
    release_groups(&all);
    free(seen);
    return groups;
}

/* The last `count` of some nodes, as a host list. */
static const char *last_nodes(struct finder *finder, const index_array *nodes, size_t count)
{
    struct strbuf list = {0};
    cluster_list_nodes(finder->cluster,
                       (struct index_list){nodes->items + nodes->count - count, count}, &list);
    return strbuf_move(&list, &finder->remedies->texts).at;
}

static void lend(struct finder *finder, const struct node_group *group, const index_array *nodes,
                 uint32_t partition)
{
    const char *name = partition_name(finder->cluster, partition);
    for (enum remedy_kind kind = REMEDY_SHARE; kind <= REMEDY_MOVE; kind++) {
        bool shares = kind == REMEDY_SHARE;
        struct remedy *remedy = shares || nodes->count > 1
                                    ? remedy_add(finder, kind, key_mix(1, group->nodes.items[0]))
                                    : NULL;
        for (size_t quarters = 1, last = 0; remedy && quarters <= (shares ? 4 : 2); quarters *= 2) {
            size_t count = (nodes->count * quarters + 3) / 4;
            if (count == last)
                continue;
            const char *list = last_nodes(finder, nodes, last = count);
            remedy_add_step(
                remedy,
                REMEDY_TEXT(finder, "partition.%s.%s=%s", name, shares ? "share" : "take", list),
                shares ? REMEDY_TEXT(finder, "let %s use %s too", name, list)
                       : REMEDY_TEXT(finder, "move %s to %s", list, name));
        }
        if (remedy)
            remedy->assumes = REMEDY_TEXT(finder,
                                          "Nothing outside the log, such as who owns them, keeps "
                                          "the nodes of %s from the jobs of %s.",
                                          partition_name(finder->cluster, group->partition), name);
    }
}

/* A request for the nodes that the partition's jobs waited for most; or null. */
static const struct job_request *most_waiting_request(const struct finder *finder,
                                                      uint32_t partition)
{
    const struct bottleneck *most = NULL;
    double most_s = NOTABLE_SHARE * finder->partition_s[partition];
    for (size_t i = 0; i < finder->bottlenecks->all.count; i++) {
        const struct bottleneck *bottleneck = &finder->bottlenecks->all.items[i];
        if (bottleneck->partition == partition && bottleneck->kind == BOTTLENECK_NODES &&
            finder->bottleneck_s[i] > most_s) {
            most = bottleneck;
            most_s = finder->bottleneck_s[i];
        }
    }
    return most ? &request_set_of(finder->cluster)->requests.items[most->request] : NULL;
}

/* Nodes with GPUs are not offered to jobs that use none. */
void find_sharing(struct finder *finder)
{
    const struct cluster *cluster = finder->cluster;
    node_groups groups = idlest_groups(finder);
    EACH (index, finder->partitions) {
        const struct partition *partition = &cluster->partitions.items[*index];
        const struct job_request *request = most_waiting_request(finder, *index);
        size_t lenders = 0;
        for (size_t i = 0; request && partition->name && i < groups.count && lenders < MOST_LENDERS;
             i++) {
            index_array nodes = {0};
            EACH (member, groups.items[i].nodes) {
                const struct node *node = &cluster->nodes.items[*member];
                if (node->cluster == partition->cluster &&
                    !partition_has_node(partition, *member) &&
                    node_can_serve(cluster, node, request) &&
                    (request->amount.gpus > 0 || !(node->gpus > 0)))
                    PUSH(nodes, *member);
            }
            if (nodes.count)
                lend(finder, &groups.items[i], &nodes, *index);
            lenders += nodes.count > 0;
            free(nodes.items);
        }
    }
    release_groups(&groups);
}

void find_retirements(struct finder *finder)
{
    node_groups groups = idlest_groups(finder);
    for (size_t i = 0; i < groups.count && i < MOST_RETIREMENTS; i++) {
        const index_array *nodes = &groups.items[i].nodes;
        struct remedy *remedy = remedy_add(finder, REMEDY_RETIRE, key_mix(1, nodes->items[0]));
        for (size_t count = 1; remedy && count <= nodes->count; count += count / 25 + 1) {
            const char *list = last_nodes(finder, nodes, count);
            remedy_add_step(remedy, REMEDY_TEXT(finder, "remove=%s", list),
                            REMEDY_TEXT(finder, "retire %s", list));
            remedy->usual_steps += count == 1 || count <= nodes->count / 4;
            remedy->stride += count == 1 || count <= nodes->count / 8;
        }
    }
    release_groups(&groups);
}
