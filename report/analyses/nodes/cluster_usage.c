/* Each group's share of the machine, and what was left unused. */
#include "report/charting.h"
#include "report/pooling.h"

#include <stdio.h>

static const struct kind {
    const char *hours, *of_capacity, *of_use; /* columns */
    const char *hours_label, *noun;
} kinds[HOURS_KINDS] = {{"cpu_hours", "cpu_share", "cpu_use_share", "CPU-hours", "CPU"},
                        {"gpu_hours", "gpu_share", "gpu_use_share", "GPU-hours", "GPU"},
                        {"mem_gb_hours", "mem_share", "mem_use_share", "GB-hours", "Memory"},
                        {"node_hours", "node_share", "node_use_share", "Node-hours", "Node"}};

struct sharing {
    struct pooling pooling;
    struct pool_use *whole;
    double size[HOURS_KINDS];
    struct pool_hours *shown; /* the sum of the groups' hours, in each period */
};

static double capacity_hours(const struct sharing *sharing, size_t period, int kind)
{
    const double *edges = sharing->pooling.edges.items;
    return sharing->size[kind] * (edges[period + 1] - edges[period]) / HOUR_S;
}

static void add_cells(const struct sharing *sharing, size_t period, double running,
                      const struct pool_hours *hours, struct table *table)
{
    TABLE_NUMBERS(table, running);
    for (int kind = 0; kind < HOURS_KINDS; kind++)
        TABLE_NUMBERS(
            table, hours->of[kind], ratio(hours->of[kind], capacity_hours(sharing, period, kind)),
            known(running) ? ratio(hours->of[kind], sharing->shown[period].of[kind]) : MISSING);
    TABLE_NUMBERS(table, known(sharing->size[HOURS_CPU]) ? sharing->whole->pool.inferred[HOURS_CPU]
                                                         : MISSING);
}

static void add_groups(struct sharing *sharing, struct table *table)
{
    const struct groups *groups = &sharing->pooling.groups;
    struct pool_hours *hours = xmalloc(groups->all.count, sizeof(*hours));
    double *running = xmalloc(groups->all.count, sizeof(*running));
    for (size_t i = 0; i < groups->all.count; i++) {
        size_t period = pooling_period(&sharing->pooling, &groups->all.items[i]);
        running[i] = group_hours(&groups->all.items[i], &hours[i]);
        for (int kind = 0; kind < HOURS_KINDS; kind++)
            sharing->shown[period].of[kind] += or_else(hours[i].of[kind], 0);
    }
    for (size_t i = 0; i < groups->all.count; i++) {
        if (running[i] == 0 && groups->keys.count)
            continue;
        group_row(groups, &groups->all.items[i], table);
        add_cells(sharing, pooling_period(&sharing->pooling, &groups->all.items[i]), running[i],
                  &hours[i], table);
    }
    free(running);
    free(hours);
}

static void add_rest_row(const struct sharing *sharing, size_t period, const char *label,
                         const struct pool_hours *hours, struct table *table)
{
    const struct query *query = &sharing->pooling.query;
    const struct zone *zone = &query->data->context->zone;
    double from = sharing->pooling.edges.items[period];
    for (size_t i = 0; i < query->by.count; i++) {
        enum key key = query->by.items[i];
        if (key_is_period(key))
            table_textf(
                table, "%.*s", (int)(key == KEY_MONTH ? strlen("2025-03") : strlen("2025-03-01")),
                say_date(zone, key == KEY_WEEK ? period_start(zone, PERIOD_WEEK, from) : from)
                    .text);
        else
            table_text(table, label);
    }
    add_cells(sharing, period, MISSING, hours, table);
}

/* With these rows, the shares of capacity in each period add up to 1. */
static void add_rest(struct sharing *sharing, size_t period, struct table *table)
{
    const struct pool_hours *shown = &sharing->shown[period], *held = shown;
    struct pool_hours others, unused;
    if (sharing->pooling.query.filtered)
        held = pooling_held(&sharing->pooling, sharing->whole, period);
    for (int kind = 0; kind < HOURS_KINDS; kind++) {
        double capacity = capacity_hours(sharing, period, kind);
        double more = held->of[kind] - shown->of[kind];
        others.of[kind] = !known(capacity) ? MISSING : more > 1e-9 * held->of[kind] ? more : 0;
        unused.of[kind] = known(capacity) ? fmax(capacity - held->of[kind], 0) : MISSING;
        if (held->of[kind] > capacity * 1.001)
            table_note(table, "Jobs held more than the capacity at times, as where nodes are "
                              "oversubscribed or have since been removed.");
    }
    if (others.of[HOURS_CPU] > 0)
        add_rest_row(sharing, period, FILTERED_LABEL, &others, table);
    add_rest_row(sharing, period, UNUSED_LABEL, &unused, table);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct dataset *data = query->data;
    const bool measured[HOURS_KINDS] = {dataset_has(data, HAS(CPUS)), dataset_has(data, HAS(GPUS)),
                                        dataset_has(data, HAS(MEM)), dataset_has(data, HAS(NODES))};
    struct sharing sharing;
    pooling_begin(&sharing.pooling, query, table);
    size_t periods = sharing.pooling.edges.count - 1;
    sharing.whole = pooling_pool(&sharing.pooling, NULL);
    sharing.shown = xcalloc(periods, sizeof(*sharing.shown));
    TABLE_COLUMNS(table, {"running_jobs", "Running", UNIT_COUNT});
    for (int kind = 0; kind < HOURS_KINDS; kind++) {
        const struct node_pool *pool = &sharing.whole->pool;
        sharing.size[kind] =
            dataset_has(data, HAS(START)) && measured[kind] ? pool->size[kind] : MISSING;
        TABLE_COLUMNS(table, {kinds[kind].hours, kinds[kind].hours_label, UNIT_NUMBER},
                      {kinds[kind].of_capacity,
                       pool->inferred[kind] ? "Of inferred capacity" : "Of capacity", UNIT_SHARE},
                      {kinds[kind].of_use, "Of use", UNIT_SHARE});
    }
    TABLE_COLUMNS(table, {"inferred", "CPUs inferred", UNIT_FLAG});
    add_groups(&sharing, table);
    bool labelled = query->by.count > (keys_period(&query->by) < query->by.count);
    for (size_t i = 0; labelled && known(sharing.size[HOURS_CPU]) && i < periods; i++)
        add_rest(&sharing, i, table);
    if (known(sharing.size[HOURS_CPU]))
        table_note(table, "Capacity is that of %s: %s. Time down counts as unused.",
                   query->request.filters[KEY_PARTITION] || query->request.filters[KEY_CLUSTER]
                       ? "the chosen partitions and clusters"
                       : "the whole machine",
                   say_counted(sharing.size[HOURS_CPU], "CPU").text);
    else
        table_note(table, "Capacity is unknown, so only shares of use are given; ask sacct for "
                          "Start, End and AllocTRES.");
    free(sharing.shown);
    pooling_end(&sharing.pooling, HOURS_KINDS, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    for (int i = 0; i < (query->request.by ? HOURS_KINDS : HOURS_MEM); i++) {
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
