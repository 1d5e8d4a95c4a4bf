/* Each group's share of the machine, and what was left unused. */
#include "report/capacity.h"
#include "report/charting.h"

#include <stdio.h>

static const struct kind {
    const char *hours, *of_capacity, *of_use; /* columns */
    const char *hours_label, *noun;
} kinds[TRES_COUNT] = {{"cpu_hours", "cpu_share", "cpu_use_share", "CPU-hours", "CPU"},
                       {"gpu_hours", "gpu_share", "gpu_use_share", "GPU-hours", "GPU"},
                       {"mem_gb_hours", "mem_share", "mem_use_share", "GB-hours", "Memory"},
                       {"node_hours", "node_share", "node_use_share", "Node-hours", "Node"}};

struct shares {
    struct capacity_groups all;
    struct part_use *whole;
    double cpus;               /* its size, if shares of it can be given */
    bool measured[TRES_COUNT]; /* the log tells what jobs held of it, and when */
    struct hours *shown;       /* the sum of the groups' hours, in each period */
};

static double capacity_hours(const struct shares *shares, size_t period, int kind)
{
    const double *edges = shares->all.edges.items;
    double size =
        shares->measured[kind] ? part_size(&shares->all, shares->whole, period).of[kind] : MISSING;
    return size * (edges[period + 1] - edges[period]) / HOUR_S;
}

static void add_cells(const struct shares *shares, size_t period, double running,
                      const struct hours *hours, struct table *table)
{
    TABLE_NUMBERS(table, running);
    for (int kind = 0; kind < TRES_COUNT; kind++)
        TABLE_NUMBERS(
            table, hours->of[kind], ratio(hours->of[kind], capacity_hours(shares, period, kind)),
            known(running) ? ratio(hours->of[kind], shares->shown[period].of[kind]) : MISSING);
    TABLE_NUMBERS(table, known(shares->cpus)
                             ? shares->whole->capacity.basis[RESOURCE_CPUS] == BASIS_INFERRED
                             : MISSING);
}

static void add_groups(struct shares *shares, struct table *table)
{
    const struct groups *groups = &shares->all.groups;
    struct hours *hours = xmalloc(groups->all.count, sizeof(*hours));
    double *running = xmalloc(groups->all.count, sizeof(*running));
    for (size_t i = 0; i < groups->all.count; i++) {
        size_t period = group_period(&shares->all, &groups->all.items[i]);
        running[i] = group_hours(&groups->all.items[i], &hours[i]);
        for (int kind = 0; kind < TRES_COUNT; kind++)
            shares->shown[period].of[kind] += or_else(hours[i].of[kind], 0);
    }
    for (size_t i = 0; i < groups->all.count; i++) {
        if (running[i] == 0 && groups->keys.count)
            continue;
        group_row(groups, &groups->all.items[i], table);
        add_cells(shares, group_period(&shares->all, &groups->all.items[i]), running[i], &hours[i],
                  table);
    }
    free(running);
    free(hours);
}

static void add_rest_row(const struct shares *shares, size_t period, const char *label,
                         const struct hours *hours, struct table *table)
{
    const struct query *query = &shares->all.query;
    double from = shares->all.edges.items[period];
    for (size_t i = 0; i < query->by.count; i++) {
        enum key key = query->by.items[i];
        if (key_is_period(key))
            table_textf(table, "%s", key_period_label(query->data, key, from).text);
        else
            table_text(table, label);
    }
    add_cells(shares, period, MISSING, hours, table);
}

/* With these rows, the shares of capacity in each period add up to 1. */
static void add_rest(struct shares *shares, size_t period, struct table *table)
{
    const struct hours *shown = &shares->shown[period], *held = shown;
    struct hours others, unused;
    if (shares->all.query.filtered)
        held = part_allocated(&shares->all, shares->whole, period);
    for (int kind = 0; kind < TRES_COUNT; kind++) {
        double capacity = capacity_hours(shares, period, kind);
        double more = held->of[kind] - shown->of[kind];
        others.of[kind] = !known(capacity) ? MISSING : more > 1e-9 * held->of[kind] ? more : 0;
        unused.of[kind] = known(capacity) ? fmax(capacity - held->of[kind], 0) : MISSING;
        if (held->of[kind] > capacity * 1.001)
            table_note(table, "Jobs held more than the capacity at times, as where nodes are "
                              "oversubscribed or have since been removed.");
    }
    if (others.of[RESOURCE_CPUS] > 0)
        add_rest_row(shares, period, FILTERED_LABEL, &others, table);
    add_rest_row(shares, period, UNUSED_LABEL, &unused, table);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct dataset *data = query->data;
    const uint64_t fields[TRES_COUNT] = {HAS(CPUS), HAS(GPUS), HAS(MEM), HAS(NODES)};
    struct shares shares;
    capacity_groups_begin(&shares.all, query, table);
    size_t periods = shares.all.edges.count - 1;
    shares.whole = group_part(&shares.all, NULL);
    shares.shown = xcalloc(periods, sizeof(*shares.shown));
    TABLE_COLUMNS(table, {"running_jobs", "Running", UNIT_COUNT});
    for (int kind = 0; kind < TRES_COUNT; kind++) {
        shares.measured[kind] = dataset_has(data, HAS(START) | fields[kind]);
        TABLE_COLUMNS(table, {kinds[kind].hours, kinds[kind].hours_label, UNIT_NUMBER},
                      {kinds[kind].of_capacity,
                       shares.whole->capacity.basis[kind] == BASIS_INFERRED ? "Of inferred capacity"
                                                                            : "Of capacity",
                       UNIT_SHARE},
                      {kinds[kind].of_use, "Of use", UNIT_SHARE});
    }
    shares.cpus = shares.measured[RESOURCE_CPUS] ? shares.whole->capacity.size.cpus : MISSING;
    TABLE_COLUMNS(table, {"inferred", "CPUs inferred", UNIT_FLAG});
    add_groups(&shares, table);
    bool labelled = query->by.count > (keys_period(&query->by) < query->by.count);
    for (size_t i = 0; labelled && known(shares.cpus) && i < periods; i++)
        add_rest(&shares, i, table);
    if (known(shares.cpus))
        table_note(table, "Capacity is that of %s: %s. Time down counts as unused.",
                   query->request.filters[KEY_PARTITION] || query->request.filters[KEY_CLUSTER]
                       ? "the chosen partitions and clusters"
                       : "the whole machine",
                   say_counted(shares.cpus, "CPU").text);
    else
        table_note(table, "Capacity is unknown, so only shares of use are given; ask sacct for "
                          "Start, End and AllocTRES.");
    free(shares.shown);
    capacity_groups_end(&shares.all, TRES_COUNT, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    for (int i = 0; i < (query->request.by ? TRES_COUNT : RESOURCE_MEM); i++) {
        bool of_capacity = known(table_sum(table, kinds[i].of_capacity));
        const char *column = of_capacity ? kinds[i].of_capacity : kinds[i].of_use;
        char title[80];
        if (!(table_sum(table, kinds[i].of_use) > 0))
            continue;
        /* The column's label reads "Of capacity", and says if that is inferred. */
        snprintf(title, sizeof(title), "%s time as a share o%s", kinds[i].noun,
                 table_column(table, column)->label + 1);
        chart_table(query, table, charts,
                    (struct table_chart){.title = title,
                                         .axis = of_capacity ? "Share of capacity" : "Share of use",
                                         .columns = column,
                                         .subject = kinds[i].hours,
                                         .additive = true})
            ->mark = of_capacity && keys_period(&query->by) < query->by.count ? 1 : MISSING;
    }
}

const struct analysis cluster_usage_analysis = {
    .name = "cluster-usage",
    .columns = "cpu_hours,cpu_share,gpu_hours,gpu_share,mem_share,node_share,inferred",
    .terms = "utilisation, utilization",
    .title = "Shares of the cluster",
    .about = "Allocated hours as shares of what the machine could have given, and of what the jobs "
             "shown were given.",
    .section = SECTION_USAGE,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(CPU_ALLOC),
    .reads = HOURS_FIELDS,
    .by = "partition",
    .also_by = "week,account",
    .order = "cpu_hours",
    .run = run,
    .chart = chart,
};
