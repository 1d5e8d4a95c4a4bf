/* What jobs would cost at an hourly price for each node. */
#include "features/hours.h"
#include "report/charting.h"

/* The price of a node of each partition, by name id, for jobs that name no nodes. */
static double *partition_prices(const struct dataset *data)
{
    const setting_map *map = &dataset_settings(data)->node_prices;
    size_t limit = names_limit(&data->names);
    double *prices = xmalloc(limit, sizeof(*prices));
    for (size_t id = 0; id < limit; id++)
        prices[id] = MISSING;
    for (size_t line = map->count; line--;) {
        double price = MISSING;
        span_number(span_of(map->items[line].value), &price);
        for (struct span rest = span_of(map->items[line].key); rest.length;) {
            struct span item = span_trim(span_take(&rest, ','));
            for (size_t id = 0; span_is(item, "*") && id < limit; id++)
                prices[id] = price;
            name_id id =
                span_is(span_take(&item, ':'), "partition") ? names_find(&data->names, item) : 0;
            if (id)
                prices[id] = price;
        }
    }
    return prices;
}

struct prices {
    const struct cluster *cluster;
    double *of_node, *of_partition;
    bool whole_nodes; /* some job was charged for nodes of unknown size */
};

/* Missing if any of its nodes has no price. */
static double cost_of(struct prices *prices, const struct group *group, const struct job *job)
{
    const struct dataset *data = group->selection.data;
    struct index_list nodes = cluster_job_nodes(prices->cluster, job_index(data, job));
    double hourly = nodes.count ? 0 : prices->of_partition[job->partition] * job->nodes;
    bool unsized = !nodes.count;
    if (group->node != NO_INDEX)
        nodes = (struct index_list){&group->node, 1};
    EACH (node, nodes) {
        hourly += prices->of_node[*node];
        unsized |= !node_size_is_stated(&prices->cluster->nodes.items[*node]);
    }
    prices->whole_nodes |= unsized && known(hourly);
    return hourly * job_node_share(data, job) * job->elapsed_s / HOUR_S;
}

static int check(const struct dataset *data, struct error *error)
{
    const struct settings *settings = dataset_settings(data);
    if (!settings->node_prices.count)
        return fail(error, "no node has a price; add [node_prices] to the site file, with lines "
                           "such as c[01-12] = 1.53");
    return map_check_numbers(&settings->node_prices, "node_prices", error);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    const struct settings *settings = dataset_settings(query->data);
    (void)error;
    struct prices prices = {cluster_of(query->data),
                            node_numbers(cluster_of(query->data), &settings->node_prices),
                            partition_prices(query->data), false};
    struct groups groups;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(
        table, {"jobs", "Jobs", UNIT_COUNT},
        {"cost", arena_format(&table->texts, "Cost (%s)", settings->cloud_currency), UNIT_MONEY},
        {"unpriced_jobs", "Jobs with no price", UNIT_COUNT});
    EACH_GROUP (group, &groups) {
        struct total cost = {0};
        double jobs = 0, unpriced = 0;
        EACH_JOB (job, &group->selection) {
            if (!job_ran(job) || !job_part_ended_within(&group->selection, job))
                continue;
            double own = cost_of(&prices, group, job);
            total_add(&cost, own);
            jobs += !job->resized;
            unpriced += !job->resized && !known(own);
        }
        if (!cost.count && !cost.missing && query->by.count)
            continue;
        group_row(&groups, group, table);
        TABLE_NUMBERS(table, jobs, total_sum(cost), unpriced);
    }
    table_note(table, "Costs are estimates in %s, and leave out idle time, storage and traffic.",
               settings->cloud_currency);
    if (table_sum(table, "unpriced_jobs") > 0)
        table_note(table, "Jobs on a node with no price are left out of the cost.");
    if (prices.whole_nodes)
        table_note(table, "Where a node's size is unknown each job pays for all of it, which "
                          "overstates the cost of shared nodes: add slurm.conf and NodeList.");
    groups_release(&groups);
    free(prices.of_node);
    free(prices.of_partition);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_table(query, table, charts,
                (struct table_chart){.title = "Estimated cloud cost",
                                     .axis = table_column(table, "cost")->label,
                                     .columns = "cost",
                                     .additive = true});
}

const struct analysis cloud_cost_analysis = {
    .name = "cloud-cost",
    .title = "Cloud cost",
    .about = "Each job pays its nodes' hourly prices by its share of their CPUs, all booked when "
             "it ends.",
    .section = SECTION_USAGE,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(ELAPSED),
    .reads = HOURS_FIELDS,
    .by = "partition",
    .also_by = "account;month,partition",
    .order = "cost",
    .check = check,
    .run = run,
    .chart = chart,
};
