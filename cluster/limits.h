/* What each user and account has running, and whether a limit keeps their next job waiting. */
#ifndef CLUSTER_LIMITS_H
#define CLUSTER_LIMITS_H

#include "cluster/request.h"

struct running_totals {
    const struct cluster *cluster;
    uint32_t counters;
    union resources *running; /* by counter */
    struct cached_cap *caps;  /* by counter: the cap that holds this week */
    struct numbering cap_numbers;
    bool has_limits;         /* some limit is stated */
    bool has_overall_limits; /* one that spans partitions is */
};

void running_totals_init(struct running_totals *totals, const struct cluster *cluster);
void running_totals_release(struct running_totals *totals);
/* A job starts (`sign` is 1) or ends (-1). */
void running_totals_add(struct running_totals *totals, const struct association *association,
                        const struct job_request *request, int sign);
/* Whether starting the job now would break a limit: BASIS_STATED if it would break a stated one,
 * BASIS_INFERRED if a cap, and BASIS_UNKNOWN if none that is known. Time must not go back. */
enum basis binding_limit(struct running_totals *totals, const struct association *association,
                         const struct job_request *request, double now);

struct limits limits_none(void);

/* Whether a cap is enforced in its partition, or in one that was split from it. */
static inline bool cap_holds(const struct cluster *cluster, const struct partition *partition,
                             const struct cap *cap)
{
    return !(partition->caps_lifted >> cap->resource & 1) &&
           (!cap->soft || cluster->policy.soft_caps > 0);
}

#endif
