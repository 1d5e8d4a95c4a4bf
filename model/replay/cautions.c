/* Changes that do less, or more, than their names suggest. */
#include "model/replay/changes.h"

static bool is(const struct change *change, const char *keys)
{
    return list_has(keys, ',', span_of(change->kind->key));
}

/* What a setting lacks to have any effect, or null. */
static const char *lack_of(const struct plan *plan, const struct change *change)
{
    const struct policy *policy = &plan->policy;
    bool limited = false, factors_differ = false;
    for (size_t i = 0; i < plan->queues.count; i++) {
        limited |= isfinite(plan->queues.items[i].max_time_s) != 0;
        factors_differ |= plan->queues.items[i].factor != plan->queues.items[0].factor;
    }
    bool of_qos = change->kind->flags & CHANGE_OF_QOS, weighs = change->number > 0;
    const struct {
        bool lacks;
        const char *what;
    } needs[] = {
        {is(change, "over_limit,restart_time") && !limited, "max_time"},
        {is(change, "boot_time,off_watts") && isinf(policy->power_down_s), "power_down"},
        {is(change, "priority.max_age") && !(policy->age > 0), "priority.age"},
        {is(change, "priority.half_life") && !(policy->fairshare > 0), "priority.fairshare"},
        {is(change, "priority.favor_small") && !(policy->size > 0), "priority.size"},
        {is(change, "factor") && of_qos && !(policy->qos > 0), "priority.qos"},
        {is(change, "factor") && !of_qos && !(policy->partition > 0), "priority.partition"},
        {is(change, "priority.qos") && weighs && !plan->qos_factors.count, "qos.NAME.factor"},
        {is(change, "priority.partition") && weighs && !factors_differ, "partition.NAME.factor"},
        {is(change, "backfill.user_depth,backfill.reservations") && !(policy->backfill > 0),
         "backfill"}};
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (needs[i].lacks)
            return needs[i].what;
    return NULL;
}

/* A bit for each resource on which an inferred cap holds in a partition that the change covers. */
static unsigned capped(const struct plan *plan, const struct change *change)
{
    unsigned resources = 0;
    for (const struct cap *cap = plan->caps.items; cap < plan->caps.items + plan->caps.count;
         cap++) {
        const struct queue *queue = &plan->queues.items[cap->queue];
        if (change_covers(plan, change, queue) && cap_holds(plan, queue, cap))
            resources |= 1u << cap->resource;
    }
    return resources;
}

static const char *caution_on_caps(const struct plan *before, const struct plan *after,
                                   const struct change *change)
{
    unsigned own = 1u << change->kind->variant % RESOURCE_COUNT;
    if (is(change, "user_cpus,user_jobs,user_gpus") && isfinite(change->number) &&
        capped(before, change) & own)
        return "takes the place of the caps on users that were inferred, also where they were "
               "lower";
    if (is(change, "user_cpus,user_jobs") && capped(after, change) & ~(1u << RESOURCE_GPUS))
        return "leaves other inferred caps on users in force; user_cpus=none before it lifts them";
    return NULL;
}

static bool shortens_a_job(const struct plan *plan, const struct change *change)
{
    for (const struct task *task = plan->tasks.items; task < plan->tasks.items + plan->tasks.count;
         task++)
        if (task->limit_s > change->number && change_covers_task(plan, change, task))
            return true;
    return false;
}

bool change_caution(const struct change *change, const struct plan *before,
                    const struct plan *after, struct strbuf *out)
{
    const char *lack = lack_of(after, change), *caution = caution_on_caps(before, after, change);
    if (is(change, "max_time") && !shortens_a_job(after, change))
        caution =
            "is above every job's limit, and a replay cannot make a job run longer than it did";
    if (span_starts(span_of(change->key), "priority.") && !is(change, "priority.order") &&
        after->policy.recorded > 0)
        caution = "is added to the log's Priority, which may swamp it; priority.order=fifo before "
                  "it drops that";
    if (lack)
        strbuf_addf(out, "%s=%s does nothing without %s.", change->key, change->value, lack);
    else if (caution)
        strbuf_addf(out, "%s=%s %s.", change->key, change->value, caution);
    return lack || caution;
}
