/* What nodes drew with no job on them, which no job's reading holds. */
#include "cluster/idle.h"
#include "features/energy/power.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/capacity.h"
#include "report/charting.h"
#include "report/thresholds.h"

struct node_type {
    const struct node *first, *last;
    double nodes, idle_s, asleep_s;
    struct total watts, idle_j, sleep_j;
    double nominal_idle_j, nominal_sleep_j; /* the parts of those that are from nominal watts */
    enum idle_basis basis;                  /* the weakest among its nodes */
};

struct idle_sums {
    double sleep_after_s;
    double idle_s;
    double asleep_s; /* the part for which events show the node powered down */
    double sleep_s;  /* the part of the rest that lay beyond `sleep_after_s` */
};

static void add_gap(void *context, const struct node *node, struct interval gap)
{
    struct idle_sums *sums = context;
    double late = lesser(gap.from + sums->sleep_after_s, gap.to);
    sums->idle_s += gap.to - gap.from - node_down_s(node, gap.from, gap.to);
    sums->asleep_s += node_asleep_s(node, gap.from, gap.to);
    sums->sleep_s +=
        gap.to - late - node_down_s(node, late, gap.to) - node_asleep_s(node, late, gap.to);
}

static void add_node(const struct query *query, const struct node *node, struct node_type *type)
{
    struct idle_sums gaps = {.sleep_after_s = dataset_settings(query->data)->sleep_after_s};
    node_each_gap(cluster_of(query->data), node, idle_window(query), add_gap, &gaps);
    double watts = node_idle_w(query->data, node);
    enum idle_basis basis = node_idle_basis(query->data, node);
    type->last = node;
    type->nodes++;
    type->idle_s += gaps.idle_s;
    type->asleep_s += gaps.asleep_s;
    type->basis = basis > type->basis ? basis : type->basis;
    total_add(&type->watts, watts);
    total_add(&type->idle_j, watts * (gaps.idle_s - gaps.asleep_s));
    total_add(&type->sleep_j, watts * gaps.sleep_s);
    if (basis == IDLE_NOMINAL && known(watts)) {
        type->nominal_idle_j += watts * (gaps.idle_s - gaps.asleep_s);
        type->nominal_sleep_j += watts * gaps.sleep_s;
    }
}

static void add_row(const struct query *query, const struct node_type *type, bool has_events,
                    struct table *table)
{
    static const char *const bases[] = {[IDLE_GIVEN] = "site file",
                                        [IDLE_FITTED] = "readings",
                                        [IDLE_METERS] = "meters",
                                        [IDLE_SHARE_OF_READINGS] = "assumed share of readings",
                                        [IDLE_NOMINAL] = "nominal"};
    table_textf(table, "%s%s%s", type->first->name, type->nodes > 1 ? " to " : "",
                type->nodes > 1 ? type->last->name : "");
    TABLE_NUMBERS(table, type->nodes, total_mean(type->watts));
    table_text(table, bases[type->basis]);
    TABLE_NUMBERS(table, type->idle_s / HOUR_S);
    ranged_cell(table, query, total_sum(type->idle_j) / JOULES_PER_KWH,
                type->nominal_idle_j / JOULES_PER_KWH);
    nominal_cell(table, type->nominal_idle_j / JOULES_PER_KWH);
    ranged_cell(table, query, total_sum(type->sleep_j) / JOULES_PER_KWH,
                type->nominal_sleep_j / JOULES_PER_KWH);
    if (table_has_column(table, "nominal_kwh"))
        TABLE_NUMBERS(table, type->nominal_sleep_j / JOULES_PER_KWH);
    struct power_line line = node_power_line(query->data, type->first);
    TABLE_NUMBERS(table, has_events ? type->asleep_s / HOUR_S : MISSING,
                  line.shows_idle ? line.core_w : MISSING,
                  line.shows_idle && type->first->gpus > 0 ? line.card_w : MISSING);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    const struct dataset *data = query->data;
    const struct cluster *cluster = cluster_of(data);
    struct numbering numbers = {0};
    ARRAY(struct node_type) types = {0};
    if (energy_check(data, error))
        return -1;
    struct capacity capacity;
    capacity_of_group(&capacity, query, NULL);
    EACH (index, capacity.nodes) {
        const struct node *node = &cluster->nodes.items[*index];
        uint32_t number = numbering_add(&numbers, node_type_key(node));
        if (number >= types.count)
            PUSH(types, (struct node_type){.first = node});
        add_node(query, node, &types.items[number]);
    }
    TABLE_COLUMNS(table, {"node_type", "Node type", UNIT_TEXT}, {"nodes", "Nodes", UNIT_COUNT},
                  {"idle_w", "Idle watts", UNIT_NUMBER}, {"basis", "Watts from", UNIT_TEXT},
                  {"idle_hours", "Idle node-hours", UNIT_NUMBER});
    bool nominal = false;
    EACH (type, types)
        nominal |= type->nominal_idle_j > 0;
    ranged_column(nominal, (struct column){"idle_kwh", "Idle", UNIT_KWH}, table);
    nominal_column(nominal, table);
    ranged_column(nominal, (struct column){"sleep_kwh", "Of that, spared by sleep", UNIT_KWH},
                  table);
    if (nominal) {
        TABLE_COLUMNS(table, {"nominal_sleep_kwh", "From nominal watts", UNIT_KWH});
        note_nominal_watts(dataset_settings(data), table);
    }
    TABLE_COLUMNS(table, {"asleep_hours", "Idle node-hours powered down", UNIT_NUMBER},
                  {"core_w", "Watts more for a busy core", UNIT_NUMBER},
                  {"gpu_w", "Watts more for a busy GPU", UNIT_NUMBER});
    table->key_count = 1;
    for (size_t i = 0; i < types.count; i++)
        add_row(query, &types.items[i], cluster->has_events, table);
    table_note(table,
               "An estimate for %s to %s, which no job's energy holds. It takes an idle node to be "
               "powered on unless its events say otherwise, and the log to hold every job. Sleep "
               "is what follows the first %s of each idle spell.",
               say_date(&data->context->zone, idle_window(query).from).text,
               say_date(&data->context->zone, idle_window(query).to - 1).text,
               say_seconds(dataset_settings(data)->sleep_after_s).text);
    if (query->filtered)
        table_note(table, "Only --partition and --cluster choose nodes, and any job "
                          "keeps a node busy, whatever the filters.");
    if (!cluster->has_events)
        table_note(table, "Without node events, time that a node was down counts as idle.");
    EACH (type, types)
        if (!node_size_is_stated(type->first))
            table_note(table, "Where no source describes a node, its nominal watts go by the most "
                              "that jobs held of it.");
    note_capacity_doubts(query, table);
    capacity_release(&capacity);
    free(types.items);
    numbering_release(&numbers);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_table(query, table, charts,
                (struct table_chart){.title = "Energy of nodes with no job",
                                     .axis = table_has_column(table, "nominal_kwh")
                                                 ? "kWh, estimated with nominal watts"
                                                 : "kWh, estimated",
                                     .columns = "idle_kwh,sleep_kwh",
                                     .additive = true});
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    double idle = table_sum(table, "idle_kwh"), sleep = table_sum(table, "sleep_kwh"),
           jobs = total_sum(energy_sums_in_all(query)->corrected);
    /* Under a filter the jobs shown are not all that those nodes ran. */
    if (query->filtered || !(sleep > FINDING_SLEEP_SHARE * (jobs + idle)))
        return;
    bool nominal = table_has_column(table, "nominal_kwh");
    struct energy_figure drawn = {idle, 0, nominal ? table_sum(table, "nominal_kwh") : 0},
                         spared = {sleep, 0, nominal ? table_sum(table, "nominal_sleep_kwh") : 0},
                         used = {jobs, 0, energy_sums_in_all(query)->nominal.corrected};
    findings_add(
        findings, sleep / (jobs + idle),
        "If they stayed powered on, nodes that were %s drew an estimated %s, beside the %s "
        "that jobs used.",
        cluster_of(query->data)->has_events ? "idle" : "idle or down",
        say_energy_and_cost(query->data, drawn).text, say_energy(query->data, used).text);
    findings_advise(findings,
                    "Turning a node off after %s without a job (SuspendTime in slurm.conf) could "
                    "save up to %s; jobs would then wait for it to boot.",
                    say_seconds(dataset_settings(query->data)->sleep_after_s).text,
                    say_energy_and_cost(query->data, spared).text);
    const struct cluster *cluster = cluster_of(query->data);
    long top = table_top_row(table, "sleep_kwh");
    if (isinf(cluster->policy.power_down_s))
        findings_act(findings,
                     (struct action){GAIN_ENERGY, CERTAINTY_AT_MOST, sleep / (jobs + idle),
                                     .energy = {sleep, sleep, spared.nominal_kwh},
                                     .caveat = arena_format(
                                         &findings->texts,
                                         "It assumes that idle nodes stay powered on today%s. Jobs "
                                         "would wait for a node to boot.%s",
                                         cluster->has_events ? "" : ", and that none was down",
                                         capacity_is_doubtful(query)
                                             ? " The log may lack jobs that kept these nodes busy."
                                             : "")},
                     "Power nodes down after %s without a job (SuspendTime), starting with %s.",
                     say_seconds(dataset_settings(query->data)->sleep_after_s).text,
                     table_text_at(table, (size_t)top, "node_type"));
}

const struct analysis idle_energy_analysis = {
    .name = "idle-energy",
    .columns = "nodes,idle_w,basis,idle_kwh,idle_low_kwh,idle_high_kwh,sleep_kwh",
    .title = "Energy of idle nodes",
    .about = "What nodes drew between jobs, and how much of it power saving could spare.",
    .section = SECTION_ENERGY,
    .flags = ANALYSIS_ACTIONS,
    .needs = HAS(NODE_LIST) | HAS(START) | HAS(ELAPSED),
    .order = "idle_kwh",
    .run = run,
    .chart = chart,
    .findings = findings,
};
