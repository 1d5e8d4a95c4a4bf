#include "model/replay/fit.h"

#include "model/replay/simulate.h"

/* A trial that starts in mid-log starts on an empty machine, so only a very long log is cut. */
enum { FEWEST_JOBS = 1000, MOST_JOBS = 300000, MOST_CANDIDATES = 8 };

/* A setting moves only for an error this much lower: small gains do not carry over. */
#define MARGIN 0.9
#define FINE_ERROR 0.1
#define POOR_ERROR 0.3
#define BY_RECORD "by recorded priority and age"

struct candidate {
    struct policy policy;
    const char *order;
    double error;
};

struct fitting {
    struct plan *plan;
    struct trial trial;
    double block_s;
    struct candidate best, candidates[MOST_CANDIDATES];
    int count;
};

/* The mean of the replay error and of the miss in the total, which is the less noisy. */
static double error_of(const struct fitting *fitting, const struct policy *policy)
{
    struct plan plan = *fitting->plan;
    struct result result;
    plan.policy = *policy;
    simulate(&plan, fitting->trial, &result);
    const struct task *tasks = plan.tasks.items + fitting->trial.first;
    double missed_s = 0, recorded_s = 0, net_s = 0, block_s = 0, block_end = tasks[0].ready;
    for (size_t i = 0; i < fitting->trial.count; i++) {
        double wait_s = plan.data->jobs[tasks[i].job].start - tasks[i].ready;
        if (tasks[i].ready >= block_end) {
            missed_s += fabs(block_s);
            block_s = 0;
            block_end = tasks[i].ready + fitting->block_s;
        }
        if (wait_s >= 0 && tasks[i].run_s > 0 && known(result.waits_s[i])) {
            block_s += result.waits_s[i] - wait_s;
            net_s += result.waits_s[i] - wait_s;
            recorded_s += wait_s;
        }
    }
    result_release(&result);
    return ratio(missed_s + fabs(block_s) + fabs(net_s), 2 * recorded_s);
}

/* A copy of the best so far, for the caller to alter. */
static struct policy *propose(struct fitting *fitting)
{
    fitting->candidates[fitting->count] = fitting->best;
    return &fitting->candidates[fitting->count++].policy;
}

/* An order that has only age so far. */
static struct policy *propose_order(struct fitting *fitting, const char *order)
{
    struct policy *policy = propose(fitting);
    fitting->candidates[fitting->count - 1].order = order;
    policy->fairshare = policy->size = policy->partition = policy->qos = 0;
    policy->age = 1000;
    return policy;
}

/* Tries those proposed, and takes the best if its error is under `margin` times the present one. */
static void choose(struct fitting *fitting, double margin)
{
#pragma omp parallel for num_threads(fitting->plan->data->context->threads) schedule(dynamic)
    for (int i = 0; i < fitting->count; i++)
        fitting->candidates[i].error = error_of(fitting, &fitting->candidates[i].policy);
    double bar = fitting->best.error * margin;
    for (int i = 0; i < fitting->count; i++) {
        if (fitting->candidates[i].error < bar) {
            fitting->best = fitting->candidates[i];
            bar = fitting->best.error;
        }
    }
    fitting->count = 0;
}

/* Whether, when a job passed an older one that it could not have been backfilled round, it mostly
 * had the higher recorded priority. That is surer evidence than the error of a replay. */
static bool priority_is_obeyed(const struct plan *plan, struct trial trial)
{
    enum { FARTHEST = 4096, FEWEST_PAIRS = 200 };
    const struct task *tasks = plan->tasks.items + trial.first;
    double *starts = xmalloc(trial.count, sizeof(*starts)), higher = 0, lower = 0;
    for (size_t i = 0; i < trial.count; i++)
        starts[i] = plan->data->jobs[tasks[i].job].start;
    for (size_t i = 0; i < trial.count; i++) {
        for (size_t step = 1; step <= FARTHEST && i + step < trial.count; step *= 2) {
            const struct task *old = &tasks[i], *young = &tasks[i + step];
            const struct shape *a = &plan->shapes.items[old->shape],
                               *b = &plan->shapes.items[young->shape];
            if (starts[i + step] >= starts[i] || a->queue != b->queue || b->cpus < a->cpus ||
                young->limit_s < old->limit_s)
                continue;
            higher += young->priority > old->priority;
            lower += young->priority < old->priority;
        }
    }
    free(starts);
    return higher >= FEWEST_PAIRS && higher > 2 * lower;
}

/* Goes down in steps until the error is clearly rising. */
static void fit_usable(struct fitting *fitting)
{
    enum { STEPS = 4 };
    struct candidate whole = fitting->best;
    for (int step = 1; step <= STEPS; step++) {
        propose(fitting)->usable = 1 - 0.025 * step;
        choose(fitting, 1);
        if (fitting->candidates[0].error * MARGIN > fitting->best.error)
            break;
    }
    if (fitting->best.error > whole.error * MARGIN)
        fitting->best = whole;
}

const char *fit_policy(struct plan *plan)
{
    size_t half = plan->half, first = half > MOST_JOBS ? half - MOST_JOBS : 0;
    const char *order = plan->order_given    ? "as the site file says"
                        : plan->order_stated ? "as slurm.conf says"
                                             : "by age";
    if (half < FEWEST_JOBS)
        return order;
    double span_s = plan->tasks.items[half].ready - plan->tasks.items[first].ready;
    struct fitting fitting = {plan,
                              {.first = first, .count = half - first},
                              lesser(2 * WEEK_S, span_s / 8),
                              .best = {plan->policy, order, MISSING}};
    bool obeyed =
        !plan->order_given && !plan->order_stated && priority_is_obeyed(plan, fitting.trial);
    if (obeyed) {
        fitting.best.policy.recorded = 1;
        fitting.best.order = BY_RECORD;
    }
    fitting.best.error = error_of(&fitting, &fitting.best.policy);
    plan->policy = fitting.best.policy;
    if (!(fitting.best.error > FINE_ERROR))
        return fitting.best.order;
    if (!plan->order_given && !obeyed) {
        struct policy *policy;
        /* What slurm.conf states gives way only where it clearly fails. */
        if (dataset_has(plan->data, HAS(PRIORITY)) &&
            (!plan->order_stated || fitting.best.error > POOR_ERROR)) {
            policy = propose_order(&fitting, BY_RECORD);
            policy->recorded = 1;
            policy->age = plan->order_stated ? plan->policy.age : policy->age;
        }
        if (dataset_has(plan->data, HAS(USER)) && !plan->order_stated)
            propose_order(&fitting, "by fair share and age")->fairshare = 1000;
    }
    if (!plan->backfill_given)
        propose(&fitting)->reservations = 1;
    choose(&fitting, MARGIN);
    /* Less capacity, or soft caps, can mimic any cause of waiting, so they are a last resort. */
    if (!plan->hosts.count && fitting.best.error > POOR_ERROR)
        fit_usable(&fitting);
    if (plan->caps.count && fitting.best.error > POOR_ERROR) {
        propose(&fitting)->soft_caps = 1;
        choose(&fitting, 1 / MARGIN);
    }
    plan->policy = fitting.best.policy;
    return fitting.best.order;
}
