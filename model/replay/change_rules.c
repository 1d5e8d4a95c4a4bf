/* The changes to the scheduler's rules: order, backfill, limits and hours. */
#include "model/replay/changes.h"

int change_policy(struct plan *plan, const struct change *change, struct error *error)
{
    size_t offset = change->kind->variant;
    bool is_period = offset == IN_POLICY(max_age_s) || offset == IN_POLICY(half_life_s);
    if (is_period && !(change->number > 0))
        return misuse(error, "it must be more than 0");
    if (isinf(change->number) && (offset == IN_POLICY(boot_s) || offset == IN_POLICY(restart_s)))
        return misuse(error, "it must be a length of time");
    if (offset == IN_POLICY(fairshare) && change->number > 0 && !dataset_has(plan->data, HAS(USER)))
        return fail(error, "the log has no users; ask sacct for User");
    *(double *)((char *)&plan->policy + offset) = change->number;
    plan->order_given |= span_starts(span_of(change->key), "priority.");
    plan->backfill_given |= span_starts(span_of(change->key), "backfill");
    return 0;
}

int change_order(struct plan *plan, const struct change *change, struct error *error)
{
    struct policy *policy = &plan->policy;
    bool recorded = change->number > 0;
    if (recorded && !dataset_has(plan->data, HAS(PRIORITY)))
        return fail(error, "the log has no priorities; ask sacct for Priority");
    policy->fairshare = policy->size = policy->partition = policy->qos = policy->expansion = 0;
    policy->recorded = recorded;
    plan->order_given = true;
    return 0;
}

/* A user's limit takes the place of the caps that were inferred on the same resource. A log cannot
 * always tell a cap on CPUs from one on jobs, so `none` for either lifts both. */
int change_limit(struct plan *plan, const struct change *change, struct error *error)
{
    size_t scope = change->kind->variant / RESOURCE_COUNT;
    size_t resource = change->kind->variant % RESOURCE_COUNT;
    if (isfinite(change->number) &&
        !dataset_has(plan->data, scope == SCOPE_USER ? HAS(USER) : HAS(ACCOUNT)))
        return fail(error, "the log does not say whose jobs are; ask sacct for User and Account");
    bool none = isinf(change->number);
    unsigned lifted = none && resource != RESOURCE_GPUS ? 1u << RESOURCE_CPUS | 1u << RESOURCE_JOBS
                                                        : 1u << resource;
    if (!change->subject)
        plan->limits.most[scope][resource] = change->number;
    for (struct queue *queue = NULL; (queue = next_covered(plan, change, queue));) {
        if (change->subject || none)
            queue->limits.most[scope][resource] = change->number;
        queue->caps_lifted |= scope == SCOPE_USER ? lifted : 0;
    }
    return 0;
}

int change_queues(struct plan *plan, const struct change *change, struct error *error)
{
    size_t member = change->kind->variant;
    if (member == QUEUE_TIME && change->number < MINUTE_S)
        return misuse(error, "a time limit is a minute or more");
    for (struct queue *queue = NULL; (queue = next_covered(plan, change, queue));) {
        queue->max_time_s = member == QUEUE_TIME ? round(change->number) : queue->max_time_s;
        queue->tier = member == QUEUE_TIER ? change->number : queue->tier;
        queue->factor = member == QUEUE_FACTOR ? change->number : queue->factor;
    }
    return 0;
}

int change_hours(struct plan *plan, const struct change *change, struct error *error)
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
    for (struct queue *queue = NULL; (queue = next_covered(plan, change, queue));) {
        queue->closed_hours = closed;
        queue->hours_given = true;
    }
    return 0;
}

int change_qos_factor(struct plan *plan, const struct change *change, struct error *error)
{
    name_id qos = names_find(&plan->data->names, span_of(change->subject));
    bool used = false;
    for (size_t i = 0; i < plan->owners.count; i++)
        used |= qos && plan->owners.items[i].qos == qos;
    if (!used)
        return misuse(error, "no job ran with the QOS '%s'", change->subject);
    size_t at = 0;
    while (at < plan->qos_factors.count && plan->qos_factors.items[at].qos != qos)
        at++;
    if (at == plan->qos_factors.count)
        PUSH(plan->qos_factors, (struct qos_factor){qos, 0});
    plan->qos_factors.items[at].factor = change->number;
    return 0;
}
