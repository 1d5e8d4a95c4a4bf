/* The changes to the scheduler's rules: order, backfill, limits and hours. */
#include "cluster/change/kinds.h"

int change_policy(struct cluster *cluster, const struct change *change, struct error *error)
{
    size_t offset = change->kind->variant;
    bool is_period = offset == IN_POLICY(max_age_s) || offset == IN_POLICY(half_life_s);
    if (is_period && !(change->number > 0))
        return misuse(error, "it must be more than 0");
    if (isinf(change->number) && (offset == IN_POLICY(boot_s) || offset == IN_POLICY(restart_s)))
        return misuse(error, "it must be a length of time");
    if (offset == IN_POLICY(fairshare) && change->number > 0 &&
        !dataset_has(cluster->data, HAS(USER)))
        return fail(error, "the log has no users; ask sacct for User");
    *(double *)((char *)&cluster->policy + offset) = change->number;
    if (span_starts(span_of(change->key), "priority."))
        cluster->order_basis = BASIS_SITE_FILE;
    if (span_starts(span_of(change->key), "backfill"))
        cluster->backfill_basis = BASIS_SITE_FILE;
    return 0;
}

int change_order(struct cluster *cluster, const struct change *change, struct error *error)
{
    struct policy *policy = &cluster->policy;
    bool recorded = change->number > 0;
    if (recorded && !dataset_has(cluster->data, HAS(PRIORITY)))
        return fail(error, "the log has no priorities; ask sacct for Priority");
    policy_drop_weights(policy);
    policy->expansion = 0;
    policy->age = policy->age > 0 ? policy->age : 1000;
    policy->recorded = recorded;
    cluster->order_basis = BASIS_SITE_FILE;
    return 0;
}

/* The limit takes the place of those that are stated or inferred for each user, or each account, on
 * the same resource. A log cannot
 * always tell a cap on CPUs from one on jobs, so `none` for either lifts both. */
int change_limit(struct cluster *cluster, const struct change *change, struct error *error)
{
    size_t scope = change->kind->variant / RESOURCE_COUNT;
    size_t resource = change->kind->variant % RESOURCE_COUNT;
    if (isfinite(change->number) &&
        !dataset_has(cluster->data, scope == SCOPE_USER ? HAS(USER) : HAS(ACCOUNT)))
        return fail(error, "the log does not say whose jobs are; ask sacct for User and Account");
    bool none = isinf(change->number);
    unsigned lifted = none && resource != RESOURCE_GPUS ? 1u << RESOURCE_CPUS | 1u << RESOURCE_JOBS
                                                        : 1u << resource;
    if (!change->subject)
        cluster->limits.most[scope].of[resource] = change->number;
    EACH_CHANGED (partition, cluster, change) {
        if (change->subject || none)
            partition->limits.most[scope].of[resource] = change->number;
        partition->limits_replaced[scope] |=
            scope == SCOPE_USER && cluster->limits_basis != BASIS_STATED ? lifted : 1u << resource;
    }
    return 0;
}

int change_partitions(struct cluster *cluster, const struct change *change, struct error *error)
{
    size_t offset = change->kind->variant;
    bool is_time = offset == IN_PARTITION(max_time_s);
    if (is_time && change->number < MINUTE_S)
        return misuse(error, "a time limit is a minute or more");
    EACH_CHANGED (partition, cluster, change)
        *(double *)((char *)&partition->policy + offset) =
            is_time ? round(change->number) : change->number;
    return 0;
}

int change_hours(struct cluster *cluster, const struct change *change, struct error *error)
{
    struct span rest = span_of(change->value);
    int64_t from, to;
    if (!span_take_whole(&rest, &from) || !span_eat(&rest, '-') || !span_take_whole(&rest, &to) ||
        rest.length || from > 23 || to > 24 || from == to)
        return misuse(error, "it takes the hours in which jobs start, such as 8-18 or 0-24");
    uint32_t closed = 0;
    for (int hour = 0; hour < 24; hour++)
        closed |= (uint32_t)(from < to ? hour < from || hour >= to : hour < from && hour >= to)
                  << hour;
    EACH_CHANGED (partition, cluster, change) {
        partition->closed_hours = closed;
        partition->hours_basis = BASIS_SITE_FILE;
    }
    return 0;
}
