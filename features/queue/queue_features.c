/* Evaluates the queue's rows of features.def, and holds the functions that they call. */
#include "features/features.h"

static double code_of(const struct peer_group *group)
{
    return group->code == NO_INDEX ? MISSING : group->code;
}

/* Of queued jobs; 0 if there are none. */
static double mean_age(double now, double arrival_sum, double jobs)
{
    return or_else(round(now) - ratio(arrival_sum, jobs), 0);
}

/* Against the recent peak use, and not the size of the nodes: a forecast may use only the past,
 * and a user's peak also reflects their limits. */
static double free_cpus(const struct peer_group *group)
{
    return greater(group->peak_cpus[0], group->peak_cpus[1]) - group->running.cpus;
}

static double free_gpus(const struct peer_group *group)
{
    return greater(group->peak_gpus[0], group->peak_gpus[1]) - group->running.gpus;
}

static double backlog_s(const struct peer_group *group, const struct queue_entry *job)
{
    return ratio(group->likely_cpu_s,
                 greater(group->running.cpus + free_cpus(group), job->likely_cpus));
}

/* Seconds until running jobs have freed so many CPUs; the ring's whole span if they never do. */
static double time_to_free(const struct cpu_releases *releases, double now, double cpus)
{
    if (!(cpus > 0))
        return 0;
    int64_t step = (int64_t)greater(now / RELEASE_STEP_S, (double)releases->first_step);
    for (; step < releases->first_step + RELEASE_STEPS - RELEASE_BLOCK; step++) {
        size_t at = (size_t)step % RELEASE_STEPS;
        bool whole_block = at % RELEASE_BLOCK == 0 && releases->blocks[at / RELEASE_BLOCK] < cpus;
        cpus -= whole_block ? releases->blocks[at / RELEASE_BLOCK] : releases->steps[at];
        if (cpus <= 0)
            return (double)(step + 1) * RELEASE_STEP_S - now;
        step += whole_block ? RELEASE_BLOCK - 1 : 0;
    }
    return RELEASE_STEPS * RELEASE_STEP_S;
}

/* How a new job stands among the others of its cluster or partition. */
struct standing {
    double smaller_jobs, smaller_arrival_sum; /* queued, with no more CPUs and no longer a limit */
    double last_immediate_start;              /* of a job at least as large and long; or 0 */
    double cpus_ahead;                        /* queued with at least its priority */
    double fits_by_limits_s, fits_likely_s;   /* until enough CPUs are free for it */
    double all_fit_s;                         /* and for the whole queue too, by limits */
};

static struct standing standing_in(const struct queue_state *queue, const struct peer_group *group,
                                   const struct queue_entry *job)
{
    struct standing in = {
        .fits_by_limits_s = MISSING, .fits_likely_s = MISSING, .all_fit_s = MISSING};
    if (group->contention == NO_INDEX)
        return in;
    const struct cpu_contention *contention = &queue->contentions.items[group->contention];
    for (int size = 0; size <= job->size_class; size++) {
        for (int length = 0; length <= job->length_class; length++) {
            in.smaller_jobs += contention->classes[size][length].queued;
            in.smaller_arrival_sum += contention->classes[size][length].arrival_sum;
        }
    }
    for (int size = job->size_class; size < SIZE_CLASSES; size++)
        for (int length = job->length_class; length < LENGTH_CLASSES; length++)
            in.last_immediate_start = greater(
                in.last_immediate_start, contention->classes[size][length].last_immediate_start);
    for (int at = job->priority_class; at; at -= at & -at)
        in.cpus_ahead += contention->cpus_by_priority[at];
    double lacking = job->likely_cpus - free_cpus(group);
    in.fits_by_limits_s = time_to_free(&contention->by_limit, job->time, lacking);
    in.fits_likely_s = time_to_free(&contention->likely, job->time, lacking);
    in.all_fit_s = time_to_free(&contention->by_limit, job->time, lacking + group->likely_cpus);
    return in;
}

void features_from_queue(const struct queue_state *queue, const struct queue_request *request,
                         const struct zone *zone, float *values)
{
    const struct peer_group *peers[PEER_KINDS];
    for (int kind = 0; kind < PEER_KINDS; kind++)
        peers[kind] = queue_peers(queue, request, kind);
    struct queue_entry entry = queue_entry_for(request, peers);
    struct standing in_cluster = standing_in(queue, peers[PEERS_CLUSTER], &entry);
    struct standing in_partition = standing_in(queue, peers[PEERS_PARTITION], &entry);
    double now = request->time, local_days = zone_local(zone, now) / DAY_S;
    bool in_burst = continues_burst(peers[PEERS_SAME_REQUEST], now);
#define FEATURE(name, label, unit, group, known_at, traits, needs, from_job, from_queue) \
    values[FEATURE_##name] = (float)(from_queue);
#include "features/features.def"
}
