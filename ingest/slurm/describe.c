#include "ingest/slurm/describe.h"

#include "base/data/node_state.h"
#include "base/text/hostlist.h"
#include "ingest/merge/site_tables.h"
#include "ingest/slurm/dump_date.h"
#include "ingest/slurm/values.h"

enum { MOST_HOSTS_IN_FILE = 1000000, MOST_PARTITIONS = 2000, MOST_WHOLE_BYTES = 512 << 20 };

struct gathered_partition {
    struct site_partition partition;
    struct names hosts;
    bool all;   /* Nodes=ALL */
    bool whole; /* it has rules */
};

void pairs_add(conf_pairs *pairs, const char *key, struct span value)
{
    if (value.at)
        PUSH(*pairs, (struct conf_pair){span_of(key), value});
}

struct span pairs_find(const conf_pairs *pairs, const char *keys)
{
    EACH (pair, *pairs)
        if (is_one_of(keys, pair->key))
            return pair->value;
    return (struct span){0};
}

void description_init(struct site_description *description, struct input *input)
{
    struct site *site = &input->ingest->data->site;
    *description =
        (struct site_description){input, site, .cluster = "", .rules_cluster = "", .before = *site};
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

/* Also true of a value such as 32+, which sinfo prints for a group of nodes that differ. */
static bool is_unknown(struct span value)
{
    return !value.length || means_missing(value) || span_ends(value, "+");
}

static double number_for(struct site_description *description, const conf_pairs *pairs,
                         const char *keys, double unit)
{
    struct span value = pairs_find(pairs, keys);
    struct quantity quantity;
    if (is_unknown(value))
        return MISSING;
    if (!quantity_parse(value, 1024, unit, &quantity) || quantity.value > 4.3e9 * unit ||
        may_have_thousands_point(value))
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
    if (is_unknown(value))
        return MISSING;
    /* sinfo truncates a long limit such as 180-00:00:00 to 180-00:00:. */
    value.length -= span_ends(value, ":");
    if (!duration_parse(value, MINUTE_S, &seconds) || seconds < 0)
        return unreadable(description, keys, value);
    return seconds < 2e9 ? seconds : MISSING;
}

static bool past_limits(const struct site_description *description)
{
    return description->hosts > MOST_HOSTS_IN_FILE ||
           description->partitions.count > MOST_PARTITIONS;
}

/* Whether the list is well formed and within the limits. Records a fault if it is not. */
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
             (struct gathered_partition){.partition = site_partition_blank});
    struct gathered_partition *gathered = &description->partitions.items[place];
    gathered->partition.name = text;
    gathered->partition.is_default |= is_default;
    return gathered;
}

struct new_nodes {
    struct site *site;
    struct site_node node; /* all but the name */
};

static void add_members(struct site_description *description, struct gathered_partition *gathered,
                        struct span hosts)
{
    bool all = false;
    for (struct span rest = hosts; rest.length;)
        all |= span_is_nocase(span_take(&rest, ','), "ALL");
    gathered->all |= all;
    if (!all && !means_missing(hosts) && admit_hosts(description, hosts))
        hostlist_add_to(hosts, &gathered->hosts);
}

static void add_node(void *context, struct span host)
{
    struct new_nodes *added = context;
    added->node.name = site_text(added->site, host);
    PUSH(added->site->nodes, added->node);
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
    bool tells = pairs_find(pairs, "MemSpecLimit,CPUEfctv,CpuSpecList").at;
    node->system_cpus = tells ? node->cpus - usable : MISSING;
    if (usable < node->cpus) {
        node->cores = ceil(node->cores * usable / node->cpus);
        node->cpus = usable;
    }
    /* 1 MB is Slurm's default, where memory is not scheduled. */
    node->mem_bytes = size_for(description, pairs, "RealMemory", BYTES_PER_MB);
    node->mem_bytes = node->mem_bytes > BYTES_PER_MB ? node->mem_bytes : MISSING;
    node->system_mem_bytes = number_for(description, pairs, "MemSpecLimit", BYTES_PER_MB);
    if (node->system_mem_bytes >= node->mem_bytes) {
        description_fault(description, FAULT_VALUE, pairs_find(pairs, "MemSpecLimit"),
                          "MemSpecLimit leaves none of RealMemory");
        node->system_mem_bytes = MISSING;
    }
    node->mem_bytes -= or_else(node->system_mem_bytes, 0);
}

void describe_nodes(struct site_description *description, struct span hosts,
                    const conf_pairs *pairs)
{
    struct new_nodes added = {.site = description->site, .node = site_node_blank()};
    struct span features = pairs_find(pairs, "Features,Feature,AvailableFeatures");
    struct span gres = pairs_find(pairs, "Gres"), partitions = pairs_find(pairs, "Partitions");
    struct span state = pairs_find(pairs, "State");
    if (!hosts.length)
        description_fault(description, FAULT_REJECTED, NO_EXAMPLE, "a node has no name");
    if (!admit_hosts(description, hosts))
        return;
    added.node.exists = !node_state_is_future(state);
    if (state.length && span_contains(state, "CLOUD"))
        description_fault(description, FAULT_NOTICE, hosts,
                          "cloud nodes count as capacity, and as idle while they are powered down");
    size_node(description, pairs, &added.node);
    added.node.weight = number_for(description, pairs, "Weight", 1);
    if (!is_unknown(features))
        added.node.features = site_text(added.site, features);
    if (gres.at)
        added.node.gpus = gpu_kinds_parse(added.node.gpu_kinds, gres, added.site);
    hostlist_each(hosts, add_node, &added);
    while (partitions.length && !past_limits(description)) {
        struct span name = span_take(&partitions, ',');
        if (name.length && !means_missing(name))
            add_members(description, partition_named(description, name), hosts);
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
    partition->max_time_s = duration_for(description, pairs, "MaxTime");
    partition->default_time_s = duration_for(description, pairs, "DefaultTime");
    partition->priority_tier = number_for(description, pairs, "PriorityTier", 1);
    partition->priority_job_factor = number_for(description, pairs, "PriorityJobFactor", 1);
    partition->default_mem_per_cpu_bytes =
        size_for(description, pairs, "DefMemPerCPU", BYTES_PER_MB);
    partition->is_default |= is_one_of("YES,UP,TRUE,1", pairs_find(pairs, "Default"));
    partition->exclusive |= is_one_of("EXCLUSIVE", pairs_find(pairs, "OverSubscribe")) ||
                            is_one_of("NODE,TOPO", pairs_find(pairs, "Exclusive"));
    if (nodes.length)
        add_members(description, gathered, nodes);
}

static void add_partition_rule(struct site_description *description, struct rule_subject partition,
                               struct span key, struct span value)
{
    describe_rule(description, partition, rule_key_find("partition", key), value);
}

/* Priority, Exclusive and JobDefaults each stand for other keys. */
static void add_implied_rules(struct site_description *description, struct rule_subject partition,
                              const conf_pairs *pairs)
{
    struct span priority = pairs_find(pairs, "Priority"),
                exclusive = pairs_find(pairs, "Exclusive");
    if (priority.length) {
        add_partition_rule(description, partition, span_of("PriorityJobFactor"), priority);
        add_partition_rule(description, partition, span_of("PriorityTier"), priority);
    }
    if (is_one_of("NODE,TOPO", exclusive))
        description_set(description, partition, span_of("OverSubscribe"), span_of("EXCLUSIVE"));
    if (is_one_of("USER,TOPO", exclusive))
        description_set(description, partition,
                        span_of(is_one_of("USER", exclusive) ? "ExclusiveUser" : "ExclusiveTopo"),
                        span_of("YES"));
    else if (exclusive.length && !is_one_of("NO,NODE", exclusive))
        unreadable(description, "Exclusive", exclusive);
    for (struct span rest = pairs_find(pairs, "JobDefaults"); rest.length;) {
        struct span value = span_take(&rest, ','), key = span_take(&value, '=');
        add_partition_rule(description, partition, key, value);
    }
}

void describe_whole_partition(struct site_description *description, struct span name,
                              const conf_pairs *pairs)
{
    static const char *const keys[] = {"MaxTime",           "DefaultTime",  "PriorityTier",
                                       "PriorityJobFactor", "DefMemPerCPU", "Default",
                                       "OverSubscribe"};
    conf_pairs checked = {0};
    if (!name.length)
        description_fault(description, FAULT_REJECTED, NO_EXAMPLE, "a partition has no name");
    if (!name.length || past_limits(description))
        return;
    struct gathered_partition *gathered = partition_named(description, name);
    struct rule_subject partition =
        describe_subject(description, "partition", span_of(gathered->partition.name));
    gathered->whole = true;
    for (size_t i = pairs->count; i--;)
        add_partition_rule(description, partition, pairs->items[i].key, pairs->items[i].value);
    add_implied_rules(description, partition, pairs);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        pairs_add(&checked, keys[i],
                  span_of(description_get(description, partition, span_of(keys[i]))));
    pairs_add(&checked, "Nodes", pairs_find(pairs, "Nodes"));
    describe_partition(description, name, &checked);
    free(checked.items);
}

/* ALL stays as it is in a description that has no nodes, until all descriptions are merged. */
static void add_partition(struct site_description *description, struct gathered_partition *gathered)
{
    struct site *site = description->site;
    struct strbuf list = {0};
    if (gathered->all)
        site_add_all_nodes(site, description->before.nodes.count, "", &gathered->hosts);
    hostlist_compress_pool(&list, &gathered->hosts);
    gathered->partition.nodes =
        site_text(site, gathered->all ? span_of("ALL") : strbuf_span(&list));
    if (gathered->whole)
        description_set(
            description,
            (struct rule_subject){site_text(site, span_of("partition")), gathered->partition.name},
            span_of("Nodes"),
            list.length ? strbuf_span(&list) : span_of(gathered->partition.nodes));
    PUSH(site->partitions, gathered->partition);
    strbuf_release(&list);
}

static void add_dates(struct site_description *description)
{
    struct site *site = description->site;
    double seen = description->seen ? description->seen : dump_date_in_name(description->input);
    seen = seen ? seen : description->not_before;
    site_label_new(site, &description->before, description->cluster, seen);
    for (size_t i = description->before.rules.count; !seen && i < site->rules.count; i++)
        site->rules.items[i].seen = description->input->ingest->undated;
}

int description_finish(struct site_description *description, int status, struct error *error)
{
    struct site *site = description->site;
    size_t kept = description->before.rules.count;
    if (!status && past_limits(description))
        status = fail(error, "%s: past the limit of 1,000,000 hosts or 2,000 partitions",
                      description->input->name);
    EACH (gathered, description->partitions) {
        if (!status)
            add_partition(description, gathered);
        names_release(&gathered->hosts);
    }
    for (size_t i = kept; i < site->rules.count; i++)
        if (*site->rules.items[i].value)
            site->rules.items[kept++] = site->rules.items[i];
    site->rules.count = kept;
    add_dates(description);
    free(description->partitions.items);
    numbering_release(&description->partition_places);
    numbering_release(&description->rule_places);
    return status;
}

int description_text(struct stream *stream, struct span *text, struct error *error)
{
    size_t size = HEAD_BYTES / 2;
    do {
        size *= 2;
        if (stream_peek(stream, size + 1, text, error))
            return -1;
    } while (text->length > size && size < MOST_WHOLE_BYTES);
    if (text->length > size)
        return fail(error, "%s: a description of the cluster past the limit of %d MB", stream->name,
                    MOST_WHOLE_BYTES >> 20);
    return 0;
}

int description_read(struct input *input,
                     void (*parse)(struct site_description *description, struct span text),
                     struct error *error)
{
    struct site_description description;
    struct span text;
    if (description_text(input->stream, &text, error))
        return -1;
    description_init(&description, input);
    parse(&description, text);
    return description_finish(&description, 0, error);
}
