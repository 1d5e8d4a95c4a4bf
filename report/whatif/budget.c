#include "report/whatif/budget.h"

#include "features/energy/energy.h"

void power_measure(struct power *power, const struct plan *plan)
{
    const struct dataset *data = plan->data;
    *power = (struct power){xcalloc(plan->hosts.count, sizeof(double)),
                            xcalloc(data->count, sizeof(double))};
    if (!plan->hosts.count)
        return;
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

void power_release(struct power *power)
{
    free(power->idle_w);
    free(power->active_j);
}

/* How many times its own run time a task runs, with the restarts of a chain. */
static double stretch_of(const struct plan *plan, const struct task *task,
                         const struct queue *queue)
{
    if (!(task->run_s > queue->max_time_s))
        return 1;
    double lost_s = policy_restart_s(&plan->policy, queue->max_time_s);
    return 1 + lost_s * ceil((task->run_s - queue->max_time_s) / (queue->max_time_s - lost_s)) /
                   task->run_s;
}

static void budget_pools(const struct plan *plan, const struct result *result,
                         struct budget *budgets, size_t all)
{
    budgets[all].cpus = plan_cpus(plan);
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
    for (size_t q = 0; q < plan->queues.count; q++)
        for (size_t i = 0; i < plan->queues.items[q].hosts.count; i++)
            sharers[plan->queues.items[q].hosts.items[i]]++;
    for (size_t q = 0; q < plan->queues.count; q++) {
        const struct queue *queue = &plan->queues.items[q];
        for (size_t i = 0; i < queue->hosts.count; i++) {
            uint32_t at = queue->hosts.items[i];
            const struct host *host = &plan->hosts.items[at];
            double on_s =
                greater(host->to - host->from - result->down_s[at] - result->off_s[at], 0);
            double joules = or_else(power->idle_w[host->node], 0) * on_s +
                            plan->policy.off_w * result->off_s[at];
            budgets[queue->origin].cpus += host->cpus;
            budgets[queue->origin].busy_s += result->busy_s[at];
            budgets[queue->origin].joules += joules / sharers[at];
            budgets[all].cpus += host->cpus / sharers[at];
            budgets[all].busy_s += result->busy_s[at] / sharers[at];
        }
    }
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const struct task *task = &plan->tasks.items[i];
        const struct queue *queue = task_queue(plan, task);
        if (known(result->waits_s[i]))
            budgets[queue->origin].joules +=
                power->active_j[task->job] * stretch_of(plan, task, queue);
    }
    for (size_t i = 0; i < all; i++)
        budgets[all].joules += budgets[i].joules;
    free(sharers);
}

struct budget *budgets_of(const struct plan *plan, const struct result *result,
                          const struct power *power, size_t queues)
{
    struct budget *budgets = xcalloc(queues + 1, sizeof(*budgets));
    if (plan->hosts.count)
        budget_hosts(plan, result, power, budgets, queues);
    else
        budget_pools(plan, result, budgets, queues);
    return budgets;
}

struct budget *budgets_recorded(const struct plan *plan, const struct result *result,
                                const struct power *power)
{
    struct result past = *result;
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
    struct budget *budgets = budgets_of(plan, &past, power, plan->queues.count);
    free(past.busy_s);
    free(past.queue_busy_s);
    return budgets;
}
