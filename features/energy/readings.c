#include "features/energy/readings.h"

#include "cluster/events.h"
#include "features/gpu/gpu.h"

/* What a suspended job counts for: next to nothing beside a running one, but all of a node that has
 * no other. */
#define SUSPENDED_W 1e-6

const char *energy_source_name(enum energy_source source)
{
    static const char *const names[] = {"",        "metered",   "shared", "reported",
                                        "partial", "estimated", "meter"};
    return names[source];
}

static double gpu_busy_share(const struct gpu_uses *gpus, size_t job)
{
    const struct gpu_use *use = gpu_use_at(gpus, job);
    return use && !use->caveat ? use->util : MISSING;
}

static double cpu_busy_share(const struct job *job)
{
    double use = job_cpu_time_is_whole(job) ? job_cpu_eff(job) : MISSING;
    return use > 1 ? 1 : use;
}

/* A job with no measure of its use is taken to be as busy as the others. */
static void describe_jobs(const struct cluster *cluster, struct node_use *uses)
{
    const struct dataset *data = cluster->data;
    const struct settings *settings = dataset_settings(data);
    const struct gpu_uses *gpus = gpu_uses_of(data);
    struct fraction usual_cpu = {0}, usual_gpu = {0};
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        fraction_add(&usual_cpu, cpu_busy_share(job) * job->cpu_alloc_s, job->cpu_alloc_s);
        if (job->gpus > 0)
            fraction_add(&usual_gpu, gpu_busy_share(gpus, i) * job->elapsed_s, job->elapsed_s);
    }
    double cpu = or_else(fraction_value(usual_cpu), 1), gpu = or_else(fraction_value(usual_gpu), 1);
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        double nodes = (double)cluster_job_nodes(cluster, i).count;
        uses[i] = (struct node_use){.share = MISSING};
        if (!job_is_placed(job) || nodes == 0)
            continue;
        double cores = or_else(job->cpus, 1) * job_cores_per_cpu(cluster, i) / nodes;
        double cards = job_cards(gpus, job, i) / nodes;
        cores *= job_unpaused_share(job);
        cards *= job_unpaused_share(job);
        uses[i].held_w = greater(cores * settings->core_w + cards * settings->gpu_w, 1e-3);
        uses[i].cores = cores * or_else(cpu_busy_share(job), cpu);
        uses[i].cards = cards > 0 ? cards * or_else(gpu_busy_share(gpus, i), gpu) : 0;
        uses[i].node_s = (job->stop - job->start) * nodes;
        uses[i].share = uses[i].node_s == 0;
    }
}

/* A job's part of a node is the watts that it holds, times the integral over its run of 1 / (the
 * watts that all jobs hold). So one running integral serves every job; and likewise for the load.
 */
static void share_node(const struct dataset *data, const job_events *events, struct node_use *uses)
{
    struct running {
        double held_w, per_watt_s;
        struct node_load load, load_s;
        long jobs;
    } node = {0};
    EACH (event, *events) {
        struct node_use *use = &uses[event->job];
        double weight = -event->sign / use->node_s;
        double taken_w =
            (double)event->running * use->held_w +
            (data->has_pauses && data->jobs[event->job].pauses ? event->sign * SUSPENDED_W : 0);
        if (node.jobs) {
            double passed_s = event->time - event[-1].time;
            node.per_watt_s += passed_s / node.held_w;
            node.load_s.cores += passed_s * node.load.cores;
            node.load_s.cards += passed_s * node.load.cards;
        }
        use->share -= taken_w / use->node_s * node.per_watt_s;
        use->load.cores += weight * node.load_s.cores;
        use->load.cards += weight * node.load_s.cards;
        node.held_w += taken_w;
        node.load.cores += (double)event->running * use->cores;
        node.load.cards += (double)event->running * use->cards;
        node.jobs += event->sign;
        if (!node.jobs)
            node = (struct running){0};
    }
}

struct node_use *node_uses_of(const struct dataset *data)
{
    const struct cluster *cluster = cluster_of(data);
    struct node_use *uses = xmalloc(data->count, sizeof(*uses));
    job_events events = {0};
    describe_jobs(cluster, uses);
    EACH (node, cluster->nodes) {
        job_events_with_pauses(data, node->jobs, &events);
        share_node(data, &events, uses);
    }
    free(events.items);
    return uses;
}

static struct job_energy from_reading(const struct job *job, double share)
{
    struct job_energy energy = {
        .joules = MISSING, .share = (float)share, .set_aside = job->energy_impossible};
    if (!known(job->energy_read_j) || energy.set_aside)
        return energy;
    bool alone = share > 1 - 1e-6;
    energy.joules = job->energy_read_j * (alone ? 1 : or_else(share, 1));
    energy.source = job->energy_partial ? ENERGY_PARTIAL
                    : !known(share)     ? ENERGY_REPORTED
                    : alone             ? ENERGY_METERED
                                        : ENERGY_SHARED;
    return energy;
}

struct job_energy *energy_readings(const struct dataset *data, const struct node_use *uses)
{
    struct job_energy *energies = xmalloc(data->count, sizeof(*energies));
    for (size_t i = 0; i < data->count; i++)
        energies[i] = from_reading(&data->jobs[i], uses[i].share);
    return energies;
}

static void *compute_readings(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct node_use *uses = node_uses_of(data);
    struct job_energy *energies = energy_readings(data, uses);
    free(uses);
    return energies;
}

const struct job_energy *energy_readings_of(const struct dataset *data)
{
    static const struct derivation derivation = {compute_readings, free};
    return dataset_derived(data, &derivation, 0, NULL);
}
