/* Running the scenarios, and counting what each side had and used. */
#include "base/random.h"
#include "features/energy.h"
#include "report/whatif/whatif.h"

enum { STEPS_PER_DOUBLING = 4, PATIENCE_STEPS = 32 * STEPS_PER_DOUBLING };

static size_t patience_step(double wait_s)
{
    return (size_t)lesser(log2(1 + greater(wait_s, 0)) * STEPS_PER_DOUBLING, PATIENCE_STEPS - 1);
}

double patience_at(const struct patience *patience, name_id partition, double wait_s)
{
    size_t curve = numbering_find(&patience->partitions, partition);
    return patience->staying[curve * PATIENCE_STEPS + patience_step(wait_s)];
}

/* A job that started, or still waits, shows only that its patience lasted so long. */
static void measure_patience(const struct dataset *data, struct patience *patience)
{
    enum { FEWEST_LEFT = 10 };
    for (size_t i = 0; i < data->count; i++)
        numbering_add(&patience->partitions, data->jobs[i].partition);
    size_t count = (size_t)patience->partitions.count * PATIENCE_STEPS;
    double *left = xcalloc(count, sizeof(*left)), *gave_up = xcalloc(count, sizeof(*gave_up));
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        double wait_s = job_ran(job) ? job->wait_s : job->stop - job_ready(job);
        size_t at = (size_t)numbering_find(&patience->partitions, job->partition) * PATIENCE_STEPS +
                    patience_step(wait_s);
        left[at] += wait_s >= 0;
        gave_up[at] += wait_s >= 0 && !job_ran(job) && job_is_over(job);
        patience->any |= gave_up[at] > 0;
    }
    patience->staying = xmalloc(count, sizeof(double));
    for (size_t first = 0; first < count; first += PATIENCE_STEPS) {
        double waiting = 0, staying = 1;
        for (size_t at = first; at < first + PATIENCE_STEPS; at++)
            waiting += left[at];
        for (size_t at = first; at < first + PATIENCE_STEPS; waiting -= left[at++]) {
            staying *= 1 - gave_up[at] / greater(waiting, gave_up[at] + FEWEST_LEFT);
            patience->staying[at] = staying;
        }
    }
    free(gave_up);
    free(left);
}

/* What does not depend on the scenario. */
struct power {
    double *idle_w;   /* by the machine's node */
    double *active_j; /* by job: its energy above idle power, within the plan's period */
};

static void measure_power(const struct plan *plan, const struct power *power)
{
    const struct dataset *data = plan->data;
    const struct machine *machine = machine_of(data);
    const struct job_energy *energies = energy_of(data);
    for (size_t i = 0; i < plan->hosts.count; i++)
        power->idle_w[i] = node_idle_w(data, &machine->nodes[i]);
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const struct task *task = &plan->tasks.items[i];
        const struct shape *shape = &plan->shapes.items[task->shape];
        const index_array *hosts = &plan->queues.items[shape->queue].hosts;
        struct index_list nodes = machine_job_nodes(machine, task->job);
        double idle_w = 0;
        for (size_t k = 0; k < nodes.count; k++)
            idle_w += power->idle_w[nodes.items[k]] * energies[task->job].share;
        if (!nodes.count && hosts->count)
            idle_w = ratio(power->idle_w[hosts->items[0]] * shape->cpus,
                           plan->hosts.items[hosts->items[0]].cpus);
        power->active_j[task->job] =
            greater(energies[task->job].joules - or_else(idle_w, 0) * task->run_s, 0) *
            job_part_within(&data->jobs[task->job], plan->from, plan->to);
    }
}

static void budget_pools(const struct plan *plan, const struct result *result,
                         struct budget *budgets, size_t all)
{
    for (size_t i = 0; i < plan->pools.count; i++)
        budgets[all].cpus +=
            plan->pools.items[i].kind == POOL_CLUSTER ? plan->pools.items[i].size : 0;
    for (size_t i = 0; i < all; i++) {
        const struct queue *queue = &plan->queues.items[i];
        uint32_t own = queue->pools[POOL_OWN];
        budgets[i] = (struct budget){
            queue_cpus(plan, queue),
            result->busy_s[own == NO_INDEX ? queue->pools[POOL_CLUSTER] : own], MISSING};
        budgets[all].busy_s += result->queue_busy_s[i];
    }
    budgets[all].joules = MISSING;
}

/* A node in several partitions gives each an equal part of its idle power. One that is down draws
 * none. */
static void budget_hosts(const struct plan *plan, const struct result *result,
                         const struct power *power, struct budget *budgets, size_t all)
{
    double *sharers = xcalloc(plan->hosts.count, sizeof(double));
    double *down_s = xcalloc(plan->hosts.count, sizeof(double));
    for (size_t i = 0; i < plan->closures.count; i++) {
        const struct closure *closure = &plan->closures.items[i];
        down_s[closure->unit] +=
            closure->planned ? 0 : overlap(closure->from, closure->to, plan->from, plan->to);
    }
    for (size_t q = 0; q < plan->queues.count; q++)
        for (size_t i = 0; i < plan->queues.items[q].hosts.count; i++)
            sharers[plan->queues.items[q].hosts.items[i]]++;
    for (size_t q = 0; q < plan->queues.count; q++) {
        const struct queue *queue = &plan->queues.items[q];
        for (size_t i = 0; i < queue->hosts.count; i++) {
            uint32_t at = queue->hosts.items[i];
            const struct host *host = &plan->hosts.items[at];
            double period_s = plan->to - plan->from, asleep_s = result->off_s[at];
            double on_s = greater(period_s - greater(asleep_s, down_s[at]), 0);
            double joules = or_else(power->idle_w[host->node], 0) * on_s +
                            plan->policy.off_w * greater(asleep_s - down_s[at], 0);
            budgets[queue->origin].cpus += host->cpus;
            budgets[queue->origin].busy_s += result->busy_s[at];
            budgets[queue->origin].joules += joules / sharers[at];
            budgets[all].cpus += host->cpus / sharers[at];
            budgets[all].busy_s += result->busy_s[at] / sharers[at];
        }
    }
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const struct task *task = &plan->tasks.items[i];
        if (known(result->waits_s[i]))
            budgets[plan->queues.items[plan->shapes.items[task->shape].queue].origin].joules +=
                power->active_j[task->job];
    }
    for (size_t i = 0; i < all; i++)
        budgets[all].joules += budgets[i].joules;
    free(down_s);
    free(sharers);
}

static struct budget *budget(const struct plan *plan, const struct result *result,
                             const struct power *power, size_t queues)
{
    struct budget *budgets = xcalloc(queues + 1, sizeof(*budgets));
    if (plan->hosts.count)
        budget_hosts(plan, result, power, budgets, queues);
    else
        budget_pools(plan, result, budgets, queues);
    return budgets;
}

/* The log's own past, counted as a replay's result is. */
static struct budget *budget_recorded(const struct replay *replay, const struct power *power)
{
    const struct plan *plan = &replay->plan;
    struct result past = replay->result;
    past.busy_s = xcalloc(plan->hosts.count + plan->pools.count, sizeof(double));
    past.queue_busy_s = xcalloc(plan->queues.count, sizeof(double));
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const struct task *task = &plan->tasks.items[i];
        const struct shape *shape = &plan->shapes.items[task->shape];
        const struct queue *queue = &plan->queues.items[shape->queue];
        double start = plan->data->jobs[task->job].start;
        double busy_s = shape->cpus * overlap(start, start + task->run_s, plan->from, plan->to);
        past.queue_busy_s[shape->queue] += busy_s;
        for (int k = POOL_CLUSTER; k <= POOL_OWN; k++)
            if (queue->pools[k] != NO_INDEX)
                past.busy_s[queue->pools[k]] += busy_s;
        if (!plan->hosts.count)
            continue;
        struct index_list nodes = machine_job_nodes(machine_of(plan->data), task->job);
        nodes = nodes.count ? nodes : (struct index_list){queue->hosts.items, queue->hosts.count};
        for (size_t k = 0; k < nodes.count; k++)
            past.busy_s[nodes.items[k]] += busy_s / (double)nodes.count;
    }
    struct budget *budgets = budget(plan, &past, power, plan->queues.count);
    free(past.busy_s);
    free(past.queue_busy_s);
    return budgets;
}

/* Both sides of a run move each job's run time alike, so an empty scenario changes nothing. */
static int run_once(struct whatif *whatif, size_t index, int run, const struct power *power,
                    struct error *error)
{
    const struct dataset *data = whatif->query->data;
    const struct plan *base = &whatif->replay->plan;
    struct side *side = &whatif->sides[index];
    struct plan plan;
    struct result result;
    plan_copy(&plan, base);
    if (index && scenario_apply(&whatif->scenarios->items[index - 1], &plan, error)) {
        plan_release(&plan);
        return -1;
    }
    uint64_t seed = run ? random_stream(data->context->seed, (uint64_t)run).state | 1 : 0;
    simulate(&plan, (struct trial){.jitter_seed = seed}, &result);
    float *waits_s = side->waits_s[run] = xmalloc(data->count, sizeof(float));
    for (size_t i = 0; i < data->count; i++)
        waits_s[i] = NAN;
    for (size_t i = 0; i < plan.tasks.count; i++) {
        uint32_t job = plan.tasks.items[i].job;
        if (!plan.tasks.items[i].repeat)
            waits_s[job] =
                (float)or_else(result.waits_s[i] + replay_held_s(data, &data->jobs[job]), INFINITY);
    }
    if (!run)
        side->budgets = budget(&plan, &result, power, base->queues.count);
    result_release(&result);
    plan_release(&plan);
    return 0;
}

int whatif_run(struct whatif *whatif, const struct query *query, const scenario_list *scenarios,
               struct error *error)
{
    const struct dataset *data = query->data;
    *whatif = (struct whatif){query, replay_of(data, INFINITY, error), scenarios,
                              .runs = (int)dataset_settings(data)->replay_runs};
    if (!whatif->replay || energy_check(data, error))
        return -1;
    size_t sides = scenarios->count + 1, count = sides * (size_t)whatif->runs, failed_at = count;
    struct power power = {xcalloc(whatif->replay->plan.hosts.count, sizeof(double)),
                          xcalloc(data->count, sizeof(double))};
    if (whatif->replay->plan.hosts.count)
        measure_power(&whatif->replay->plan, &power);
    measure_patience(data, &whatif->patience);
    whatif->recorded = budget_recorded(whatif->replay, &power);
    whatif->sides = xcalloc(sides, sizeof(*whatif->sides));
    for (size_t i = 0; i < sides; i++)
        whatif->sides[i].waits_s = (float **)xcalloc((size_t)whatif->runs, sizeof(float *));
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        struct error own;
        bool wanted;
#pragma omp critical(whatif_failure)
        wanted = i < failed_at;
        context_progress(data->context, "replaying scenarios", (double)i / (double)count);
        if (!wanted || !run_once(whatif, i % sides, (int)(i / sides), &power, &own))
            continue;
#pragma omp critical(whatif_failure)
        if (i < failed_at) {
            failed_at = i;
            *error = own;
        }
    }
    free(power.idle_w);
    free(power.active_j);
    return failed_at < count ? -1 : 0;
}

void whatif_release(struct whatif *whatif)
{
    for (size_t i = 0; whatif->sides && i <= whatif->scenarios->count; i++) {
        for (int run = 0; run < whatif->runs; run++)
            free(whatif->sides[i].waits_s[run]);
        free((void *)whatif->sides[i].waits_s);
        free(whatif->sides[i].budgets);
    }
    free(whatif->sides);
    free(whatif->recorded);
    free(whatif->patience.staying);
    numbering_release(&whatif->patience.partitions);
}
