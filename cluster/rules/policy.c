/* Slurm's settings and their defaults, from its manual. */
#include "cluster/rules/policy.h"

static struct rule_list config_of(const rule_set *rules)
{
    return rules_about(rules, RULE_CONFIG, 0, "");
}

static bool says(struct rule_list rules, const char *key, const char *text)
{
    return strcasestr(rule_text(rules, key), text);
}

/* An item of SchedulerParameters; 0 means no limit, or the default. */
static double parameter(struct rule_list config, const char *name, double fallback)
{
    double value = rule_item(config, "SchedulerParameters", name);
    return value > 0 ? value : fallback;
}

bool rules_state_order(const rule_set *rules)
{
    struct rule_list config = config_of(rules);
    EACH (rule, config)
        if (!strcmp(rule->key, "PriorityType") || span_starts(span_of(rule->key), "PriorityWeight"))
            return true;
    return false;
}

bool rules_state_backfill(const rule_set *rules)
{
    return rules_state_order(rules) || *rule_text(config_of(rules), "SchedulerType") ||
           *rule_text(config_of(rules), "SchedulerParameters");
}

double preempt_mode_of(struct rule_list rules)
{
    return rule_has(rules, "PreemptMode", "REQUEUE")   ? PREEMPT_REQUEUE
           : rule_has(rules, "PreemptMode", "CANCEL")  ? PREEMPT_CANCEL
           : rule_has(rules, "PreemptMode", "SUSPEND") ? PREEMPT_SUSPEND
           : rule_has(rules, "PreemptMode", "OFF")     ? PREEMPT_OFF
                                                       : MISSING;
}

static void read_weights(struct policy *policy, struct rule_list config)
{
    policy->age = rule_number(config, "PriorityWeightAge", 0);
    policy->fairshare = rule_number(config, "PriorityWeightFairshare", 0);
    policy->size = rule_number(config, "PriorityWeightJobSize", 0);
    policy->partition = rule_number(config, "PriorityWeightPartition", 0);
    policy->qos = rule_number(config, "PriorityWeightQOS", 0);
    policy->association = rule_number(config, "PriorityWeightAssoc", 0);
    struct tres tres;
    for (struct span rest = span_of(rule_text(config, "PriorityWeightTRES"));
         tres_take(&rest, &tres);)
        if (tres.resource < TRES_COUNT && !tres.gpu_type.length)
            policy->tres[tres.resource] = or_else(tres.number, 0);
}

static void read_priority(struct policy *policy, struct rule_list config)
{
    static const char *const periods[] = {"NONE",    "DAILY",     "WEEKLY",
                                          "MONTHLY", "QUARTERLY", "YEARLY"};
    bool all_raw = rule_has(config, "PriorityFlags", "NO_NORMAL_ALL");
    double half_life_s = rule_seconds(config, "PriorityDecayHalfLife", WEEK_S);
    policy->max_age_s = greater(rule_seconds(config, "PriorityMaxAge", WEEK_S), 1);
    policy->half_life_s = half_life_s > 0 ? half_life_s : INFINITY;
    policy->priority_period_s =
        greater(rule_seconds(config, "PriorityCalcPeriod", 5 * MINUTE_S), MINUTE_S);
    policy->favor_small = says(config, "PriorityFavorSmall", "yes");
    policy->size_over_time = rule_has(config, "PriorityFlags", "SMALL_RELATIVE_TO_TIME");
    policy->accrue_always = rule_has(config, "PriorityFlags", "ACCRUE_ALWAYS");
    policy->raw_partition = all_raw || rule_has(config, "PriorityFlags", "NO_NORMAL_PART");
    policy->raw_qos = all_raw || rule_has(config, "PriorityFlags", "NO_NORMAL_QOS");
    policy->raw_association = all_raw || rule_has(config, "PriorityFlags", "NO_NORMAL_ASSOC");
    policy->raw_tres = all_raw || rule_has(config, "PriorityFlags", "NO_NORMAL_TRES");
    policy->bill_gpus_apart = rule_has(config, "PriorityFlags", "MAX_TRES_GRES");
    policy->bill_greatest =
        policy->bill_gpus_apart > 0 || rule_has(config, "PriorityFlags", "MAX_TRES");
    policy->dampening = greater(rule_number(config, "FairShareDampeningFactor", 1), 1);
    for (size_t i = 0; i < COUNT_OF(periods); i++)
        if (rule_has(config, "PriorityUsageResetPeriod", periods[i]))
            policy->reset_period = (double)i;
}

static void read_scheduler(struct policy *policy, struct rule_list config, bool stated)
{
    policy->backfill = !says(config, "SchedulerType", "builtin") &&
                       !(rule_item(config, "SchedulerParameters", "bf_interval") < 0);
    policy->queue_depth = stated ? parameter(config, "default_queue_depth", 100) : INFINITY;
    policy->full_pass_s = parameter(config, "sched_interval", MINUTE_S);
    policy->limits_block = rule_has(config, "SchedulerParameters", "assoc_limit_stop");
    policy->depth = parameter(config, "bf_max_job_test", 500);
    policy->user_depth = lesser(parameter(config, "bf_max_job_user", INFINITY),
                                parameter(config, "bf_max_job_user_part", INFINITY));
    policy->partition_depth = parameter(config, "bf_max_job_part", INFINITY);
    policy->association_depth = parameter(config, "bf_max_job_assoc", INFINITY);
    policy->reservations = stated ? INFINITY : 20;
    policy->array_reservations = parameter(config, "bf_max_job_array_resv", 20);
    policy->reserve_age_s = parameter(config, "bf_min_age_reserve", 0);
    policy->reserve_priority = parameter(config, "bf_min_prio_reserve", 0);
    policy->interval_s = stated ? parameter(config, "bf_interval", 30) : MISSING;
    policy->resolution_s = stated ? parameter(config, "bf_resolution", MINUTE_S) : MISSING;
    policy->window_step_s = parameter(config, "bf_window_linear", 0);
    policy->window_s =
        stated ? parameter(config, "bf_window", DAY_S / MINUTE_S) * MINUTE_S : INFINITY;
}

struct policy policy_from_rules(const rule_set *rules)
{
    struct rule_list config = config_of(rules);
    struct policy policy = {.age = 1000, .boot_s = 5 * MINUTE_S, .usable = 1};
    read_priority(&policy, config);
    read_scheduler(&policy, config, rules_state_backfill(rules));
    /* Multifactor is the default from Slurm 23.11. Before, nobody set weights without it. */
    if (rules_state_order(rules)) {
        policy.age = 0;
        policy.fair_tree = !rule_has(config, "PriorityFlags", "NO_FAIR_TREE") &&
                           !rule_has(config, "PriorityFlags", "DEPTH_OBLIVIOUS");
        if (!says(config, "PriorityType", "basic"))
            read_weights(&policy, config);
    }
    policy.limits_enforced = !*rule_text(config, "AccountingStorageEnforce")
                                 ? MISSING
                                 : rule_has(config, "AccountingStorageEnforce", "limits") ||
                                       rule_has(config, "AccountingStorageEnforce", "safe") ||
                                       rule_has(config, "AccountingStorageEnforce", "all");
    policy.least_loaded = rule_has(config, "SelectTypeParameters", "CR_LLN");
    policy.serial_at_end = rule_has(config, "SchedulerParameters", "pack_serial_at_end");
    policy.schedules_memory = !*rule_text(config, "SelectTypeParameters") ||
                              says(config, "SelectTypeParameters", "memory");
    policy.preempt_type = says(config, "PreemptType", "partition_prio") ? PREEMPT_BY_PARTITION
                          : says(config, "PreemptType", "qos")          ? PREEMPT_BY_QOS
                                                                        : PREEMPT_NONE;
    policy.preempt_mode = or_else(preempt_mode_of(config), PREEMPT_OFF);
    policy.preempt_exempt_s = rule_seconds(config, "PreemptExemptTime", 0);
    policy.youngest_first = rule_has(config, "PreemptParameters", "youngest_first") ||
                            rule_has(config, "SchedulerParameters", "preempt_youngest_first");
    policy.may_requeue = rule_number(config, "JobRequeue", 1);
    policy.requeue_delay_s = or_else(rule_item(config, "SchedulerParameters", "requeue_delay"),
                                     rule_item(config, "AuthInfo", "cred_expire")) +
                             1;
    policy.power_down_s = *rule_text(config, "SuspendProgram")
                              ? rule_seconds(config, "SuspendTime", INFINITY)
                              : INFINITY;
    return policy;
}

struct partition_policy partition_policy_from_rules(const rule_set *rules, name_id cluster,
                                                    const char *name)
{
    struct rule_list own = rules_about(rules, RULE_PARTITION, cluster, name);
    struct span count = span_of(rule_text(own, "OverSubscribe")), sharing = span_take(&count, ':');
    double jobs_per_cpu = 4;
    span_number(count, &jobs_per_cpu);
    return (struct partition_policy){.tier = rule_number(own, "PriorityTier", 1),
                                     .factor = rule_number(own, "PriorityJobFactor", 1),
                                     .exclusive = span_is(sharing, "EXCLUSIVE") ||
                                                  says(config_of(rules), "SelectType", "linear"),
                                     .jobs_per_cpu =
                                         span_is(sharing, "FORCE") ? greater(jobs_per_cpu, 1) : 1,
                                     .cpus_per_node = rule_number(own, "MaxCPUsPerNode", INFINITY),
                                     .least_loaded = says(own, "LLN", "yes"),
                                     .preempt_mode = preempt_mode_of(own),
                                     .grace_s = rule_seconds(own, "GraceTime", 0),
                                     .max_time_s = rule_seconds(own, "MaxTime", INFINITY),
                                     .max_nodes = rule_number(own, "MaxNodes", INFINITY)};
}
