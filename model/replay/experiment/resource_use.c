#include "model/replay/experiment/resource_use.h"

#include "cluster/capacity.h"
#include "model/energy/energy.h"

void energy_baseline_init(struct energy_baseline *baseline, const struct workload *workload,
                          const struct cluster *cluster)
{
    const struct dataset *data = cluster->data;
    *baseline = (struct energy_baseline){xcalloc(cluster->nodes.count, sizeof(double)),
                                         xcalloc(data->count, sizeof(double))};
    if (!cluster->on_nodes)
        return;
    const struct job_energy *energies = energy_of(data);
    EACH (node, cluster->nodes)
        baseline->idle_w[node->original] = node_idle_w(data, node);
    EACH (job, workload->jobs) {
        const struct job_request *request = sim_job_request(workload, job);
        const index_array *members = &cluster->partitions.items[request->partition].nodes;
        struct index_list nodes = cluster_job_nodes(cluster, job->recorded);
        double idle_w = 0;
        for (size_t k = 0; k < nodes.count; k++)
            idle_w += baseline->idle_w[nodes.items[k]] * energies[job->recorded].share;
        if (!nodes.count && members->count)
            idle_w = ratio(baseline->idle_w[members->items[0]] * request->amount.cpus,
                           cluster->nodes.items[members->items[0]].cpus);
        baseline->active_j[job->recorded] =
            greater(energies[job->recorded].joules - or_else(idle_w, 0) * job->run_s, 0) *
            job_part_within(&data->jobs[job->recorded], workload->period.from, workload->period.to);
    }
}

void energy_baseline_release(struct energy_baseline *baseline)
{
    free(baseline->idle_w);
    free(baseline->active_j);
}

/* How many times its own run time a job runs, if a time limit makes it restart. */
static double restart_factor(const struct policy *policy, double run_s, double max_time_s)
{
    if (!(run_s > max_time_s))
        return 1;
    double lost_s = policy_restart_s(policy, max_time_s);
    return 1 + lost_s * ceil((run_s - max_time_s) / (max_time_s - lost_s)) / run_s;
}

static void add_pools(struct resource_use *use, const struct cluster *cluster,
                      const struct evaluation *result)
{
    struct resource_use *all = &use[cluster->used_partitions];
    *all = (struct resource_use){cluster_cpus(cluster), 0, MISSING};
    EACH (partition, cluster->partitions) {
        const uint32_t *pools = partition->pools;

        use[partition->original] = (struct resource_use){
            partition_cpus(cluster, partition),
            result
                ->busy_s[pools[pools[POOL_PARTITION] == NO_INDEX ? POOL_CLUSTER : POOL_PARTITION]],
            MISSING};
        all->busy_s += result->partition_busy_s[partition->original];
    }
}

/* A node in several partitions gives each an equal part of its idle power. One that is down draws
 * none. With no baseline, energy is left out. */
static void add_nodes(struct resource_use *use, const struct cluster *cluster,
                      const struct evaluation *result, struct interval period,
                      const struct energy_baseline *baseline)
{
    struct resource_use *all = &use[cluster->used_partitions];
    double *sharers = xcalloc(cluster->nodes.count, sizeof(*sharers));
    EACH (partition, cluster->partitions)
        EACH (at, partition->nodes)
            sharers[*at]++;
    EACH (partition, cluster->partitions) {
        struct resource_use *own = &use[partition->original];
        EACH (at, partition->nodes) {
            const struct node *node = &cluster->nodes.items[*at];
            double cpus = or_else(node->cpus, 0) * node_present_share(node, period);
            own->cpus += cpus;
            own->busy_s += result->busy_s[*at];
            all->cpus += cpus / sharers[*at];
            all->busy_s += result->busy_s[*at] / sharers[*at];
            if (!baseline)
                continue;
            struct interval present = node_present_within(node, period);
            double on_s =
                greater(present.to - present.from - result->down_s[*at] - result->off_s[*at], 0);
            own->joules += (or_else(baseline->idle_w[node->original], 0) * on_s +
                            cluster->policy.off_w * result->off_s[*at]) /
                           sharers[*at];
        }
    }

    free(sharers);
}

struct resource_use *simulated_use(const struct workload *workload, const struct cluster *cluster,
                                   const struct evaluation *result,
                                   const struct energy_baseline *baseline)
{
    struct resource_use *use = xcalloc(cluster->used_partitions + 1, sizeof(*use));
    if (cluster->on_nodes)
        add_nodes(use, cluster, result, workload->period, baseline);
    else
        add_pools(use, cluster, result);
    if (!cluster->on_nodes || !baseline)
        return use;
    EACH (job, workload->jobs) {
        const struct partition *partition =
            &cluster->partitions.items[sim_job_request(workload, job)->partition];
        if (known(result->waits_s[job - workload->jobs.items]))
            use[partition->original].joules +=
                baseline->active_j[job->recorded] *
                restart_factor(&cluster->policy, job->run_s, partition->max_time_s);
    }
    for (size_t i = 0; i < cluster->used_partitions; i++)
        use[cluster->used_partitions].joules += use[i].joules;
    return use;
}

struct resource_use *recorded_use(const struct workload *workload, const struct cluster *cluster)
{
    struct evaluation past = {
        .busy_s = xcalloc(cluster->nodes.count + cluster->pools.count, sizeof(double)),
        .partition_busy_s = xcalloc(cluster->partitions.count, sizeof(double))};
    EACH (job, workload->jobs) {
        const struct job_request *request = sim_job_request(workload, job);
        const struct partition *partition = &cluster->partitions.items[request->partition];
        double start = cluster->data->jobs[job->recorded].start;
        double busy_s = request->amount.cpus * overlap(start, start + job->run_s,
                                                       workload->period.from, workload->period.to);
        past.partition_busy_s[request->partition] += busy_s;
        for (int kind = POOL_CLUSTER; kind <= POOL_PARTITION; kind++)
            if (partition->pools[kind] != NO_INDEX)
                past.busy_s[partition->pools[kind]] += busy_s;
        struct index_list nodes = cluster_job_nodes(cluster, job->recorded);
        nodes = nodes.count ? nodes : INDEX_LIST(partition->nodes);
        for (size_t k = 0; k < nodes.count && cluster->on_nodes; k++)
            past.busy_s[nodes.items[k]] += busy_s / (double)nodes.count;
    }
    struct resource_use *use = simulated_use(workload, cluster, &past, NULL);
    evaluation_release(&past);
    return use;
}
