/* What was allocated and what was waited for, against what there is. */
#include "features/queue/wait_causes.h"
#include "report/capacity.h"
#include "report/charting.h"
#include "report/partition_phrase.h"
#include "report/thresholds.h"

static const struct column columns[] = {
    {"cpus", "CPUs", UNIT_COUNT},
    {"cpu_share", "CPUs allocated", UNIT_SHARE},
    {"own_cpu_share", "To these jobs", UNIT_SHARE},
    {"waiting_cpu_share", "CPUs waited for", UNIT_SHARE},
    {"cpu_demand", "CPU demand", UNIT_SHARE},
    {"gpus", "GPUs", UNIT_COUNT},
    {"gpu_share", "GPUs allocated", UNIT_SHARE},
    {"own_gpu_share", "To these jobs", UNIT_SHARE},
    {"waiting_gpu_share", "GPUs waited for", UNIT_SHARE},
    {"gpu_demand", "GPU demand", UNIT_SHARE},
    {"inferred", "CPUs inferred", UNIT_FLAG},
};

static void add_group(struct capacity_groups *all, const struct group *group, struct table *table)
{
    const struct selection *window = &group->selection;
    struct hours own;
    double waited_h[RESOURCE_MEM] = {0}, jobs = group_hours(group, &own);
    EACH_JOB (job, window) {
        struct interval waiting = job_waiting_within(window->data, job, window->from, window->to);
        double hours = (waiting.to - waiting.from) / HOUR_S * or_else(job->tasks, 1) *
                       group_weight(group, job);
        waited_h[RESOURCE_CPUS] += or_else(hours * job->cpus, 0);
        waited_h[RESOURCE_GPUS] += or_else(hours * job->gpus, 0);
        jobs += hours > 0;
    }
    /* Jobs on no known node have no node's capacity to be measured against. */
    if ((jobs == 0 && all->query.by.count) || (group->by_node && group->node == NO_INDEX))
        return;
    struct part_use *use = group_part(all, group);
    const struct hours *held = part_allocated(all, use, group_period(all, group));
    group_row(&all->groups, group, table);
    for (int kind = RESOURCE_CPUS; kind <= RESOURCE_GPUS; kind++) {
        double size = part_size(all, use, group_period(all, group)).of[kind];
        double capacity_h = known(own.of[kind]) ? size * window_hours(window) : MISSING;
        double allocated = ratio(held->of[kind], capacity_h);
        double waiting =
            dataset_has(window->data, HAS(WAIT)) ? ratio(waited_h[kind], capacity_h) : MISSING;
        TABLE_NUMBERS(table, size, allocated, ratio(own.of[kind], capacity_h), waiting,
                      allocated + waiting);
    }
    TABLE_NUMBERS(table, use->capacity.basis[RESOURCE_CPUS] == BASIS_INFERRED);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    struct capacity_groups all;
    capacity_groups_begin(&all, query, table);
    table_columns(table, columns, COUNT_OF(columns));
    EACH_GROUP (group, &all.groups)
        add_group(&all, group, table);
    capacity_groups_end(&all, RESOURCE_MEM, table);
    if (dataset_has(query->data, HAS(NODE_LIST)))
        table_note(table, "Allocated counts every job on the nodes, whatever its partition and "
                          "whatever the filters. Waited for counts the row's own jobs.");
    else
        table_note(table, "The log has no node lists, so a partition counts only its own jobs, "
                          "though others may share its nodes; ask sacct for NodeList.");
    table_note(table, "Demand includes jobs that a limit kept waiting, so more hardware need not "
                      "meet it.");
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    static const struct {
        const char *subject, *title, *parts, *sum;
    } kinds[] = {
        {"cpu", "Demand for CPUs against capacity", "cpu_share,waiting_cpu_share", "cpu_demand"},
        {"gpu", "Demand for GPUs against capacity", "gpu_share,waiting_gpu_share", "gpu_demand"}};
    bool over_time = keys_period(&query->by) < query->by.count;
    bool lines = over_time && query->by.count > 1;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        chart_table(query, table, charts,
                    (struct table_chart){.title = kinds[i].title,
                                         .axis = table_sum(table, "inferred") > 0
                                                     ? "Share of inferred capacity"
                                                     : "Share of capacity",
                                         .columns = lines ? kinds[i].sum : kinds[i].parts,
                                         .subject = kinds[i].subject,
                                         .stacked = !lines,
                                         .additive = over_time && !lines})
            ->mark = 1;
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    long fullest = -1;
    double most = 0, all = table_sum(table, "cpus");
    for (size_t row = 0; row < table_rows(table); row++) {
        double waiting =
            table_number_at(table, row, "waiting_cpu_share") * table_number_at(table, row, "cpus");
        if (waiting > most) {
            most = waiting;
            fullest = (long)row;
        }
    }
    if (fullest < 0 ||
        table_number_at(table, fullest, "waiting_cpu_share") < FINDING_WAITED_FOR_SHARE)
        return;
    /* Otherwise it would suggest buying nodes, against the finding on the bottleneck. */
    if (!dataset_has(query->data, bottlenecks_analysis.needs) ||
        !partition_lacks_capacity(&query->selection, table_text_at(table, fullest, "partition")))
        return;
    findings_add(findings, fmin(most / all, 1) / 2,
                 "In %s, %s of the %s%s were allocated on average, while jobs waited for %s more.",
                 PARTITION_PHRASE(table_text_at(table, fullest, "partition")),
                 say_share(table_number_at(table, fullest, "cpu_share")).text,
                 say_counted(table_number_at(table, fullest, "cpus"), "CPU").text,
                 table_number_at(table, fullest, "inferred") > 0 ? " (inferred)" : "",
                 say_count(most).text);
}

const struct analysis demand_analysis = {
    .name = "demand",
    .columns = "cpus,cpu_share,waiting_cpu_share,gpus,gpu_share,waiting_gpu_share,inferred",
    .title = "Demand against capacity",
    .about = "Averages over time, as shares of the nodes' capacity. Demand is what was allocated "
             "plus what eligible jobs were waiting for.",
    .section = SECTION_NODES,
    .needs = HAS(START) | HAS(ELAPSED) | HAS(CPUS),
    .reads = HOURS_FIELDS | HAS(ID) | HAS(TASKS),
    .by = "partition",
    .also_by = "day",
    .order = "cpu_demand",
    .run = run,
    .chart = chart,
    .findings = findings,
};
