/* Time for which whole nodes had no job while a job of one of their partitions was waiting. */
#include "cluster/idle.h"
#include "features/queue/wait_causes.h"
#include "report/capacity.h"
#include "report/charting.h"
#include "report/thresholds.h"

struct waiting_job {
    double until;
    const index_array *sets; /* of its partition's nodes */
};

/* One group's sums. The arrays are reused from group to group. */
struct sums {
    const struct cluster *cluster;
    const struct idle_sets *idle;
    struct interval *spells; /* by set of nodes: the latest unbroken time with a job waiting */
    bool *counted;           /* by set */
    index_array sets;        /* those that are counted */
    ARRAY(double) starts;    /* of the waits */
    ARRAY(struct waiting_job) jobs;
    double nodes, node_s, idle_s, idle_waiting_s, waiting_s;
};

/* Adds a later wait to a spell. Returns the spell that it closed, or an empty one. */
static struct interval extend(struct interval *spell, struct interval wait)
{
    struct interval closed = *spell;
    if (wait.from > spell->to) {
        *spell = wait;
        return closed;
    }
    spell->to = greater(spell->to, wait.to);
    return (struct interval){0, 0};
}

static void add_spell(struct sums *sums, const struct idle_time *idle, struct interval spell)
{
    if (spell.to > spell.from)
        sums->idle_waiting_s += idle_time_s(idle, spell);
}

static void add_nodes(struct sums *sums, const struct idle_time *idle, const struct group *group,
                      struct interval last_spell)
{
    struct interval window = {group->selection.from, group->selection.to};
    EACH (node, idle->nodes) {
        struct interval present = node_present_within(&sums->cluster->nodes.items[*node], window);
        sums->nodes++;
        sums->node_s += present.to - present.from;
    }
    sums->idle_s += idle_time_s(idle, window);
    add_spell(sums, idle, last_spell);
}

static void list_waits(struct sums *sums, const struct group *group)
{
    const struct selection *window = &group->selection;
    EACH_JOB (job, window) {
        const index_array *sets =
            &sums->idle->of_partition
                 .items[sums->cluster->record.partition_of_job[job_index(window->data, job)]];
        struct interval wait = job_waiting_within(window->data, job, window->from, window->to);
        EACH (set, *sets) {
            if (!sums->counted[*set] && !group->by_node) {
                sums->counted[*set] = true;
                PUSH(sums->sets, *set);
            }
        }
        if (wait.to > wait.from) {
            PUSH(sums->starts, wait.from);
            PUSH(sums->jobs, (struct waiting_job){wait.to, sets});
        }
    }
}

/* `only` is the idle time of the group's one node, or null. */
static void sum_group(struct sums *sums, const struct group *group, const struct idle_time *only)
{
    const struct idle_time *sets = sums->idle->sets.items;
    struct interval any = {0, 0};
    sums->sets.count = sums->starts.count = sums->jobs.count = 0;
    sums->nodes = sums->node_s = sums->idle_s = sums->idle_waiting_s = sums->waiting_s = 0;
    list_waits(sums, group);
    uint32_t *order = order_by(sums->starts.items, sums->starts.count);
    for (size_t i = 0; i < sums->starts.count; i++) {
        struct waiting_job job = sums->jobs.items[order[i]];
        struct interval wait = {sums->starts.items[order[i]], job.until};
        struct interval closed = extend(&any, wait);
        sums->waiting_s += closed.to - closed.from;
        if (only)
            add_spell(sums, only, closed);
        else
            EACH (set, *job.sets)
                add_spell(sums, &sets[*set], extend(&sums->spells[*set], wait));
    }
    sums->waiting_s += any.to - any.from;
    if (only)
        add_nodes(sums, only, group, any);
    EACH (set, sums->sets) {
        add_nodes(sums, &sets[*set], group, sums->spells[*set]);
        sums->spells[*set] = (struct interval){0, 0};
        sums->counted[*set] = false;
    }
    free(order);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct cluster *cluster = cluster_of(query->data);
    struct query narrowed = capacity_query(query, table);
    struct sums sums = {cluster, .idle = idle_sets_of(query->data)};
    struct idle_time *by_node = xcalloc(cluster->nodes.count, sizeof(*by_node));
    struct groups groups;
    sums.spells = xcalloc(sums.idle->sets.count, sizeof(*sums.spells));
    sums.counted = xcalloc(sums.idle->sets.count, sizeof(*sums.counted));
    RESERVE(sums.starts, 1);
    groups_begin(&groups, &narrowed, table);
    TABLE_COLUMNS(table, {"nodes", "Nodes", UNIT_COUNT},
                  {"waiting_share", "Time with a job waiting", UNIT_SHARE},
                  {"idle_node_hours", "Idle node-hours", UNIT_NUMBER},
                  {"idle_waiting_node_hours", "While jobs waited", UNIT_NUMBER},
                  {"idle_waiting_share", "Of all node time", UNIT_SHARE});
    EACH_GROUP (group, &groups) {
        struct idle_time *only = group->node != NO_INDEX ? &by_node[group->node] : NULL;
        double seconds = group->selection.to - group->selection.from;
        if (only && !only->nodes.count) {
            PUSH(only->nodes, group->node);
            idle_time_measure(only, cluster);
        }
        sum_group(&sums, group, only);
        if (sums.nodes == 0)
            continue;
        group_row(&groups, group, table);
        TABLE_NUMBERS(table, sums.nodes, ratio(sums.waiting_s, seconds), sums.idle_s / HOUR_S,
                      sums.idle_waiting_s / HOUR_S, ratio(sums.idle_waiting_s, sums.node_s));
    }
    table_note(table, "A waiting job may not have fitted the idle nodes, or may have been held "
                      "back by a limit. Rows can share nodes, and so do not add up.");
    if (keys_have(&query->by, KEY_NODE))
        table_note(table, "For a node, the waiting jobs are those that went on to run on it.");
    if (!cluster->has_events)
        table_note(table, "Idle includes down: add the output of `sacctmgr show event`.");
    for (size_t i = 0; i < cluster->nodes.count; i++)
        idle_time_release(&by_node[i]);
    groups_release(&groups);
    free(by_node);
    free(sums.spells);
    free(sums.counted);
    free(sums.sets.items);
    free(sums.starts.items);
    free(sums.jobs.items);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_table(query, table, charts,
                (struct table_chart){.title = cluster_of(query->data)->has_events
                                                  ? "Nodes idle while jobs waited"
                                                  : "Nodes idle or down while jobs waited",
                                     .axis = "Share of the nodes' time",
                                     .columns = "idle_waiting_share"});
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    long top = table_top_row(table, "idle_waiting_node_hours");
    double share = top < 0 ? 0 : table_number_at(table, top, "idle_waiting_share");
    if (!(share >= FINDING_IDLE_WAITING_SHARE) || !dataset_has(query->data, HAS(PARTITION)))
        return;
    /* Nodes are idle in a full partition too, while they are kept for a wide job. */
    if (dataset_has(query->data, bottlenecks_analysis.needs) &&
        partition_lacks_capacity(&query->selection, table_text_at(table, top, "partition")))
        return;
    findings_add(findings, share * table_number_at(table, top, "nodes") / table_sum(table, "nodes"),
                 "Nodes of %s were %s for %s node-hours, %s of their time, while its jobs waited: "
                 "those jobs were waiting for something other than these nodes.",
                 table_text_at(table, top, "partition"),
                 cluster_of(query->data)->has_events ? "idle" : "idle or down",
                 say_count(table_number_at(table, top, "idle_waiting_node_hours")).text,
                 say_share(share).text);
}

const struct analysis idle_while_waiting_analysis = {
    .name = "idle-while-waiting",
    .title = "Nodes idle while jobs waited",
    .about = "Time for which a node had no job at all, while an eligible job was waiting in a "
             "partition that includes it.",
    .section = SECTION_NODES,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(NODE_LIST) | HAS(START) | HAS(ELAPSED) | HAS(WAIT),
    .reads = HAS(NODE_LIST),
    .by = "partition",
    .order = "idle_waiting_node_hours",
    .run = run,
    .chart = chart,
    .findings = findings,
};
