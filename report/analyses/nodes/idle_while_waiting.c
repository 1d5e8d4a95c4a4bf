/* Time for which whole nodes had no job while a job of one of their partitions was waiting. */
#include "features/idleness.h"
#include "report/charting.h"
#include "report/pooling.h"

struct waiter {
    double until;
    name_id partition, cluster;
};

/* One group's sums. The arrays are reused from group to group. */
struct sweep {
    const struct idleness *idleness;
    struct interval *spells; /* by ledger: the latest unbroken time with a job waiting */
    bool *counted;           /* by ledger */
    ARRAY(uint32_t) ledgers; /* those that are counted */
    ARRAY(double) starts;
    ARRAY(struct waiter) waiters;
    double nodes, idle_s, idle_waiting_s, waiting_s;
};

static bool serves(const struct idle_ledger *ledger, name_id cluster)
{
    return !cluster || !ledger->cluster || ledger->cluster == cluster;
}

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

static void add_spell(struct sweep *sweep, const struct idle_ledger *ledger, struct interval spell)
{
    if (spell.to > spell.from)
        sweep->idle_waiting_s += idle_ledger_s(ledger, spell);
}

static void add_ledger(struct sweep *sweep, const struct idle_ledger *ledger,
                       const struct selection *window, struct interval last_spell)
{
    sweep->nodes += (double)ledger->node_count;
    sweep->idle_s += idle_ledger_s(ledger, (struct interval){window->from, window->to});
    add_spell(sweep, ledger, last_spell);
}

static void gather(struct sweep *sweep, const struct group *group)
{
    const struct selection *window = &group->selection;
    EACH_JOB (job, window) {
        struct index_list own = sweep->idleness->by_partition[job->partition];
        struct interval wait = job_waiting_within(window->data, job, window->from, window->to);
        for (size_t i = 0; !group->by_node && i < own.count; i++) {
            uint32_t at = own.items[i];
            if (!sweep->counted[at] && serves(&sweep->idleness->ledgers.items[at], job->cluster)) {
                sweep->counted[at] = true;
                PUSH(sweep->ledgers, at);
            }
        }
        if (wait.to > wait.from) {
            PUSH(sweep->starts, wait.from);
            PUSH(sweep->waiters, (struct waiter){wait.to, job->partition, job->cluster});
        }
    }
}

/* `only` is the ledger of the group's one node, or null. */
static void sweep_group(struct sweep *sweep, const struct group *group,
                        const struct idle_ledger *only)
{
    const struct idle_ledger *ledgers = sweep->idleness->ledgers.items;
    struct interval any = {0, 0};
    sweep->ledgers.count = sweep->starts.count = sweep->waiters.count = 0;
    sweep->nodes = sweep->idle_s = sweep->idle_waiting_s = sweep->waiting_s = 0;
    gather(sweep, group);
    uint32_t *order = order_by(sweep->starts.items, sweep->starts.count);
    for (size_t i = 0; i < sweep->starts.count; i++) {
        struct waiter waiter = sweep->waiters.items[order[i]];
        struct interval wait = {sweep->starts.items[order[i]], waiter.until};
        struct interval closed = extend(&any, wait);
        struct index_list own = sweep->idleness->by_partition[waiter.partition];
        sweep->waiting_s += closed.to - closed.from;
        if (only)
            add_spell(sweep, only, closed);
        for (const uint32_t *at = own.items; !only && at < own.items + own.count; at++)
            if (serves(&ledgers[*at], waiter.cluster))
                add_spell(sweep, &ledgers[*at], extend(&sweep->spells[*at], wait));
    }
    sweep->waiting_s += any.to - any.from;
    if (only)
        add_ledger(sweep, only, &group->selection, any);
    for (size_t i = 0; i < sweep->ledgers.count; i++) {
        uint32_t at = sweep->ledgers.items[i];
        add_ledger(sweep, &ledgers[at], &group->selection, sweep->spells[at]);
        sweep->spells[at] = (struct interval){0, 0};
        sweep->counted[at] = false;
    }
    free(order);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct machine *machine = machine_of(query->data);
    struct query steady = steady_query(query, table);
    struct sweep sweep = {.idleness = idleness_of(query->data)};
    struct idle_ledger *by_node = xcalloc(machine->count, sizeof(*by_node));
    struct groups groups;
    sweep.spells = xcalloc(sweep.idleness->ledgers.count, sizeof(*sweep.spells));
    sweep.counted = xcalloc(sweep.idleness->ledgers.count, sizeof(*sweep.counted));
    RESERVE(sweep.starts, 1);
    groups_begin(&groups, &steady, table);
    TABLE_COLUMNS(table, {"nodes", "Nodes", UNIT_COUNT},
                  {"waiting_share", "Time with a job waiting", UNIT_SHARE},
                  {"idle_node_hours", "Idle node-hours", UNIT_NUMBER},
                  {"idle_waiting_node_hours", "While jobs waited", UNIT_NUMBER},
                  {"idle_waiting_share", "Of all node time", UNIT_SHARE});
    EACH_GROUP (group, &groups) {
        struct idle_ledger *only = group->node != NO_INDEX ? &by_node[group->node] : NULL;
        double seconds = group->selection.to - group->selection.from;
        if (only && !only->node_count)
            idle_ledger_init(only, query->data, (struct index_list){&group->node, 1});
        sweep_group(&sweep, group, only);
        if (sweep.nodes == 0)
            continue;
        group_row(&groups, group, table);
        TABLE_NUMBERS(table, sweep.nodes, ratio(sweep.waiting_s, seconds), sweep.idle_s / HOUR_S,
                      sweep.idle_waiting_s / HOUR_S,
                      ratio(sweep.idle_waiting_s, sweep.nodes * seconds));
    }
    table_note(table, "A waiting job may not have fitted the idle nodes, or may have been held "
                      "back by a limit. Rows can share nodes, and so do not add up.");
    if (keys_have(&query->by, KEY_NODE))
        table_note(table, "For a node, the waiting jobs are those that went on to run on it.");
    if (!machine->has_events)
        table_note(table, "Idle includes down: add the output of `sacctmgr show event`.");
    for (size_t i = 0; i < machine->count; i++)
        idle_ledger_release(&by_node[i]);
    groups_release(&groups);
    free(by_node);
    free(sweep.spells);
    free(sweep.counted);
    free(sweep.ledgers.items);
    free(sweep.starts.items);
    free(sweep.waiters.items);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_table(query, table, charts,
                (struct table_chart){.title = machine_of(query->data)->has_events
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
    if (!(share >= 0.1) || !dataset_has(query->data, HAS(PARTITION)))
        return;
    findings_add(findings, share * table_number_at(table, top, "nodes") / table_sum(table, "nodes"),
                 "Nodes of %s were %s for %s node-hours, %s of their time, while its jobs waited.",
                 table_text_at(table, top, "partition"),
                 machine_of(query->data)->has_events ? "idle" : "idle or down",
                 say_count(table_number_at(table, top, "idle_waiting_node_hours")).text,
                 say_share(share).text);
    findings_advise(findings, "Before adding nodes, look for a limit, or for requests that only a "
                              "few of the nodes can meet.");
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
