#include "ingest/reconcile/hosts.h"

#include "base/text/hostlist.h"

/* slurm.conf's RealMemory is 1 MB unless it is given, so a size below this says nothing. */
#define LEAST_STATED_BYTES (BYTES_PER_GB / 16)

static const struct host_size unknown_size = {MISSING, MISSING, MISSING};

static uint64_t description_key(const char *cluster, struct span host)
{
    return key_mix(span_hash(span_of(cluster)), 0) ^ span_hash(host);
}

static void add_description(struct hosts *hosts, const char *cluster, const struct site_node *node)
{
    if (numbering_add(&hosts->described_numbers, description_key(cluster, span_of(node->name))) ==
        hosts->described.count)
        PUSH(hosts->described, node);
}

/* A description or a job that names no cluster matches any, so those are filed under "*". */
void hosts_init(struct hosts *hosts, const struct dataset *data)
{
    *hosts = (struct hosts){.data = data};
    EACH (node, data->site.nodes) {
        add_description(hosts, node->cluster, node);
        add_description(hosts, "*", node);
    }
}

void hosts_release(struct hosts *hosts)
{
    EACH (host, hosts->all)
        free(host->jobs.items);
    free(hosts->all.items);
    free(hosts->lists.items);
    free(hosts->described.items);
    names_release(&hosts->names);
    numbering_release(&hosts->host_numbers);
    numbering_release(&hosts->list_numbers);
    numbering_release(&hosts->described_numbers);
    arena_release(&hosts->arena);
}

/* No GPUs may only mean that the description leaves them out. */
static struct host_size stated_size(const struct hosts *hosts, name_id cluster, struct span name)
{
    const char *own = cluster ? dataset_name(hosts->data, cluster) : "*";
    uint32_t at = numbering_find(&hosts->described_numbers, description_key(own, name));
    if (at == NO_INDEX)
        at = numbering_find(&hosts->described_numbers, description_key("", name));
    if (at == NO_INDEX)
        return unknown_size;
    const struct site_node *node = hosts->described.items[at];
    return (struct host_size){node->cpus > 0 ? node->cpus : MISSING,
                              node->gpus > 0 ? node->gpus : MISSING,
                              node->mem_bytes >= LEAST_STATED_BYTES ? node->mem_bytes : MISSING};
}

struct expansion {
    struct hosts *hosts;
    name_id cluster;
    ARRAY(uint32_t) found;
};

static void add_host(void *context, struct span name)
{
    struct expansion *expansion = context;
    struct hosts *hosts = expansion->hosts;
    uint32_t at = numbering_add(&hosts->host_numbers,
                                key_pair(expansion->cluster, names_add(&hosts->names, name)));
    if (at == hosts->all.count)
        PUSH(hosts->all, (struct host){.size = stated_size(hosts, expansion->cluster, name)});
    PUSH(expansion->found, at);
}

static struct host_list expand(struct hosts *hosts, name_id cluster, const char *text)
{
    struct expansion expansion = {hosts, cluster, {0}};
    hostlist_each(span_of(text), add_host, &expansion);
    if (!expansion.found.count)
        add_host(&expansion, span_of(""));
    uint32_t *items = arena_alloc(&hosts->arena, expansion.found.count * sizeof(*items));
    struct host_list list = {items, expansion.found.count, {0, 0, 0}, unknown_size};
    for (size_t i = 0; i < list.count; i++) {
        items[i] = expansion.found.items[i];
        struct host_size size = hosts->all.items[items[i]].size, *most = &list.largest;
        list.total = (struct host_size){list.total.cpus + size.cpus, list.total.gpus + size.gpus,
                                        list.total.mem_bytes + size.mem_bytes};
        *most = (struct host_size){greater(most->cpus, size.cpus), greater(most->gpus, size.gpus),
                                   greater(most->mem_bytes, size.mem_bytes)};
    }
    free(expansion.found.items);
    return list;
}

struct host_list hosts_of_job(struct hosts *hosts, const struct job *job)
{
    uint32_t at = numbering_add(&hosts->list_numbers, key_pair(job->cluster, job->node_list));
    if (at == hosts->lists.count)
        PUSH(hosts->lists, expand(hosts, job->cluster, dataset_name(hosts->data, job->node_list)));
    return hosts->lists.items[at];
}

const struct site_partition *stated_partition(const struct dataset *data, const struct job *job)
{
    EACH (partition, data->site.partitions)
        if (!strcmp(partition->name, dataset_name(data, job->partition)) &&
            (!job->cluster || !*partition->cluster ||
             !strcmp(partition->cluster, dataset_name(data, job->cluster))))
            return partition;
    return &site_partition_blank;
}

struct host_list hosts_of_partition(struct hosts *hosts, const struct job *job)
{
    uint32_t at = numbering_add(&hosts->list_numbers, ~key_pair(job->cluster, job->partition));
    if (at == hosts->lists.count) {
        const char *nodes = stated_partition(hosts->data, job)->nodes;
        PUSH(hosts->lists, expand(hosts, job->cluster, nodes ? nodes : ""));
    }
    return hosts->lists.items[at];
}

void hosts_list_jobs(struct hosts *hosts)
{
    const struct dataset *data = hosts->data;
    double *starts = xmalloc(data->count, sizeof(*starts));
    for (size_t i = 0; i < data->count; i++)
        starts[i] = job_is_placed(&data->jobs[i]) ? data->jobs[i].start : MISSING;
    uint32_t *order = order_by(starts, data->count);
    for (size_t i = 0; i < data->count && known(starts[order[i]]); i++) {
        const struct job *job = &data->jobs[order[i]];
        struct host_list list = hosts_of_job(hosts, job);
        EACH (index, list) {
            struct host *host = &hosts->all.items[*index];
            double latest =
                host->jobs.count ? host->jobs.items[host->jobs.count - 1].latest_stop : MISSING;
            PUSH(host->jobs, (struct host_job){order[i], greater(latest, job->stop)});
        }
    }
    free(order);
    free(starts);
}

size_t host_jobs_within(const struct hosts *hosts, const struct host *host, double from, double to,
                        size_t *end)
{
    size_t bounds[2] = {0, 0};
    for (int upper = 0; upper < 2; upper++) {
        for (size_t high = host->jobs.count; bounds[upper] < high;) {
            size_t middle = bounds[upper] + (high - bounds[upper]) / 2;
            const struct host_job *it = &host->jobs.items[middle];
            if (upper ? hosts->data->jobs[it->job].start < to : it->latest_stop <= from)
                bounds[upper] = middle + 1;
            else
                high = middle;
        }
    }
    *end = bounds[1];
    return bounds[0] < bounds[1] ? bounds[0] : bounds[1];
}
