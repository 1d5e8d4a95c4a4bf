/* The settings by which a cluster's scheduler orders, places and preempts jobs, as numbers. */
#ifndef CLUSTER_RULES_POLICY_H
#define CLUSTER_RULES_POLICY_H

#include "cluster/rules/rule_set.h"

enum preempt_type { PREEMPT_NONE, PREEMPT_BY_PARTITION, PREEMPT_BY_QOS };
enum preempt_mode { PREEMPT_OFF, PREEMPT_REQUEUE, PREEMPT_CANCEL, PREEMPT_SUSPEND };
enum reset_period {
    RESET_NEVER,
    RESET_DAILY,
    RESET_WEEKLY,
    RESET_MONTHLY,
    RESET_QUARTERLY,
    RESET_YEARLY
};

/* Every member is a double, so that a table can set them and a loop can compare them. A flag is 0
 * or 1, and a count with no limit is INFINITY. */
struct policy {
    /* Weights in a job's priority: Slurm's, then the log's own Priority, and wait over time limit.
     */
    double age, fairshare, size, partition, qos, association, tres[TRES_COUNT];
    double recorded, expansion;
    double max_age_s, favor_small, size_over_time, accrue_always;
    double raw_partition, raw_qos, raw_association, raw_tres; /* PriorityFlags=NO_NORMAL_* */
    double priority_period_s;
    /* Fair share. */
    double fair_tree, dampening;
    double half_life_s; /* INFINITY if usage never decays */
    double reset_period;
    double bill_greatest, bill_gpus_apart; /* PriorityFlags=MAX_TRES and MAX_TRES_GRES */
    /* The main scheduler. */
    double queue_depth, full_pass_s; /* default_queue_depth and sched_interval */
    double limits_enforced,
        limits_block; /* AccountingStorageEnforce, missing if unset; assoc_limit_stop */
    /* Backfill. */
    double backfill;
    double depth, user_depth, partition_depth, association_depth; /* bf_max_job_* */
    double reservations; /* for how many waiting jobs it reserves resources */
    double array_reservations, reserve_age_s, reserve_priority;
    double interval_s, window_s, resolution_s;
    double window_step_s; /* bf_window_linear; 0 if the steps double */
    /* Choosing nodes. */
    double least_loaded, serial_at_end, schedules_memory;
    /* Preemption. */
    double preempt_type, preempt_mode, preempt_exempt_s, youngest_first, may_requeue;
    double requeue_delay_s; /* until a requeued job is eligible; missing unless stated */
    /* Power saving. */
    double power_down_s, boot_s, off_w;
    /* What calibration fits. */
    double usable;       /* the share of a pool that can be in use at once */
    double soft_caps;    /* whether they are enforced */
    double turnaround_s; /* from a job's end until its resources are free */
    /* What becomes of a job that runs longer than a scenario's time limit. */
    double refuse;    /* it is refused; otherwise it runs in parts */
    double restart_s; /* the work lost by each part after the first */
};

/* The same for one partition. */
struct partition_policy {
    double tier, factor;  /* PriorityTier and PriorityJobFactor */
    double exclusive;     /* jobs get whole nodes */
    double jobs_per_cpu;  /* OverSubscribe=FORCE:N */
    double cpus_per_node; /* MaxCPUsPerNode */
    double least_loaded;  /* LLN */
    double preempt_mode;  /* missing for the cluster's */
    double grace_s;
    /* The log's jobs kept to the limits of their day, so these two bind only once they are changed.
     */
    double max_time_s, max_nodes;
};

/* What the config states, with Slurm's defaults for the rest. Where it does not state the order of
 * the queue, or how backfill works, those get plain defaults that calibration may change. */
struct policy policy_from_rules(const rule_set *rules);
struct partition_policy partition_policy_from_rules(const rule_set *rules, name_id cluster,
                                                    const char *name);
bool rules_state_order(const rule_set *rules);
bool rules_state_backfill(const rule_set *rules);
/* A PreemptMode, or missing if it has none of its own. */
double preempt_mode_of(struct rule_list rules);

enum rule_effect { RULE_MODELLED, RULE_NOT_MODELLED, RULE_NO_EFFECT /* on scheduling */ };

/* Appends the rule, or those items of it, that affect scheduling and are not modelled. Names that
 * `out` has already are not repeated. */
enum rule_effect rule_effect_of(const struct rule *rule, struct strbuf *out);

/* Drops all of Slurm's weights but that of age. */
static inline void policy_drop_weights(struct policy *policy)
{
    policy->fairshare = policy->size = policy->partition = policy->qos = policy->association = 0;
    memset(policy->tres, 0, sizeof(policy->tres));
}

/* At most half the time limit, so that every part of a job gets some work done. */
static inline double policy_restart_s(const struct policy *policy, double limit_s)
{
    return lesser(policy->restart_s, limit_s / 2);
}

#endif
