#include "cluster/change/config_lines.h"

#include "base/text/text.h"
#include "cluster/rules/accounts.h"
#include "ingest/slurm/rule_values.h"

static void add_node_line(const struct cluster *cluster, struct index_list nodes,
                          struct strbuf *out)
{
    const struct node *node = &cluster->nodes.items[nodes.items[0]];
    strbuf_adds(out, "NodeName=");
    cluster_list_nodes(cluster, nodes, out);
    strbuf_addf(out, " CPUs=%.0f", node->cpus);
    if (node->mem_bytes > 0)
        strbuf_addf(out, " RealMemory=%.0f", node->mem_bytes / (BYTES_PER_GB / 1024));
    for (int k = 0; k < GPU_KINDS_PER_NODE && node->gpu_kinds[k].type; k++) {
        const char *type = node->speed > 0 ? "" : node->gpu_kinds[k].type;
        strbuf_addf(out, "%sgpu:%s%s%.0f", k ? "," : " Gres=", type, *type ? ":" : "",
                    node->gpu_kinds[k].count);
    }
    if (*node->features)
        strbuf_addf(out, " Features=%s", node->features);
    if (node->weight > 1)
        strbuf_addf(out, " Weight=%.0f", node->weight);
    strbuf_addf(out,
                node_size_is_stated(node) ? " # with the sockets and cores of %s%s\n"
                                          : " # the most that jobs held of %s%s\n",
                cluster->nodes.items[node->original].name,
                node->gpu_kinds[0].type ? "; add it to gres.conf too" : "");
}

static bool same_nodes(const struct partition *a, const struct partition *b)
{
    return a->nodes.count == b->nodes.count &&
           (!a->nodes.count ||
            !memcmp(a->nodes.items, b->nodes.items, a->nodes.count * sizeof(*a->nodes.items)));
}

/* The nodes that `after` has more, which it names, and the partitions whose nodes differ. */
static void add_node_lines(const struct cluster *before, struct cluster *after, struct strbuf *out)
{
    struct node *nodes = after->nodes.items;
    index_array alike = {0};
    for (uint32_t i = (uint32_t)before->nodes.count; i < after->nodes.count; i++) {
        nodes[i].name = arena_format(&after->texts, "new%zu", i - before->nodes.count + 1);
        PUSH(alike, i);
        if (i + 1 < after->nodes.count && node_type(&nodes[i + 1]) == node_type(&nodes[i]) &&
            nodes[i + 1].speed == nodes[i].speed)
            continue;
        add_node_line(after, INDEX_LIST(alike), out);
        alike.count = 0;
    }
    free(alike.items);
    for (size_t i = 0; i < before->partitions.count; i++) {
        const struct partition *partition = &after->partitions.items[i];
        if (!partition->name || same_nodes(partition, &before->partitions.items[i]))
            continue;
        strbuf_addf(out, "PartitionName=%s Nodes=", dataset_name(after->data, partition->name));
        cluster_list_nodes(after, INDEX_LIST(partition->nodes), out);
        strbuf_adds(out, " # its other keys stay\n");
    }
}

static void add_modify(const char *what, const char *name, const char *key, const char *value,
                       struct strbuf *out)
{
    const char *slash = !strcmp(what, "user") ? strchr(name, '/') : NULL;
    char *account = xformat("account=%.*s", slash ? (int)(slash - name) : 0, name);
    char *where = xformat("name=%s", slash ? slash + 1 : name), *set = xformat("%s=%s", key, value);
    strbuf_addf(out, "sacctmgr modify %s where ", what);
    escape_shell(out, where);
    if (slash) {
        strbuf_addc(out, ' ');
        escape_shell(out, account);
    }
    free(account);
    strbuf_adds(out, " set ");
    escape_shell(out, set);
    strbuf_addc(out, '\n');
    free(where);
    free(set);
}

/* A cap that was inferred, or is in the site file, is most likely in the partition's QOS. */
static void add_cap(const struct cluster *cluster, const struct change *change, const char *reason,
                    struct strbuf *out)
{
    if (reason && !patterns_match("QOS*PerUser*", reason)) {
        strbuf_addf(out,
                    "# Raise the limit behind the reason %s, which `sacctmgr show assoc` or `show "
                    "qos` lists\n",
                    reason);
        return;
    }
    const char *qos = "", *resource = strchr(change->kind->key, '_') + 1;
    bool of_user = span_starts(span_of(change->kind->key), "user"),
         on_jobs = !strcmp(resource, "jobs");
    EACH (partition, cluster->partitions)
        if (change->subject && change_covers(cluster, change, partition))
            qos = rule_text(partition_rules(cluster, &cluster->rules, partition), "QOS");
    char *key = xformat("Max%sPer%s", on_jobs ? "Jobs" : "TRES", of_user ? "User" : "Account");
    char *value = xformat("%s%.0f",
                          on_jobs                     ? ""
                          : !strcmp(resource, "cpus") ? "cpu="
                                                      : "gres/gpu=",
                          isinf(change->number) ? -1 : change->number);
    if (!*qos)
        strbuf_adds(out, "# NAME is the QOS that has this limit; `sacctmgr show qos` lists them\n");
    add_modify("qos", *qos ? qos : "NAME", key, value, out);
    free(key);
    free(value);
}

static void add_rule(const struct change *change, struct config_lines *lines,
                     struct strbuf *parameters)
{
    const struct rule *rule = &change->rule;
    if (!strcmp(rule->key, "SchedulerParameters"))
        strbuf_join(parameters, ",", rule->value);
    else if (rule->kind == RULE_CONFIG)
        strbuf_addf(&lines->slurm_conf, "%s=%s\n", rule->key, change->value);
    else if (rule->kind == RULE_PARTITION)
        strbuf_addf(&lines->slurm_conf, "PartitionName=%s %s=%s # its other keys stay\n",
                    change->subject, rule->key, change->value);
    else
        add_modify(rule->kind == RULE_QOS                 ? "qos"
                   : change->kind->flags & CHANGE_OF_USER ? "user"
                                                          : "account",
                   change->subject, rule->key, change->value, &lines->commands);
}

static void add_change(const struct cluster *cluster, const struct change *change,
                       struct config_lines *lines, struct strbuf *parameters)
{
    static const struct {
        const char *key, *setting;
    } settings[] = {{"priority.age", "PriorityWeightAge"},
                    {"priority.fairshare", "PriorityWeightFairshare"},
                    {"priority.size", "PriorityWeightJobSize"},
                    {"priority.favor_small", "PriorityFavorSmall"}};
    struct strbuf *conf = &lines->slurm_conf;
    const char *partition = change->subject ? change->subject : "DEFAULT";
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (!change_is(change, settings[i].key))
            continue;
        if (!rules_state_order(&cluster->rules) && !strstr(strbuf_text(conf), "PriorityType"))
            strbuf_adds(conf, "PriorityType=priority/multifactor\n");
        strbuf_addf(conf, "%s=%s\n", settings[i].setting, change->value);
    }
    if (change->kind->value == VALUE_RULE)
        add_rule(change, lines, parameters);
    else if (change_is(change,
                       "user_cpus,user_gpus,user_jobs,account_cpus,account_gpus,account_jobs"))
        add_cap(cluster, change, lines->cap_reason, &lines->commands);
    else if (change_is(change, "nodes,cpus,gpus") && !cluster->on_nodes)
        strbuf_addf(conf,
                    "# The log does not describe the nodes, so write NodeName= for the %s %s\n",
                    change->value, change->kind->key);
    else if (change_is(change, "remove"))
        strbuf_addf(conf, "# Take %s out of NodeName= as well, and switch them off\n",
                    change->value);
    else if (change_is(change, "max_time"))
        strbuf_addf(conf, "PartitionName=%s MaxTime=%.0f # in minutes; its other keys stay\n",
                    partition, change->number / MINUTE_S);
    else if (change_is(change, "hours"))
        strbuf_addf(conf, "PartitionName=%s State=UP # and stop whatever closes it each day\n",
                    partition);
    else if (change_is(change, "backfill"))
        strbuf_addf(conf, "SchedulerType=sched/%s\n", change->number > 0 ? "backfill" : "builtin");
    else if (change_is(change, "backfill.depth,backfill.user_depth"))
        strbuf_addf(parameters, "%sbf_max_job_%s=%.0f", parameters->length ? "," : "",
                    change_is(change, "backfill.depth") ? "test" : "user",
                    isinf(change->number) ? 0 : change->number);
    else if (change_is(change, "power_down"))
        strbuf_addf(conf, "SuspendTime=%.0f # it needs a SuspendProgram and a ResumeProgram\n",
                    change->number);
    else if (change_is(change, "time_request,mem_request"))
        strbuf_addf(
            &lines->commands,
            "# No setting does this. `qwatt show right-size` lists who asks for too much %s\n",
            change_is(change, "time_request") ? "time" : "memory");
}

void config_lines_for(struct config_lines *lines, const struct cluster *cluster,
                      const struct change *changes, size_t count)
{
    struct cluster after;
    struct strbuf parameters = {0};
    struct error unused;
    cluster_copy(&after, cluster);
    for (size_t i = 0; i < count; i++) {
        change_apply(&changes[i], &after, &unused);
        add_change(cluster, &changes[i], lines, &parameters);
    }
    add_node_lines(cluster, &after, &lines->slurm_conf);
    if (parameters.length) {
        struct strbuf all = {0};
        rule_lists_unite(&all, strbuf_span(&parameters),
                         span_of(rule_text(rules_about(&cluster->rules, RULE_CONFIG, 0, ""),
                                           "SchedulerParameters")));
        strbuf_addf(&lines->slurm_conf, "SchedulerParameters=%s\n", strbuf_text(&all));
        strbuf_release(&all);
    }
    strbuf_release(&parameters);
    cluster_release(&after);
}

void config_lines_release(struct config_lines *lines)
{
    strbuf_release(&lines->slurm_conf);
    strbuf_release(&lines->commands);
}
