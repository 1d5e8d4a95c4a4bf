/* Selecting resources from pools of interchangeable CPUs and GPUs. */
#include "model/replay/sim/selector.h"

/* An amount at a time. Lists of them are in order of time. */
struct point {
    double time, amount;
};

typedef ARRAY(struct point) timeline;

struct pool_state {
    double closed;      /* the share that is out of service */
    double seen_in_use; /* the share that is surely usable */
    double size, usable, used;
    timeline ends;    /* what running jobs give back, by expected end */
    timeline profile; /* what is free from each time on, once a reservation is made */
    uint64_t pass;    /* for which the profile holds */
};

struct running_job {
    uint32_t next_unused;
    uint32_t job, request;
    double from, end, amounts[POOL_KINDS];
};

struct pools {
    const struct workload *workload;
    const struct cluster *cluster;
    struct evaluation *result;
    struct pool_state *states;
    ARRAY(struct running_job) running;
    uint32_t spare;
    uint64_t pass;
};

static void resize(struct pools *pools, uint32_t index)
{
    struct pool_state *pool = &pools->states[index];
    const struct pool *whole = &pools->cluster->pools.items[index];
    pool->size = greater(round(whole->size * (1 - pool->closed)), 0);
    pool->usable =
        whole->kind == POOL_GPUS ? pool->size : ceil(pool->size * pools->cluster->policy.usable);
    pool->usable =
        lesser(greater(pool->usable, floor(whole->size * pool->seen_in_use)), pool->size);
}

static void *open_pools(const struct workload *workload, const struct cluster *cluster,
                        struct evaluation *result)
{
    struct pools *pools = xmalloc(1, sizeof(*pools));
    *pools = (struct pools){workload,
                            cluster,
                            result,
                            xcalloc(cluster->pools.count, sizeof(struct pool_state)),
                            .spare = NO_INDEX,
                            .pass = 1};
    for (uint32_t i = 0; i < cluster->pools.count; i++)
        resize(pools, i);
    return pools;
}

static void close_pools(void *state)
{
    struct pools *pools = state;
    for (size_t i = 0; i < pools->cluster->pools.count; i++) {
        free(pools->states[i].ends.items);
        free(pools->states[i].profile.items);
    }
    free(pools->running.items);
    free(pools->states);
    free(pools);
}

static void apply_outage(void *state, const struct outage *outage, int sign)
{
    struct pools *pools = state;
    pools->states[outage->unit].closed += (double)sign * outage->share;
    pools->states[outage->unit].seen_in_use += (double)sign * outage->seen_in_use;
    resize(pools, outage->unit);
}

static void begin_pass(void *state)
{
    ((struct pools *)state)->pass++;
}

static bool has_free_cpus(void *state, uint32_t partition)
{
    const struct pools *pools = state;
    const struct pool_state *pool =
        &pools->states[pools->cluster->partitions.items[partition].pools[POOL_CLUSTER]];
    return pool->used < pool->usable;
}

/* What a job draws from each of its pools. A job as large as a pool needs only its usable part. */
struct draws {
    struct pool_state *states[POOL_KINDS];
    double amounts[POOL_KINDS];
};

static inline struct draws draws_of(const struct pools *pools, const struct attempt *attempt)
{
    const struct job_request *request = &pools->workload->requests.items[attempt->request];
    const uint32_t *indices = pools->cluster->partitions.items[request->partition].pools;
    struct draws draws = {{NULL}, {0}};
    for (int k = 0; k < POOL_KINDS; k++) {
        double wanted = request_draws(request, k);
        if (indices[k] == NO_INDEX || !(wanted > 0))
            continue;
        struct pool_state *pool = draws.states[k] = &pools->states[indices[k]];
        draws.amounts[k] = wanted > pool->usable && wanted <= pool->size ? pool->usable : wanted;
    }
    return draws;
}

static bool has_room(void *state, const struct attempt *attempt)
{
    struct draws draws = draws_of(state, attempt);
    for (int k = 0; k < POOL_KINDS; k++)
        if (draws.states[k] && draws.states[k]->used + draws.amounts[k] > draws.states[k]->usable)
            return false;
    return true;
}

/* How many points come before `time`. */
static size_t points_before(const timeline *list, double time)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The index of the point at `time`. A new one has no amount, or `carries` on the previous one's. */
static size_t point_at(timeline *list, double time, bool carries)
{
    size_t at = points_before(list, time);
    if (at < list->count && list->items[at].time == time)
        return at;
    RESERVE(*list, list->count + 1);
    memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof(*list->items));
    list->items[at] = (struct point){time, carries && at ? list->items[at - 1].amount : 0};
    return at;
}

static void build_profile(struct pool_state *pool, double now)
{
    double free_now = pool->usable - pool->used;
    RESERVE(pool->profile, pool->ends.count + 1);
    struct point *last = pool->profile.items;
    *last = (struct point){now, free_now};
    EACH (end, pool->ends) {
        last += end->time > now;
        *last = (struct point){greater(end->time, now), free_now += end->amount};
    }
    pool->profile.count = (size_t)(last - pool->profile.items) + 1;
}

/* The first time from `from` at which `amount` is free for `length_s`; INFINITY if not by `by`. */
static double earliest(const timeline *profile, double from, double by, double length_s,
                       double amount)
{
    size_t i = points_before(profile, from);
    i -= i == profile->count || profile->items[i].time > from;
    for (; i < profile->count && from <= by; i++) {
        if (profile->items[i].time >= from + length_s && profile->items[i].time > from)
            break;
        if (profile->items[i].amount < amount)
            from = i + 1 < profile->count ? profile->items[i + 1].time : INFINITY;
    }
    return from <= by ? from : INFINITY;
}

static void subtract(timeline *profile, double from, double to, double amount)
{
    size_t first = point_at(profile, from, true), last = point_at(profile, to, true);
    for (size_t i = first; i < last; i++)
        profile->items[i].amount -= amount;
}

static bool reserve(void *state, const struct attempt *attempt)
{
    struct pools *pools = state;
    struct draws draws = draws_of(pools, attempt);
    double start = attempt->now, length_s = greater(attempt->limit_s, 1);
    for (int k = 0, agreed = 0; agreed < POOL_KINDS; k = (k + 1) % POOL_KINDS) {
        struct pool_state *pool = draws.states[k];
        if (pool && pool->pass != pools->pass) {
            build_profile(pool, attempt->now);
            pool->pass = pools->pass;
        }
        double next =
            pool ? earliest(&pool->profile, start, INFINITY, length_s, draws.amounts[k]) : start;
        if (isinf(next) || next > attempt->now + pools->cluster->policy.window_s)
            return false;
        agreed = next > start ? 1 : agreed + 1;
        start = next;
    }
    for (int k = 0; k < POOL_KINDS; k++)
        if (draws.states[k])
            subtract(&draws.states[k]->profile, start, start + length_s, draws.amounts[k]);
    return true;
}

static bool select_pools(void *state, const struct attempt *attempt, index_array *victims)
{
    const struct pools *pools = state;
    struct draws draws = draws_of(pools, attempt);
    victims->count = 0;
    for (int k = 0; k < POOL_KINDS; k++)
        if (draws.states[k] && draws.states[k]->pass == pools->pass &&
            earliest(&draws.states[k]->profile, attempt->now, attempt->now, attempt->limit_s,
                     draws.amounts[k]) > attempt->now)
            return false;
    return true;
}

static uint32_t allocate(void *state, const struct attempt *attempt, double *start, float *speed)
{
    *speed = 1;
    struct pools *pools = state;
    struct draws draws = draws_of(pools, attempt);
    struct running_job job = {NO_INDEX, attempt->job, attempt->request, *start,
                              .end =
                                  expected_end(&pools->cluster->policy, *start + attempt->limit_s)};
    for (int k = 0; k < POOL_KINDS; k++) {
        struct pool_state *pool = draws.states[k];
        if (!pool)
            continue;
        size_t at = point_at(&pool->ends, job.end, false);
        pool->ends.items[at].amount += job.amounts[k] = draws.amounts[k];
        pool->used += draws.amounts[k];
        if (pool->pass == pools->pass)
            subtract(&pool->profile, *start, *start + attempt->limit_s, draws.amounts[k]);
    }
    if (pools->spare == NO_INDEX) {
        PUSH(pools->running, job);
        return (uint32_t)pools->running.count - 1;
    }
    uint32_t handle = pools->spare;
    pools->spare = pools->running.items[handle].next_unused;
    pools->running.items[handle] = job;
    return handle;
}

static void release(void *state, uint32_t handle, double until, double now)
{
    (void)now;
    struct pools *pools = state;
    const struct workload *workload = pools->workload;
    struct running_job *job = &pools->running.items[handle];
    const struct job_request *request = &workload->requests.items[job->request];
    for (int k = 0; k < POOL_KINDS; k++) {
        if (!(job->amounts[k] > 0))
            continue;
        uint32_t unit = pools->cluster->partitions.items[request->partition].pools[k];
        struct pool_state *pool = &pools->states[unit];
        size_t at = points_before(&pool->ends, job->end);
        struct point *end = &pool->ends.items[at];
        pool->used -= job->amounts[k];
        end->amount -= job->amounts[k];
        if (!(end->amount > 0))
            memmove(end, end + 1, (--pool->ends.count - at) * sizeof(*end));
        pools->result->busy_s[unit] +=
            request_draws(request, k) *
            overlap(job->from, until, workload->period.from, workload->period.to);
        if (workload->record_allocations)
            PUSH(pools->result->allocations,
                 (struct allocation){
                     job->job, unit, job->from, until, {.cpus = request_draws(request, k)}});
    }
    job->next_unused = pools->spare;
    pools->spare = handle;
}

/* No rule changes a pool, a job has no place in one, and the main scheduler stops at the first job
 * that a pool blocks. */
static void read_rules(void *state)
{
    (void)state;
}

static void select_recorded(void *state, const struct attempt *attempt, struct index_list where)
{
    (void)state;
    (void)attempt;
    (void)where;
}

static void withhold(void *state, uint32_t partition)
{
    (void)state;
    (void)partition;
}

const struct selector pool_selector = {
    open_pools,   close_pools,     read_rules, apply_outage, begin_pass, has_free_cpus, has_room,
    select_pools, select_recorded, allocate,   release,      reserve,    withhold};
