#include "cluster/rules/adopt.h"

#include "base/text/hostlist.h"
#include "cluster/build.h"
#include "cluster/rules/accounts.h"

/* A reservation with less than this share of its nodes' CPUs is of cores, which is not modelled. */
#define WHOLE_NODES_SHARE 0.9

static size_t add_snapshot(rule_set *rules, const struct cluster *cluster, const struct site *site,
                           enum rule_kind kind, name_id cluster_id, double time)
{
    bool shared = kind == RULE_CONFIG || kind == RULE_QOS;
    const char *name = dataset_name(cluster->data, cluster_id);
    struct site_rules snapshot = site_rules_at(site, name, rule_kind_names[kind], time);
    /* sshare shows the tree and its shares too. */
    if (!snapshot.count && kind == RULE_ASSOCIATION && site == &cluster->data->site)
        snapshot = site_rules_at(site, name, "usage", time);
    EACH (rule, snapshot)
        if (strcmp(rule->key, "RawUsage") != 0)
            PUSH(*rules, (struct rule){kind, shared ? 0 : cluster_id, rule->subject, rule->key,
                                       rule->value, false});
    return snapshot.count;
}

rule_set rules_from_site(const struct cluster *cluster, const struct site *site, double time)
{
    rule_set rules = {0};
    struct numbering seen = {0};
    for (enum rule_kind kind = 0; kind < RULE_KINDS && !cluster->textbook; kind++) {
        /* There is one config, which is that of the first cluster to run a job. */
        bool shared = kind == RULE_CONFIG || kind == RULE_QOS;
        EACH (partition, cluster->partitions) {
            uint32_t unseen = seen.count;
            if (numbering_add(&seen, key_pair(kind, shared ? 0 : partition->cluster)) != unseen ||
                add_snapshot(&rules, cluster, site, kind, partition->cluster, time))
                continue;
            struct rule_list own =
                rules_about(&cluster->rules, kind, shared ? 0 : partition->cluster, NULL);
            EACH (rule, own)
                PUSH(rules, *rule);
        }
    }
    numbering_release(&seen);
    qsort(RESERVE(rules, 1), rules.count, sizeof(*rules.items), rule_order);
    return rules;
}

rule_set rules_at(const struct cluster *cluster, double time)
{
    rule_set rules =
        rules_from_site(cluster, &cluster->data->site, cluster->follows_dates ? time : INFINITY);
    EACH (rule, cluster->rules)
        if (rule->changed)
            rules_put(&rules, *rule);
    return rules;
}

double rules_next_date(const struct cluster *cluster, double time)
{
    EACH (date, cluster->record.rule_dates)
        if (cluster->follows_dates && *date > time)
            return *date;
    return INFINITY;
}

/* Of two arrays of settings, copies those of `after` that differ from `before`. */
static void copy_differences(void *settings, const void *before, const void *after, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(double))
        if (memcmp((const char *)before + at, (const char *)after + at, sizeof(double)) != 0)
            memcpy((char *)settings + at, (const char *)after + at, sizeof(double));
}

struct marking {
    const struct cluster *cluster;
    name_id cluster_id;
    uint8_t *marks, bit;
};

static void mark_node(void *context, struct span host)
{
    const struct marking *marking = context;
    uint32_t node = cluster_find_node(marking->cluster, marking->cluster_id, host);
    if (node != NO_INDEX)
        marking->marks[node] |= marking->bit;
}

/* Sets `bit` for each of the nodes that a host list names. */
static void mark_nodes(const struct cluster *cluster, name_id cluster_id, const char *list,
                       uint8_t *marks, uint8_t bit)
{
    hostlist_each(span_of(list), mark_node, &(struct marking){cluster, cluster_id, marks, bit});
}

static void change_members(const struct cluster *cluster, struct partition *partition,
                           const char *before, const char *after)
{
    enum { MEMBER = 1, BEFORE = 2, AFTER = 4 };
    uint8_t *marks = xcalloc(cluster->nodes.count, 1);
    EACH (node, partition->nodes)
        marks[*node] = MEMBER;
    mark_nodes(cluster, partition->cluster, before, marks, BEFORE);
    mark_nodes(cluster, partition->cluster, after, marks, AFTER);
    partition->nodes.count = 0;
    for (uint32_t i = 0; i < cluster->nodes.count; i++)
        if (marks[i] & AFTER ? marks[i] != (BEFORE | AFTER) : marks[i] == MEMBER)
            PUSH(partition->nodes, i);
    free(marks);
}

static void adopt_partition(const struct cluster *cluster, struct partition *partition,
                            const rule_set *rules)
{
    const char *name = dataset_name(cluster->data, partition->name);
    struct partition_policy before = partition_policy_from_rules(&cluster->rules,
                                                                 partition->cluster, name),
                            after = partition_policy_from_rules(rules, partition->cluster, name);
    struct rule_list had = partition_rules(cluster, &cluster->rules, partition),
                     has = partition_rules(cluster, rules, partition);
    /* A partition that did not exist at some date had no jobs then. */
    if (!has.count && cluster->follows_dates)
        return;
    if (cluster->follows_dates) {
        before.max_time_s = after.max_time_s;
        before.max_nodes = after.max_nodes;
    }
    copy_differences(&partition->policy, &before, &after, sizeof(after));
    if (cluster->on_nodes && strcmp(rule_text(had, "Nodes"), rule_text(has, "Nodes")) != 0)
        change_members(cluster, partition, rule_text(had, "Nodes"), rule_text(has, "Nodes"));
}

static void add_reservation(struct cluster *cluster, struct rule_list rules, uint8_t *marks)
{
    struct outage outage = {
        rule_number(rules, "Start", MISSING),
        rule_number(rules, "End", LAST_INSTANT),
        .basis = BASIS_STATED,
        .share = 1,
        .reserved = true,
        .name = rules.items->subject,
        .reservation = names_find(
            &cluster->data->names,
            span_take(&(struct span){rules.items->subject, strlen(rules.items->subject)}, '|'))};
    double cpus = 0;
    memset(marks, 0, cluster->nodes.count);
    mark_nodes(cluster, rules.items->cluster, rule_text(rules, "Nodes"), marks, 1);
    for (size_t i = 0; i < cluster->nodes.count; i++)
        cpus += marks[i] ? or_else(cluster->nodes.items[i].cpus, 0) : 0;
    bool whole = !(rule_item(rules, "TRES", "cpu") < WHOLE_NODES_SHARE * cpus);
    cluster->has_core_reservations |= !whole;
    for (outage.unit = 0; outage.unit < cluster->nodes.count && whole && outage.from < outage.to;
         outage.unit++)
        if (marks[outage.unit])
            PUSH(cluster->outages, outage);
}

static void replace_reservations(struct cluster *cluster)
{
    size_t kept = 0;
    EACH (outage, cluster->outages)
        if (!outage->reserved || outage->basis != BASIS_STATED)
            cluster->outages.items[kept++] = *outage;
    cluster->outages.count = kept;
    uint8_t *marks = xmalloc(cluster->nodes.count, 1);
    EACH (rule, cluster->rules)
        if (rule->kind == RULE_RESERVATION && !strcmp(rule->key, "Start"))
            add_reservation(
                cluster,
                rules_about(&cluster->rules, RULE_RESERVATION, rule->cluster, rule->subject),
                marks);
    free(marks);
}

static void mark_sleepless_nodes(struct cluster *cluster)
{
    struct rule_list config = rules_about(&cluster->rules, RULE_CONFIG, 0, "");
    uint8_t *marks = xcalloc(cluster->nodes.count, 1);
    mark_nodes(cluster, 0, rule_text(config, "SuspendExcNodes"), marks, 1);
    EACH (partition, cluster->partitions)
        if (rule_has(config, "SuspendExcParts", dataset_name(cluster->data, partition->name)))
            EACH (node, partition->nodes)
                marks[*node] = 1;
    for (size_t i = 0; i < cluster->nodes.count; i++)
        cluster->nodes.items[i].stays_on = marks[i];
    free(marks);
}

void cluster_adopt_rules(struct cluster *cluster, rule_set rules)
{
    struct policy before = policy_from_rules(&cluster->rules), after = policy_from_rules(&rules);
    double enforced = cluster->policy.limits_enforced;
    copy_differences(&cluster->policy, &before, &after, sizeof(after));
    /* A scenario that drops AccountingStorageEnforce turns the limits off. */
    cluster->policy.limits_enforced =
        or_else(cluster->policy.limits_enforced, cluster->follows_dates ? enforced : 0);
    if (!known(cluster->policy.interval_s))
        cluster_set_backfill_steps(cluster);
    EACH (partition, cluster->partitions)
        adopt_partition(cluster, partition, &rules);
    free(cluster->rules.items);
    cluster->rules = rules;
    if (!cluster->on_nodes)
        return;
    mark_sleepless_nodes(cluster);
    if (!cluster->follows_dates || !cluster->record.reservations_read)
        replace_reservations(cluster);
}

/* Unless the config states them, backfill's steps of time grow with the jobs' time limits: finer
 * steps would cost much and change little. */
void cluster_set_backfill_steps(struct cluster *cluster)
{
    enum { SAMPLES = 1000, STEPS_PER_LIMIT = 100, MOST_MINUTES = 15 };
    const struct dataset *data = cluster->data;
    double limits[SAMPLES];
    for (size_t i = 0; i < SAMPLES && data->count; i++)
        limits[i] = job_limit_s(cluster, i * data->count / SAMPLES);
    double usual_s = percentile(limits, sort_values(limits, data->count ? SAMPLES : 0), 0.9);
    double step_s =
        MINUTE_S * lesser(greater(floor(usual_s / STEPS_PER_LIMIT / MINUTE_S), 1), MOST_MINUTES);
    cluster->policy.resolution_s = step_s;
    cluster->policy.interval_s = greater(ceil(step_s / 8), 30);
}

/* Without AccountingStorageEnforce, Slurm enforces no limit. But a config may have been cut short,
 * so they are taken to be off only if the log has reasons and none of them names a limit. */
static bool log_shows_limits(const struct dataset *data)
{
    for (size_t i = 0; i < data->count; i++)
        if (data->jobs[i].reason && reason_names_limit(dataset_name(data, data->jobs[i].reason)))
            return true;
    return !dataset_has(data, HAS(REASON));
}

void cluster_read_rules(struct cluster *cluster)
{
    const struct dataset *data = cluster->data;
    cluster->policy = policy_from_rules(&cluster->rules);
    cluster->follows_dates = true;
    cluster->record.rule_dates.items =
        site_rule_dates(&data->site, &cluster->record.rule_dates.count);
    if (cluster->textbook) {
        cluster->policy.backfill = strcmp(dataset_settings(data)->replay_policy, "fcfs") != 0;
        cluster->policy.depth = INFINITY;
        cluster->policy.reservations = 1;
        cluster->policy.interval_s = cluster->policy.resolution_s =
            cluster->policy.limits_enforced = 0;
        cluster->follows_dates = false;
        return;
    }
    cluster->policy.limits_enforced = MISSING;
    cluster_adopt_rules(cluster, rules_from_site(cluster, &data->site, INFINITY));
    cluster->record.reservations_read = true;
    const rule_set *rules = &cluster->rules;
    bool has_qos = rules_about(rules, RULE_QOS, 0, NULL).count;
    EACH (rule, *rules)
        cluster->has_accounts |= rule->kind == RULE_ASSOCIATION;
    if (!known(cluster->policy.limits_enforced))
        cluster->policy.limits_enforced = (has_qos || cluster->has_accounts) &&
                                          (!rules_state_backfill(rules) || log_shows_limits(data));
    cluster->order_basis = rules_state_order(rules) ? BASIS_STATED : BASIS_UNKNOWN;
    cluster->backfill_basis = rules_state_backfill(rules) ? BASIS_STATED : BASIS_UNKNOWN;
    cluster->limits_basis = has_qos && cluster->has_accounts ? BASIS_STATED : BASIS_UNKNOWN;
}

bool cluster_use_todays_rules(struct cluster *cluster)
{
    bool differed = rules_next_date(cluster, cluster->data->first) < INFINITY;
    cluster->follows_dates = false;
    if (!cluster->caps_changed)
        return differed;
    cluster->caps.count = 0;
    EACH (cap, cluster->todays_caps)
        PUSH(cluster->caps, *cap);
    return true;
}

void cluster_list_not_modelled(const struct cluster *cluster, struct strbuf *out)
{
    EACH (rule, cluster->rules)
        rule_effect_of(rule, out);
    if (cluster->has_core_reservations)
        strbuf_join(out, ", ", "reservations of part of a node");
    if (cluster->record.clusters.count > 1 &&
        rules_about(&cluster->rules, RULE_CONFIG, 0, "").count)
        strbuf_join(out, ", ", "the slurm.conf of each cluster but the first");
    if (!cluster->on_nodes && cluster->policy.preempt_type != PREEMPT_NONE)
        strbuf_join(out, ", ", "PreemptType, since the nodes are unknown");
}
