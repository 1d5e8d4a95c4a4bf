/* What each meter outside Slurm read, against the energy of the jobs and idle nodes behind it. */
#include "features/energy/meters.h"
#include "cluster/idle.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/analysis.h"

struct balance {
    const struct meter *meter;
    struct interval window;
    double covered_s, metered_j, jobs_j, idle_j;
    double idle_w; /* of the node that is being added */
};

static void add_gap(void *context, const struct node *node, struct interval gap)
{
    struct balance *balance = context;
    EACH_METER_PERIOD (period, balance->meter, gap.from, gap.to)
        balance->idle_j += balance->idle_w * node_awake_s(node, meter_period_within(period, gap));
}

static void add_node(const struct dataset *data, const struct node *node, struct balance *balance)
{
    const struct cluster *cluster = cluster_of(data);
    const struct job_energy *energies = energy_of(data);
    balance->idle_w = node_idle_w(data, node);
    node_each_gap(cluster, node, balance->window, add_gap, balance);
    EACH (index, node->jobs) {
        const struct job *job = &data->jobs[*index];
        double joules = or_else(per_node(cluster, *index, energies[*index].joules), 0);
        EACH_METER_PERIOD (period, balance->meter, greater(job->start, balance->window.from),
                           lesser(job->stop, balance->window.to)) {
            struct interval part = meter_period_within(period, balance->window);
            balance->jobs_j += joules * job_part_within(job, part.from, part.to);
        }
    }
}

static void add_row(const struct query *query, const struct meter *meter, struct table *table)
{
    const struct dataset *data = query->data;
    struct balance balance = {.meter = meter,
                              .window = {greater(query->selection.from, data->complete_from),
                                         lesser(query->selection.to, data->complete_to)}};
    EACH_METER_PERIOD (period, meter, balance.window.from, balance.window.to) {
        struct interval part = meter_period_within(period, balance.window);
        balance.covered_s += part.to - part.from;
        balance.metered_j += period->joules * (part.to - part.from) / (period->to - period->from);
    }
    for (size_t i = 0; balance.covered_s > 0 && i < meter->nodes.count; i++)
        add_node(data, &cluster_of(data)->nodes.items[meter->nodes.items[i]], &balance);
    double per_kwh = balance.covered_s > 0 ? JOULES_PER_KWH : MISSING;
    double unexplained_j = balance.metered_j - balance.jobs_j - balance.idle_j;
    table_text(table, meter->name);
    TABLE_NUMBERS(table, (double)meter->nodes.count,
                  ratio(balance.covered_s, balance.window.to - balance.window.from),
                  balance.metered_j / per_kwh, balance.jobs_j / per_kwh, balance.idle_j / per_kwh,
                  unexplained_j / per_kwh, ratio(unexplained_j, balance.metered_j),
                  meter->last_reading);
    if (meter->problem)
        table_note(table, "The meter '%s' is left out: %s.", meter->name, meter->problem);
    else if (!meter->nodes.count)
        table_note(table, "A meter of 0 nodes is named after no node of the log, and is left out. "
                          "List its nodes under [meters] in the site file.");
}

static int check(const struct dataset *data, struct error *error)
{
    return meters_of(data)->all.count
               ? 0
               : fail(error, "no source has readings of meters outside Slurm; add power over time, "
                             "as CSV or as Prometheus's JSON");
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    if (energy_check(query->data, error))
        return -1;
    TABLE_COLUMNS(table, {"meter", "Meter", UNIT_TEXT}, {"nodes", "Nodes", UNIT_COUNT},
                  {"covered_share", "Time with readings", UNIT_SHARE},
                  {"metered_kwh", "Metered", UNIT_KWH}, {"jobs_kwh", "Jobs", UNIT_KWH},
                  {"idle_kwh", "Idle", UNIT_KWH}, {"unexplained_kwh", "Unexplained", UNIT_KWH},
                  {"unexplained_share", "Unexplained share", UNIT_SHARE},
                  {"last_reading", "Last reading", UNIT_TIME});
    table->key_count = 1;
    EACH (meter, meters_of(query->data)->all)
        add_row(query, meter, table);
    table_note(
        table,
        "Each row covers only the time for which the meter has readings. Unexplained is the rest: "
        "nodes that were down or asleep, switches, fans, and jobs that the log lacks.");
    table_note(table, "Where watts were fitted to a meter, little can be left unexplained: "
                      "whatever else draws a steady power behind it counts as part of the nodes' "
                      "idle power, unless the site file states that ([idle_watts]).");
    if (query->filtered)
        table_note(table, "The filters do not apply: a meter reads all that is behind it.");
    return 0;
}

const struct analysis meters_analysis = {
    .name = "meters",
    .columns =
        "nodes,covered_share,metered_kwh,jobs_kwh,idle_kwh,unexplained_kwh,unexplained_share",
    .terms = "PDU, IPMI, Redfish, reconciliation",
    .title = "Meters outside Slurm",
    .about = "What each meter of a node, rack or room read, divided into jobs, idle nodes and the "
             "unexplained rest.",
    .section = SECTION_ENERGY,
    .needs = HAS(NODE_LIST) | HAS(START) | HAS(ELAPSED),
    .order = "metered_kwh",
    .check = check,
    .run = run,
};
