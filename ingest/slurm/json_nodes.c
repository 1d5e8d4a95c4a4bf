/* Nodes and partitions in the JSON of sinfo and scontrol. */
#include "ingest/slurm/json_objects.h"

/* Where a value is in the JSON, and its key in slurm.conf. */
struct translation {
    const char *path, *key; /* a null path ends a list */
};

/* A number, a string or a list of strings, as slurm.conf would spell it. */
static struct span spell(json_object *value, struct arena *texts)
{
    struct strbuf text = {0};
    if (json_object_get_boolean(lookup(value, "infinite")))
        strbuf_adds(&text, "UNLIMITED");
    else if (known(lookup_number(value, "")))
        strbuf_addf(&text, "%.0f", lookup_number(value, ""));
    else if (!lookup_length(value))
        strbuf_adds(&text, lookup_text(value, "").at);
    for (size_t i = 0; i < lookup_length(value); i++)
        strbuf_join(&text, ",", lookup_text(json_object_array_get_idx(value, i), "").at);
    return strbuf_move(&text, texts);
}

/* A group of nodes gives a range, {minimum, maximum}, which is used only where the two agree. */
static void translate(json_object *object, const struct translation *list, conf_pairs *pairs,
                      struct arena *texts)
{
    for (; list->path; list++) {
        json_object *value = lookup(object, list->path);
        if (fabs(lookup_number(value, "minimum") - lookup_number(value, "maximum")) > 0)
            value = NULL;
        else if (lookup(value, "minimum") || lookup(value, "maximum"))
            value = lookup(value, lookup(value, "minimum") ? "minimum" : "maximum");
        if (value)
            pairs_add(pairs, list->key, spell(value, texts));
    }
}

/* Slurm keeps how many jobs may share a resource, with 0 for EXCLUSIVE and a high bit for FORCE. */
static struct span spell_oversubscribe(json_object *partition, struct arena *texts)
{
    enum { FORCE_BIT = 0x8000 };
    double shares = lookup_number(partition, "maximums.shares");
    double jobs =
        or_else(lookup_number(partition, "maximums.oversubscribe.jobs"), fmod(shares, FORCE_BIT));
    bool forced = shares >= FORCE_BIT ||
                  span_is_nocase(lookup_text(partition, "maximums.oversubscribe.flags"), "force");
    if (!known(jobs))
        return (struct span){0};
    if (jobs == 0 || (jobs == 1 && !forced))
        return span_of(jobs ? "NO" : "EXCLUSIVE");
    return span_of(arena_format(texts, "%s:%.0f", forced ? "FORCE" : "YES", jobs));
}

static void describe(json_object *object, const char *name_path, const struct translation *list,
                     void (*add)(struct site_description *, struct span, const conf_pairs *),
                     struct site_description *description)
{
    struct arena texts = {0};
    conf_pairs pairs = {0};
    translate(object, list, &pairs, &texts);
    if (list_has(spell(lookup(object, "flags"), &texts).at, ',', span_of("DEFAULT")))
        pairs_add(&pairs, "Default", span_of("YES"));
    pairs_add(&pairs, "OverSubscribe", spell_oversubscribe(object, &texts));
    add(description, spell(lookup(object, name_path), &texts), &pairs);
    free(pairs.items);
    arena_release(&texts);
}

void json_read_node(json_object *node, struct site_description *description)
{
    static const struct translation keys[] = {{"cpus", "CPUs"},
                                              {"sockets", "Sockets"},
                                              {"cores", "CoresPerSocket"},
                                              {"threads", "ThreadsPerCore"},
                                              {"effective_cpus", "CPUEfctv"},
                                              {"real_memory", "RealMemory"},
                                              {"specialized_memory", "MemSpecLimit"},
                                              {"gres", "Gres"},
                                              {"features", "Features"},
                                              {"weight", "Weight"},
                                              {"state", "State"},
                                              {"partitions", "Partitions"},
                                              {0}};
    double seen = fmax(lookup_number(node, "slurmd_start_time"), lookup_number(node, "last_busy"));
    if (seen < LAST_INSTANT)
        description->not_before = fmax(description->not_before, seen);
    describe(node, "name", keys, describe_nodes, description);
}

void json_read_node_group(json_object *group, struct site_description *description)
{
    static const struct translation keys[] = {{"cpus", "CPUs"},
                                              {"sockets", "Sockets"},
                                              {"cores", "CoresPerSocket"},
                                              {"threads", "ThreadsPerCore"},
                                              {"memory", "RealMemory"},
                                              {"resource_spec.memory", "MemSpecLimit"},
                                              {"resource_spec.cpus", "CpuSpecList"},
                                              {"gres.total", "Gres"},
                                              {"features.total", "Features"},
                                              {"weight", "Weight"},
                                              {"node.state", "State"},
                                              {"partition.name", "Partitions"},
                                              {0}};
    if (lookup_length(lookup(group, "nodes.nodes")))
        describe(group, "nodes.nodes", keys, describe_nodes, description);
    /* Each group repeats its partition. The groups give its nodes, so its own list is not read. */
    json_object *members = lookup(group, "partition.nodes");
    if (json_object_is_type(members, json_type_object))
        json_object_object_del(members, "configured");
    json_read_partition(lookup(group, "partition"), description);
}

void json_read_partition(json_object *partition, struct site_description *description)
{
    static const struct translation keys[] = {
        {"nodes.configured", "Nodes"},
        {"maximums.time", "MaxTime"},
        {"maximums.nodes", "MaxNodes"},
        {"minimums.nodes", "MinNodes"},
        {"maximums.cpus_per_node", "MaxCPUsPerNode"},
        {"maximums.cpus_per_socket", "MaxCPUsPerSocket"},
        {"maximums.partition_memory_per_cpu", "MaxMemPerCPU"},
        {"maximums.partition_memory_per_node", "MaxMemPerNode"},
        {"maximums.over_time_limit", "OverTimeLimit"},
        {"defaults.time", "DefaultTime"},
        {"defaults.partition_memory_per_cpu", "DefMemPerCPU"},
        {"defaults.partition_memory_per_node", "DefMemPerNode"},
        {"defaults.job", "JobDefaults"},
        {"priority.tier", "PriorityTier"},
        {"priority.job_factor", "PriorityJobFactor"},
        {"qos.assigned", "QOS"},
        {"qos.allowed", "AllowQos"},
        {"qos.deny", "DenyQos"},
        {"accounts.allowed", "AllowAccounts"},
        {"accounts.deny", "DenyAccounts"},
        {"groups.allowed", "AllowGroups"},
        {"tres.billing_weights", "TRESBillingWeights"},
        {"grace_time", "GraceTime"},
        {"suspend_time", "SuspendTime"},
        {"preempt_mode", "PreemptMode"},
        {"partition.state", "State"},
        {"partition.exclusive", "Exclusive"},
        {"partition.oversubscribe", "OverSubscribe"},
        {0}};
    /* Without its own list of nodes, it is only part of what sinfo says of a group of them. */
    bool whole = lookup(partition, "nodes.configured");
    if (whole && !lookup(partition, "preempt_mode"))
        description_fault(description, FAULT_NOTICE, NO_EXAMPLE,
                          "this JSON lacks a partition's PreemptMode and flags such as LLN, which "
                          "the plain output of scontrol has");
    describe(partition, "name", keys, whole ? describe_whole_partition : describe_partition,
             description);
}
