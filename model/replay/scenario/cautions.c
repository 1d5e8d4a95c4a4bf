/* Changes that do less, or more, than their names suggest. */
#include "cluster/rules/limits.h"
#include "model/replay/scenario/scenario.h"

static bool key_is(const struct change *change, enum rule_kind kind, const char *key)
{
    return change->kind->value == VALUE_RULE && change->rule.kind == kind &&
           !strcmp(change->rule.key, key);
}

/* What a setting lacks to have any effect, or null. */
static const char *lack_of(const struct cluster *cluster, const struct change *change)
{
    const struct policy *policy = &cluster->policy;
    bool limited = false, factors_differ = false, qos_have_priorities = false;
    EACH (rule, cluster->rules) {
        qos_have_priorities |= rule->kind == RULE_QOS && !strcmp(rule->key, "Priority");
        limited |= rule->changed && !strcmp(rule->key, "MaxWall");
    }
    EACH (partition, cluster->partitions) {
        limited |= isfinite(partition->policy.max_time_s) != 0;
        factors_differ |= partition->policy.factor != cluster->partitions.items[0].policy.factor;
    }
    bool of_qos = change->kind->flags & CHANGE_OF_QOS, weighs = change->number > 0;
    const struct {
        bool lacks;
        const char *what;
    } needs[] = {
        {change_is(change, "over_limit,restart_time") && !limited, "max_time"},
        {change_is(change, "boot_time,off_watts") && isinf(policy->power_down_s), "power_down"},
        {change_is(change, "priority.max_age") && !(policy->age > 0), "priority.age"},
        {change_is(change, "priority.half_life") && !(policy->fairshare > 0), "priority.fairshare"},
        {change_is(change, "priority.favor_small") && !(policy->size > 0), "priority.size"},
        {change_is(change, "factor") && of_qos && !(policy->qos > 0), "priority.qos"},
        {change_is(change, "factor") && !of_qos && !(policy->partition > 0), "priority.partition"},
        {key_is(change, RULE_QOS, "Priority") && !(policy->qos > 0) &&
             policy->preempt_type != PREEMPT_BY_QOS,
         "PriorityWeightQOS"},
        {key_is(change, RULE_PARTITION, "PriorityJobFactor") && !(policy->partition > 0),
         "PriorityWeightPartition"},
        {key_is(change, RULE_ASSOCIATION, "Priority") && !(policy->association > 0),
         "PriorityWeightAssoc"},
        {key_is(change, RULE_ASSOCIATION, "Fairshare") && !(policy->fairshare > 0),
         "PriorityWeightFairshare"},
        {key_is(change, RULE_QOS, "Preempt") && policy->preempt_type != PREEMPT_BY_QOS,
         "PreemptType=preempt/qos"},
        {key_is(change, RULE_PARTITION, "PreemptMode") &&
             policy->preempt_type != PREEMPT_BY_PARTITION,
         "PreemptType=preempt/partition_prio"},
        {change_is(change, "priority.qos") && weighs && !qos_have_priorities, "qos.NAME.factor"},
        {change_is(change, "priority.partition") && weighs && !factors_differ,
         "partition.NAME.factor"},
        {change_is(change, "backfill.user_depth,backfill.reservations") && !(policy->backfill > 0),
         "backfill"}};
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (needs[i].lacks)
            return needs[i].what;
    return NULL;
}

/* A bit for each resource on which an inferred cap holds in a partition that the change covers. */
static unsigned capped(const struct cluster *cluster, const struct change *change)
{
    unsigned resources = 0;
    EACH (cap, cluster->caps) {
        const struct partition *partition = &cluster->partitions.items[cap->partition];
        if (change_covers(cluster, change, partition) && cap_holds(cluster, partition, cap))
            resources |= 1u << cap->resource;
    }
    return resources;
}

static const char *caution_on_caps(const struct cluster *before, const struct cluster *after,
                                   const struct change *change)
{
    unsigned own = 1u << change->kind->variant % RESOURCE_COUNT;
    if (change_is(change, "user_cpus,user_jobs,user_gpus") && isfinite(change->number) &&
        capped(before, change) & own)
        return "takes the place of the caps on users that were inferred, also where they were "
               "lower";
    if (change_is(change, "user_cpus,user_jobs") && capped(after, change) & ~(1u << RESOURCE_GPUS))
        return "leaves other inferred caps on users in force; user_cpus=none before it lifts them";
    return NULL;
}

static bool shortens_a_job(const struct workload *workload, const struct cluster *cluster,
                           const struct change *change)
{
    EACH (job, workload->jobs)
        if (job->limit_s > change->number &&
            change_covers(cluster, change,
                          &cluster->partitions.items[sim_job_request(workload, job)->partition]))
            return true;
    return false;
}

void scenario_cautions(const struct scenario *scenario, const struct cluster *before,
                       const struct workload *workload, const struct cluster *after,
                       struct strbuf *out)
{
    EACH (change, scenario->changes) {
        const char *lack = lack_of(after, change),
                   *caution = caution_on_caps(before, after, change);
        if (change_is(change, "max_time") && !shortens_a_job(workload, after, change))
            caution =
                "is above every job's limit, and a replay cannot make a job run longer than it did";
        if (span_starts(span_of(change->key), "priority.") &&
            !change_is(change, "priority.order") && after->policy.recorded > 0)
            caution =
                "is added to the log's Priority, which may swamp it; priority.order=fifo before "
                "it drops that";
        struct strbuf unused = {0};
        if (change->kind->value == VALUE_RULE &&
            rule_effect_of(&change->rule, &unused) != RULE_MODELLED)
            caution = unused.length ? "is not modelled, so the figures leave it out"
                                    : "has no effect on scheduling";
        strbuf_release(&unused);
        if (lack)
            strbuf_addf(out, "%s=%s does nothing without %s.\n", change->key, change->value, lack);
        else if (caution)
            strbuf_addf(out, "%s=%s %s.\n", change->key, change->value, caution);
    }
}
