#include "report/capacity.h"

#include "report/charting.h"
#include "report/thresholds.h"

struct query capacity_query(const struct query *query, struct table *table)
{
    const struct zone *zone = &query->data->context->zone;
    struct query narrowed_query = *query;
    if (!dataset_has(query->data, HAS(START)))
        return narrowed_query;
    narrowed_query.selection.from = query->capacity_from;
    narrowed_query.selection.to = query->capacity_to;
    bool narrowed =
        query->capacity_from > query->selection.from || query->capacity_to < query->selection.to;
    table_note(table, "This covers %s to %s%s.", say_time(zone, query->capacity_from).text,
               say_time(zone, query->capacity_to).text,
               narrowed ? ", leaving out the thin ends of the log" : "");
    return narrowed_query;
}

static void find_edges(struct capacity_groups *all)
{
    const struct dataset *data = all->query.data;
    const struct keys *by = &all->query.by;
    double from = all->query.selection.from, to = all->query.selection.to;
    if (keys_period(by) == by->count || !(greater(from, data->first) < lesser(to, data->last))) {
        PUSH(all->edges, from);
        PUSH(all->edges, to);
        return;
    }
    enum key period = by->items[keys_period(by)];
    double edge = greater(from, key_period(data, period, greater(from, data->first)).from);
    PUSH(all->edges, edge);
    while (edge < lesser(to, data->last)) {
        edge = lesser(key_period(data, period, edge).to, to);
        PUSH(all->edges, edge);
    }
}

void capacity_groups_begin(struct capacity_groups *all, const struct query *query,
                           struct table *table)
{
    *all =
        (struct capacity_groups){capacity_query(query, table), .cluster = cluster_of(query->data)};
    note_capacity_doubts(query, table);
    groups_begin(&all->groups, &all->query, table);
    find_edges(all);
}

void capacity_groups_end(struct capacity_groups *all, enum resource end, struct table *table)
{
    static const char *const nouns[TRES_COUNT] = {"CPUs", "GPUs", "memory", "nodes"};
    bool inferred[TRES_COUNT] = {false};
    struct strbuf what = {0};
    EACH (part, all->parts) {
        struct part_use *use = *part;
        for (int kind = 0; kind < TRES_COUNT; kind++)
            inferred[kind] |= use->capacity.basis[kind] == BASIS_INFERRED;
        capacity_release(&use->capacity);
        free(use->allocated);
        free(use);
    }
    for (enum resource kind = 0; kind < end; kind++)
        if (inferred[kind])
            strbuf_join(&what, ", ", nouns[kind]);
    if (what.length)
        table_note(table,
                   "Capacity (%s) is inferred from the most that jobs held at once in the log, so "
                   "it may be too low: add slurm.conf or the output of `sinfo -N -l`.",
                   what.data);
    strbuf_release(&what);
    groups_release(&all->groups);
    numbering_release(&all->part_numbers);
    free(all->parts.items);
    free(all->edges.items);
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

/* The partition and the cluster that a group is confined to; NO_INDEX for any. */
static uint32_t group_partition(const struct query *query, const struct group *group)
{
    return group && keys_have(&query->by, KEY_PARTITION) && dataset_has(query->data, HAS(PARTITION))
               ? group->partition
               : NO_INDEX;
}

static uint32_t group_cluster(const struct query *query, const struct group *group)
{
    return group && keys_have(&query->by, KEY_CLUSTER)
               ? query->data->jobs[group->selection.jobs[0]].cluster
               : NO_INDEX;
}

void capacity_of_group(struct capacity *capacity, const struct query *query,
                       const struct group *group)
{
    uint32_t node = group ? group->node : NO_INDEX;
    bool *partitions =
        node == NO_INDEX ? choose_names(query, KEY_PARTITION, group_partition(query, group)) : NULL;
    bool *clusters =
        node == NO_INDEX ? choose_names(query, KEY_CLUSTER, group_cluster(query, group)) : NULL;
    capacity_init(capacity, cluster_of(query->data),
                  (struct cluster_part){partitions, clusters, node});
    free(partitions);
    free(clusters);
}

struct part_use *group_part(struct capacity_groups *all, const struct group *group)
{
    uint64_t key = group && group->node != NO_INDEX ? key_pair(NO_INDEX - 1, group->node)
                                                    : key_pair(group_partition(&all->query, group),
                                                               group_cluster(&all->query, group));
    uint32_t at = numbering_add(&all->part_numbers, key);
    if (at == all->parts.count) {
        PUSH(all->parts, xcalloc(1, sizeof(struct part_use)));
        capacity_of_group(&all->parts.items[at]->capacity, &all->query, group);
    }
    return all->parts.items[at];
}

size_t group_period(const struct capacity_groups *all, const struct group *group)
{
    size_t after = count_below(all->edges.items, all->edges.count - 1, group->selection.from + 0.5);
    return after - (after > 0);
}

union resources part_size(const struct capacity_groups *all, const struct part_use *part,
                          size_t period)
{
    union resources size =
        capacity_within(&part->capacity, all->cluster,
                        (struct interval){all->edges.items[period], all->edges.items[period + 1]});
    size.of[RESOURCE_MEM] /= BYTES_PER_GB;
    return size;
}

const struct hours *part_allocated(const struct capacity_groups *all, struct part_use *part,
                                   size_t period)
{
    if (!part->allocated)
        part->allocated =
            allocated_hours(all->cluster, &part->capacity, all->edges.items, all->edges.count - 1);
    return &part->allocated[period];
}

double group_hours(const struct group *group, struct hours *hours)
{
    static const uint64_t needs[TRES_COUNT] = {HAS(CPU_ALLOC), HAS(GPUS) | HAS(ELAPSED),
                                               HAS(MEM) | HAS(ELAPSED), HAS(NODES) | HAS(ELAPSED)};
    struct total totals[TRES_COUNT] = {{0}};
    double running = 0;
    EACH_JOB (job, &group->selection) {
        if (!job_ran(job) || !(selection_held_part(&group->selection, job) > 0))
            continue;
        struct hours own = job_hours(&group->selection, job);
        for (int kind = 0; kind < TRES_COUNT; kind++)
            total_add(&totals[kind], own.of[kind] * group_weight(group, job));
        running += job_counts_as_running(&group->selection, job);
    }
    for (int kind = 0; kind < TRES_COUNT; kind++)
        hours->of[kind] =
            dataset_has(group->selection.data, needs[kind]) ? total_sum(totals[kind]) : MISSING;
    return running;
}
