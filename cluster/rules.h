/* The rules by which a cluster's scheduler orders and limits jobs. */
#ifndef CLUSTER_RULES_H
#define CLUSTER_RULES_H

#include "cluster/resources.h"

enum scope { SCOPE_USER, SCOPE_ACCOUNT, SCOPE_COUNT };

/* The most that one user or one account may have running, as stated. INFINITY for no limit. */
struct limits {
    union resources most[SCOPE_COUNT];
};

/* A limit that was inferred from the log. It holds in one partition for one week. */
struct cap {
    uint32_t partition;
    uint32_t user; /* their counter in that partition (request.h), or NO_INDEX for every user */
    uint32_t week;
    enum resource resource;
    double most;
    /* The user waited at their peak, but the partition had no room either. Their fair share would
     * explain that as well as a limit does. */
    bool soft;
};

/* The scheduler's settings. Every member is a double, so that one table can set them all. */
struct policy {
    /* Weights in a job's priority: Slurm's five, the log's own Priority, and wait over limit. */
    double age, fairshare, size, partition, qos, recorded, expansion;
    double max_age_s, half_life_s, favor_small;
    double backfill;     /* 0 or 1 */
    double depth;        /* bf_max_job_test, counted in kinds of job */
    double user_depth;   /* bf_max_job_user, likewise */
    double reservations; /* for how many waiting jobs backfill reserves resources */
    double interval_s;   /* bf_interval; 0 for a pass at every event */
    double resolution_s; /* bf_resolution: expected ends are rounded up to this */
    double usable;       /* the share of a pool that can be in use at once */
    double soft_caps;    /* 1 if soft caps are enforced */
    double turnaround_s; /* from a job's end until its resources are free */
    double refuse;       /* 1 if a job over the time limit is refused, 0 if it runs in parts */
    double restart_s;    /* the work lost by each part after the first */
    double power_down_s; /* SuspendTime */
    double boot_s, off_w;
};

/* A QOS's Priority. */
struct qos_factor {
    name_id qos;
    double factor;
};

/* At most half the time limit, so that every part of a job gets some work done. */
static inline double policy_restart_s(const struct policy *policy, double limit_s)
{
    return lesser(policy->restart_s, limit_s / 2);
}

#endif
