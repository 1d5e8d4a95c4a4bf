/* What each partition has run and may run, for a predictor. */
#include "cluster/occupancy.h"
#include "model/energy/energy.h"
#include "model/forecast/predictor.h"

#include <stdio.h>

/* What is usual is the median of this many of the latest jobs. */
enum { USUAL_JOBS = 1001 };

/* A partition, while its jobs are being counted. */
struct tally {
    struct predictor_partition partition;
    const struct partition *described; /* by the cluster */
    double order;                      /* sorts it by cluster and name */
    struct fraction energy;
    double nominal_j; /* of that energy */
    size_t qos_lead;  /* of `usual_qos`, in the vote */
    name_id last_gpu_type;
    double limits[USUAL_JOBS], mems_per_cpu[USUAL_JOBS]; /* ring buffers */
};

void request_measures(const struct queue_request *request, double *measures)
{
    const double values[MEASURE_COUNT] = {request->cpus,
                                          request->nodes,
                                          request->gpus,
                                          request->timelimit_s,
                                          ratio(request->cpus, request->nodes),
                                          ratio(request->gpus, request->nodes),
                                          ratio(request->mem_bytes, request->nodes)};
    memcpy(measures, values, sizeof(values));
}

static struct tally *tally_new(const struct dataset *data, const struct job *job,
                               const struct queue_request *request)
{
    struct tally *tally = xcalloc(1, sizeof(*tally));
    struct predictor_partition *partition = &tally->partition;
    snprintf(partition->cluster, sizeof(partition->cluster), "%s",
             dataset_name(data, job->cluster));
    snprintf(partition->name, sizeof(partition->name), "%s", dataset_name(data, job->partition));
    partition->cluster_hash = request->cluster;
    partition->hash = request->partition;
    partition->timelimit_s = partition->mem_per_cpu = MISSING;
    for (int i = 0; i < MEASURE_COUNT; i++)
        partition->seen[i] = partition->allowed[i] = MISSING;
    tally->described = cluster_job_partition(cluster_of(data), job_index(data, job));
    tally->order = (double)job->cluster * (double)names_limit(&data->names) + job->partition;
    return tally;
}

static void tally_job(struct tally *tally, const struct dataset *data, const struct job *job,
                      const struct queue_request *request)
{
    struct predictor_partition *partition = &tally->partition;
    double measures[MEASURE_COUNT];
    request_measures(request, measures);
    for (int i = 0; i < MEASURE_COUNT; i++)
        partition->seen[i] = greater(partition->seen[i], measures[i]);
    tally->limits[(size_t)partition->jobs % USUAL_JOBS] = request->timelimit_s;
    tally->mems_per_cpu[(size_t)partition->jobs % USUAL_JOBS] =
        ratio(request->mem_bytes, request->cpus);
    partition->jobs++;
    partition->gpu_jobs += request->gpus > 0;
    partition->last_start = greater(partition->last_start, job_wait_known(job));
    /* The majority vote of Boyer and Moore. */
    partition->usual_qos = tally->qos_lead ? partition->usual_qos : request->qos;
    tally->qos_lead += partition->usual_qos == request->qos ? 1 : -1;
    const char *type = dataset_name(data, job->gpu_type);
    size_t used = strlen(partition->gpu_types);
    if (*type && job->gpu_type != tally->last_gpu_type &&
        !list_has(partition->gpu_types, ',', span_of(type)))
        snprintf(partition->gpu_types + used, sizeof(partition->gpu_types) - used, "%s%s",
                 used ? "," : "", type);
    tally->last_gpu_type = job->gpu_type;
}

/* Only what is stated of every node can rule a job out, so other sizes are left missing. */
static void add_node_sizes(struct predictor_partition *partition, const struct cluster *cluster,
                           const index_array *nodes)
{
    double *allowed = partition->allowed;
    union resources sum = {{0}}, most = {{0}};
    EACH (index, *nodes) {
        const struct node *node = &cluster->nodes.items[*index];
        union resources size = {{node->cpus, node->gpus, node->mem_bytes}};
        for (int r = 0; r < RESOURCE_NODES; r++) {
            size.of[r] = node->basis[r] == BASIS_STATED ? size.of[r] : INFINITY;
            most.of[r] = greater(most.of[r], size.of[r]);
        }
        resources_add(&sum, &size, 1);
    }
    if (!nodes->count || isinf(sum.cpus))
        return;
    allowed[MEASURE_NODES] = (double)nodes->count;
    allowed[MEASURE_CPUS] = sum.cpus;
    allowed[MEASURE_GPUS] = isinf(sum.gpus) ? MISSING : sum.gpus;
    for (int r = 0; r < RESOURCE_NODES; r++)
        allowed[MEASURE_NODE_CPUS + r] = isinf(most.of[r]) ? MISSING : most.of[r];
}

static struct predictor_partition finish_partition(struct tally *tally,
                                                   const struct cluster *cluster)
{
    struct predictor_partition *partition = &tally->partition;
    const struct site_partition *stated = tally->described->stated;
    size_t count = (size_t)lesser(partition->jobs, USUAL_JOBS);
    if (*stated->name) {
        partition->is_default = stated->is_default;
        partition->allowed[MEASURE_TIME] = stated->max_time_s;
        partition->timelimit_s = or_else(stated->default_time_s,
                                         lesser(stated->max_time_s, partition->seen[MEASURE_TIME]));
        partition->mem_per_cpu = stated->default_mem_per_cpu_bytes;
    }
    if (node_types_of(cluster->data))
        partition->node_types = node_types_of(cluster->data)[tally->described->original];
    if (*stated->nodes)
        add_node_sizes(partition, cluster, &tally->described->nodes);
    if (!isfinite(partition->timelimit_s))
        partition->timelimit_s = percentile(tally->limits, sort_values(tally->limits, count), 0.5);
    if (!(partition->mem_per_cpu > 0))
        partition->mem_per_cpu =
            percentile(tally->mems_per_cpu, sort_values(tally->mems_per_cpu, count), 0.5);
    partition->joules_per_cpu_s = fraction_value(tally->energy);
    partition->nominal_factors =
        nominal_range(dataset_settings(cluster->data), 1,
                      tally->nominal_j > 0 ? tally->nominal_j / tally->energy.above : MISSING);
    return *partition;
}

/* What one user can have at once is bounded by limits that may not be stated, so it is taken from
 * what users did have. */
static void add_users_peaks(struct tally *const *tallies, size_t count,
                            const struct cluster *cluster, double moment)
{
    enum { WEEKS = 4 };
    struct occupancy occupancy;
    uint32_t week = cluster_week(cluster, moment);
    occupancy_init(&occupancy, cluster);
    for (size_t i = 0; i < count; i++)
        EACH (peak, occupancy.peaks)
            for (int r = 0;
                 peak->week + WEEKS >= week && peak->week <= week &&
                 peak->partition == tallies[i]->described->original && r < RESOURCE_COUNT;
                 r++)
                tallies[i]->partition.users_peak.of[r] =
                    greater(tallies[i]->partition.users_peak.of[r], peak->most.of[r]);
    occupancy_release(&occupancy);
}

void predictor_add_partitions(struct predictor *predictor, const struct dataset *data)
{
    const struct job_energy *energies = energy_of(data);
    struct numbering partitions = {0}, users = {0}, accounts = {0}, qos = {0};
    ARRAY(struct tally *) tallies = {0};
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        if (!job_ran(job) || !(job_wait_known(job) < predictor->info.moment))
            continue;
        struct queue_request request = queue_request_of(data, job);
        uint32_t at = numbering_add(&partitions, key_pair(job->cluster, job->partition));
        uint32_t user = numbering_add(&users, job->user);
        if (at >= tallies.count)
            PUSH(tallies, tally_new(data, job, &request));
        if (user >= predictor->users.count)
            PUSH(predictor->users, (struct predictor_user){request.user, 0});
        predictor->users.items[user].last_account = request.account;
        if (numbering_add(&accounts, job->account) == predictor->accounts.count)
            PUSH(predictor->accounts, request.account);
        if (numbering_add(&qos, job->qos) == predictor->qos.count)
            PUSH(predictor->qos, request.qos);
        tally_job(tallies.items[at], data, job, &request);
        if (!(job_ending_known(job) < predictor->info.moment))
            continue;
        fraction_add(&tallies.items[at]->energy, energies[i].joules, job->cpu_alloc_s);
        tallies.items[at]->nominal_j += energy_is_nominal(&energies[i]) ? energies[i].joules : 0;
    }
    if (dataset_has(data, HAS(USER) | HAS(START) | HAS(ELAPSED)))
        add_users_peaks(tallies.items, tallies.count, cluster_of(data), predictor->info.moment);
    double *keys = xmalloc(tallies.count, sizeof(*keys));
    for (size_t i = 0; i < tallies.count; i++)
        keys[i] = tallies.items[i]->order;
    uint32_t *order = order_by(keys, tallies.count);
    for (size_t i = 0; i < tallies.count; i++) {
        PUSH(predictor->partitions, finish_partition(tallies.items[order[i]], cluster_of(data)));
        free(tallies.items[order[i]]);
    }
    free(order);
    free(keys);
    free(tallies.items);
    numbering_release(&partitions);
    numbering_release(&users);
    numbering_release(&accounts);
    numbering_release(&qos);
}
