/* The nodes: those that a source describes and those that jobs ran on, with their sizes, their
 * events and their jobs. */
#include "base/data/node_state.h"
#include "base/text/hostlist.h"
#include "cluster/build.h"
#include "cluster/events.h"

/* A node is taken to have been added or retired if it ran at least this many jobs, and yet nothing
 * for this many days at one end of the log, nor for as long as that many of its jobs take. */
enum { REGULAR_JOBS = 20, SILENT_DAYS = 14 };

/* Where the names of a host list go, as it is expanded. */
struct expansion {
    struct cluster *cluster;
    name_id cluster_id;       /* of a job's list */
    const char *cluster_name; /* of a described partition's */
    index_array found;
};

/* Adds the node if it is new. Its number is its index. */
static uint32_t add_node(struct cluster *cluster, name_id cluster_id, struct span name)
{
    name_id id = names_add(&cluster->record.node_names, name);
    uint32_t index = numbering_add(&cluster->record.node_numbers, key_pair(cluster_id, id));
    if (index == cluster->nodes.count)
        PUSH(cluster->nodes, (struct node){.name = names_text(&cluster->record.node_names, id),
                                           .cluster = cluster_id,
                                           .cpus = MISSING,
                                           .gpus = MISSING,
                                           .mem_bytes = MISSING,
                                           .features = "",
                                           .cores = MISSING,
                                           .weight = 1,
                                           .present = {-INFINITY, INFINITY},
                                           .first_job = MISSING,
                                           .last_job = MISSING});
    return index;
}

static void find_cluster_names(struct cluster *cluster)
{
    const struct dataset *data = cluster->data;
    bool *seen = xcalloc(names_limit(&data->names), sizeof(*seen));
    for (size_t i = 0; i < data->count; i++)
        seen[data->jobs[i].cluster] = true;
    for (name_id id = 1; id < names_limit(&data->sibling_clusters); id++)
        seen[names_find(&data->names, span_of(names_text(&data->sibling_clusters, id)))] = true;
    for (name_id id = 1; id < names_limit(&data->names); id++)
        if (seen[id])
            PUSH(cluster->record.clusters, id);
    free(seen);
}

name_id cluster_of_job(const struct cluster *cluster, const struct job *job)
{
    return cluster->record.clusters.count == 1 ? cluster->record.clusters.items[0] : job->cluster;
}

static uint32_t node_number(const struct cluster *cluster, name_id cluster_id, struct span node)
{
    return numbering_find(&cluster->record.node_numbers,
                          key_pair(cluster_id, names_find(&cluster->record.node_names, node)));
}

/* The cluster that a described node is of: the one that its source names, else one whose jobs ran
 * on it. NO_INDEX if the source names a cluster that is not in the log. */
static name_id described_cluster(const struct cluster *cluster, const char *name, struct span node)
{
    name_id named = names_find(&cluster->data->names, span_of(name));
    EACH (candidate, cluster->record.clusters)
        if (*name ? *candidate == named : node_number(cluster, *candidate, node) != NO_INDEX)
            return *candidate;
    return *name && cluster->record.clusters.count ? NO_INDEX : cluster_of_job(cluster, &job_blank);
}

uint32_t cluster_described_node(const struct cluster *cluster, const char *cluster_name,
                                struct span node)
{
    return node_number(cluster, described_cluster(cluster, cluster_name, node), node);
}

/* Null for a node of a cluster that is not in the log. */
static struct node *add_described(struct cluster *cluster, const char *cluster_name,
                                  struct span name)
{
    name_id cluster_id = described_cluster(cluster, cluster_name, name);
    if (cluster_id == NO_INDEX)
        return NULL;
    uint32_t index = add_node(cluster, cluster_id, name);
    return &cluster->nodes.items[index];
}

static void add_job_host(void *context, struct span host)
{
    struct expansion *expansion = context;
    PUSH(expansion->found, add_node(expansion->cluster, expansion->cluster_id, host));
}

static void add_partition_host(void *context, struct span host)
{
    const struct expansion *expansion = context;
    add_described(expansion->cluster, expansion->cluster_name, host);
}

static void expand_job_lists(struct cluster *cluster)
{
    const struct dataset *data = cluster->data;
    struct expansion expansion = {.cluster = cluster};
    struct numbering distinct = {0};
    uint32_t *list_of_job = cluster->record.list_of_job = xmalloc(data->count, sizeof(uint32_t));
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        expansion.cluster_id = cluster_of_job(cluster, job);
        list_of_job[i] =
            job->node_list
                ? numbering_add(&distinct, key_pair(expansion.cluster_id, job->node_list))
                : NO_INDEX;
        if (list_of_job[i] != cluster->record.lists.count)
            continue;
        expansion.found.count = 0;
        hostlist_each(span_of(dataset_name(data, job->node_list)), add_job_host, &expansion);
        uint32_t *items =
            arena_alloc(&cluster->record.arena, expansion.found.count * sizeof(*items));
        for (size_t k = 0; k < expansion.found.count; k++)
            items[k] = expansion.found.items[k];
        PUSH(cluster->record.lists, (struct index_list){items, expansion.found.count});
    }
    free(expansion.found.items);
    numbering_release(&distinct);
}

void node_describe(struct node *node, const struct site_node *stated)
{
    node->described = true;
    node->cpus = stated->cpus;
    node->gpus = stated->gpus;
    node->mem_bytes = stated->mem_bytes;
    node->features = stated->features ? stated->features : "";
    node->cores = stated->cores;
    node->weight = or_else(stated->weight, 1);
    memcpy(node->gpu_kinds, stated->gpu_kinds, sizeof(node->gpu_kinds));
}

static void read_descriptions(struct cluster *cluster)
{
    EACH (stated, cluster->data->site.nodes) {
        struct node *node = add_described(cluster, stated->cluster, span_of(stated->name));
        if (!node)
            continue;
        node_describe(node, stated);
        /* A FUTURE node is not there, but for the times at which its events or jobs show it. */
        node->described = stated->exists != 0;
        node->present.from = node->described ? -INFINITY : LAST_INSTANT;
    }
    EACH (partition, cluster->data->site.partitions)
        if (names_find(&cluster->data->names, span_of(partition->name)))
            hostlist_each(span_of(partition->nodes), add_partition_host,
                          &(struct expansion){cluster, .cluster_name = partition->cluster});
}

struct node_event {
    uint32_t node;
    enum node_event_kind kind;
    struct interval time; /* `to` is missing if it had not ended */
    bool was_in_service;  /* for a FUTURE node: it was there before */
};

typedef ARRAY(struct node_event) node_events;

static int by_node_then_start(const void *first, const void *second)
{
    const struct node_event *a = first, *b = second;
    if (a->node != b->node)
        return a->node > b->node ? 1 : -1;
    if (a->time.from != b->time.from)
        return a->time.from > b->time.from ? 1 : -1;
    return known(a->time.to) != known(b->time.to) ? known(a->time.to) - known(b->time.to)
                                                  : (int)a->kind - (int)b->kind;
}

/* Also adds the nodes that only events name. */
static void list_events(struct cluster *cluster, node_events *events)
{
    EACH (event, cluster->data->site.outages) {
        if (described_cluster(cluster, event->cluster, span_of(event->node)) == NO_INDEX)
            continue;
        cluster->has_events = true;
        if (!*event->node || !known(event->from))
            continue;
        const struct node *node = add_described(cluster, event->cluster, span_of(event->node));
        PUSH(*events, (struct node_event){(uint32_t)(node - cluster->nodes.items),
                                          node_event_kind(event->state, event->reason),
                                          {event->from, event->to},
                                          node_event_retires(event->reason)});
    }
    qsort(RESERVE(*events, 1), events->count, sizeof(*events->items), by_node_then_start);
}

/* Adds a later interval to some that are rising and disjoint. */
static void add_interval(interval_array *intervals, struct interval time)
{
    struct interval *last = intervals->count ? &intervals->items[intervals->count - 1] : NULL;
    if (last && time.from <= last->to)
        last->to = greater(last->to, time.to);
    else if (time.from < time.to)
        PUSH(*intervals, time);
}

/* A dump may be older than the log. An event that had not ended in it lasted until the node's next
 * event at most and, unless the node was only draining, until its next job. */
static double event_end(const struct cluster *cluster, const struct node_event *event,
                        const struct node_event *next)
{
    const struct node *node = &cluster->nodes.items[event->node];
    double end = next ? next->time.from : LAST_INSTANT;
    if (known(event->time.to))
        return event->time.to;
    EACH (job, node->jobs)
        if (event->kind != NODE_DOWN && cluster->data->jobs[*job].start > event->time.from)
            return lesser(end, cluster->data->jobs[*job].start);
    return end;
}

/* A node that is both down and asleep counts as down. */
static void add_sleep(struct node *node, struct interval time)
{
    EACH (down, node->down) {
        if (down->to > time.from && down->from < time.to) {
            add_interval(&node->asleep, (struct interval){time.from, down->from});
            time.from = down->to;
        }
    }
    add_interval(&node->asleep, time);
}

/* Applies the events of one node. A spell as FUTURE with nothing before it is the time before the
 * node came, and one that has not ended is the time after it left. Any other counts as down. */
static void apply_events(const struct cluster *cluster, struct node *node,
                         struct node_event *events, size_t count)
{
    struct interval present = {-INFINITY, INFINITY};
    bool seen_in_service = false;
    for (size_t i = 0; i < count; i++)
        events[i].time.to = event_end(cluster, &events[i], i + 1 < count ? &events[i + 1] : NULL);
    for (size_t i = 0; i < count; i++) {
        struct node_event event = events[i];
        for (; event.kind == NODE_FUTURE && i + 1 < count && events[i + 1].kind == NODE_FUTURE &&
               events[i + 1].time.from <= event.time.to;
             i++)
            event.time.to = greater(event.time.to, events[i + 1].time.to);
        bool future = event.kind == NODE_FUTURE;
        if (future && !seen_in_service && !event.was_in_service &&
            !(node->first_job < event.time.to))
            present.from = event.time.to;
        else if (future && event.time.to >= LAST_INSTANT)
            present.to = greater(event.time.from, node->last_job);
        else if (event.kind != NODE_ASLEEP)
            add_interval(&node->down, event.time);
        seen_in_service = true;
    }
    for (size_t i = 0; i < count; i++)
        if (events[i].kind == NODE_ASLEEP)
            add_sleep(node, events[i].time);
    node->present = present;
    node->presence_stated = isfinite(present.from) || isfinite(present.to);
}

static void apply_all_events(struct cluster *cluster, node_events *events)
{
    for (size_t from = 0, to; from < events->count; from = to) {
        uint32_t node = events->items[from].node;
        for (to = from + 1; to < events->count && events->items[to].node == node;)
            to++;
        apply_events(cluster, &cluster->nodes.items[node], events->items + from, to - from);
    }
}

static int by_name(const void *first, const void *second)
{
    const struct node *a = first, *b = second;
    return a->cluster != b->cluster ? (a->cluster > b->cluster ? 1 : -1)
                                    : strverscmp(a->name, b->name);
}

/* Puts the nodes in their fixed order, and renumbers the jobs' lists to match. Leaves out those
 * that were FUTURE throughout the log, unless they are among the first `in_lists`, which jobs name.
 */
static void sort_nodes(struct cluster *cluster, size_t in_lists)
{
    struct node *nodes = RESERVE(cluster->nodes, 1);
    uint32_t *index_of = xmalloc(cluster->nodes.count, sizeof(*index_of)), kept = 0;
    for (uint32_t i = 0; i < cluster->nodes.count; i++) {
        nodes[i].original = i;
        if (i < in_lists || !(nodes[i].present.from >= or_else(cluster->data->last, LAST_INSTANT) ||
                              nodes[i].present.to <= cluster->data->first)) {
            nodes[kept++] = nodes[i];
        } else {
            free(nodes[i].down.items);
            free(nodes[i].asleep.items);
        }
    }
    cluster->nodes.count = kept;
    qsort(nodes, kept, sizeof(*nodes), by_name);
    numbering_release(&cluster->record.node_numbers);
    for (uint32_t i = 0; i < kept; i++) {
        name_id name = names_find(&cluster->record.node_names, span_of(nodes[i].name));
        numbering_add(&cluster->record.node_numbers, key_pair(nodes[i].cluster, name));
        index_of[nodes[i].original] = i;
        nodes[i].original = i;
    }
    EACH (list, cluster->record.lists)
        for (size_t k = 0; k < list->count; k++)
            ((uint32_t *)list->items)[k] = index_of[list->items[k]];
    free(index_of);
}

static void list_jobs(struct cluster *cluster)
{
    const struct dataset *data = cluster->data;
    double *starts = xmalloc(data->count, sizeof(*starts));
    for (size_t i = 0; i < data->count; i++) {
        struct index_list nodes = cluster_job_nodes(cluster, i);
        starts[i] = job_is_placed(&data->jobs[i]) && nodes.count ? data->jobs[i].start : MISSING;
        for (size_t k = 0; known(starts[i]) && k < nodes.count; k++)
            cluster->nodes.items[nodes.items[k]].jobs.count++;
    }
    EACH (node, cluster->nodes)
        node->jobs = (struct index_list){
            arena_alloc(&cluster->record.arena, node->jobs.count * sizeof(uint32_t)), 0};
    uint32_t *order = order_by(starts, data->count);
    for (size_t i = 0; i < data->count && known(starts[order[i]]); i++) {
        const struct job *job = &data->jobs[order[i]];
        struct index_list nodes = cluster_job_nodes(cluster, order[i]);
        for (size_t k = 0; k < nodes.count; k++) {
            struct node *node = &cluster->nodes.items[nodes.items[k]];
            ((uint32_t *)node->jobs.items)[node->jobs.count++] = order[i];
            node->first_job =
                lesser(node->first_job, job->stop > job->start ? job->start : MISSING);
            node->last_job = greater(node->last_job, job->stop > job->start ? job->stop : MISSING);
        }
    }
    free(order);
    free(starts);
}

struct interval node_active_period(const struct cluster *cluster, const struct node *node)
{
    struct interval active = {-INFINITY, INFINITY};
    if (node->jobs.count < REGULAR_JOBS || node->presence_stated)
        return active;
    double from = cluster->data->complete_from, to = cluster->data->complete_to;
    double each_s = (node->last_job - node->first_job) / (double)node->jobs.count;
    double least_s = greater(SILENT_DAYS * DAY_S, REGULAR_JOBS * each_s);
    if (node->first_job - from - node_down_s(node, from, node->first_job) >= least_s)
        active.from = node->first_job;
    if (to - node->last_job - node_down_s(node, node->last_job, to) >= least_s)
        active.to = node->last_job;
    return active;
}

/* Fills in what no source states. */
static void infer_node(const struct cluster *cluster, struct node *node)
{
    double *const sizes[RESOURCE_NODES] = {&node->cpus, &node->gpus, &node->mem_bytes};
    union resources peak = {{MISSING, MISSING, MISSING}};
    if (!known(node->cpus + node->gpus + node->mem_bytes))
        peak = peak_use(cluster, node->jobs, true);
    for (int r = 0; r < RESOURCE_NODES; r++) {
        node->basis[r] = known(*sizes[r])    ? BASIS_STATED
                         : known(peak.of[r]) ? BASIS_INFERRED
                                             : BASIS_UNKNOWN;
        *sizes[r] = or_else(*sizes[r], peak.of[r]);
    }
    if (!node->gpu_kinds[0].type && node->gpus > 0) {
        name_id type = 0;
        for (size_t i = 0; i < node->jobs.count && !type; i++)
            type = cluster->data->jobs[node->jobs.items[i]].gpu_type;
        node->gpu_kinds[0] = (struct gpu_kind){dataset_name(cluster->data, type), node->gpus};
    }
    if (!node->described && !node->presence_stated)
        node->present = node_active_period(cluster, node);
}

void cluster_add_nodes(struct cluster *cluster)
{
    node_events events = {0};
    find_cluster_names(cluster);
    expand_job_lists(cluster);
    size_t in_lists = cluster->nodes.count;
    read_descriptions(cluster);
    list_events(cluster, &events);
    list_jobs(cluster);
    apply_all_events(cluster, &events);
    sort_nodes(cluster, in_lists);
    free(events.items);
#pragma omp parallel for num_threads(cluster->data->context->threads) schedule(dynamic)
    for (size_t i = 0; i < cluster->nodes.count; i++)
        infer_node(cluster, &cluster->nodes.items[i]);
}

static double seconds_within(const interval_array *intervals, double from, double to)
{
    size_t low = 0;
    double seconds = 0;
    for (size_t high = intervals->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (intervals->items[middle].to <= from)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < intervals->count && !(intervals->items[low].from >= to); low++)
        seconds += overlap(intervals->items[low].from, intervals->items[low].to, from, to);
    return seconds;
}

double node_down_s(const struct node *node, double from, double to)
{
    return seconds_within(&node->down, from, to);
}

double node_asleep_s(const struct node *node, double from, double to)
{
    return seconds_within(&node->asleep, from, to);
}

uint64_t node_type(const struct node *node)
{
    uint64_t key =
        key_mix(key_mix(span_hash(span_of(node->features)), node->cpus), node->mem_bytes);
    for (int k = 0; k < GPU_KINDS_PER_NODE && node->gpu_kinds[k].type; k++)
        key = key_mix(key ^ span_hash(span_of(node->gpu_kinds[k].type)), node->gpu_kinds[k].count);
    return key;
}

void cluster_list_nodes(const struct cluster *cluster, struct index_list nodes, struct strbuf *out)
{
    const char **names = (const char **)xmalloc(nodes.count, sizeof(char *));
    for (size_t i = 0; i < nodes.count; i++)
        names[i] = cluster->nodes.items[nodes.items[i]].name;
    hostlist_compress(out, names, nodes.count);
    free((void *)names);
}

double node_gpus(const struct node *node, const char *type)
{
    double count = 0;
    for (int k = 0; k < GPU_KINDS_PER_NODE && node->gpu_kinds[k].type; k++)
        count += gpu_kind_serves(&node->gpu_kinds[k], type) ? node->gpu_kinds[k].count : 0;
    return count;
}
