#include "model/replay/ledger.h"

struct account {
    double running[RESOURCE_COUNT];
    double use, use_at; /* the decaying mean of its CPUs, and when that was so */
    const struct cap *cap;
    double cap_until;
};

static uint64_t cap_key(const struct plan *plan, uint32_t queue, uint32_t counter, uint32_t week)
{
    return key_pair(counter == NO_INDEX ? plan->counters + queue : counter, week);
}

static bool limits_any(const struct limits *limits)
{
    bool any = false;
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        for (int r = 0; r < RESOURCE_COUNT; r++)
            any |= isfinite(limits->most[scope][r]) != 0;
    return any;
}

void ledger_init(struct ledger *ledger, const struct plan *plan)
{
    *ledger = (struct ledger){plan, xcalloc(plan->counters + 1, sizeof(struct account)),
                              .spans_queues = limits_any(&plan->limits)};
    ledger->has_limits = ledger->spans_queues;
    for (size_t i = 0; i < plan->queues.count; i++)
        ledger->has_limits |= limits_any(&plan->queues.items[i].limits);
    for (size_t i = 0; i < plan->caps.count; i++) {
        const struct cap *cap = &plan->caps.items[i];
        numbering_add(&ledger->caps, cap_key(plan, cap->queue, cap->counter, cap->week));
    }
}

void ledger_release(struct ledger *ledger)
{
    free(ledger->accounts);
    numbering_release(&ledger->caps);
}

static double use_of(const struct ledger *ledger, struct account *account, double now)
{
    if (now > account->use_at) {
        double kept = exp2((account->use_at - now) / ledger->plan->policy.half_life_s);
        account->use = account->use * kept + account->running[RESOURCE_CPUS] * (1 - kept);
        account->use_at = now;
    }
    return account->use;
}

static void add(struct account *account, const struct shape *shape, int sign)
{
    for (int r = 0; r < RESOURCE_COUNT; r++)
        account->running[r] += sign * shape_amount(shape, r);
}

void ledger_book(struct ledger *ledger, const struct task *task, double now, int sign)
{
    const struct plan *plan = ledger->plan;
    const struct owner *owner = &plan->owners.items[task->owner];
    const struct shape *shape = &plan->shapes.items[task->shape];
    if (plan->policy.fairshare > 0) {
        use_of(ledger, &ledger->accounts[plan->counters], now);
        use_of(ledger, &ledger->accounts[owner->overall[SCOPE_USER]], now);
    }
    add(&ledger->accounts[plan->counters], shape, sign);
    for (int scope = 0; scope < SCOPE_COUNT; scope++) {
        add(&ledger->accounts[owner->overall[scope]], shape, sign);
        add(&ledger->accounts[owner->in_queue[scope]], shape, sign);
    }
}

static bool within_cap(struct ledger *ledger, const struct shape *shape, uint32_t counter,
                       double now)
{
    const struct plan *plan = ledger->plan;
    struct account *account = &ledger->accounts[counter];
    const struct queue *queue = &plan->queues.items[shape->queue];
    /* A cap that was inferred never bars a job for good. */
    if (!(account->running[RESOURCE_JOBS] > 0))
        return true;
    if (now >= account->cap_until) {
        uint32_t week = plan_week(plan, now);
        uint32_t at = numbering_find(&ledger->caps, cap_key(plan, queue->origin, counter, week));
        if (at == NO_INDEX || !cap_holds(plan, queue, &plan->caps.items[at]))
            at = numbering_find(&ledger->caps, cap_key(plan, queue->origin, NO_INDEX, week));
        bool holds = at != NO_INDEX && cap_holds(plan, queue, &plan->caps.items[at]);
        account->cap = holds ? &plan->caps.items[at] : NULL;
        account->cap_until = plan->origin + (week + 1) * WEEK_S;
    }
    const struct cap *cap = account->cap;
    return !cap || !(shape_amount(shape, cap->resource) > 0) ||
           account->running[cap->resource] + shape_amount(shape, cap->resource) <=
               cap->most * (cap->soft ? queue->growth : 1);
}

bool ledger_allows(struct ledger *ledger, const struct task *task, double now)
{
    const struct plan *plan = ledger->plan;
    const struct owner *owner = &plan->owners.items[task->owner];
    const struct shape *shape = &plan->shapes.items[task->shape];
    const struct limits *local = &plan->queues.items[shape->queue].limits;
    for (int scope = 0; ledger->has_limits && scope < SCOPE_COUNT; scope++) {
        const double *overall = ledger->accounts[owner->overall[scope]].running;
        const double *in_queue = ledger->accounts[owner->in_queue[scope]].running;
        for (int r = 0; r < RESOURCE_COUNT; r++)
            if (overall[r] + shape_amount(shape, r) > plan->limits.most[scope][r] ||
                in_queue[r] + shape_amount(shape, r) > local->most[scope][r])
                return false;
    }
    return !plan->caps.count || within_cap(ledger, shape, owner->in_queue[SCOPE_USER], now);
}

double ledger_fair_share(struct ledger *ledger, const struct task *task, double now)
{
    const struct plan *plan = ledger->plan;
    uint32_t user = plan->owners.items[task->owner].overall[SCOPE_USER];
    double all = use_of(ledger, &ledger->accounts[plan->counters], now);
    return all > 0 ? exp2(-use_of(ledger, &ledger->accounts[user], now) / all * plan->active_users)
                   : 1;
}
