#include "ingest/slurm/describe.h"

#include "base/text/hostlist.h"
#include "ingest/merge/site_tables.h"
#include "ingest/slurm/values.h"

#include <strings.h>

enum { MOST_HOSTS_IN_FILE = 1000000, MOST_PARTITIONS = 2000, MOST_WHOLE_BYTES = 512 << 20 };

struct gathered_partition {
    struct site_partition partition;
    ARRAY(const char *) hosts;
    bool all;
};

static bool among(const char *keys, struct span key)
{
    for (struct span rest = span_of(keys); rest.length;) {
        struct span spelling = span_take(&rest, ',');
        if (key.at && spelling.length == key.length &&
            !strncasecmp(spelling.at, key.at, key.length))
            return true;
    }
    return false;
}

struct span pairs_find(const conf_pairs *pairs, const char *keys)
{
    for (size_t i = 0; i < pairs->count; i++)
        if (among(keys, pairs->items[i].key))
            return pairs->items[i].value;
    return (struct span){0};
}

void description_init(struct site_description *description, struct input *input)
{
    struct site *site = &input->ingest->data->site;
    *description = (struct site_description){.input = input,
                                             .site = site,
                                             .cluster = "",
                                             .first_node = site->nodes.count,
                                             .first_option = site->options.count};
}

void description_fault(struct site_description *description, enum severity severity,
                       struct span example, const char *cause)
{
    ingest_fault(description->input->ingest, description->input->source, description->line,
                 severity, example, cause);
}

static double unreadable(struct site_description *description, const char *keys, struct span value)
{
    char *cause = xformat("%.*s is unreadable", (int)strcspn(keys, ","), keys);
    description_fault(description, FAULT_VALUE, value, cause);
    free(cause);
    return MISSING;
}

/* sinfo puts a + after the least of several values. */
static bool says_nothing(struct span value)
{
    return !value.length || means_missing(value) || span_end(value)[-1] == '+';
}

static double number_for(struct site_description *description, const conf_pairs *pairs,
                         const char *keys, double unit)
{
    struct span value = pairs_find(pairs, keys);
    struct quantity quantity;
    if (says_nothing(value))
        return MISSING;
    if (!quantity_parse(value, 1024, unit, &quantity) || quantity.value > 4.3e9 * unit)
        return unreadable(description, keys, value);
    return quantity.value;
}

static double size_for(struct site_description *description, const conf_pairs *pairs,
                       const char *keys, double unit)
{
    double size = number_for(description, pairs, keys, unit);
    return size > 0 ? size : MISSING;
}

static double duration_for(struct site_description *description, const conf_pairs *pairs,
                           const char *keys)
{
    struct span value = pairs_find(pairs, keys);
    double seconds;
    if (says_nothing(value))
        return MISSING;
    /* sinfo's column holds only 180-00:00: of a long limit. */
    value.length -= span_end(value)[-1] == ':';
    if (!duration_parse(value, MINUTE_S, &seconds) || seconds < 0)
        return unreadable(description, keys, value);
    return seconds < 2e9 ? seconds : MISSING;
}

static bool past_limits(const struct site_description *description)
{
    return description->hosts > MOST_HOSTS_IN_FILE ||
           description->partitions.count > MOST_PARTITIONS;
}

/* Whether the list may be expanded; if it is at fault, says why not. */
static bool admit_hosts(struct site_description *description, struct span hosts)
{
    long count = span_find(hosts, '=') ? -1 : hostlist_count(hosts);
    if (count < 0 || count > HOSTLIST_LIMIT) {
        description_fault(description, FAULT_REJECTED, hosts,
                          count < 0 ? "a list of hosts is malformed"
                                    : "a list of hosts is past the limit of 200,000");
        return false;
    }
    description->hosts += (size_t)count;
    return !past_limits(description);
}

static struct gathered_partition *partition_named(struct site_description *description,
                                                  struct span name)
{
    bool is_default = name.length > 1 && span_end(name)[-1] == '*';
    name.length -= is_default;
    const char *text = site_text(description->site, name);
    uint32_t place = numbering_add(&description->partition_places, (uintptr_t)text);
    if (place == description->partitions.count)
        PUSH(description->partitions,
             (struct gathered_partition){.partition = site_partition_blank()});
    struct gathered_partition *gathered = &description->partitions.items[place];
    gathered->partition.name = text;
    gathered->partition.is_default |= is_default;
    return gathered;
}

struct visit {
    struct site *site;
    struct site_node node;
    struct gathered_partition *gathered;
};

static void add_member(void *context, struct span host)
{
    struct visit *visit = context;
    PUSH(visit->gathered->hosts, site_text(visit->site, host));
}

static void add_members(struct site_description *description, struct gathered_partition *gathered,
                        struct span hosts)
{
    if (span_is_nocase(hosts, "ALL"))
        gathered->all = true;
    else if (!means_missing(hosts) && admit_hosts(description, hosts))
        hostlist_each(hosts, add_member,
                      &(struct visit){.site = description->site, .gathered = gathered});
}

static void add_node(void *context, struct span host)
{
    struct visit *visit = context;
    visit->node.name = site_text(visit->site, host);
    PUSH(visit->site->nodes, visit->node);
}

/* Cores that are set aside for the system run no job. Before Slurm 22.05, whose scontrol has CPUTot
 * and no CPUEfctv, jobs were charged for them all the same. */
static double usable_cpus(struct site_description *description, const conf_pairs *pairs,
                          double cpus, double threads)
{
    struct span list = pairs_find(pairs, "CpuSpecList");
    if (pairs_find(pairs, "CPUEfctv,CPUTot").at)
        return or_else(size_for(description, pairs, "CPUEfctv", 1), cpus);
    double aside = size_for(description, pairs, "CoreSpecCount", 1) * threads;
    if (list.length) {
        char *numbered = xformat("cpu[%.*s]", (int)list.length, list.at);
        aside = (double)hostlist_count(span_of(numbered));
        free(numbered);
    }
    return aside > 0 && aside < cpus ? cpus - aside : cpus;
}

/* Slurm works out whichever of these is left out from the others. */
static void size_node(struct site_description *description, const conf_pairs *pairs,
                      struct site_node *node)
{
    double cores_each = size_for(description, pairs, "CoresPerSocket", 1);
    double threads = size_for(description, pairs, "ThreadsPerCore", 1);
    node->cpus = size_for(description, pairs, "CPUs,CPUTot,Procs", 1);
    node->sockets = or_else(size_for(description, pairs, "SocketsPerBoard", 1) *
                                or_else(size_for(description, pairs, "Boards", 1), 1),
                            size_for(description, pairs, "Sockets", 1));
    bool shaped = known(node->sockets) || known(cores_each) || known(threads);
    if (!known(node->cpus) && shaped && !pairs_find(pairs, "CPUs,CPUTot,Procs").at) {
        node->sockets = or_else(node->sockets, 1);
        cores_each = or_else(cores_each, 1);
        node->cpus = node->sockets * cores_each * or_else(threads, 1);
    }
    node->cores = or_else(node->sockets * cores_each, ceil(node->cpus / threads));
    double usable =
        usable_cpus(description, pairs, node->cpus, or_else(ceil(node->cpus / node->cores), 1));
    if (usable < node->cpus) {
        node->cores = ceil(node->cores * usable / node->cpus);
        node->cpus = usable;
    }
    /* 1 MB is Slurm's default, where memory is not scheduled. */
    node->mem_bytes = size_for(description, pairs, "RealMemory", BYTES_PER_MB);
    node->mem_bytes = node->mem_bytes > BYTES_PER_MB ? node->mem_bytes : MISSING;
}

void describe_nodes(struct site_description *description, struct span hosts,
                    const conf_pairs *pairs)
{
    struct visit visit = {.site = description->site, .node = site_node_blank()};
    struct span features = pairs_find(pairs, "Features,Feature,AvailableFeatures");
    struct span gres = pairs_find(pairs, "Gres"), partitions = pairs_find(pairs, "Partitions");
    struct span state = pairs_find(pairs, "State");
    if (!hosts.length)
        description_fault(description, FAULT_REJECTED, NO_EXAMPLE, "a node has no name");
    /* Such a node is not there yet. */
    if (among("FUTURE,futr", state) || !admit_hosts(description, hosts))
        return;
    if (state.length && span_contains(state, "CLOUD"))
        description_fault(description, FAULT_NOTICE, hosts,
                          "cloud nodes count as capacity, and as idle while they are powered down");
    size_node(description, pairs, &visit.node);
    visit.node.weight = number_for(description, pairs, "Weight", 1);
    if (!says_nothing(features))
        visit.node.features = site_text(visit.site, features);
    if (gres.at)
        node_set_gres(visit.site, &visit.node, gres);
    hostlist_each(hosts, add_node, &visit);
    while (partitions.length && !past_limits(description)) {
        struct span name = span_take(&partitions, ',');
        if (name.length && !means_missing(name))
            add_members(description, partition_named(description, name), hosts);
    }
}

static void keep_other_keys(struct site_description *description, const char *partition,
                            const conf_pairs *pairs)
{
    for (size_t i = pairs->count; i--;) {
        struct conf_pair pair = pairs->items[i];
        if (among("PartitionName,Nodes,Default,MaxTime,DefaultTime,Priority,PriorityTier,"
                  "PriorityJobFactor,DefMemPerCPU,TotalCPUs,TotalNodes,TRES",
                  pair.key))
            continue;
        char *key = xformat("partition.%.60s.%.*s", partition, SPAN_BRIEF(pair.key));
        describe_option(description, span_of(key), pair.value);
        free(key);
    }
}

void describe_partition(struct site_description *description, struct span name,
                        const conf_pairs *pairs)
{
    if (!name.length || past_limits(description))
        return;
    struct gathered_partition *gathered = partition_named(description, name);
    struct site_partition *partition = &gathered->partition;
    struct span nodes = pairs_find(pairs, "Nodes");
    /* The old key sets both kinds of priority. */
    double priority = number_for(description, pairs, "Priority", 1);
    partition->max_time_s = duration_for(description, pairs, "MaxTime");
    partition->default_time_s = duration_for(description, pairs, "DefaultTime");
    partition->priority_tier = or_else(number_for(description, pairs, "PriorityTier", 1), priority);
    partition->priority_job_factor =
        or_else(number_for(description, pairs, "PriorityJobFactor", 1), priority);
    partition->default_mem_per_cpu_bytes =
        size_for(description, pairs, "DefMemPerCPU", BYTES_PER_MB);
    partition->is_default |= among("YES,UP,TRUE,1", pairs_find(pairs, "Default"));
    partition->exclusive |= among("EXCLUSIVE", pairs_find(pairs, "OverSubscribe,Shared")) ||
                            among("NODE,TOPO", pairs_find(pairs, "Exclusive"));
    if (nodes.length)
        add_members(description, gathered, nodes);
    keep_other_keys(description, partition->name, pairs);
}

void describe_option(struct site_description *description, struct span key, struct span value)
{
    struct site *site = description->site;
    uint64_t hash = 0;
    /* A store is shared more widely than a password should be. */
    bool secret = key.length >= 4 && span_is_nocase(span_skip(key, key.length - 4), "Pass");
    if (secret || !value.length || span_is(value, "(null)") || span_is(value, "N/A"))
        return;
    for (size_t i = 0; i < key.length; i++)
        hash = key_mix(hash, key.at[i] | 32);
    size_t at = description->first_option + numbering_add(&description->option_places, hash);
    if (at == site->options.count)
        PUSH(site->options, (struct site_option){0});
    site->options.items[at] =
        (struct site_option){"", site_text(site, key), site_text(site, value), 0};
    if (span_is_nocase(key, "ClusterName")) {
        /* Slurm lowers it. */
        char *lower = xstrdup(site->options.items[at].value);
        for (char *c = lower; *c; c++)
            *c = (char)(is_letter(*c) ? *c | 32 : *c);
        description->cluster = site_text(site, span_of(lower));
        free(lower);
    }
}

int description_finish(struct site_description *description, struct error *error)
{
    struct site *site = description->site;
    struct strbuf list = {0};
    bool refused = past_limits(description);
    for (size_t i = description->first_node; i < site->nodes.count; i++) {
        site->nodes.items[i].cluster = description->cluster;
        site->nodes.items[i].seen = description->seen;
    }
    for (size_t i = description->first_option; i < site->options.count; i++) {
        site->options.items[i].cluster = description->cluster;
        site->options.items[i].seen = description->seen;
    }
    for (size_t i = 0; i < description->partitions.count; i++) {
        struct gathered_partition *gathered = &description->partitions.items[i];
        strbuf_cut(&list, 0);
        hostlist_compress(&list, gathered->hosts.items, refused ? 0 : gathered->hosts.count);
        gathered->partition.nodes =
            site_text(site, span_of(gathered->all ? "ALL" : strbuf_text(&list)));
        gathered->partition.cluster = description->cluster;
        gathered->partition.seen = description->seen;
        PUSH(site->partitions, gathered->partition);
        free(gathered->hosts.items);
    }
    strbuf_release(&list);
    free(description->partitions.items);
    numbering_release(&description->partition_places);
    numbering_release(&description->option_places);
    return refused ? fail(error, "%s: past the limit of 1,000,000 hosts or 2,000 partitions",
                          description->input->name)
                   : 0;
}

int input_read_whole(struct input *input, struct strbuf *out, struct error *error)
{
    char chunk[1 << 14];
    ssize_t got;
    while ((got = stream_read(input->stream, chunk, sizeof(chunk), error)) > 0) {
        strbuf_add(out, chunk, (size_t)got);
        if (out->length > MOST_WHOLE_BYTES)
            return fail(error, "%s: a description of nodes past the limit of %d MB", input->name,
                        MOST_WHOLE_BYTES >> 20);
    }
    if (got < 0)
        error_prefix(error, "%s", input->name);
    return (int)got;
}
