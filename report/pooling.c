#include "report/pooling.h"

#include "report/charting.h"
#include "report/doubts.h"

struct query steady_query(const struct query *query, struct table *table)
{
    const struct zone *zone = &query->data->context->zone;
    struct query steady = *query;
    if (!dataset_has(query->data, HAS(START)))
        return steady;
    steady.selection.from = query->capacity_from;
    steady.selection.to = query->capacity_to;
    bool narrowed =
        query->capacity_from > query->selection.from || query->capacity_to < query->selection.to;
    table_note(table, "This covers %s to %s%s.", say_time(zone, query->capacity_from).text,
               say_time(zone, query->capacity_to).text,
               narrowed ? ", leaving out the thin ends of the log" : "");
    return steady;
}

static void find_edges(struct pooling *pooling)
{
    const struct dataset *data = pooling->query.data;
    const struct keys *by = &pooling->query.by;
    const struct zone *zone = &data->context->zone;
    double from = pooling->query.selection.from, to = pooling->query.selection.to;
    enum period period = keys_have(by, KEY_DAY)    ? PERIOD_DAY
                         : keys_have(by, KEY_WEEK) ? PERIOD_WEEK
                                                   : PERIOD_MONTH;
    if (keys_period(by) == by->count || !(greater(from, data->first) < lesser(to, data->last))) {
        PUSH(pooling->edges, from);
        PUSH(pooling->edges, to);
        return;
    }
    double edge = greater(from, period_start(zone, period, greater(from, data->first)));
    PUSH(pooling->edges, edge);
    while (edge < lesser(to, data->last)) {
        edge = lesser(period_end(zone, period, edge), to);
        PUSH(pooling->edges, edge);
    }
}

void pooling_begin(struct pooling *pooling, const struct query *query, struct table *table)
{
    *pooling = (struct pooling){.query = steady_query(query, table)};
    note_doubts(query, table);
    groups_begin(&pooling->groups, &pooling->query, table);
    find_edges(pooling);
}

void pooling_end(struct pooling *pooling, enum hours_kind kinds, struct table *table)
{
    static const char *const nouns[HOURS_KINDS] = {"CPUs", "GPUs", "memory", "nodes"};
    bool inferred[HOURS_KINDS] = {false};
    struct strbuf what = {0};
    for (size_t i = 0; i < pooling->pools.count; i++) {
        struct pool_use *use = pooling->pools.items[i];
        for (int kind = 0; kind < HOURS_KINDS; kind++)
            inferred[kind] |= use->pool.inferred[kind];
        node_pool_release(&use->pool);
        free(use->held);
        free(use);
    }
    for (enum hours_kind kind = 0; kind < kinds; kind++)
        if (inferred[kind])
            strbuf_join(&what, ", ", nouns[kind]);
    if (what.length)
        table_note(table,
                   "Capacity (%s) is inferred from the most that jobs held at once in the log, so "
                   "it may be too low: add slurm.conf or the output of `sinfo -N -l`.",
                   what.data);
    strbuf_release(&what);
    groups_release(&pooling->groups);
    numbering_release(&pooling->known_pools);
    free(pooling->pools.items);
    free(pooling->edges.items);
}

/* By name id: only this one, unless it is NO_INDEX; else those that the filter admits; or null. */
static bool *choose_names(const struct query *query, enum key key, uint32_t only)
{
    size_t limit = names_limit(&query->data->names);
    if (only == NO_INDEX && !query->request.filters[key])
        return NULL;
    bool *chosen = xcalloc(limit, sizeof(*chosen));
    /* A pending job's list of partitions is admitted for one of them, and would bring the rest. */
    for (name_id id = 0; only == NO_INDEX && id < limit; id++)
        chosen[id] = !strchr(dataset_name(query->data, id), ',') && query_admits(query, key, id);
    if (only != NO_INDEX)
        chosen[only] = true;
    return chosen;
}

struct pool_use *pooling_pool(struct pooling *pooling, const struct group *group)
{
    const struct query *query = &pooling->query;
    uint32_t partition = NO_INDEX, cluster = NO_INDEX, node = group ? group->node : NO_INDEX;
    if (group && keys_have(&query->by, KEY_PARTITION) && dataset_has(query->data, HAS(PARTITION)))
        partition = group->partition;
    if (group && keys_have(&query->by, KEY_CLUSTER))
        cluster = query->data->jobs[group->selection.jobs[0]].cluster;
    uint32_t at =
        numbering_add(&pooling->known_pools, node != NO_INDEX ? key_pair(NO_INDEX - 1, node)
                                                              : key_pair(partition, cluster));
    if (at == pooling->pools.count) {
        bool *partitions = node == NO_INDEX ? choose_names(query, KEY_PARTITION, partition) : NULL;
        bool *clusters = node == NO_INDEX ? choose_names(query, KEY_CLUSTER, cluster) : NULL;
        PUSH(pooling->pools, xcalloc(1, sizeof(struct pool_use)));
        node_pool_init(&pooling->pools.items[at]->pool, query->data,
                       (struct pool_scope){partitions, clusters, node});
        free(partitions);
        free(clusters);
    }
    return pooling->pools.items[at];
}

size_t pooling_period(const struct pooling *pooling, const struct group *group)
{
    size_t after =
        count_below(pooling->edges.items, pooling->edges.count - 1, group->selection.from + 0.5);
    return after - (after > 0);
}

const struct pool_hours *pooling_held(const struct pooling *pooling, struct pool_use *use,
                                      size_t period)
{
    if (!use->held)
        use->held = node_pool_held(&use->pool, pooling->query.data, pooling->edges.items,
                                   pooling->edges.count - 1);
    return &use->held[period];
}

double group_hours(const struct group *group, struct pool_hours *hours)
{
    static const uint64_t needs[HOURS_KINDS] = {HAS(CPU_ALLOC), HAS(GPUS) | HAS(ELAPSED),
                                                HAS(MEM) | HAS(ELAPSED), HAS(NODES) | HAS(ELAPSED)};
    struct total totals[HOURS_KINDS] = {{0}};
    double running = 0;
    EACH_JOB (job, &group->selection) {
        if (!job_ran(job) || !(selection_part(&group->selection, job) > 0))
            continue;
        struct hours own = job_hours(&group->selection, job);
        for (int kind = 0; kind < HOURS_KINDS; kind++)
            total_add(&totals[kind], hours_get(&own, kind) * group_weight(group, job));
        running++;
    }
    for (int kind = 0; kind < HOURS_KINDS; kind++)
        hours->of[kind] =
            dataset_has(group->selection.data, needs[kind]) ? total_sum(totals[kind]) : MISSING;
    return running;
}
