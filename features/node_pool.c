#include "features/node_pool.h"

#include "base/text/hostlist.h"

void mark_partition_nodes(const struct dataset *data, struct span partitions, bool *marks)
{
    do {
        struct span name = span_take(&partitions, ',');
        name_id id = names_find(&data->names, name);
        struct index_list nodes = machine_partition_nodes(machine_of(data), id);
        for (size_t i = 0; (id || !name.length) && i < nodes.count; i++)
            marks[nodes.items[i]] = true;
    } while (partitions.length);
}

struct host_marks {
    const struct names *names;
    bool *named; /* by id */
};

static void mark_host(void *context, struct span host)
{
    const struct host_marks *marks = context;
    marks->named[names_find(marks->names, host)] = true;
}

void mark_named_nodes(const struct dataset *data, const char *list, bool *marks)
{
    const struct machine *machine = machine_of(data);
    struct host_marks hosts = {&machine->node_names,
                               xcalloc(names_limit(&machine->node_names), sizeof(bool))};
    for (struct span rest = span_of(list); rest.length;) {
        size_t length = 0;
        for (int depth = 0; length < rest.length && (depth || rest.at[length] != ','); length++)
            depth += (rest.at[length] == '[') - (rest.at[length] == ']');
        struct span item = span_trim((struct span){rest.at, length});
        if (span_starts(item, "partition:"))
            mark_partition_nodes(data, span_skip(item, strlen("partition:")), marks);
        else
            hostlist_each(item, mark_host, &hosts);
        rest = span_skip(rest, length + (length < rest.length));
    }
    for (size_t i = 0; i < machine->count; i++) {
        const char *name = machine->nodes[i].name;
        marks[i] |= hosts.named[names_find(hosts.names, span_of(name))] ||
                    (strpbrk(list, "*?") && patterns_match(list, name));
    }
    free(hosts.named);
}

int map_check_numbers(const setting_map *map, const char *section, struct error *error)
{
    for (size_t i = 0; i < map->count; i++) {
        double value;
        if (!span_number(span_of(map->items[i].value), &value) || value < 0)
            return misuse(error, "%s.%s must be a number, and not negative, not '%s'", section,
                          map->items[i].key, map->items[i].value);
    }
    return 0;
}

double *node_numbers(const struct dataset *data, const setting_map *map)
{
    size_t count = machine_of(data)->count;
    double *numbers = xmalloc(count, sizeof(*numbers));
    bool *marks = xcalloc(count, sizeof(*marks));
    for (size_t i = 0; i < count; i++)
        numbers[i] = MISSING;
    for (size_t line = 0; line < map->count; line++) {
        double value = MISSING;
        span_number(span_of(map->items[line].value), &value);
        mark_named_nodes(data, map->items[line].key, marks);
        for (size_t i = 0; i < count; i++)
            numbers[i] = marks[i] ? or_else(numbers[i], value) : numbers[i];
    }
    free(marks);
    return numbers;
}

static void choose_nodes(struct node_pool *pool, const struct dataset *data,
                         struct pool_scope scope)
{
    const struct machine *machine = machine_of(data);
    bool *marks = xcalloc(machine->count, sizeof(*marks));
    for (name_id id = 0; scope.partitions && id < names_limit(&data->names); id++)
        if (scope.partitions[id])
            mark_partition_nodes(data, span_of(dataset_name(data, id)), marks);
    for (uint32_t i = 0; i < machine->count; i++)
        if ((!scope.partitions || marks[i]) &&
            (!scope.clusters || scope.clusters[machine->nodes[i].cluster]))
            PUSH(pool->nodes, i);
    for (uint32_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        if (machine->list_of_job[i] == NO_INDEX && job_is_placed(job) &&
            (!scope.partitions || scope.partitions[job->partition]) &&
            (!scope.clusters || scope.clusters[job->cluster]))
            PUSH(pool->unplaced, i);
    }
    free(marks);
}

static void add_size(struct node_pool *pool, enum hours_kind kind, double size, bool inferred)
{
    pool->size[kind] = add_known(pool->size[kind], size);
    pool->inferred[kind] |= inferred && size > 0;
}

/* Adds the most that jobs held at once, over the whole log, on clusters with no known node. */
static void add_peaks(struct node_pool *pool, const struct dataset *data, const bool *has_nodes)
{
    struct node whole = {0};
    uint32_t *jobs = xmalloc(pool->unplaced.count, sizeof(*jobs));
    double *starts = xmalloc(pool->unplaced.count, sizeof(*starts));
    for (size_t i = 0; i < pool->unplaced.count; i++) {
        const struct job *job = &data->jobs[pool->unplaced.items[i]];
        starts[i] = has_nodes[job->cluster] || has_nodes[0] ? MISSING : job->start;
    }
    uint32_t *order = order_by(starts, pool->unplaced.count);
    size_t count = 0;
    for (; count < pool->unplaced.count && known(starts[order[count]]); count++)
        jobs[count] = pool->unplaced.items[order[count]];
    free(order);
    free(starts);
    whole.jobs = (struct index_list){jobs, count};
    node_events events = {0};
    node_events_of(data, &whole, &events);
    double held[HOURS_NODE] = {0}, peak[HOURS_NODE] = {MISSING, MISSING, MISSING};
    for (size_t i = 0; i < events.count; i++) {
        const struct job *job = &data->jobs[events.items[i].job];
        const double amounts[HOURS_NODE] = {job->cpus, job->gpus, job->mem_bytes / BYTES_PER_GB};
        for (int kind = 0; kind < HOURS_NODE; kind++) {
            held[kind] += or_else(events.items[i].sign * amounts[kind], 0);
            peak[kind] = known(amounts[kind]) ? greater(peak[kind], held[kind]) : peak[kind];
        }
    }
    for (int kind = 0; kind < HOURS_NODE; kind++)
        add_size(pool, kind, peak[kind], true);
    free(events.items);
    free(jobs);
}

void node_pool_init(struct node_pool *pool, const struct dataset *data, struct pool_scope scope)
{
    const struct machine *machine = machine_of(data);
    *pool = (struct node_pool){.size = {MISSING, MISSING, MISSING, MISSING}};
    if (scope.node != NO_INDEX)
        PUSH(pool->nodes, scope.node);
    else
        choose_nodes(pool, data, scope);
    for (size_t i = 0; i < pool->nodes.count; i++) {
        const struct node *node = &machine->nodes[pool->nodes.items[i]];
        const struct site_node *said = node->described;
        add_size(pool, HOURS_CPU, node->cpus, node->inferred);
        add_size(pool, HOURS_GPU, node->gpus, !said || !known(said->gpus));
        add_size(pool, HOURS_MEM, node->mem_bytes / BYTES_PER_GB, !said || !known(said->mem_bytes));
    }
    if (pool->unplaced.count) {
        bool *has_nodes = xcalloc(names_limit(&data->names), sizeof(*has_nodes));
        for (size_t i = 0; i < pool->nodes.count; i++)
            has_nodes[machine->nodes[pool->nodes.items[i]].cluster] = true;
        add_peaks(pool, data, has_nodes);
        free(has_nodes);
    }
    /* Without their sizes, a node is counted once for each job on it, which no capacity bounds. */
    if (pool->nodes.count && !pool->inferred[HOURS_CPU] && dataset_has(data, HAS(NODE_LIST)))
        pool->size[HOURS_NODE] = (double)pool->nodes.count;

    const char *stated = site_option(&data->site, "MaxProcs");
    double cpus;
    if (stated && !machine->count && !scope.partitions && !scope.clusters &&
        span_number(span_of(stated), &cpus) && cpus > 0) {
        pool->size[HOURS_CPU] = cpus;
        pool->inferred[HOURS_CPU] = false;
    }
}

void node_pool_release(struct node_pool *pool)
{
    free(pool->nodes.items);
    free(pool->unplaced.items);
}

struct period_sums {
    struct selection always;
    const double *edges;
    size_t periods;
    struct pool_hours *held;
};

static void add_held(const struct period_sums *sums, const struct job *job, double weight)
{
    if (!job_is_placed(job))
        return;
    struct hours hours = job_hours(&sums->always, job);
    size_t at = count_below(sums->edges, sums->periods + 1, job->start + 0.5);
    for (at -= at > 0; at < sums->periods && sums->edges[at] <= job->stop; at++) {
        double part = weight * job_part_within(job, sums->edges[at], sums->edges[at + 1]);
        for (int kind = 0; kind < HOURS_KINDS; kind++)
            sums->held[at].of[kind] += or_else(hours_get(&hours, kind) * part, 0);
    }
}

/* The part of each distinct node list that is in the pool. */
static double *weigh_lists(const struct node_pool *pool, const struct machine *machine)
{
    bool *member = xcalloc(machine->count, sizeof(*member));
    double *weights = xmalloc(machine->lists.count, sizeof(*weights));
    for (size_t i = 0; i < pool->nodes.count; i++)
        member[pool->nodes.items[i]] = true;
    for (size_t i = 0; i < machine->lists.count; i++) {
        struct index_list list = machine->lists.items[i];
        double inside = 0;
        for (size_t k = 0; k < list.count; k++)
            inside += member[list.items[k]];
        weights[i] = ratio(inside, (double)list.count);
    }
    free(member);
    return weights;
}

struct pool_hours *node_pool_held(const struct node_pool *pool, const struct dataset *data,
                                  const double *edges, size_t periods)
{
    const struct machine *machine = machine_of(data);
    struct period_sums sums = {{.data = data, .from = MISSING, .to = MISSING},
                               edges,
                               periods,
                               xcalloc(periods, sizeof(struct pool_hours))};
    for (size_t i = 0; i < pool->unplaced.count; i++)
        add_held(&sums, &data->jobs[pool->unplaced.items[i]], 1);
    if (pool->nodes.count == 1) {
        struct index_list jobs = machine->nodes[pool->nodes.items[0]].jobs;
        for (size_t i = 0; i < jobs.count; i++)
            add_held(&sums, &data->jobs[jobs.items[i]], per_node(machine, jobs.items[i], 1));
    } else if (pool->nodes.count) {
        double *weights = weigh_lists(pool, machine);
        for (size_t i = 0; i < data->count; i++)
            if (machine->list_of_job[i] != NO_INDEX && weights[machine->list_of_job[i]] > 0)
                add_held(&sums, &data->jobs[i], weights[machine->list_of_job[i]]);
        free(weights);
    }
    return sums.held;
}
