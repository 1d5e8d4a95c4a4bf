/* Slurm's precedence is that the first definition of a limit wins, not the smallest: the
 * partition's QOS, the job's QOS, the user's association, then the accounts above it. A group limit
 * of an association binds at every level, unless a QOS defines it. The site file comes before them
 * all. */
#include "cluster/rules/limits.h"

enum limit_scope { OF_GROUP, PER_USER, PER_ACCOUNT, PER_JOB, PER_NODE, OF_ASSOCIATION };
enum limit_form { ON_TRES, ON_JOBS, ON_RUN_MINUTES };

static const struct {
    const char *key;
    enum limit_scope scope;
    enum limit_form form;
} limit_keys[] = {{"GrpTRES", OF_GROUP, ON_TRES},
                  {"GrpJobs", OF_GROUP, ON_JOBS},
                  {"GrpTRESRunMins", OF_GROUP, ON_RUN_MINUTES},
                  {"MaxTRESPerUser", PER_USER, ON_TRES},
                  {"MaxJobsPerUser", PER_USER, ON_JOBS},
                  {"MaxTRESRunMinsPerUser", PER_USER, ON_RUN_MINUTES},
                  {"MaxTRESPerAccount", PER_ACCOUNT, ON_TRES},
                  {"MaxJobsPerAccount", PER_ACCOUNT, ON_JOBS},
                  {"MaxTRESRunMinsPerAccount", PER_ACCOUNT, ON_RUN_MINUTES},
                  {"MaxTRESPerJob", PER_JOB, ON_TRES},
                  {"MaxTRESPerNode", PER_NODE, ON_TRES},
                  {"MaxJobs", OF_ASSOCIATION, ON_JOBS}};

/* One limit on one resource, as it applies to some jobs. */
struct limit {
    enum limit_scope scope;
    enum resource resource;
    name_id gpu_type; /* 0 for any */
    bool on_minutes, of_qos, changed;
    double most; /* INFINITY if an earlier definition wins; the jobs still count toward the total */
    uint32_t total;          /* NO_INDEX for a limit on each job */
    const struct rule *rule; /* null for one of the site file's */
    bool of_partition;       /* the site file sets it for one partition */
};

/* The limits of one association in one partition. */
struct limit_list {
    uint32_t first, count;
    double max_time_s;
};

/* Over the running jobs that a limit counts. */
struct limit_total {
    double jobs, amount;
    double amount_by_end; /* each job's amount times the end of its time limit */
};

struct cached_cap {
    const struct cap *cap; /* or null */
    double until;
};

struct limits limits_none(void)
{
    struct limits limits;
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        for (int r = 0; r < RESOURCE_COUNT; r++)
            limits.most[scope].of[r] = INFINITY;
    return limits;
}

bool rule_is_limit(const struct rule *rule)
{
    return (rule->kind == RULE_QOS || rule->kind == RULE_ASSOCIATION) &&
           (span_starts(span_of(rule->key), "Max") || span_starts(span_of(rule->key), "Grp"));
}

static bool limits_any(const struct limits *limits)
{
    struct limits none = limits_none();
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        for (int r = 0; r < RESOURCE_COUNT; r++)
            if (limits->most[scope].of[r] != none.most[scope].of[r])
                return true;
    return false;
}

static uint64_t cap_key(const struct running_totals *totals, uint32_t partition, uint32_t user,
                        uint32_t week)
{
    return key_pair(user == NO_INDEX ? totals->set->counters + partition : user, week);
}

void running_totals_init(struct running_totals *totals, const struct cluster *cluster,
                         const rule_set *rules)
{
    const struct request_set *set = request_set_of(cluster);
    *totals = (struct running_totals){cluster,
                                      set,
                                      xcalloc(set->counters, sizeof(union resources)),
                                      xcalloc(set->counters, sizeof(struct cached_cap)),
                                      .has_limits = limits_any(&cluster->limits),
                                      .rules = rules};
    EACH (partition, cluster->partitions)
        totals->has_limits |= limits_any(&partition->limits);
    EACH (rule, *rules) {
        bool limits = rule_is_limit(rule);
        totals->has_limits |= limits;
        totals->frees_with_time |= limits && strstr(rule->key, "RunMins");
    }
    if (totals->has_limits)
        account_tree_init(&totals->accounts, cluster, rules);
    EACH (cap, cluster->caps)
        numbering_add(&totals->cap_numbers, cap_key(totals, cap->partition, cap->user, cap->week));
}

void running_totals_release(struct running_totals *totals)
{
    free(totals->by_user);
    free(totals->caps);
    free(totals->lists.items);
    free(totals->limits.items);
    free(totals->totals.items);
    numbering_release(&totals->cap_numbers);
    numbering_release(&totals->list_numbers);
    numbering_release(&totals->total_numbers);
    account_tree_release(&totals->accounts);
}

/* A list of limits, as it is being made. */
struct list_maker {
    struct running_totals *totals;
    const struct association *association;
    const struct partition *partition;
    uint64_t own_key; /* of the job's node in the tree of accounts */
    struct limit_list list;
    bool has_max_wall;
};

/* Whether an earlier definition takes the place of this one. */
static bool is_overridden(const struct list_maker *maker, const struct limit *limit)
{
    const struct limit *limits = maker->totals->limits.items;
    const unsigned *replaced = maker->partition->limits_replaced;
    if (!limit->on_minutes && !limit->gpu_type &&
        (limit->scope == PER_ACCOUNT                                  ? replaced[SCOPE_ACCOUNT]
         : limit->scope == PER_USER || limit->scope == OF_ASSOCIATION ? replaced[SCOPE_USER]
                                                                      : 0) >>
                limit->resource &
            1)
        return true;
    for (size_t i = maker->list.first; i < maker->totals->limits.count; i++) {
        bool same_scope =
            limits[i].scope == limit->scope
                ? limit->scope != OF_GROUP || limits[i].of_qos
                : limit->scope == OF_ASSOCIATION && limits[i].of_qos && limits[i].scope != OF_GROUP;
        if (same_scope && limits[i].resource == limit->resource &&
            limits[i].gpu_type == limit->gpu_type && limits[i].on_minutes == limit->on_minutes)
            return true;
    }
    return false;
}

/* `owner` tells apart the QOS, associations and partitions that have limits. */
static void add_limit(struct list_maker *maker, struct limit limit, uint64_t owner)
{
    struct running_totals *totals = maker->totals;
    uint64_t key = limit.scope == OF_ASSOCIATION ? maker->own_key : owner;
    key = key_mix(key_mix(key, maker->partition->cluster),
                  limit.scope == PER_USER      ? maker->association->counter
                  : limit.scope == PER_ACCOUNT ? maker->association->account
                                               : 0);
    key = key_mix(key_mix(key_mix(key, limit.scope), limit.resource),
                  2.0 * limit.gpu_type + limit.on_minutes);
    limit.total = limit.scope == PER_JOB || limit.scope == PER_NODE
                      ? NO_INDEX
                      : numbering_add(&totals->total_numbers, key);
    if (limit.total == totals->totals.count)
        PUSH(totals->totals, (struct limit_total){0});
    for (size_t i = maker->list.first; i < totals->limits.count; i++)
        if (limit.total != NO_INDEX && totals->limits.items[i].total == limit.total)
            return;
    PUSH(totals->limits, limit);
}

static void add_site_file_limits(struct list_maker *maker, const struct limits *limits,
                                 uint64_t owner)
{
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        for (enum resource r = 0; r < RESOURCE_COUNT; r++)
            if (isfinite(limits->most[scope].of[r]))
                add_limit(maker,
                          (struct limit){scope == SCOPE_USER ? PER_USER : PER_ACCOUNT, r,
                                         .changed = true, .most = limits->most[scope].of[r],
                                         .of_partition = owner},
                          owner);
}

static void add_rule(struct list_maker *maker, const struct rule *rule, size_t key, uint64_t owner)
{
    enum limit_form form = limit_keys[key].form;
    struct span rest = span_of(rule->value);
    for (struct tres tres; tres_take(&rest, &tres);) {
        struct limit limit = {limit_keys[key].scope,
                              tres.resource,
                              names_find(&maker->totals->cluster->data->names, tres.gpu_type),
                              form == ON_RUN_MINUTES,
                              rule->kind == RULE_QOS,
                              rule->changed,
                              tres.number * (tres.resource == RESOURCE_MEM ? tres.unit_bytes : 1),
                              .rule = rule};
        if (form == ON_JOBS && span_number(span_of(rule->value), &limit.most))
            limit.resource = RESOURCE_JOBS;
        if (limit.resource == RESOURCE_OTHER || !(limit.most >= 0) ||
            (tres.gpu_type.length && !limit.gpu_type))
            continue;
        if (is_overridden(maker, &limit))
            limit.most = INFINITY;
        add_limit(maker, limit, owner);
    }
}

static void add_rules(struct list_maker *maker, struct rule_list rules, uint64_t owner)
{
    EACH (rule, rules) {
        if (!maker->totals->cluster->policy.limits_enforced && !rule->changed)
            continue;
        for (size_t key = 0; key < COUNT_OF(limit_keys); key++)
            if (!strcmp(rule->key, limit_keys[key].key))
                add_rule(maker, rule, key, owner);
        if (strcmp(rule->key, "MaxWall") != 0)
            continue;
        if (rule->changed && !maker->has_max_wall)
            maker->list.max_time_s = greater(rule_seconds(rules, "MaxWall", INFINITY), MINUTE_S);
        maker->has_max_wall = true;
    }
}

static struct limit_list make_list(struct running_totals *totals, struct limited_job job)
{
    const struct cluster *cluster = totals->cluster;
    const struct account_node *nodes = totals->accounts.nodes.items;
    uint32_t own = totals->accounts.node_of_association[job.association];
    struct list_maker maker = {totals,
                               &totals->set->associations.items[job.association],
                               &cluster->partitions.items[job.request->partition],
                               nodes[own].key,
                               {(uint32_t)totals->limits.count, 0, INFINITY},
                               false};
    add_site_file_limits(&maker, &cluster->limits, 0);
    add_site_file_limits(&maker, &maker.partition->limits, maker.partition->original + 1);
    const char *names[] = {
        rule_text(partition_rules(cluster, totals->rules, maker.partition), "QOS"),
        dataset_name(cluster->data, maker.association->qos)};
    bool job_first =
        rule_has(rules_about(totals->rules, RULE_QOS, 0, names[1]), "Flags", "OverPartQOS");
    for (int i = 0; i < 2; i++)
        add_rules(&maker, rules_about(totals->rules, RULE_QOS, 0, names[i ^ job_first]),
                  span_hash(span_of(names[i ^ job_first])));
    for (uint32_t at = own; at != NO_INDEX; at = nodes[at].parent)
        add_rules(&maker, nodes[at].rules, nodes[at].key);
    maker.list.count = (uint32_t)totals->limits.count - maker.list.first;
    return maker.list;
}

static struct limit_list list_of(struct running_totals *totals, struct limited_job job)
{
    if (!totals->has_limits)
        return (struct limit_list){0, 0, INFINITY};
    uint32_t at =
        numbering_add(&totals->list_numbers, key_pair(job.association, job.request->partition));
    if (at >= totals->lists.count) {
        struct limit_list list = make_list(totals, job);
        PUSH(totals->lists, list);
    }
    return totals->lists.items[at];
}

/* How much of the limit's resource the job has. */
static double amount_of(const struct running_totals *totals, const struct limit *limit,
                        const struct job_request *request)
{
    if (limit->gpu_type && limit->gpu_type != request->had_gpu_type)
        return 0;
    double amount = limit->resource == RESOURCE_BILLING
                        ? floor(request_billing(totals->cluster, totals->rules, request))
                        : request->amount.of[limit->resource];
    return limit->scope == PER_NODE ? amount / request->amount.nodes : amount;
}

void running_totals_add(struct running_totals *totals, struct limited_job job, double start,
                        int sign)
{
    resources_add(
        &totals->by_user[totals->set->associations.items[job.association].partition_counter],
        &job.request->amount, sign);
    struct limit_list list = list_of(totals, job);
    for (size_t i = list.first; i < list.first + list.count; i++) {
        const struct limit *limit = &totals->limits.items[i];
        double amount = amount_of(totals, limit, job.request);
        if (limit->total == NO_INDEX || amount == 0)
            continue;
        struct limit_total *total = &totals->totals.items[limit->total];
        total->jobs += sign;
        total->amount += sign * amount;
        total->amount_by_end += sign * amount * (start + job.limit_s);
        if (total->jobs == 0)
            *total = (struct limit_total){0};
    }
}

bool limits_bar(struct running_totals *totals, struct limited_job job)
{
    struct limit_list list = list_of(totals, job);
    for (size_t i = list.first; i < list.first + list.count; i++) {
        const struct limit *limit = &totals->limits.items[i];
        if (limit->changed && amount_of(totals, limit, job.request) *
                                      (limit->on_minutes ? job.limit_s / MINUTE_S : 1) >
                                  limit->most)
            return true;
    }
    return job.request->amount.nodes >
           totals->cluster->partitions.items[job.request->partition].policy.max_nodes;
}

double limits_max_time_s(struct running_totals *totals, struct limited_job job)
{
    return lesser(list_of(totals, job).max_time_s,
                  totals->cluster->partitions.items[job.request->partition].policy.max_time_s);
}

static const struct cap *find_cap(const struct running_totals *totals,
                                  const struct partition *partition, uint32_t user, uint32_t week)
{
    const struct cluster *cluster = totals->cluster;
    uint32_t at =
        numbering_find(&totals->cap_numbers, cap_key(totals, partition->original, user, week));
    return at != NO_INDEX && cap_holds(cluster, partition, &cluster->caps.items[at])
               ? &cluster->caps.items[at]
               : NULL;
}

static const struct cap *exceeded_cap(struct running_totals *totals,
                                      const struct job_request *request, uint32_t user, double now)
{
    const struct cluster *cluster = totals->cluster;
    const struct partition *partition = &cluster->partitions.items[request->partition];
    struct cached_cap *cached = &totals->caps[user];
    /* A user with nothing running may start any job, so that no cap bars a job for good. */
    if (!(totals->by_user[user].jobs > 0))
        return NULL;
    if (now >= cached->until) {
        uint32_t week = cluster_week(cluster, now);
        const struct cap *own = find_cap(totals, partition, user, week);
        *cached = (struct cached_cap){own ? own : find_cap(totals, partition, NO_INDEX, week),
                                      cluster->week_origin + (week + 1) * WEEK_S};
    }
    const struct cap *cap = cached->cap;
    bool exceeded = cap && request->amount.of[cap->resource] > 0 &&
                    totals->by_user[user].of[cap->resource] + request->amount.of[cap->resource] >
                        cap->most * (cap->soft ? partition->growth : 1);
    return exceeded ? cap : NULL;
}

enum basis binding_limit(struct running_totals *totals, struct limited_job job, double now,
                         struct binding *which)
{
    struct limit_list list = list_of(totals, job);
    for (size_t i = list.first; i < list.first + list.count; i++) {
        const struct limit *limit = &totals->limits.items[i];
        if (limit->total == NO_INDEX)
            continue;
        const struct limit_total *total = &totals->totals.items[limit->total];
        double amount = total->jobs > 0 ? amount_of(totals, limit, job.request) : 0;
        if (amount > 0 &&
            (limit->on_minutes
                 ? (total->amount_by_end - total->amount * now + amount * job.limit_s) / MINUTE_S
                 : total->amount + amount) > limit->most) {
            if (which)
                *which = (struct binding){limit->rule ? *limit->rule : (struct rule){0},
                                          limit->scope == PER_ACCOUNT,
                                          limit->of_partition,
                                          false,
                                          limit->resource,
                                          limit->gpu_type,
                                          limit->most};
            return BASIS_STATED;
        }
    }
    uint32_t user = totals->set->associations.items[job.association].partition_counter;
    const struct cap *cap =
        totals->cluster->caps.count ? exceeded_cap(totals, job.request, user, now) : NULL;
    if (cap && which)
        *which = (struct binding){
            .of_partition = true, .soft = cap->soft, .resource = cap->resource, .most = cap->most};
    return cap ? BASIS_INFERRED : BASIS_UNKNOWN;
}
