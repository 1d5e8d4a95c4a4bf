/* CPUs against GPUs: what there is of each, and how much of it was allocated. */
#include "report/capacity.h"
#include "report/charting.h"

enum { CPU, GPU, SIDES };

enum metric {
    DEVICES,
    CORES,
    MEMORY,
    TERAFLOPS,
    JOBS,
    AVAILABLE,
    HOURS,
    USED,
    COMMON_AVAILABLE, /* these three are without the rarely used nodes */
    COMMON_HOURS,
    COMMON_USED,
    METRIC_COUNT
};

static const struct {
    const char *name, *label;
} metrics[METRIC_COUNT] = {{"devices", "Nodes, or cards"},
                           {"cores", "Cores"},
                           {"memory_gb", "Memory, GB"},
                           {"teraflops", "Teraflops"},
                           {"jobs", "Jobs"},
                           {"available_hours", "Hours available"},
                           {"job_hours", "Hours allocated"},
                           {"used_share", "Share allocated"},
                           {"available_hours_without_rare", "Hours available, without rare nodes"},
                           {"job_hours_without_rare", "Hours allocated, without rare nodes"},
                           {"used_share_without_rare", "Share allocated, without rare nodes"}};

struct hardware {
    const struct settings *settings;
    const struct cluster *cluster;
    double *teraflops; /* by node */
    bool *rare;        /* by node */
    bool physical;     /* every node's cores are known, and so are counted in place of its CPUs */
};

static double cores_of(const struct hardware *hardware, const struct node *node)
{
    return hardware->physical ? node->cores : or_else(node->cpus, 0);
}

static double number_for_type(const setting_map *map, const char *type)
{
    double number = MISSING;
    for (size_t i = 0; i < map->count && !known(number); i++)
        if (patterns_match(map->items[i].key, type))
            span_number(span_of(map->items[i].value), &number);
    return number;
}

/* A sum over a node's GPUs; missing if the site file leaves out one of their types. */
static double sum_gpus(const struct node *node, const setting_map *map)
{
    double sum = 0, untyped = or_else(node->gpus, 0);
    for (const struct gpu_kind *kind = node->gpu_kinds;
         kind < node->gpu_kinds + GPU_KINDS_PER_NODE && kind->type; kind++) {
        sum += kind->count * number_for_type(map, kind->type);
        untyped -= kind->count;
    }
    return untyped > 0 ? sum + untyped * number_for_type(map, "") : sum;
}

/* A node that was there for only a part of the window counts by that part. */
static void count_hardware(const struct hardware *hardware, const index_array *nodes,
                           union resources size, const struct selection *window,
                           double (*values)[SIDES])
{
    double cores = 0, rare_cores = 0, rare_gpus = 0, hours = window_hours(window);
    EACH (at, *nodes) {
        const struct node *node = &hardware->cluster->nodes.items[*at];
        double present = node_present_share(node, (struct interval){window->from, window->to});
        cores += present * cores_of(hardware, node);
        rare_cores += hardware->rare[*at] ? present * cores_of(hardware, node) : 0;
        rare_gpus += hardware->rare[*at] ? present * or_else(node->gpus, 0) : 0;
        values[DEVICES][CPU] += present;
        values[TERAFLOPS][CPU] += present * hardware->teraflops[*at];
        values[TERAFLOPS][GPU] += present * sum_gpus(node, &hardware->settings->gpu_teraflops);
        values[CORES][GPU] += present * sum_gpus(node, &hardware->settings->gpu_cores);
        values[MEMORY][GPU] += present * sum_gpus(node, &hardware->settings->gpu_gigabytes);
    }
    if (!nodes->count)
        values[DEVICES][CPU] = values[TERAFLOPS][CPU] = values[TERAFLOPS][GPU] =
            values[CORES][GPU] = values[MEMORY][GPU] = MISSING;
    values[DEVICES][GPU] = size.gpus;
    values[CORES][CPU] = hardware->physical ? cores : size.cpus;
    values[MEMORY][CPU] = size.of[RESOURCE_MEM];
    values[AVAILABLE][CPU] = values[CORES][CPU] * hours;
    values[AVAILABLE][GPU] = values[DEVICES][GPU] * hours;
    values[COMMON_AVAILABLE][CPU] = (values[CORES][CPU] - rare_cores) * hours;
    values[COMMON_AVAILABLE][GPU] = (values[DEVICES][GPU] - rare_gpus) * hours;
}

/* `cores_per_cpu` is for a job that names no nodes. */
static void count_job(const struct hardware *hardware, const struct group *group,
                      const struct job *job, double cores_per_cpu, double (*values)[SIDES])
{
    const struct selection *window = &group->selection;
    struct index_list nodes = cluster_job_nodes(hardware->cluster, job_index(window->data, job));
    struct hours hours = job_hours(window, job);
    double each = nodes.count ? 1 / (double)nodes.count : 1;
    values[JOBS][job->gpus > 0 ? GPU : CPU] += job_ended_within(window, job);
    if (group->node != NO_INDEX)
        nodes = (struct index_list){&group->node, 1};
    for (size_t i = 0; i < (nodes.count ? nodes.count : 1); i++) {
        if (nodes.count && hardware->physical) {
            const struct node *node = &hardware->cluster->nodes.items[nodes.items[i]];
            cores_per_cpu = ratio(node->cores, node->cpus);
        }
        const double own[SIDES] = {hours.cpu * cores_per_cpu * each, hours.gpu * each};
        for (int side = 0; side < SIDES; side++) {
            values[HOURS][side] += or_else(own[side], 0);
            if (!nodes.count || !hardware->rare[nodes.items[i]])
                values[COMMON_HOURS][side] += or_else(own[side], 0);
        }
    }
}

static void add_group(const struct hardware *hardware, struct capacity_groups *all,
                      const struct group *group, struct table *table)
{
    const struct part_use *part = group_part(all, group);
    union resources size = part_size(all, part, group_period(all, group));
    double values[METRIC_COUNT][SIDES] = {{0}};
    count_hardware(hardware, &part->capacity.nodes, size, &group->selection, values);
    double cores_per_cpu = or_else(ratio(values[CORES][CPU], size.cpus), 1);
    EACH_JOB (job, &group->selection)
        if (job_ran(job))
            count_job(hardware, group, job, cores_per_cpu, values);
    for (int side = 0; side < SIDES; side++) {
        values[USED][side] = ratio(values[HOURS][side], values[AVAILABLE][side]);
        values[COMMON_USED][side] =
            ratio(values[COMMON_HOURS][side], values[COMMON_AVAILABLE][side]);
    }
    for (int i = 0; i < (*hardware->settings->rare_nodes ? METRIC_COUNT : COMMON_AVAILABLE); i++) {
        group_row(&all->groups, group, table);
        table_term(table, metrics[i].name, metrics[i].label);
        TABLE_NUMBERS(table, values[i][CPU], values[i][GPU], ratio(values[i][CPU], values[i][GPU]));
    }
}

static int check_gpus(const struct dataset *data, struct error *error)
{
    EACH (node, cluster_of(data)->nodes)
        if (node->gpus > 0)
            return 0;
    for (size_t i = 0; i < data->count; i++)
        if (data->jobs[i].gpus > 0)
            return 0;
    return fail(error, "no job or node in the log has a GPU");
}

static void add_notes(const struct hardware *hardware, struct table *table)
{
    const struct settings *settings = hardware->settings;
    size_t rare = 0;
    for (size_t i = 0; i < hardware->cluster->nodes.count; i++)
        rare += hardware->rare[i];
    table_note(table, hardware->physical
                          ? "Cores are physical, and jobs' CPU-hours are converted to match."
                          : "Cores are CPUs as the scheduler counts them, which may be threads.");
    if (*settings->rare_nodes)
        table_note(table, "The rows without rare leave out %s (%s), and the hours run there.",
                   say_counted((double)rare, "node").text, settings->rare_nodes);
    else
        table_note(table, "Set hardware.rarely_used to see the shares without some nodes.");
    if (!settings->node_teraflops.count || !settings->gpu_teraflops.count)
        table_note(table, "Teraflops, and GPUs' cores and memory, come from the site file: "
                          "[node_teraflops], [gpu_teraflops], [gpu_cores], [gpu_gigabytes].");
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    const struct dataset *data = query->data;
    const struct settings *settings = dataset_settings(data);
    if (check_gpus(data, error) ||
        map_check_numbers(&settings->node_teraflops, "node_teraflops", error) ||
        map_check_numbers(&settings->gpu_teraflops, "gpu_teraflops", error) ||
        map_check_numbers(&settings->gpu_cores, "gpu_cores", error) ||
        map_check_numbers(&settings->gpu_gigabytes, "gpu_gigabytes", error))
        return -1;
    const struct cluster *cluster = cluster_of(data);
    struct hardware hardware = {settings, cluster, node_numbers(cluster, &settings->node_teraflops),
                                xcalloc(cluster->nodes.count, sizeof(bool)),
                                cluster->nodes.count > 0};
    struct capacity_groups all;
    mark_named_nodes(cluster, settings->rare_nodes, hardware.rare);
    EACH (node, cluster->nodes)
        hardware.physical &= node_size_is_stated(node) && node->cores > 0;
    capacity_groups_begin(&all, query, table);
    TABLE_COLUMNS(table, {"metric", "Metric", UNIT_TEXT}, {"cpu", "CPU", UNIT_NUMBER},
                  {"gpu", "GPU", UNIT_NUMBER}, {"ratio", "CPU / GPU", UNIT_NUMBER});
    table->key_count++;
    EACH_GROUP (group, &all.groups)
        if (!group->by_node || group->node != NO_INDEX)
            add_group(&hardware, &all, group, table);
    add_notes(&hardware, table);
    capacity_groups_end(&all, RESOURCE_NODES, table);
    free(hardware.teraflops);
    free(hardware.rare);
    return 0;
}

/* Draws a table of each group's shares, made for the purpose. */
static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    struct table shares = {.key_count = query->by.count};
    size_t each = *dataset_settings(query->data)->rare_nodes ? METRIC_COUNT : COMMON_AVAILABLE;
    table_columns(&shares, table->columns.items, query->by.count);
    TABLE_COLUMNS(&shares, {"cpu", "CPU cores", UNIT_SHARE}, {"gpu", "GPUs", UNIT_SHARE},
                  {"common_cpu", "CPU cores, without rare nodes", UNIT_SHARE},
                  {"common_gpu", "GPUs, without rare nodes", UNIT_SHARE});
    for (size_t row = 0; row < table_rows(table); row += each) {
        for (size_t i = 0; i < query->by.count; i++)
            table_text(&shares, table_cell(table, row, i).text);
        for (size_t metric = USED; metric < METRIC_COUNT; metric += COMMON_USED - USED)
            TABLE_NUMBERS(&shares,
                          metric < each ? table_number_at(table, row + metric, "cpu") : MISSING,
                          metric < each ? table_number_at(table, row + metric, "gpu") : MISSING);
    }
    chart_table(query, &shares, charts,
                (struct table_chart){.title = "CPU and GPU hours allocated",
                                     .axis = query->data->site.nodes.count
                                                 ? "Share of the available hours"
                                                 : "Share of the available hours (inferred)",
                                     .columns = "cpu,gpu,common_cpu,common_gpu"});
    table_release(&shares);
}

const struct analysis cpu_vs_gpu_analysis = {
    .name = "cpu-vs-gpu",
    .title = "CPU against GPU",
    .about = "Devices are nodes on one side and cards on the other; hours are per core and per "
             "card. A job with any GPU is a GPU job, and its cores still count in the CPU hours.",
    .section = SECTION_USAGE,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(GPUS) | HAS(CPUS) | HAS(START) | HAS(ELAPSED),
    .reads = HOURS_FIELDS,
    .by = "none",
    .run = run,
    .chart = chart,
};

static int run_hours(const struct query *query, struct table *table, struct error *error)
{
    struct groups groups;
    if (check_gpus(query->data, error))
        return -1;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"cpu_hours", "Allocated CPU-hours", UNIT_NUMBER},
                  {"gpu_hours", "GPU-hours", UNIT_NUMBER}, {"total_hours", "Total", UNIT_NUMBER},
                  {"ratio", "CPU / GPU", UNIT_NUMBER});
    EACH_GROUP (group, &groups) {
        struct hours hours;
        if (group_hours(group, &hours) == 0 && query->by.count)
            continue;
        double cpu = hours.of[RESOURCE_CPUS], gpu = hours.of[RESOURCE_GPUS];
        group_row(&groups, group, table);
        TABLE_NUMBERS(table, cpu, gpu, cpu + gpu, ratio(cpu, gpu));
    }
    groups_release(&groups);
    return 0;
}

static void chart_hours(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_table(query, table, charts,
                (struct table_chart){.title = "CPU and GPU hours",
                                     .axis = "Allocated hours",
                                     .columns = "cpu_hours,gpu_hours",
                                     .stacked = true,
                                     .additive = true});
}

const struct analysis cpu_gpu_hours_analysis = {
    .name = "cpu-gpu-hours",
    .title = "CPU and GPU hours",
    .about = "Allocated hours of each kind, their total and their ratio.",
    .section = SECTION_USAGE,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(GPUS) | HAS(CPU_ALLOC) | HAS(ELAPSED),
    .reads = HOURS_FIELDS,
    .by = "month",
    .run = run_hours,
    .chart = chart_hours,
};
