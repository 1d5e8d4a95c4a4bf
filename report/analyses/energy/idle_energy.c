/* What nodes drew with no job on them, which no job's reading holds. */
#include "features/energy/power.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/charting.h"

enum { AHEAD = 16 };

struct node_type {
    const struct node *first, *last;
    double nodes, idle_s;
    struct total watts, idle_j, sleep_j;
    enum idle_basis basis; /* the weakest among its nodes */
};

struct gaps {
    double idle_s;
    double sleep_s; /* the part that lay beyond energy.sleep_after_seconds */
};

static void add_gap(const struct dataset *data, const struct node *node, double from, double to,
                    struct gaps *gaps)
{
    double asleep = from + dataset_settings(data)->sleep_after_s;
    gaps->idle_s += to > from ? to - from - node_down_s(node, from, to) : 0;
    gaps->sleep_s += to > asleep ? to - asleep - node_down_s(node, asleep, to) : 0;
}

/* A node's jobs lie far apart in the dataset, so their times are first copied close together. */
static struct interval *list_stays(const struct dataset *data)
{
    struct interval *stays = xmalloc(data->count, sizeof(*stays));
    for (size_t i = 0; i < data->count; i++)
        stays[i] = (struct interval){data->jobs[i].start, data->jobs[i].stop};
    return stays;
}

static struct gaps find_gaps(const struct query *query, const struct interval *stays,
                             const struct node *node)
{
    const struct dataset *data = query->data;
    double free_from = greater(query->capacity_from, data->first),
           to = lesser(query->capacity_to, data->last);
    struct gaps gaps = {0};
    /* Nothing says that an undescribed node was there before its first job, or after its last. */
    if (!node->described) {
        free_from = greater(free_from, node->first_job);
        to = known(node->last_job) ? lesser(to, node->last_job) : free_from;
    }
    for (size_t i = 0; i < node->jobs.count && free_from < to; i++) {
        struct interval stay = stays[node->jobs.items[i]];
        if (i + AHEAD < node->jobs.count)
            __builtin_prefetch(&stays[node->jobs.items[i + AHEAD]]);
        if (stay.from > free_from)
            add_gap(data, node, free_from, lesser(stay.from, to), &gaps);
        free_from = greater(free_from, stay.to);
    }
    add_gap(data, node, free_from, to, &gaps);
    return gaps;
}

/* Under a filter, the nodes of the partitions that have a selected job. */
static bool *choose_nodes(const struct query *query, const struct machine *machine)
{
    bool *chosen = xmalloc(machine->count, sizeof(*chosen));
    bool *seen = xcalloc(names_limit(&query->data->names), sizeof(*seen));
    for (size_t i = 0; i < machine->count; i++)
        chosen[i] = !query->filtered;
    for (size_t i = 0; query->filtered && i < query->selection.count; i++) {
        name_id partition = query->data->jobs[query->selection.jobs[i]].partition;
        struct index_list nodes = machine_partition_nodes(machine, partition);
        for (size_t k = 0; !seen[partition] && k < nodes.count; k++)
            chosen[nodes.items[k]] |=
                query_admits(query, KEY_CLUSTER, machine->nodes[nodes.items[k]].cluster);
        seen[partition] = true;
    }
    free(seen);
    return chosen;
}

static void add_node(const struct query *query, const struct interval *stays,
                     const struct node *node, struct node_type *type)
{
    struct gaps gaps = find_gaps(query, stays, node);
    double watts = node_idle_w(query->data, node);
    enum idle_basis basis = node_idle_basis(query->data, node);
    type->last = node;
    type->nodes++;
    type->idle_s += gaps.idle_s;
    type->basis = basis > type->basis ? basis : type->basis;
    total_add(&type->watts, watts);
    total_add(&type->idle_j, watts * gaps.idle_s);
    total_add(&type->sleep_j, watts * gaps.sleep_s);
}

static void add_row(const struct node_type *type, struct table *table)
{
    static const char *const bases[] = {[IDLE_GIVEN] = "site file",
                                        [IDLE_FITTED] = "readings",
                                        [IDLE_SHARE_OF_READINGS] = "assumed share of readings",
                                        [IDLE_NOMINAL] = "nominal"};
    table_textf(table, "%s%s%s", type->first->name, type->nodes > 1 ? " to " : "",
                type->nodes > 1 ? type->last->name : "");
    TABLE_NUMBERS(table, type->nodes, total_mean(type->watts));
    table_text(table, bases[type->basis]);
    TABLE_NUMBERS(table, type->idle_s / HOUR_S, total_sum(type->idle_j) / JOULES_PER_KWH,
                  total_sum(type->sleep_j) / JOULES_PER_KWH);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    const struct dataset *data = query->data;
    const struct machine *machine = machine_of(data);
    struct numbering numbers = {0};
    ARRAY(struct node_type) types = {0};
    if (energy_check(data, error))
        return -1;
    bool *chosen = choose_nodes(query, machine);
    struct interval *stays = list_stays(data);
    for (const struct node *node = machine->nodes; node < machine->nodes + machine->count; node++) {
        if (!chosen[node - machine->nodes])
            continue;
        uint32_t number = numbering_add(&numbers, node_type_key(node));
        if (number >= types.count)
            PUSH(types, (struct node_type){.first = node});
        add_node(query, stays, node, &types.items[number]);
    }
    TABLE_COLUMNS(table, {"node_type", "Node type", UNIT_TEXT}, {"nodes", "Nodes", UNIT_COUNT},
                  {"idle_w", "Idle watts", UNIT_NUMBER}, {"basis", "Watts from", UNIT_TEXT},
                  {"idle_hours", "Idle node-hours", UNIT_NUMBER}, {"idle_kwh", "Idle", UNIT_KWH},
                  {"sleep_kwh", "Of that, spared by sleep", UNIT_KWH});
    table->key_count = 1;
    for (size_t i = 0; i < types.count; i++)
        add_row(&types.items[i], table);
    table_note(table,
               "An estimate for %s to %s, which no job's energy holds. It takes every idle node to "
               "be powered on, and the log to hold every job. Sleep is what follows the first %s "
               "of each idle spell.",
               say_date(&data->context->zone, greater(query->capacity_from, data->first)).text,
               say_date(&data->context->zone, lesser(query->capacity_to, data->last) - 1).text,
               say_seconds(dataset_settings(data)->sleep_after_s).text);
    if (query->filtered)
        table_note(table, "These are all the nodes of the selected jobs' partitions, and any job "
                          "keeps a node busy, whatever the filters.");
    if (!machine->has_events)
        table_note(table, "Without node events, time that a node was down counts as idle.");
    for (size_t i = 0; i < types.count; i++)
        if (types.items[i].first->inferred)
            table_note(table, "A node that no source describes counts only from its first job to "
                              "its last, and nominal watts go by the most that jobs held of it.");
    free(stays);
    free(chosen);
    free(types.items);
    numbering_release(&numbers);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_table(query, table, charts,
                (struct table_chart){.title = "Energy of nodes with no job",
                                     .axis = "kWh, estimated",
                                     .columns = "idle_kwh,sleep_kwh",
                                     .additive = true});
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    double idle = table_sum(table, "idle_kwh"), sleep = table_sum(table, "sleep_kwh"),
           jobs = total_sum(energy_sums_in_all(query)->corrected);
    /* Under a filter the jobs shown are not all that those nodes ran. */
    if (query->filtered || !(sleep > 0.05 * (jobs + idle)))
        return;
    findings_add(
        findings, sleep / (jobs + idle),
        "If they stayed powered on, nodes that were %s drew an estimated %s, beside the %s "
        "that jobs used.",
        machine_of(query->data)->has_events ? "idle" : "idle or down",
        say_energy(query->data, idle).text, say_kwh(jobs).text);
    findings_advise(findings,
                    "Turning a node off after %s without a job (SuspendTime in slurm.conf) could "
                    "save up to %s; jobs would then wait for it to boot.",
                    say_seconds(dataset_settings(query->data)->sleep_after_s).text,
                    say_energy(query->data, sleep).text);
}

const struct analysis idle_energy_analysis = {
    .name = "idle-energy",
    .title = "Energy of idle nodes",
    .about = "What nodes drew between jobs, and how much of it power saving could spare.",
    .section = SECTION_ENERGY,
    .needs = HAS(NODE_LIST) | HAS(START) | HAS(ELAPSED),
    .order = "idle_kwh",
    .run = run,
    .chart = chart,
    .findings = findings,
};
