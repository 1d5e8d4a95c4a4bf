#include "model/replay/calibrate/fit.h"

#include "model/replay/sim/evaluate.h"

/* Fewer jobs than the first are too few to fit on. A run that starts in the middle of the log
 * starts on an empty cluster, so only a training set longer than the second is cut. */
enum { FEWEST_JOBS = 1000, MOST_JOBS = 300000 };
enum { MOST_CANDIDATES = 8 };

/* A setting changes only for an error this much lower, since small gains do not carry over. */
#define MARGIN 0.9
/* Nothing is tried below the first error, and the last resorts only above the second. */
#define FINE_ERROR 0.1
#define POOR_ERROR 0.3
#define BY_RECORD "by recorded priority and age"

struct candidate {
    struct policy policy;
    const char *order;
    double error;
};

struct search {
    const struct cluster *cluster;
    struct workload training; /* a part of the whole, whose jobs it borrows */
    double block_s;
    struct candidate best, candidates[MOST_CANDIDATES];
    int count;
};

static double recorded_start(const struct cluster *cluster, const struct sim_job *job)
{
    return cluster->data->jobs[job->recorded].start;
}

static double recorded_ready(const struct cluster *cluster, const struct sim_job *job)
{
    return job_ready(&cluster->data->jobs[job->recorded]);
}

/* The latest `most` jobs of the earlier half. */
static struct workload training_set(const struct workload *workload, size_t most)
{
    struct workload training = *workload;
    training.jobs.count = workload->later_half < most ? workload->later_half : most;
    training.jobs.items += workload->later_half - training.jobs.count;
    return training;
}

/* How long after the latest end a waiting job started. The slowest quarter of the jobs is left out,
 * since those waited for something else. */
static double turnaround_s(const struct cluster *cluster, const struct workload *workload)
{
    enum { FEWEST_STARTS = 10, MOST_STARTS = 50000 };
    struct workload training = training_set(workload, MOST_STARTS);
    const struct sim_job *jobs = training.jobs.items;
    size_t count = training.jobs.count, found = 0;
    double *ends = xmalloc(count, sizeof(*ends)), *gaps = xmalloc(count, sizeof(*gaps));
    for (size_t i = 0; i < count; i++)
        ends[i] = recorded_start(cluster, &jobs[i]) + greater(jobs[i].run_s, 1);
    sort_values(ends, count);
    for (size_t i = 0; i < count; i++) {
        double start = recorded_start(cluster, &jobs[i]);
        size_t before = count_below(ends, count, start + 0.5);
        if (before && ends[before - 1] > recorded_ready(cluster, &jobs[i]) &&
            start < jobs[count - 1].ready)
            gaps[found++] = start - ends[before - 1];
    }
    struct total total = {0};
    for (size_t i = 0, sorted = sort_values(gaps, found); i < sorted * 3 / 4; i++)
        total_add(&total, gaps[i]);
    free(gaps);
    free(ends);
    return found >= FEWEST_STARTS ? round(lesser(total_mean(total), MINUTE_S) * 4) / 4 : 0;
}

/* The mean of the replay error and of the error in the total wait, which is less noisy. */
static double error_of(const struct search *search, const struct policy *policy)
{
    struct cluster cluster = *search->cluster;
    cluster.policy = *policy;
    struct evaluation result = evaluate(&search->training, &cluster, 0, NULL);
    const struct sim_job *jobs = search->training.jobs.items;
    double missed_s = 0, recorded_s = 0, net_s = 0, block_s = 0, block_end = jobs[0].ready;
    for (size_t i = 0; i < search->training.jobs.count; i++) {
        double wait_s = recorded_start(&cluster, &jobs[i]) - recorded_ready(&cluster, &jobs[i]);
        if (jobs[i].ready >= block_end) {
            missed_s += fabs(block_s);
            block_s = 0;
            block_end = jobs[i].ready + search->block_s;
        }
        if (wait_s >= 0 && jobs[i].run_s > 0 && known(result.waits_s[i])) {
            block_s += result.waits_s[i] - wait_s;
            net_s += result.waits_s[i] - wait_s;
            recorded_s += wait_s;
        }
    }
    evaluation_release(&result);
    return ratio(missed_s + fabs(block_s) + fabs(net_s), 2 * recorded_s);
}

/* Adds a candidate: a copy of the best so far, for the caller to alter. */
static struct policy *propose(struct search *search)
{
    search->candidates[search->count] = search->best;
    return &search->candidates[search->count++].policy;
}

/* The same, with age as the only weight in the priority. */
static struct policy *propose_order(struct search *search, const char *order)
{
    struct policy *policy = propose(search);
    search->candidates[search->count - 1].order = order;
    policy_drop_weights(policy);
    policy->age = 1000;
    return policy;
}

/* Runs the candidates, and takes the best if its error is under `margin` times the present one. */
static void choose(struct search *search, double margin)
{
#pragma omp parallel for num_threads(search->cluster->data->context->threads) schedule(dynamic)
    for (int i = 0; i < search->count; i++)
        search->candidates[i].error = error_of(search, &search->candidates[i].policy);
    double to_beat = search->best.error * margin;
    for (int i = 0; i < search->count; i++) {
        if (search->candidates[i].error < to_beat) {
            search->best = search->candidates[i];
            to_beat = search->best.error;
        }
    }
    search->count = 0;
}

/* Whether a job that overtook an older one, and was too large to have been backfilled, mostly had
 * the higher recorded priority. That is surer evidence than the error of a replay. */
static bool priority_is_obeyed(const struct search *search)
{
    enum { FARTHEST = 4096, FEWEST_PAIRS = 200 };
    const struct sim_job *jobs = search->training.jobs.items;
    size_t count = search->training.jobs.count;
    double *starts = xmalloc(count, sizeof(*starts)), higher = 0, lower = 0;
    for (size_t i = 0; i < count; i++)
        starts[i] = recorded_start(search->cluster, &jobs[i]);
    for (size_t i = 0; i < count; i++) {
        for (size_t step = 1; step <= FARTHEST && i + step < count; step *= 2) {
            const struct sim_job *old = &jobs[i], *young = &jobs[i + step];
            const struct job_request *a = sim_job_request(&search->training, old),
                                     *b = sim_job_request(&search->training, young);
            if (starts[i + step] >= starts[i] || a->partition != b->partition ||
                b->amount.cpus < a->amount.cpus || young->limit_s < old->limit_s)
                continue;
            higher += young->priority > old->priority;
            lower += young->priority < old->priority;
        }
    }
    free(starts);
    return higher >= FEWEST_PAIRS && higher > 2 * lower;
}

/* Lowers the usable share in steps, until the error is clearly rising. */
static void fit_usable(struct search *search)
{
    enum { STEPS = 4 };
    struct candidate whole = search->best;
    for (int step = 1; step <= STEPS; step++) {
        propose(search)->usable = 1 - 0.025 * step;
        choose(search, 1);
        if (search->candidates[0].error * MARGIN > search->best.error)
            break;
    }
    if (search->best.error > whole.error * MARGIN)
        search->best = whole;
}

static void propose_orders(struct search *search)
{
    const struct cluster *cluster = search->cluster;
    bool stated = cluster->order_basis == BASIS_STATED;
    /* What slurm.conf states gives way only where it clearly fails, and its tree of accounts is
     * unknown. */
    if (dataset_has(cluster->data, HAS(PRIORITY)) &&
        (!stated || (search->best.error > POOR_ERROR && !cluster->has_accounts))) {
        struct policy *policy = propose_order(search, BY_RECORD);
        policy->recorded = 1;
        policy->age = stated ? cluster->policy.age : policy->age;
    }
    if (dataset_has(cluster->data, HAS(USER)) && !stated)
        propose_order(search, "by fair share and age")->fairshare = 1000;
}

const char *fit_policy(struct cluster *cluster, const struct workload *workload)
{
    const char *order = cluster->order_basis == BASIS_SITE_FILE ? "as the site file says"
                        : cluster->order_basis == BASIS_STATED  ? "as slurm.conf says"
                                                                : "by age";
    cluster->policy.turnaround_s = turnaround_s(cluster, workload);
    if (workload->later_half < FEWEST_JOBS)
        return order;
    struct search search = {cluster, training_set(workload, MOST_JOBS),
                            .best = {cluster->policy, order, MISSING}};
    double span_s =
        workload->jobs.items[workload->later_half].ready - search.training.jobs.items[0].ready;
    search.block_s = lesser(2 * WEEK_S, span_s / 8);
    bool obeyed = cluster->order_basis == BASIS_UNKNOWN && priority_is_obeyed(&search);
    if (obeyed) {
        search.best.policy.recorded = 1;
        search.best.order = BY_RECORD;
    }
    search.best.error = error_of(&search, &search.best.policy);
    if (search.best.error > FINE_ERROR) {
        if (cluster->order_basis != BASIS_SITE_FILE && !obeyed)
            propose_orders(&search);
        if (cluster->backfill_basis == BASIS_UNKNOWN ||
            (cluster->backfill_basis == BASIS_STATED && !cluster->has_accounts))
            propose(&search)->reservations = 1;
        choose(&search, MARGIN);
    }
    /* Less capacity, or soft caps, can mimic any cause of waiting, so they are a last resort. */
    if (!cluster->on_nodes && search.best.error > POOR_ERROR)
        fit_usable(&search);
    if (cluster->caps.count && search.best.error > POOR_ERROR) {
        propose(&search)->soft_caps = 1;
        choose(&search, 1 / MARGIN);
    }
    cluster->policy = search.best.policy;
    return search.best.order;
}
