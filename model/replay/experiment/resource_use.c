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
        EACH_ATTEMPT (attempt, workload, job) {
            struct index_list nodes = cluster_job_nodes(cluster, attempt);
            double idle_w = 0;
            for (size_t k = 0; k < nodes.count; k++)
                idle_w += baseline->idle_w[nodes.items[k]] * energies[attempt].share;
            if (!nodes.count && members->count)
                idle_w = ratio(baseline->idle_w[members->items[0]] * request->amount.cpus,
                               cluster->nodes.items[members->items[0]].cpus);
            baseline->active_j[job->recorded] +=
                greater(energies[attempt].joules -
                            or_else(idle_w, 0) * job_run_s(&data->jobs[attempt]),
                        0) *
                job_part_within(&data->jobs[attempt], workload->period.from, workload->period.to);
        }
    }
}

void energy_baseline_release(struct energy_baseline *baseline)
{
    free(baseline->idle_w);
    free(baseline->active_j);
}

/* A job draws the power that it did, for as long as it now runs: longer if it must restart. */
static double active_joules(const struct workload *workload, const struct cluster *cluster,
                            const struct energy_baseline *baseline, const struct sim_job *job,
                            double ran_s)
{
    double recorded_s = 0;
    EACH_ATTEMPT (attempt, workload, job)
        recorded_s += job_run_s(&cluster->data->jobs[attempt]);
    return baseline->active_j[job->recorded] * or_else(ratio(ran_s, recorded_s), 1);
}

static void add_pools(struct resource_use *use, const struct cluster *cluster,
                      const struct evaluation *result)
{
    struct resource_use *all = &use[cluster->used_partitions];
    *all = (struct resource_use){cluster_cpus(cluster), .joules = MISSING};
    EACH (partition, cluster->partitions) {
        const uint32_t *pools = partition->pools;

        use[partition->original] = (struct resource_use){
            partition_cpus(cluster, partition),
            result
                ->busy_s[pools[pools[POOL_PARTITION] == NO_INDEX ? POOL_CLUSTER : POOL_PARTITION]],
            .joules = MISSING};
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
            own->joules +=
                ((node->idle_w > 0 ? node->idle_w : or_else(baseline->idle_w[node->original], 0)) *
                     on_s +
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
    struct resource_use *all = &use[cluster->used_partitions];
    EACH (job, workload->jobs) {
        size_t at = (size_t)(job - workload->jobs.items);
        const struct job_request *request = sim_job_request(workload, job);
        struct resource_use *own = &use[cluster->partitions.items[request->partition].original];
        if (result->lost_s[at] > 0)
            own->lost_s += request->amount.cpus * result->lost_s[at] *
                           job_part_within(&cluster->data->jobs[job->recorded],
                                           workload->period.from, workload->period.to);
        if (cluster->on_nodes && baseline && known(result->waits_s[at]))
            own->joules += active_joules(workload, cluster, baseline, job, result->ran_s[at]);
    }
    for (size_t i = 0; result->boot_waits_s && i < cluster->partitions.count; i++)
        use[cluster->partitions.items[i].original].boot_wait_s += result->boot_waits_s[i];
    for (size_t i = 0; i < cluster->used_partitions; i++) {
        all->boot_wait_s += use[i].boot_wait_s;
        all->joules += use[i].joules;
        all->lost_s += use[i].lost_s;
    }
    return use;
}

/* Adds the CPU time of one recorded attempt. */
static void add_recorded(struct evaluation *past, const struct workload *workload,
                         const struct cluster *cluster, uint32_t attempt)
{
    const struct request_set *set = request_set_of(cluster);
    const struct job_request *request = &set->requests.items[set->request_of_job[attempt]];
    const struct partition *partition = &cluster->partitions.items[request->partition];
    const struct job *job = &cluster->data->jobs[attempt];
    double busy_s = request->amount.cpus * overlap(job->start, job->start + job_run_s(job),
                                                   workload->period.from, workload->period.to);
    past->partition_busy_s[request->partition] += busy_s;
    for (int kind = POOL_CLUSTER; kind <= POOL_PARTITION; kind++)
        if (partition->pools[kind] != NO_INDEX)
            past->busy_s[partition->pools[kind]] += busy_s;
    struct index_list nodes = cluster_job_nodes(cluster, attempt);
    nodes = nodes.count ? nodes : INDEX_LIST(partition->nodes);
    for (size_t k = 0; k < nodes.count && cluster->on_nodes; k++)
        past->busy_s[nodes.items[k]] += busy_s / (double)nodes.count;
}

struct resource_use *recorded_use(const struct workload *workload, const struct cluster *cluster)
{
    struct evaluation past = {
        .lost_s = xcalloc(workload->jobs.count, sizeof(float)),
        .busy_s = xcalloc(cluster->nodes.count + cluster->pools.count, sizeof(double)),
        .partition_busy_s = xcalloc(cluster->partitions.count, sizeof(double))};
    EACH (job, workload->jobs) {
        EACH_ATTEMPT (attempt, workload, job) {
            const struct job *recorded = &cluster->data->jobs[attempt];
            add_recorded(&past, workload, cluster, attempt);
            if (recorded->state == STATE_PREEMPTED ||
                workload->relations->next_attempt[attempt] != NO_INDEX)
                past.lost_s[job - workload->jobs.items] += (float)job_run_s(recorded);
        }
    }
    struct resource_use *use = simulated_use(workload, cluster, &past, NULL);
    evaluation_release(&past);
    return use;
}
