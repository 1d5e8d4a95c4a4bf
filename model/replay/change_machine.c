/* The changes that add, remove, move and reserve nodes. */
#include "base/text/hostlist.h"
#include "base/time/window.h"
#include "model/replay/changes.h"

#include <stdio.h>

static double amount_wanted(const struct change *change, double now)
{
    return change->percent    ? now * change->number / 100
           : change->relative ? change->number
                              : change->number - now;
}

static double host_amount(const struct host *host, size_t by)
{
    return by == BY_NODES ? host->cpus > 0 : by == BY_CPUS ? host->cpus : host_gpus(host, "");
}

static bool has_host(const struct queue *queue, uint32_t host)
{
    for (size_t i = 0; i < queue->hosts.count; i++)
        if (queue->hosts.items[i] == host)
            return true;
    return false;
}

static void drop_marked(struct queue *queue, const bool *marked)
{
    size_t kept = 0;
    for (size_t i = 0; i < queue->hosts.count; i++)
        if (!marked[queue->hosts.items[i]])
            queue->hosts.items[kept++] = queue->hosts.items[i];
    queue->hosts.count = kept;
}

static void add_marked(const struct plan *plan, struct queue *queue, const bool *marked)
{
    drop_marked(queue, marked);
    for (uint32_t i = 0; i < plan->hosts.count; i++)
        if (marked[i])
            PUSH(queue->hosts, i);
}

static uint64_t type_of(const struct host *host)
{
    uint64_t key =
        key_mix(key_mix(span_hash(span_of(host->features)), host->cpus), host->mem_bytes);
    for (int k = 0; k < GPU_KINDS_PER_NODE && host->gpus[k].type; k++)
        key = key_mix(key ^ span_hash(span_of(host->gpus[k].type)), host->gpus[k].count);
    return key;
}

/* The covered hosts that have some of what is counted, with each type's together. */
struct stock {
    index_array *types;
    size_t type_count;
    double amount;
};

static struct stock stock_of(struct plan *plan, const struct change *change)
{
    struct stock stock = {xcalloc(plan->hosts.count, sizeof(index_array)), 0, 0};
    struct numbering types = {0}, seen = {0};

    for (struct queue *queue = NULL; (queue = next_covered(plan, change, queue));) {
        for (size_t i = 0; i < queue->hosts.count; i++) {
            const struct host *host = &plan->hosts.items[queue->hosts.items[i]];
            uint32_t fresh = seen.count;
            double amount = host_amount(host, change->kind->variant);
            if (!(amount > 0) || numbering_add(&seen, queue->hosts.items[i]) != fresh)
                continue;
            uint32_t type = numbering_add(&types, key_mix(type_of(host), queue->origin));
            stock.type_count = types.count;
            PUSH(stock.types[type], queue->hosts.items[i]);
            stock.amount += amount;
        }
    }
    numbering_release(&types);
    numbering_release(&seen);
    return stock;
}

/* The type that is most short of its part, once `taken` of each are gone or copied. */
static size_t next_type(const struct stock *stock, const size_t *taken)
{
    size_t best = 0;
    for (size_t i = 1; i < stock->type_count; i++)
        if (stock->types[i].count * (2 * taken[best] + 1) >
            stock->types[best].count * (2 * taken[i] + 1))
            best = i;
    return best;
}

static bool covers_host(struct plan *plan, const struct change *change, uint32_t host)
{
    for (struct queue *queue = NULL; (queue = next_covered(plan, change, queue));)
        if (has_host(queue, host))
            return true;
    return false;
}

static uint32_t host_named(const struct plan *plan, struct span name)
{
    for (uint32_t i = 0; i < plan->hosts.count; i++)
        if (span_is(name, plan->hosts.items[i].name))
            return i;
    return NO_INDEX;
}

/* A copy joins the partition that the change names, or else those of its model. */
static void add_copy(struct plan *plan, const struct change *change, uint32_t model)
{
    struct host host = plan->hosts.items[model];
    uint32_t index = (uint32_t)plan->hosts.count;
    host.added = true;
    host.from = plan->from;
    host.to = plan->to;
    PUSH(plan->hosts, host);
    for (struct queue *queue = NULL; (queue = next_covered(plan, change, queue));)
        if ((change->subject && *change->rest) || has_host(queue, model))
            PUSH(queue->hosts, index);
}

/* Whole nodes, in the proportions of those that are there, up to the nearest to the amount. */
static int resize_hosts(struct plan *plan, const struct change *change, struct error *error)
{
    size_t by = change->kind->variant;
    uint32_t model = *change->rest ? host_named(plan, span_of(change->rest)) : NO_INDEX;
    if (*change->rest && (model == NO_INDEX || !(host_amount(&plan->hosts.items[model], by) > 0)))
        return misuse(error, "there is no node '%s' with %s", change->rest,
                      by == BY_GPUS ? "GPUs" : "CPUs");
    if (*change->rest && !change->subject && !covers_host(plan, change, model))
        return misuse(error, "'%s' is in no partition; name one, as in partition.NAME.%s",
                      change->rest, change->key);
    struct stock stock = stock_of(plan, change);
    double wanted = amount_wanted(change, stock.amount), left = fabs(wanted);
    size_t *taken = xcalloc(stock.type_count, sizeof(*taken)), before = plan->hosts.count;
    bool *marked = xcalloc(before, sizeof(*marked));
    int status = 0;
    if (wanted < 0 && model != NO_INDEX)
        status = misuse(error, "to take named nodes out, use remove=");
    else if (model == NO_INDEX && !stock.type_count)
        status = fail(error, "there is no such node to copy; name one, as in +8:NODE");
    else if (-wanted > stock.amount)
        status = misuse(error, "there are only %g", stock.amount);
    for (bool first = true; !status && left > 0; first = false) {
        size_t type = next_type(&stock, taken);
        const index_array *alike = model == NO_INDEX ? &stock.types[type] : NULL;
        if (alike && (!alike->count || (wanted < 0 && taken[type] == alike->count)))
            break;
        uint32_t host =
            alike ? alike->items[alike->count - 1 - taken[type]++ % alike->count] : model;
        double amount = host_amount(&plan->hosts.items[host], by);
        if (left < amount / 2 && first)
            status = misuse(error, "that is less than half a node");
        else if (plan->hosts.count >= before + HOSTLIST_LIMIT / 10)
            status = misuse(error, "that is over %d new nodes", HOSTLIST_LIMIT / 10);
        if (status || left < amount / 2)
            break;
        left -= amount;
        if (wanted > 0)
            add_copy(plan, change, host);
        else
            marked[host] = true;
    }
    for (size_t i = 0; wanted < 0 && i < plan->queues.count; i++)
        drop_marked(&plan->queues.items[i], marked);
    for (size_t i = 0; i < stock.type_count; i++)
        free(stock.types[i].items);
    free(stock.types);
    free(marked);
    free(taken);
    return status;
}

/* Nodes bring GPUs in the proportion that is there. */
static int resize_pools(struct plan *plan, const struct change *change, struct error *error)
{
    size_t by = change->kind->variant;
    double each = by == BY_NODES ? plan->node_cpus : 1, now = 0;
    if (*change->rest || (!(each > 0) && !change->percent))
        return fail(error, "the log does not say what its nodes are; give a share such as +20%%, "
                           "change cpus, or name slurm.conf as a source");
    bool *covered = xcalloc(plan->pools.count, sizeof(*covered));
    for (struct queue *queue = NULL; (queue = next_covered(plan, change, queue));)
        for (int k = 0; k < POOLS_PER_QUEUE; k++)
            if (queue->pools[k] != NO_INDEX && (k == POOL_GPUS ? by != BY_CPUS : by != BY_GPUS))
                covered[queue->pools[k]] = true;
    /* The amount is of the partition's own pool if it has one, and otherwise of the clusters'. */
    int basis = by == BY_GPUS ? POOL_GPUS : POOL_CLUSTER;
    for (size_t i = 0; i < plan->pools.count && change->subject; i++)
        basis = covered[i] && plan->pools.items[i].kind == POOL_OWN ? POOL_OWN : basis;
    for (size_t i = 0; i < plan->pools.count; i++)
        now += covered[i] && plan->pools.items[i].kind == basis ? plan->pools.items[i].size : 0;
    each = change->percent ? 1 : each;
    double more = amount_wanted(change, now / each) * each;
    for (size_t i = 0; i < plan->pools.count && now > 0; i++) {
        struct pool *pool = &plan->pools.items[i];
        bool whole = basis == POOL_OWN && pool->kind == POOL_CLUSTER;
        if (covered[i])
            pool->size = greater(round(pool->size + (whole ? more : more * pool->size / now)), 0);
    }
    free(covered);
    if (!(now > 0))
        return fail(error, "no job there used a GPU");
    return -more > now ? misuse(error, "there are only %g", now / each) : 0;
}

int change_size(struct plan *plan, const struct change *change, struct error *error)
{
    for (size_t i = 0; i < plan->queues.count; i++)
        plan->queues.items[i].growth /= greater(queue_cpus(plan, &plan->queues.items[i]), 1);
    int status =
        plan->hosts.count ? resize_hosts(plan, change, error) : resize_pools(plan, change, error);
    for (size_t i = 0; i < plan->queues.count; i++)
        plan->queues.items[i].growth *= greater(queue_cpus(plan, &plan->queues.items[i]), 1);
    return status;
}

struct marking {
    const struct plan *plan;
    bool *marked;
    char unknown[64];
};

static void mark_host(void *context, struct span name)
{
    struct marking *marking = context;
    uint32_t host = *marking->unknown ? NO_INDEX : host_named(marking->plan, name);
    if (host != NO_INDEX)
        marking->marked[host] = true;
    else if (!*marking->unknown)
        snprintf(marking->unknown, sizeof(marking->unknown), "%.*s", SPAN_BRIEF(name));
}

/* A flag for each host, for the caller to free; or null. */
static bool *mark_hosts(const struct plan *plan, struct span list, struct error *error)
{
    struct marking marking = {plan, xcalloc(plan->hosts.count, sizeof(bool)), ""};
    if (!list.length || !hostlist_each(list, mark_host, &marking))
        error_set(error, true, "'%.*s' is no list of nodes", SPAN_BRIEF(list));
    else if (*marking.unknown)
        error_set(error, true, "there is no node '%s'", marking.unknown);
    else
        return marking.marked;
    free(marking.marked);
    return NULL;
}

int change_hosts(struct plan *plan, const struct change *change, struct error *error)
{
    bool *marked = mark_hosts(plan, span_of(change->value), error);
    if (!marked)
        return -1;
    for (uint32_t i = 0; i < plan->hosts.count; i++) {
        if (marked[i] && change->subject && change->kind->variant == HOSTS_REMOVED &&
            !covers_host(plan, change, i)) {
            free(marked);
            return misuse(error, "'%s' is not in that partition", plan->hosts.items[i].name);
        }
    }
    for (size_t i = 0; i < plan->queues.count; i++) {
        struct queue *queue = &plan->queues.items[i];
        bool covered = change_covers(plan, change, queue);
        if (change->kind->variant == (covered ? HOSTS_REMOVED : HOSTS_TAKEN))
            drop_marked(queue, marked);
        else if (covered)
            add_marked(plan, queue, marked);
    }
    free(marked);
    return 0;
}

/* As next_covered, with the partitions that the value lists. */
static struct queue *next_merged(const struct plan *plan, const struct change *change,
                                 struct queue *queue)
{
    for (queue = queue ? queue + 1 : plan->queues.items;
         queue < plan->queues.items + plan->queues.count; queue++)
        if (change_covers(plan, change, queue) ||
            list_has(change->value, ',', span_of(dataset_name(plan->data, queue->partition))))
            return queue;
    return NULL;
}

static void merge_hosts(struct plan *plan, const struct change *change)
{
    bool *marked = xcalloc(plan->hosts.count, sizeof(*marked));
    for (struct queue *queue = NULL; (queue = next_merged(plan, change, queue));)
        for (size_t i = 0; i < queue->hosts.count; i++)
            marked[queue->hosts.items[i]] = true;
    for (struct queue *queue = NULL; (queue = next_merged(plan, change, queue));)
        add_marked(plan, queue, marked);
    free(marked);
}

/* The partitions' parts of the cluster become one part, which keeps their lowered days. */
static void merge_pools(struct plan *plan, const struct change *change)
{
    struct numbering parts = {0};
    struct pool sum = {.kind = POOL_OWN};
    for (struct queue *queue = NULL; (queue = next_merged(plan, change, queue));) {
        uint32_t pool = queue->pools[POOL_OWN], fresh = parts.count;
        if (numbering_add(&parts, pool) == fresh)
            sum.size += pool == NO_INDEX ? INFINITY : plan->pools.items[pool].size;
    }
    uint32_t merged = isinf(sum.size) ? NO_INDEX : (uint32_t)plan->pools.count;
    for (struct queue *queue = NULL; (queue = next_merged(plan, change, queue));)
        queue->pools[POOL_OWN] = merged;
    for (size_t i = 0; merged != NO_INDEX && i < plan->closures.count; i++) {
        struct closure *closure = &plan->closures.items[i];
        if (numbering_find(&parts, closure->unit) == NO_INDEX)
            continue;
        float part = (float)(plan->pools.items[closure->unit].size / greater(sum.size, 1));
        closure->share *= part;
        closure->proven *= part;
        closure->unit = merged;
    }
    if (merged != NO_INDEX)
        PUSH(plan->pools, sum);
    numbering_release(&parts);
}

int change_merge(struct plan *plan, const struct change *change, struct error *error)
{
    for (struct span rest = span_of(change->value); rest.length;)
        if (check_partition(plan, span_trim(span_take(&rest, ',')), error))
            return -1;
    (plan->hosts.count ? merge_hosts : merge_pools)(plan, change);
    return 0;
}

/* Short jobs that fit the nodes set aside run only there, and the others only on the rest. */
static void split_queue(struct plan *plan, uint32_t index, const bool *marked, double limit_s)
{
    struct queue twin = plan->queues.items[index];
    twin.hosts = (index_array){0};
    add_marked(plan, &twin, marked);
    drop_marked(&plan->queues.items[index], marked);
    PUSH(plan->queues, twin);
    size_t count = plan->shapes.count;
    uint32_t *moved = xmalloc(count, sizeof(*moved));
    for (uint32_t i = 0; i < count; i++) {
        struct shape shape = plan->shapes.items[i];
        bool ours = shape.queue == index;
        shape.queue = (uint32_t)plan->queues.count - 1;
        moved[i] = ours && shape_can_run(plan, &shape) ? (uint32_t)plan->shapes.count : i;
        if (moved[i] != i)
            PUSH(plan->shapes, shape);
    }
    for (size_t i = 0; i < plan->tasks.count; i++)
        if (plan->tasks.items[i].limit_s <= limit_s)
            plan->tasks.items[i].shape = moved[plan->tasks.items[i].shape];
    free(moved);
}

int change_split(struct plan *plan, const struct change *change, struct error *error)
{
    struct span rest = span_of(change->value), list = span_take(&rest, ':');
    double limit_s;
    if (!scenario_duration(rest, &limit_s))
        return misuse(error, "it takes nodes and a time limit, such as c[01-02]:2h");
    bool *marked = mark_hosts(plan, list, error);
    if (!marked)
        return -1;
    for (uint32_t i = 0, count = (uint32_t)plan->queues.count; i < count; i++)
        if (change_covers(plan, change, &plan->queues.items[i]))
            split_queue(plan, i, marked, limit_s);
    free(marked);
    return 0;
}

int change_reservation(struct plan *plan, const struct change *change, struct error *error)
{
    struct span rest = span_of(change->value), list = span_take_word(&rest);
    double times[2];
    for (int i = 0; i < 2; i++) {
        struct span word = span_take_word(&rest);
        char text[64];
        snprintf(text, sizeof(text), "%.*s", SPAN_BRIEF(word));
        if (moment_parse(i ? "its end" : "its start", text, &plan->data->context->zone,
                         plan->data->last, &times[i], error))
            return -1;
    }
    if (span_trim(rest).length || !(times[0] < times[1]))
        return misuse(error, "it takes nodes, a start and a later end");
    bool *marked = mark_hosts(plan, list, error);
    if (!marked)
        return -1;
    name_id name = names_find(&plan->data->names, span_of(change->subject));
    for (uint32_t i = 0; i < plan->hosts.count; i++)
        if (marked[i])
            PUSH(plan->closures, (struct closure){times[0], times[1], i, 1, name, true, 0});
    free(marked);
    return 0;
}
