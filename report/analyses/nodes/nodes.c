/* Each node's idle and down time, and the Gantt chart of it. */
#include "cluster/idle.h"
#include "report/capacity.h"
#include "report/charting.h"

enum { TIME_STEPS = 480, MOST_BANDS = 120 };

/* The time for which a node had no job. */
struct empty_time {
    double idle_s, down_s;
};

static void add_gap(void *context, const struct node *node, struct interval gap)
{
    struct empty_time *time = context;
    double down_s = node_down_s(node, gap.from, gap.to);
    time->down_s += down_s;
    time->idle_s += gap.to - gap.from - down_s;
}

static void add_node(const struct query *query, const struct cluster *cluster,
                     const struct node *node, struct table *table)
{
    struct interval window = {query->capacity_from, query->capacity_to};
    struct empty_time empty = {0};
    struct fraction efficiency = {0};
    double seconds = (window.to - window.from) * node_present_share(node, window), cpu_s = MISSING,
           jobs = 0;
    node_each_gap(cluster_of(query->data), node, window, add_gap, &empty);
    struct selection on_it = {query->data, node->jobs.items, node->jobs.count, window.from,
                              window.to};
    EACH_JOB (job, &on_it) {
        double part = selection_part(&on_it, job);
        double allocated_s =
            part > 0 ? per_node(cluster, job_index(query->data, job), job->cpu_alloc_s * part) : 0;
        cpu_s = part > 0 ? add_known(cpu_s, allocated_s) : cpu_s;
        jobs += part > 0;
        fraction_add(&efficiency, job_cpu_eff(job) * allocated_s, allocated_s);
    }
    double cpu_share = ratio(cpu_s, node->cpus * seconds);
    table_text(table, node->name);
    table_text(table, dataset_name(query->data, node->cluster));
    TABLE_NUMBERS(table, node->cpus, node->gpus, ratio(empty.idle_s, seconds - empty.down_s),
                  cluster->has_events ? ratio(empty.down_s, seconds) : MISSING,
                  jobs > 0 ? cpu_share : 0, jobs > 0 ? cpu_share * fraction_value(efficiency) : 0,
                  jobs, node->first_job, node->last_job, !node_size_is_stated(node));
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct cluster *cluster = cluster_of(query->data);
    const struct zone *zone = &query->data->context->zone;
    struct capacity capacity;
    capacity_of_group(&capacity, query, NULL);
    TABLE_COLUMNS(table, {"node", "Node", UNIT_TEXT}, {"cluster", "Cluster", UNIT_TEXT},
                  {"cpus", "CPUs", UNIT_COUNT}, {"gpus", "GPUs", UNIT_COUNT},
                  {"idle_share", cluster->has_events ? "Idle" : "Idle or down", UNIT_SHARE},
                  {"down_share", "Down", UNIT_SHARE}, {"cpu_share", "CPUs allocated", UNIT_SHARE},
                  {"cpu_used_share", "CPUs really used", UNIT_SHARE}, {"jobs", "Jobs", UNIT_COUNT},
                  {"first_job", "First job", UNIT_TIME}, {"last_job", "Last job", UNIT_TIME},
                  {"inferred", "Size inferred", UNIT_FLAG});
    table->key_count = 1;
    double changed = 0;
    EACH (index, capacity.nodes) {
        const struct node *node = &cluster->nodes.items[*index];
        add_node(query, cluster, node, table);
        changed += node->presence_stated &&
                   node_present_share(
                       node, (struct interval){query->capacity_from, query->capacity_to}) < 1;
    }
    capacity_release(&capacity);
    table_note(table, "Shares cover %s to %s.", say_time(zone, query->capacity_from).text,
               say_time(zone, query->capacity_to).text);
    note_capacity_doubts(query, table);
    if (changed)
        table_note(table, "The time for which %s had the state FUTURE is not counted.",
                   say_counted(changed, "node").text);
    if (!cluster->has_events)
        table_note(
            table,
            "Idle means idle or down: add the output of `sacctmgr show event` to tell them apart.");
    if (table_sum(table, "inferred") > 0)
        table_note(table, "Sizes are inferred from the most that jobs held at once, and nodes that "
                          "ran no job are missing: add slurm.conf or the output of `sinfo -N -l`.");
    if (query->filtered)
        table_note(table, "A node's figures count every job on it, whatever the filters.");
    return 0;
}

/* One band of the Gantt chart: the empty time of some nodes, in each step. */
struct band {
    struct interval window;
    struct empty_time steps[TIME_STEPS];
};

static void spread_gap(void *context, const struct node *node, struct interval gap)
{
    struct band *band = context;
    double step_s = (band->window.to - band->window.from) / TIME_STEPS;
    for (size_t i = (size_t)((gap.from - band->window.from) / step_s); i < TIME_STEPS; i++) {
        double from = band->window.from + (double)i * step_s;
        if (from >= gap.to)
            break;
        add_gap(&band->steps[i], node,
                (struct interval){fmax(from, gap.from), fmin(from + step_s, gap.to)});
    }
}

static void add_band(const struct query *query, const uint32_t *nodes, size_t count,
                     struct chart *chart)
{
    struct band band = {.window = {query->capacity_from, query->capacity_to}};
    const struct cluster *cluster = cluster_of(query->data);
    double values[TIME_STEPS], step_s = (band.window.to - band.window.from) / TIME_STEPS,
                               node_s = step_s * (double)count;
    for (size_t i = 0; i < count; i++) {
        const struct node *node = &cluster->nodes.items[nodes[i]];
        node_each_gap(cluster, node, band.window, spread_gap, &band);
        /* The time before a node came, or after it left, is drawn as down. */
        for (size_t k = 0; k < TIME_STEPS; k++) {
            double from = band.window.from + (double)k * step_s;
            band.steps[k].down_s +=
                step_s * (1 - node_present_share(node, (struct interval){from, from + step_s}));
        }
    }
    for (size_t i = 0; i < TIME_STEPS; i++)
        values[i] = band.steps[i].down_s > node_s / 2
                        ? -0.1
                        : round(100 * band.steps[i].idle_s / (node_s - band.steps[i].down_s)) / 100;
    chart_add_row(chart, (struct chart_row){.label = cluster->nodes.items[nodes[0]].name}, values);
}

static void chart_timeline(const struct query *query, struct charts *charts)
{
    const struct cluster *cluster = cluster_of(query->data);
    const struct zone *zone = &query->data->context->zone;
    struct chart *chart =
        charts_add(charts, CHART_TIMELINE, "gantt", "When each node was busy or %s",
                   cluster->has_events ? "idle" : "idle (or down)");
    struct capacity capacity;
    capacity_of_group(&capacity, query, NULL);
    index_array nodes = capacity.nodes;
    size_t each = (nodes.count + MOST_BANDS - 1) / MOST_BANDS;
    chart->time_x = chart->percent = true;
    chart->x_from = zone_local(zone, query->capacity_from);
    chart->x_to = zone_local(zone, query->capacity_to);
    chart->x_label = chart_text(chart, "Time (%s)", zone->name);
    chart->caption = chart_text(
        chart, "Each band is %s, and each step across is %s. A node is busy with any job on it.",
        say_counted((double)each, "node").text,
        say_seconds((chart->x_to - chart->x_from) / TIME_STEPS).text);
    for (size_t i = 0; i < TIME_STEPS; i++)
        chart_add_series(chart, "", 0);
    for (size_t i = 0; i < nodes.count && chart->x_to > chart->x_from; i += each)
        add_band(query, nodes.items + i, i + each < nodes.count ? each : nodes.count - i, chart);
    capacity_release(&capacity);
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_timeline(query, charts);
    chart_table(query, table, charts,
                (struct table_chart){.title = "The idlest nodes",
                                     .axis = "Share of time with no job",
                                     .columns = "idle_share",
                                     .subject = "idle"})
        ->value_to = 1;
    struct chart *use =
        charts_add(charts, CHART_LINES, "cpu", "CPUs allocated and really used, node by node");
    double *emptiness = xmalloc(table_rows(table), sizeof(*emptiness));
    for (size_t row = 0; row < table_rows(table); row++)
        emptiness[row] = -table_number_at(table, row, "cpu_share");
    uint32_t *order = order_by(emptiness, table_rows(table));
    bool measured = dataset_has(query->data, HAS(CPU_USED));
    use->percent = true;
    use->x_label = "Nodes, most allocated first";
    use->y_label = "Share of the node's CPU time";
    use->title = measured ? use->title : "CPUs allocated, node by node";
    chart_add_series(use, "Allocated", COLOUR_BLUE);
    if (measured)
        chart_add_series(use, "Really used", COLOUR_ORANGE);
    for (size_t i = 0; i < table_rows(table) && table_rows(table) > 2; i++)
        chart_add_row(
            use, (struct chart_row){.x = (double)i + 1},
            (double[]){-emptiness[order[i]], table_number_at(table, order[i], "cpu_used_share")});
    free(order);
    free(emptiness);
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    double idle = table_sum(table, "idle_share") / (double)table_rows(table);
    long idlest = table_top_row(table, "idle_share");
    if (idlest >= 0)
        findings_add(
            findings, idle / 2,
            "The %s were %s for %s of the time on average; the idlest, %s, for %s.%s",
            say_counted((double)table_rows(table), "node").text,
            cluster_of(query->data)->has_events ? "idle" : "idle or down", say_share(idle).text,
            table_text_at(table, idlest, "node"),
            say_share(table_number_at(table, idlest, "idle_share")).text,
            capacity_is_doubtful(query)
                ? " That may be too high: the machine may have changed, or the log may have a hole."
                : "");
}

const struct analysis nodes_analysis = {
    .name = "nodes",
    .columns = "cpus,gpus,idle_share,down_share,cpu_share,jobs,inferred",
    .terms = "Gantt chart, timeline, node utilisation",
    .title = "Nodes",
    .about = "Each node's time in service with no job on it, and how much of its CPU time was "
             "allocated and really used.",
    .section = SECTION_NODES,
    .needs = HAS(NODE_LIST) | HAS(START) | HAS(ELAPSED),
    .order = "idle_share",
    .run = run,
    .chart = chart,
    .findings = findings,
};
