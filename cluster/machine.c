#include "cluster/machine.h"

#include "base/text/hostlist.h"

typedef ARRAY(uint32_t) indices;

struct builder {
    const struct dataset *data;
    struct machine *machine;
    ARRAY(struct node) nodes;
    struct numbering by_name; /* of cluster and node name */
    ARRAY(name_id) clusters;  /* those that jobs name */
    name_id cluster;          /* of the list being expanded */
    indices found;            /* its nodes */
};

static uint32_t node_named(struct builder *builder, name_id cluster, struct span name)
{
    name_id id = names_add(&builder->machine->node_names, name);
    uint32_t index = numbering_add(&builder->by_name, key_pair(cluster, id));
    if (index == builder->nodes.count)
        PUSH(builder->nodes, (struct node){.name = names_text(&builder->machine->node_names, id),
                                           .cluster = cluster,
                                           .first_job = MISSING,
                                           .last_job = MISSING});
    return index;
}

static void add_found(void *context, struct span host)
{
    struct builder *builder = context;
    uint32_t index = node_named(builder, builder->cluster, host);
    PUSH(builder->found, index);
}

static struct index_list keep_found(struct builder *builder)
{
    size_t count = builder->found.count;
    uint32_t *items = arena_alloc(&builder->machine->arena, count * sizeof(*items));
    for (size_t i = 0; i < count; i++)
        items[i] = builder->found.items[i];
    builder->found.count = 0;
    return (struct index_list){items, count};
}

static void find_clusters(struct builder *builder)
{
    const struct dataset *data = builder->data;
    bool *seen = xcalloc(names_limit(&data->names), sizeof(*seen));
    for (size_t i = 0; i < data->count; i++)
        seen[data->jobs[i].cluster] = true;
    for (name_id id = 1; id < names_limit(&data->names); id++)
        if (seen[id])
            PUSH(builder->clusters, id);
    free(seen);
}

/* With one cluster, everything is of it, named or not. */
static name_id cluster_for(const struct builder *builder, name_id named)
{
    return builder->clusters.count == 1 ? builder->clusters.items[0] : named;
}

/* The cluster that a description's node is of: the one it names, else one whose jobs ran there.
 * NO_INDEX if it names a cluster that is not in the log. */
static name_id described_cluster(const struct builder *builder, const char *cluster,
                                 struct span node)
{
    name_id named = names_find(&builder->data->names, span_of(cluster));
    name_id id = names_find(&builder->machine->node_names, node);
    for (size_t i = 0; i < builder->clusters.count; i++) {
        name_id candidate = builder->clusters.items[i];
        if (*cluster ? candidate == named
                     : numbering_find(&builder->by_name, key_pair(candidate, id)) != NO_INDEX)
            return candidate;
    }
    return *cluster && builder->clusters.count ? NO_INDEX : cluster_for(builder, 0);
}

static void expand_job_lists(struct builder *builder)
{
    const struct dataset *data = builder->data;
    struct machine *machine = builder->machine;
    struct numbering distinct = {0};
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        machine->list_of_job[i] = NO_INDEX;
        if (!job->node_list)
            continue;
        builder->cluster = cluster_for(builder, job->cluster);
        machine->list_of_job[i] =
            numbering_add(&distinct, key_pair(builder->cluster, job->node_list));
        if (machine->list_of_job[i] < machine->lists.count)
            continue;
        hostlist_each(span_of(dataset_name(data, job->node_list)), add_found, builder);
        PUSH(machine->lists, keep_found(builder));
    }
    numbering_release(&distinct);
}

static void add_described(struct builder *builder)
{
    const struct site *site = &builder->data->site;
    for (size_t i = 0; i < site->nodes.count; i++) {
        const struct site_node *described = &site->nodes.items[i];
        name_id cluster = described_cluster(builder, described->cluster, span_of(described->name));
        if (cluster != NO_INDEX) {
            uint32_t index = node_named(builder, cluster, span_of(described->name));
            builder->nodes.items[index].described = described;
        }
    }
}

static void add_outages(struct builder *builder)
{
    const struct site *site = &builder->data->site;
    double *starts = xmalloc(site->outages.count, sizeof(*starts));
    for (size_t i = 0; i < site->outages.count; i++)
        starts[i] = site->outages.items[i].from;
    uint32_t *order = order_by(starts, site->outages.count);
    for (size_t i = 0; i < site->outages.count; i++) {
        const struct site_outage *outage = &site->outages.items[order[i]];
        name_id cluster = described_cluster(builder, outage->cluster, span_of(outage->node));
        builder->machine->has_events |= cluster != NO_INDEX;
        if (cluster == NO_INDEX || !*outage->node || !known(outage->from))
            continue;
        uint32_t index = node_named(builder, cluster, span_of(outage->node));
        struct node *node = &builder->nodes.items[index];
        struct interval span = {outage->from, or_else(outage->to, LAST_INSTANT)};
        struct interval *last =
            node->outages.count ? &node->outages.items[node->outages.count - 1] : NULL;
        if (last && span.from <= last->to)
            last->to = fmax(last->to, span.to);
        else
            PUSH(node->outages, span);
    }
    free(order);
    free(starts);
}

struct partition_visit {
    struct builder *builder;
    const char *cluster;
    indices *members;
};

static void add_member(void *context, struct span host)
{
    const struct partition_visit *visit = context;
    name_id cluster = described_cluster(visit->builder, visit->cluster, host);
    if (cluster != NO_INDEX)
        PUSH(*visit->members, node_named(visit->builder, cluster, host));
}

/* Lists with repeats, which sort_nodes removes. */
static indices *gather_partitions(struct builder *builder)
{
    const struct dataset *data = builder->data;
    indices *members = xcalloc(names_limit(&data->names), sizeof(*members));
    struct numbering seen = {0};
    for (size_t i = 0; i < data->site.partitions.count; i++) {
        const struct site_partition *partition = &data->site.partitions.items[i];
        name_id id = names_find(&data->names, span_of(partition->name));
        if (id)
            hostlist_each(span_of(partition->nodes), add_member,
                          &(struct partition_visit){builder, partition->cluster, &members[id]});
    }
    for (size_t i = 0; i < data->count; i++) {
        name_id id = data->jobs[i].partition;
        uint32_t new_pair = seen.count;
        if (numbering_add(&seen, key_pair(id, builder->machine->list_of_job[i])) != new_pair)
            continue;
        struct index_list nodes = machine_job_nodes(builder->machine, i);
        for (size_t k = 0; k < nodes.count; k++)
            PUSH(members[id], nodes.items[k]);
    }
    numbering_release(&seen);
    return members;
}

static int by_name(const void *first, const void *second, void *nodes)
{
    const struct node *a = (struct node *)nodes + *(const uint32_t *)first;
    const struct node *b = (struct node *)nodes + *(const uint32_t *)second;
    return a->cluster != b->cluster ? (a->cluster > b->cluster ? 1 : -1)
                                    : strverscmp(a->name, b->name);
}

/* Puts the nodes in their fixed order, and renumbers the lists to match. */
static void sort_nodes(struct builder *builder, indices *members)
{
    struct machine *machine = builder->machine;
    size_t count = machine->count = builder->nodes.count;
    uint32_t *order = xmalloc(count, sizeof(*order)), *place = xmalloc(count, sizeof(*place));
    bool *is_member = xcalloc(count, sizeof(*is_member));
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof(*order), by_name, builder->nodes.items);
    machine->nodes = xmalloc(count, sizeof(*machine->nodes));
    for (uint32_t i = 0; i < count; i++) {
        machine->nodes[i] = builder->nodes.items[order[i]];
        place[order[i]] = i;
    }
    for (size_t i = 0; i < machine->lists.count; i++) {
        uint32_t *items = (uint32_t *)machine->lists.items[i].items;
        for (size_t k = 0; k < machine->lists.items[i].count; k++)
            items[k] = place[items[k]];
    }
    for (size_t id = 0; id < names_limit(&builder->data->names); id++) {
        for (size_t k = 0; k < members[id].count; k++)
            is_member[place[members[id].items[k]]] = true;
        for (uint32_t i = 0; members[id].count && i < count; is_member[i++] = false)
            if (is_member[i])
                PUSH(builder->found, i);
        machine->by_partition[id] = keep_found(builder);
        free(members[id].items);
    }
    free(is_member);
    free(place);
    free(order);
}

static void list_jobs(struct machine *machine, const struct dataset *data)
{
    double *starts = xmalloc(data->count, sizeof(*starts));
    for (size_t i = 0; i < data->count; i++) {
        struct index_list nodes = machine_job_nodes(machine, i);
        starts[i] = job_is_placed(&data->jobs[i]) && nodes.count ? data->jobs[i].start : MISSING;
        for (size_t k = 0; known(starts[i]) && k < nodes.count; k++)
            machine->nodes[nodes.items[k]].jobs.count++;
    }
    for (struct node *node = machine->nodes; node < machine->nodes + machine->count; node++)
        node->jobs = (struct index_list){
            arena_alloc(&machine->arena, node->jobs.count * sizeof(uint32_t)), 0};
    uint32_t *order = order_by(starts, data->count);
    for (size_t i = 0; i < data->count && known(starts[order[i]]); i++) {
        struct index_list nodes = machine_job_nodes(machine, order[i]);
        for (size_t k = 0; k < nodes.count; k++) {
            struct index_list *jobs = &machine->nodes[nodes.items[k]].jobs;
            ((uint32_t *)jobs->items)[jobs->count++] = order[i];
        }
    }
    free(order);
    free(starts);
}

/* An even spread overstates what a job of many nodes holds on some of them, so peaks count only
 * the whole part of it that must be there on average. */
static void measure_node(const struct machine *machine, const struct dataset *data,
                         struct node *node)
{
    enum { CPUS, GPUS, MEM, KINDS };
    double held[KINDS] = {0}, peak[KINDS] = {MISSING, MISSING, MISSING};
    node_events events = {0};
    node_events_of(data, node, &events);
    for (size_t i = 0; i < events.count; i++) {
        const struct job *job = &data->jobs[events.items[i].job];
        const double amounts[KINDS] = {job->cpus, job->gpus, job->mem_bytes};
        for (int kind = 0; kind < KINDS; kind++) {
            if (!known(amounts[kind]))
                continue;
            held[kind] +=
                events.items[i].sign * floor(per_node(machine, events.items[i].job, amounts[kind]));
            peak[kind] = held[kind] <= peak[kind] ? peak[kind] : held[kind];
        }
    }
    if (events.count) {
        node->first_job = events.items[0].time;
        node->last_job = events.items[events.count - 1].time;
    }
    struct site_node described = node->described ? *node->described : site_node_blank();
    node->inferred = !known(described.cpus);
    node->cpus = or_else(described.cpus, peak[CPUS]);
    node->gpus = or_else(described.gpus, peak[GPUS]);
    node->mem_bytes = or_else(described.mem_bytes, peak[MEM]);
    free(events.items);
}

static void *build_machine(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct machine *machine = xcalloc(1, sizeof(*machine));
    struct builder builder = {.data = data, .machine = machine};
    machine->list_of_job = xmalloc(data->count, sizeof(uint32_t));
    machine->by_partition = xcalloc(names_limit(&data->names), sizeof(struct index_list));
    find_clusters(&builder);
    expand_job_lists(&builder);
    add_described(&builder);
    add_outages(&builder);
    indices *members = gather_partitions(&builder);
    sort_nodes(&builder, members);
    list_jobs(machine, data);
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
    for (size_t i = 0; i < machine->count; i++)
        measure_node(machine, data, &machine->nodes[i]);
    free(members);
    free(builder.nodes.items);
    free(builder.clusters.items);
    free(builder.found.items);
    numbering_release(&builder.by_name);
    return machine;
}

static void free_machine(void *result)
{
    struct machine *machine = result;
    for (size_t i = 0; i < machine->count; i++)
        free(machine->nodes[i].outages.items);
    free(machine->nodes);
    free(machine->list_of_job);
    free(machine->lists.items);
    free(machine->by_partition);
    names_release(&machine->node_names);
    arena_release(&machine->arena);
    free(machine);
}

const struct machine *machine_of(const struct dataset *data)
{
    static const struct derivation derivation = {build_machine, free_machine};
    return dataset_derived(data, &derivation, 0, NULL);
}

struct index_list machine_job_nodes(const struct machine *machine, size_t job)
{
    uint32_t list = machine->list_of_job[job];
    return list < machine->lists.count ? machine->lists.items[list] : (struct index_list){0};
}

struct index_list machine_partition_nodes(const struct machine *machine, name_id partition)
{
    return machine->by_partition[partition];
}

void node_events_of(const struct dataset *data, const struct node *node, node_events *events)
{
    size_t count = 0;
    struct node_event *arrivals = xmalloc(node->jobs.count, sizeof(*arrivals));
    double *stops = xmalloc(node->jobs.count, sizeof(*stops));
    for (size_t i = 0; i < node->jobs.count; i++) {
        const struct job *job = &data->jobs[node->jobs.items[i]];
        arrivals[count] = (struct node_event){job->start, node->jobs.items[i], 1};
        stops[count] = job->stop;
        count += job->stop > job->start;
    }
    uint32_t *by_stop = order_by(stops, count);
    RESERVE(*events, 2 * count);
    events->count = 0;
    for (size_t arrived = 0, left = 0; left < count; events->count++) {
        if (arrived < count && arrivals[arrived].time < stops[by_stop[left]]) {
            events->items[events->count] = arrivals[arrived++];
        } else {
            events->items[events->count] =
                (struct node_event){stops[by_stop[left]], arrivals[by_stop[left]].job, -1};
            left++;
        }
    }
    free(by_stop);
    free(stops);
    free(arrivals);
}

double node_down_s(const struct node *node, double from, double to)
{
    double seconds = 0;
    for (size_t i = 0; i < node->outages.count; i++)
        seconds += overlap(node->outages.items[i].from, node->outages.items[i].to, from, to);
    return seconds;
}
