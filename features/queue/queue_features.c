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
    double work_ahead_s;   /* the likely work that is ahead in priority, over the CPUs */
    double start_s;        /* the simulated start: see simulated_start_s */
    double backfill_gap_s; /* from the end of its time limit until the job that is first in line
                              fits */
};

/* About the CPUs of the job that has waited longest: those of the class with the oldest jobs. */
static double first_in_line_cpus(const struct cpu_contention *contention, double now)
{
    double oldest_s = 0, cpus = 0;
    for (int size = 0; size < SIZE_CLASSES; size++) {
        for (int length = 0; length < LENGTH_CLASSES; length++) {
            if (!(contention->classes[size][length].queued > 0))
                continue;
            double age_s = mean_age(now, contention->classes[size][length].arrival_sum,
                                    contention->classes[size][length].queued);
            cpus = age_s >= oldest_s ? ldexp(1, size) : cpus;
            oldest_s = greater(oldest_s, age_s);
        }
    }
    return cpus;
}

/* When a scheduler with backfill would start the job if every job ran as long as its peers: at once
 * if it fits and delays nobody, and otherwise once the jobs that are ahead have their CPUs. */
static double simulated_start_s(const struct cpu_contention *contention,
                                const struct peer_group *group, const struct queue_entry *job,
                                const struct standing *in)
{
    double lacking = job->likely_cpus - free_cpus(group);
    if (lacking <= 0 && !(in->backfill_gap_s < 0))
        return 0;
    return greater(time_to_free(&contention->likely, job->time,
                                lesser(lacking + in->cpus_ahead, group->running.cpus)),
                   in->work_ahead_s);
}

/* What the jobs for the same nodes hold and wait for, with this one, as a share of those nodes, in
 * the resource of which that is greatest. */
static double demand_for_nodes(const struct peer_group *group, const struct queue_request *request,
                               const struct queue_entry *job)
{
    double cpus =
        ratio(group->running.cpus + group->likely_cpus + job->likely_cpus, request->fit.cpus);
    double gpus =
        ratio(group->running.gpus + group->queued.gpus + job->totals.gpus, request->fit.gpus);
    double memory =
        ratio(group->running.mem_bytes + group->queued.mem_bytes + job->totals.mem_bytes,
              request->fit.mem_bytes);
    return greater(greater(cpus, memory), job->totals.gpus > 0 ? gpus : MISSING);
}

/* How long a group takes to start its queue and one more job, if it keeps as many running as now.
 */
static double turn_s(const struct peer_group *group, const struct queue_entry *job)
{
    return (group->queued.jobs + 1) * job->likely_s / greater(group->running.jobs, 1);
}

/* ln(1 + value) of the median of the latest jobs of the nearest peer group that has any. */
#define NEAREST_MEDIAN(member, count)                                                           \
    or_else(recent_median(&peers[PEERS_SAME_REQUEST]->member, count),                           \
            or_else(request->name ? recent_median(&peers[PEERS_NAME]->member, count) : MISSING, \
                    or_else(recent_median(&peers[PEERS_USER]->member, count),                   \
                            recent_median(&peers[PEERS_SIZE]->member, count))))

/* What the job's peers suggest of its ending, each as ln(1 + value) or missing. */
struct likely_ending {
    double watts, elapsed_s, joules;
};

/* A user's other requests tell of the power, but their energy is that of another size and length.
 */
static struct likely_ending likely_ending_of(const struct queue_request *request,
                                             const struct peer_group *const *peers)
{
    struct likely_ending likely = {NEAREST_MEDIAN(watts, RECENT_VALUES),
                                   lesser(NEAREST_MEDIAN(elapsed, 5), log1p(request->timelimit_s)),
                                   MISSING};
    likely.joules =
        or_else(recent_median(&peers[PEERS_SAME_REQUEST]->energy, 5),
                or_else(recent_median(&peers[PEERS_SIZE]->energy, RECENT_VALUES),
                        likely.watts + likely.elapsed_s + log(or_else(request->nodes, 1))));
    return likely;
}

static struct standing standing_in(const struct queue_state *queue, const struct peer_group *group,
                                   const struct queue_entry *job)
{
    struct standing in = {.fits_by_limits_s = MISSING,
                          .fits_likely_s = MISSING,
                          .all_fit_s = MISSING,
                          .start_s = MISSING,
                          .backfill_gap_s = MISSING};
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
    for (int at = job->priority_class; at; at -= at & -at) {
        in.cpus_ahead += contention->cpus_by_priority[at];
        in.work_ahead_s += contention->work_by_priority[at];
    }
    in.work_ahead_s /= greater(group->running.cpus + free_cpus(group), job->likely_cpus);
    double lacking = job->likely_cpus - free_cpus(group);
    in.fits_by_limits_s = time_to_free(&contention->by_limit, job->time, lacking);
    in.fits_likely_s = time_to_free(&contention->likely, job->time, lacking);
    in.all_fit_s = time_to_free(&contention->by_limit, job->time, lacking + group->likely_cpus);
    double first_cpus = first_in_line_cpus(contention, job->time);
    in.backfill_gap_s =
        first_cpus > free_cpus(group)
            ? time_to_free(&contention->by_limit, job->time, first_cpus - free_cpus(group)) -
                  job->timelimit_s
            : MISSING;
    in.start_s = simulated_start_s(contention, group, job, &in);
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
    struct likely_ending likely = likely_ending_of(request, peers);
    bool in_burst = continues_burst(peers[PEERS_SAME_REQUEST], now);
#define FEATURE(name, label, unit, group, known_at, traits, needs, from_job, from_queue) \
    values[FEATURE_##name] = (float)(from_queue);
#include "features/features.def"
}
