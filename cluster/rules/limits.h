/* What each user, account and QOS has running, and whether a limit keeps the next job waiting. */
#ifndef CLUSTER_RULES_LIMITS_H
#define CLUSTER_RULES_LIMITS_H

#include "cluster/rules/accounts.h"

/* A job, as far as limits are concerned. */
struct limited_job {
    uint32_t association;
    const struct job_request *request;
    double limit_s;
};

struct running_totals {
    const struct cluster *cluster;
    const struct request_set *set;
    union resources *by_user; /* by the counter of a user in a partition */
    struct cached_cap *caps;  /* likewise: the cap that holds this week */
    struct numbering cap_numbers;

    /* The stated limits. Those that bind an association are worked out when it is first seen. */
    bool has_limits;
    bool frees_with_time; /* some limit is on the minutes that running jobs have left */
    const rule_set *rules;
    struct account_tree accounts;
    struct numbering list_numbers, total_numbers;
    ARRAY(struct limit_list) lists;
    ARRAY(struct limit) limits;
    ARRAY(struct limit_total) totals;
};

/* The limit that keeps a job waiting. */
struct binding {
    struct rule rule;  /* Slurm's; its key is null for a cap, or a limit of the site file */
    bool of_account;   /* the site file's: on each account, and not on each user */
    bool of_partition; /* the site file's: within the job's partition, and not over all */
    bool soft;         /* of a cap */
    enum resource resource;
    name_id gpu_type; /* 0 for any */
    double most;
};

/* `rules` are the cluster's own, or those of some date. They must not change while it is in use. */
void running_totals_init(struct running_totals *totals, const struct cluster *cluster,
                         const rule_set *rules);
void running_totals_release(struct running_totals *totals);
/* A job that starts at `start` does so (`sign` is 1), or ends (-1). */
void running_totals_add(struct running_totals *totals, struct limited_job job, double start,
                        int sign);
/* Whether starting the job now would break a limit: BASIS_STATED if it would break a stated one,
 * BASIS_INFERRED if a cap, and BASIS_UNKNOWN if none that is known. Time must not go back.
 * `which`, unless it is null, gets that limit. */
enum basis binding_limit(struct running_totals *totals, struct limited_job job, double now,
                         struct binding *which);
/* Whether the job breaks a limit all by itself. A job of the log evidently did not when it ran, so
 * only a limit that the site file or a scenario sets can bar it; under any other, it runs alone. */
bool limits_bar(struct running_totals *totals, struct limited_job job);
/* The longest time limit that a scenario allows the job, or INFINITY. */
double limits_max_time_s(struct running_totals *totals, struct limited_job job);

struct limits limits_none(void);
bool rule_is_limit(const struct rule *rule);

/* Whether a cap is enforced in its partition, or in one that was split from it. */
static inline bool cap_holds(const struct cluster *cluster, const struct partition *partition,
                             const struct cap *cap)
{
    return !(partition->limits_replaced[SCOPE_USER] >> cap->resource & 1) &&
           (!cap->soft || cluster->policy.soft_caps > 0);
}

#endif
