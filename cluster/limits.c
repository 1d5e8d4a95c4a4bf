#include "cluster/limits.h"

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

static bool limits_any(const struct limits *limits)
{
    bool any = false;
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        for (int r = 0; r < RESOURCE_COUNT; r++)
            any |= isfinite(limits->most[scope].of[r]) != 0;
    return any;
}

static uint64_t cap_key(const struct running_totals *totals, uint32_t partition, uint32_t user,
                        uint32_t week)
{
    return key_pair(user == NO_INDEX ? totals->counters + partition : user, week);
}

void running_totals_init(struct running_totals *totals, const struct cluster *cluster)
{
    uint32_t counters = request_set_of(cluster)->counters;
    *totals = (struct running_totals){cluster, counters, xcalloc(counters, sizeof(union resources)),
                                      xcalloc(counters, sizeof(struct cached_cap)),
                                      .has_overall_limits = limits_any(&cluster->limits)};
    totals->has_limits = totals->has_overall_limits;
    EACH (partition, cluster->partitions)
        totals->has_limits |= limits_any(&partition->limits);
    EACH (cap, cluster->caps)
        numbering_add(&totals->cap_numbers, cap_key(totals, cap->partition, cap->user, cap->week));
}

void running_totals_release(struct running_totals *totals)
{
    free(totals->running);
    free(totals->caps);
    numbering_release(&totals->cap_numbers);
}

void running_totals_add(struct running_totals *totals, const struct association *association,
                        const struct job_request *request, int sign)
{
    for (int scope = 0; scope < SCOPE_COUNT; scope++) {
        resources_add(&totals->running[association->overall[scope]], &request->amount, sign);
        resources_add(&totals->running[association->in_partition[scope]], &request->amount, sign);
    }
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

static bool exceeds_cap(struct running_totals *totals, const struct job_request *request,
                        uint32_t user, double now)
{
    const struct cluster *cluster = totals->cluster;
    const struct partition *partition = &cluster->partitions.items[request->partition];
    struct cached_cap *cached = &totals->caps[user];
    /* A user with nothing running may start any job, so that no cap bars a job for good. */
    if (!(totals->running[user].jobs > 0))
        return false;
    if (now >= cached->until) {
        uint32_t week = cluster_week(cluster, now);
        const struct cap *own = find_cap(totals, partition, user, week);
        *cached = (struct cached_cap){own ? own : find_cap(totals, partition, NO_INDEX, week),
                                      cluster->week_origin + (week + 1) * WEEK_S};
    }
    const struct cap *cap = cached->cap;
    return cap && request->amount.of[cap->resource] > 0 &&
           totals->running[user].of[cap->resource] + request->amount.of[cap->resource] >
               cap->most * (cap->soft ? partition->growth : 1);
}

enum basis binding_limit(struct running_totals *totals, const struct association *association,
                         const struct job_request *request, double now)
{
    const struct cluster *cluster = totals->cluster;
    const struct limits *local = &cluster->partitions.items[request->partition].limits;
    for (int scope = 0; totals->has_limits && scope < SCOPE_COUNT; scope++) {
        const double *overall = totals->running[association->overall[scope]].of;
        const double *here = totals->running[association->in_partition[scope]].of;
        for (int r = 0; r < RESOURCE_COUNT; r++)
            if (overall[r] + request->amount.of[r] > cluster->limits.most[scope].of[r] ||
                here[r] + request->amount.of[r] > local->most[scope].of[r])
                return BASIS_STATED;
    }
    return cluster->caps.count &&
                   exceeds_cap(totals, request, association->in_partition[SCOPE_USER], now)
               ? BASIS_INFERRED
               : BASIS_UNKNOWN;
}
