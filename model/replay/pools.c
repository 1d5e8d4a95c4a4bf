/* Placing jobs in pools of interchangeable CPUs and GPUs. */
#include "model/replay/placer.h"

struct moment {
    double time, amount;
};

typedef ARRAY(struct moment) moments;

struct tank {
    double closed; /* the share that is out of service */
    double proven; /* and the share that is usable for sure */
    double size, usable, used;
    moments ends;    /* what running jobs give back, by expected end */
    moments profile; /* what is free from each time on, once a place is kept */
    uint64_t pass;   /* for which the profile holds */
};

struct loan {
    uint32_t queue; /* or the next spare loan */
    double end, amounts[POOLS_PER_QUEUE];
};

struct pools {
    const struct plan *plan;
    const struct trial *trial;
    struct result *result;
    struct tank *tanks;
    ARRAY(struct loan) loans;
    uint32_t spare;
    uint64_t pass;
};

static void resize(struct pools *pools, uint32_t index)
{
    struct tank *tank = &pools->tanks[index];
    const struct pool *pool = &pools->plan->pools.items[index];
    tank->size = greater(round(pool->size * (1 - tank->closed)), 0);
    tank->usable =
        pool->kind == POOL_GPUS ? tank->size : ceil(tank->size * pools->plan->policy.usable);
    tank->usable = lesser(greater(tank->usable, floor(pool->size * tank->proven)), tank->size);
}

static void *open_pools(const struct plan *plan, const struct trial *trial, struct result *result)
{
    struct pools *pools = xmalloc(1, sizeof(*pools));
    *pools = (struct pools){
        plan,     trial, result, xcalloc(plan->pools.count, sizeof(struct tank)), .spare = NO_INDEX,
        .pass = 1};
    for (uint32_t i = 0; i < plan->pools.count; i++)
        resize(pools, i);
    return pools;
}

static void close_pools(void *state)
{
    struct pools *pools = state;
    for (size_t i = 0; i < pools->plan->pools.count; i++) {
        free(pools->tanks[i].ends.items);
        free(pools->tanks[i].profile.items);
    }
    free(pools->loans.items);
    free(pools->tanks);
    free(pools);
}

static void change(void *state, const struct closure *closure, int sign)
{
    struct pools *pools = state;
    pools->tanks[closure->unit].closed += (double)sign * closure->share;
    pools->tanks[closure->unit].proven += (double)sign * closure->proven;
    resize(pools, closure->unit);
}

static void begin_pass(void *state)
{
    ((struct pools *)state)->pass++;
}

static bool has_any(void *state, uint32_t queue)
{
    const struct pools *pools = state;
    const struct tank *tank = &pools->tanks[pools->plan->queues.items[queue].pools[POOL_CLUSTER]];
    return tank->used < tank->usable;
}

/* What a job draws from each of its tanks. One as large as a tank needs only its usable part. */
struct draws {
    struct tank *tanks[POOLS_PER_QUEUE];
    double amounts[POOLS_PER_QUEUE];
};

static inline struct draws draws_of(const struct pools *pools, const struct claim *claim)
{
    const struct shape *shape = &pools->plan->shapes.items[claim->shape];
    const uint32_t *indices = pools->plan->queues.items[shape->queue].pools;
    struct draws draws = {{NULL}, {0}};
    for (int k = 0; k < POOLS_PER_QUEUE; k++) {
        double wanted = shape_draws(shape, k);
        if (indices[k] == NO_INDEX || !(wanted > 0))
            continue;
        struct tank *tank = draws.tanks[k] = &pools->tanks[indices[k]];
        draws.amounts[k] = wanted > tank->usable && wanted <= tank->size ? tank->usable : wanted;
    }
    return draws;
}

static bool has_room(void *state, const struct claim *claim)
{
    struct draws draws = draws_of(state, claim);
    for (int k = 0; k < POOLS_PER_QUEUE; k++)
        if (draws.tanks[k] && draws.tanks[k]->used + draws.amounts[k] > draws.tanks[k]->usable)
            return false;
    return true;
}

/* How many moments come before `time`. */
static size_t moments_before(const moments *list, double time)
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

/* The index of the moment at `time`. A new one has no amount, or `carries` its forerunner's. */
static size_t moment_at(moments *list, double time, bool carries)
{
    size_t at = moments_before(list, time);
    if (at < list->count && list->items[at].time == time)
        return at;
    RESERVE(*list, list->count + 1);
    memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof(*list->items));
    list->items[at] = (struct moment){time, carries && at ? list->items[at - 1].amount : 0};
    return at;
}

static void draw_profile(struct tank *tank, double now)
{
    double free_now = tank->usable - tank->used;
    RESERVE(tank->profile, tank->ends.count + 1);
    struct moment *last = tank->profile.items;
    *last = (struct moment){now, free_now};
    for (size_t i = 0; i < tank->ends.count; i++) {
        last += tank->ends.items[i].time > now;
        *last = (struct moment){greater(tank->ends.items[i].time, now),
                                free_now += tank->ends.items[i].amount};
    }
    tank->profile.count = (size_t)(last - tank->profile.items) + 1;
}

/* The first time from `from` at which `amount` is free for `length_s`; INFINITY if not by `by`. */
static double earliest(const moments *profile, double from, double by, double length_s,
                       double amount)
{
    size_t i = moments_before(profile, from);
    i -= i == profile->count || profile->items[i].time > from;
    for (; i < profile->count && from <= by; i++) {
        if (profile->items[i].time >= from + length_s && profile->items[i].time > from)
            break;
        if (profile->items[i].amount < amount)
            from = i + 1 < profile->count ? profile->items[i + 1].time : INFINITY;
    }
    return from <= by ? from : INFINITY;
}

static void subtract(moments *profile, double from, double to, double amount)
{
    size_t first = moment_at(profile, from, true), last = moment_at(profile, to, true);
    for (size_t i = first; i < last; i++)
        profile->items[i].amount -= amount;
}

static void keep(void *state, const struct claim *claim)
{
    struct pools *pools = state;
    struct draws draws = draws_of(pools, claim);
    double start = claim->now, length_s = greater(claim->limit_s, 1);
    for (int k = 0, agreed = 0; agreed < POOLS_PER_QUEUE; k = (k + 1) % POOLS_PER_QUEUE) {
        struct tank *tank = draws.tanks[k];
        if (tank && tank->pass != pools->pass) {
            draw_profile(tank, claim->now);
            tank->pass = pools->pass;
        }
        double next =
            tank ? earliest(&tank->profile, start, INFINITY, length_s, draws.amounts[k]) : start;
        if (isinf(next))
            return;
        agreed = next > start ? 1 : agreed + 1;
        start = next;
    }
    for (int k = 0; k < POOLS_PER_QUEUE; k++)
        if (draws.tanks[k])
            subtract(&draws.tanks[k]->profile, start, start + length_s, draws.amounts[k]);
}

static uint32_t take(void *state, const struct claim *claim, double *delay_s)
{
    struct pools *pools = state;
    const struct plan *plan = pools->plan;
    const struct shape *shape = &plan->shapes.items[claim->shape];
    struct draws draws = draws_of(pools, claim);
    double now = claim->now;
    for (int k = 0; k < POOLS_PER_QUEUE; k++)
        if (draws.tanks[k] && draws.tanks[k]->pass == pools->pass &&
            earliest(&draws.tanks[k]->profile, now, now, claim->limit_s, draws.amounts[k]) > now)
            return NO_INDEX;
    struct loan loan = {.queue = shape->queue,
                        .end = expected_end(&plan->policy, now + claim->limit_s)};
    for (int k = 0; k < POOLS_PER_QUEUE; k++) {
        struct tank *tank = draws.tanks[k];
        if (!tank)
            continue;
        uint32_t unit = (uint32_t)(tank - pools->tanks);
        size_t at = moment_at(&tank->ends, loan.end, false);
        tank->ends.items[at].amount += loan.amounts[k] = draws.amounts[k];
        tank->used += draws.amounts[k];
        if (tank->pass == pools->pass)
            subtract(&tank->profile, now, now + claim->limit_s, draws.amounts[k]);
        pools->result->busy_s[unit] +=
            shape_draws(shape, k) * overlap(now, now + claim->run_s, plan->from, plan->to);
        if (pools->trial->watch)
            pools->trial->watch(pools->trial->context,
                                &(struct holding){claim->task, unit, now, now + claim->run_s,
                                                  .cpus = shape_draws(shape, k)});
    }
    *delay_s = 0;
    if (pools->spare == NO_INDEX) {
        PUSH(pools->loans, loan);
        return (uint32_t)pools->loans.count - 1;
    }
    uint32_t handle = pools->spare;
    pools->spare = pools->loans.items[handle].queue;
    pools->loans.items[handle] = loan;
    return handle;
}

static void give_back(void *state, uint32_t handle, double now)
{
    (void)now;
    struct pools *pools = state;
    struct loan *loan = &pools->loans.items[handle];
    for (int k = 0; k < POOLS_PER_QUEUE; k++) {
        if (!(loan->amounts[k] > 0))
            continue;
        struct tank *tank = &pools->tanks[pools->plan->queues.items[loan->queue].pools[k]];
        size_t at = moments_before(&tank->ends, loan->end);
        struct moment *end = &tank->ends.items[at];
        tank->used -= loan->amounts[k];
        end->amount -= loan->amounts[k];
        if (!(end->amount > 0))
            memmove(end, end + 1, (--tank->ends.count - at) * sizeof(*end));
    }
    loan->queue = pools->spare;
    pools->spare = handle;
}

const struct placer pool_placer = {open_pools, close_pools, change, begin_pass, has_any,
                                   has_room,   keep,        take,   give_back};
