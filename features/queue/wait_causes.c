/* A wait is cut into equal slices, and each is judged by the state of the machine at its middle. */
#include "features/queue/wait_causes.h"

#include "cluster/occupancy.h"

enum { MOST_SLICES = 48, SLICE_BUDGET = 1000000, MOST_BLOCKED = 8 };
/* A shorter wait beside free nodes is only the scheduler's own cycle. */
#define LASTING_WAIT_S (10 * MINUTE_S)

struct wait_causes {
    uint32_t *first_slice; /* of each job, and one more */
    uint8_t *causes;       /* of each slice */
};

/* A partition's longest-waiting jobs that were seen not to fit, and that will start. Backfill
 * reserves resources for such jobs. */
struct blocked_jobs {
    uint32_t jobs[MOST_BLOCKED];
    size_t count;
};

/* The last answer for one request, which holds until a job starts or ends, or a minute is over. */
struct cached_room {
    size_t events;
    double minute, limit_s;
    enum room room;
};

struct judge {
    struct occupancy occupancy;
    const struct job *jobs;
    uint8_t *reasons;             /* by name: the cause that a Reason names */
    struct blocked_jobs *blocked; /* by partition */
    struct cached_room *rooms;    /* by request */
};

static enum wait_cause cause_named(const char *reason)
{
    if (patterns_match("ReqNodeNotAvail*,Reservation*,Resv*,PartitionDown,PartitionInactive,"
                       "NodeDown,Nodes required*",
                       reason))
        return CAUSE_OUTAGE;
    return reason_names_limit(reason) || patterns_match("Licenses,Partition*Limit", reason)
               ? CAUSE_LIMIT
               : CAUSE_UNKNOWN;
}

static enum room room_for(struct judge *judge, size_t job)
{
    struct occupancy *occupancy = &judge->occupancy;
    struct cached_room *cached = &judge->rooms[occupancy->set->request_of_job[job]];
    double minute = floor(occupancy->now / MINUTE_S) + 1;
    double limit_s = occupancy->reservations.count ? job_limit_s(occupancy->cluster, job) : 0;
    if (cached->events != occupancy->applied || cached->minute != minute ||
        cached->limit_s != limit_s)
        *cached = (struct cached_room){occupancy->applied, minute, limit_s,
                                       occupancy_room(occupancy, job)};
    return cached->room;
}

/* Those of the job's partition, without any that have started. */
static struct blocked_jobs *blocked_beside(struct judge *judge, size_t job)
{
    struct blocked_jobs *blocked =
        &judge->blocked[occupancy_request(&judge->occupancy, job)->partition];
    for (size_t i = blocked->count; i--;)
        if (judge->jobs[blocked->jobs[i]].start <= judge->occupancy.now)
            blocked->jobs[i] = blocked->jobs[--blocked->count];
    return blocked;
}

static void note_blocked(struct judge *judge, size_t job)
{
    const struct job *jobs = judge->jobs;
    struct blocked_jobs *blocked = blocked_beside(judge, job);
    size_t newest = 0;
    for (size_t i = 0; i < blocked->count; i++) {
        if (blocked->jobs[i] == job)
            return;
        if (job_ready(&jobs[blocked->jobs[i]]) > job_ready(&jobs[blocked->jobs[newest]]))
            newest = i;
    }
    if (blocked->count < MOST_BLOCKED)
        blocked->jobs[blocked->count++] = (uint32_t)job;
    else if (job_ready(&jobs[job]) < job_ready(&jobs[blocked->jobs[newest]]))
        blocked->jobs[newest] = (uint32_t)job;
}

/* Whether the free resources were reserved for an earlier job: one that still did not fit, started
 * no later than this one, and needed them before this one's time limit would have run out. Later
 * jobs do not count, since a job that waits for a dependency would always find one. */
static bool room_is_reserved(struct judge *judge, size_t index)
{
    const struct job *job = &judge->jobs[index];
    const struct blocked_jobs *blocked = blocked_beside(judge, index);
    double until = judge->occupancy.now + or_else(job->timelimit_s, INFINITY);
    for (size_t i = 0; i < blocked->count; i++) {
        const struct job *earlier = &judge->jobs[blocked->jobs[i]];
        if (job_ready(earlier) > job_ready(job) || earlier->start > job_dequeued(job) ||
            earlier->start >= until)
            continue;
        enum room room = room_for(judge, blocked->jobs[i]);
        if (room == ROOM_FULL || room == ROOM_NO_FIT)
            return true;
    }
    return false;
}

/* Slurm's Reason says that a limit bound the job at some time, but not when. It is taken to bind
 * while starting the job would take its user past their weekly peak of something that they hold. */
static bool named_limit_binds(struct occupancy *occupancy, size_t job)
{
    static const enum resource limited[] = {RESOURCE_CPUS, RESOURCE_GPUS, RESOURCE_JOBS};
    uint32_t at = occupancy_weekly_peak(occupancy, job);
    const struct weekly_peak *peak = &occupancy->peaks.items[at];
    for (const enum resource *r = limited; r < limited + COUNT_OF(limited); r++)
        if (occupancy->totals.by_user[peak->user].of[*r] > 0 &&
            occupancy_request(occupancy, job)->amount.of[*r] <= peak->most.of[*r] &&
            occupancy_exceeds_peak(occupancy, job, at, *r))
            return true;
    return false;
}

static enum wait_cause judge_slice(struct judge *judge, size_t index)
{
    struct occupancy *occupancy = &judge->occupancy;
    const struct partition *partition = cluster_job_partition(occupancy->cluster, index);
    const struct job *job = &judge->jobs[index];
    enum wait_cause named = judge->reasons[job->reason];
    enum basis limit = job->user ? occupancy_binding_limit(occupancy, index) : BASIS_UNKNOWN;
    if (limit == BASIS_STATED ||
        (named == CAUSE_LIMIT && job->user && named_limit_binds(occupancy, index)))
        return CAUSE_LIMIT;
    enum room room = room_for(judge, index);
    if (room == ROOM_DOWN)
        return CAUSE_OUTAGE;
    if (room == ROOM_FULL || room == ROOM_NO_FIT) {
        if (job_ran(job))
            note_blocked(judge, index);
        return room == ROOM_FULL ? CAUSE_FULL : CAUSE_NO_FIT;
    }
    if (named != CAUSE_UNKNOWN || room == ROOM_UNKNOWN)
        return named;
    bool lasting = job_dequeued(job) - job_ready(job) >= LASTING_WAIT_S;
    if (partition_is_closed(occupancy->cluster, partition, occupancy->now) ||
        (lasting && occupancy->jobs_in_cluster[partition->cluster] == 0))
        return CAUSE_OUTAGE;
    if (lasting && limit == BASIS_INFERRED)
        return CAUSE_LIMIT;
    return room_is_reserved(judge, index) ? CAUSE_NO_FIT : CAUSE_UNKNOWN;
}

/* Slices of ten minutes, or longer where that would make too many. */
static size_t cut_slices(const struct dataset *data, uint32_t *first_slice)
{
    double all_s = 0;
    uint32_t count = 0;
    for (size_t i = 0; i < data->count; i++)
        all_s += greater(job_dequeued(&data->jobs[i]) - job_ready(&data->jobs[i]), 0);
    double slice_s = greater(all_s / SLICE_BUDGET, 10 * MINUTE_S);
    for (size_t i = 0; i < data->count; i++) {
        double queued_s = greater(job_dequeued(&data->jobs[i]) - job_ready(&data->jobs[i]), 0);
        first_slice[i] = count;
        count += (uint32_t)lesser(ceil(queued_s / slice_s), MOST_SLICES);
    }
    return first_slice[data->count] = count;
}

static void *find_causes(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct wait_causes *result = xmalloc(1, sizeof(*result));
    struct judge *judge = &(struct judge){.jobs = data->jobs};
    uint32_t *first = result->first_slice = xmalloc(data->count + 1, sizeof(uint32_t));
    size_t count = cut_slices(data, first);
    double *middles = xcalloc(count, sizeof(*middles));
    uint32_t *owners = xcalloc(count, sizeof(*owners));
    judge->reasons = xcalloc(names_limit(&data->names), 1);
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        if (!judge->reasons[job->reason])
            judge->reasons[job->reason] = (uint8_t)cause_named(dataset_name(data, job->reason));
        for (uint32_t slice = first[i]; slice < first[i + 1]; slice++) {
            middles[slice] = job_ready(job) + (job_dequeued(job) - job_ready(job)) *
                                                  (slice - first[i] + 0.5) /
                                                  (first[i + 1] - first[i]);
            owners[slice] = (uint32_t)i;
        }
    }
    uint32_t *order = order_by(middles, count);
    result->causes = xmalloc(count, 1);
    /* Where the log has reasons, Slurm would have named any limit, so none is inferred. */
    const struct cluster *cluster =
        dataset_has(data, HAS(REASON)) ? cluster_of(data) : cluster_inferred(data);
    occupancy_init(&judge->occupancy, cluster);
    judge->blocked = xcalloc(cluster->partitions.count, sizeof(*judge->blocked));
    judge->rooms = xcalloc(judge->occupancy.set->requests.count, sizeof(*judge->rooms));
    for (size_t i = 0; i < count; i++) {
        occupancy_advance(&judge->occupancy, middles[order[i]]);
        result->causes[order[i]] = (uint8_t)judge_slice(judge, owners[order[i]]);
    }
    occupancy_release(&judge->occupancy);
    free(judge->blocked);
    free(judge->rooms);
    free(judge->reasons);
    free(order);
    free(owners);
    free(middles);
    return result;
}

static void free_causes(void *result)
{
    struct wait_causes *causes = result;
    free(causes->first_slice);
    free(causes->causes);
    free(causes);
}

const struct wait_causes *wait_causes_of(const struct dataset *data)
{
    static const struct derivation derivation = {find_causes, free_causes};
    return dataset_derived(data, &derivation, 0, NULL);
}

void wait_causes_add(const struct wait_causes *causes, const struct dataset *data,
                     const struct job *job, double from, double to, double seconds[CAUSE_COUNT])
{
    const uint32_t *first = &causes->first_slice[job_index(data, job)];
    double ready = job_ready(job), slice_s = ratio(job_dequeued(job) - ready, first[1] - first[0]);
    if (!known(job_dequeued(job)) || !known(ready))
        return;
    /* One that left the queue with no eligible time, in a log that has them, was held throughout.
     */
    bool never_eligible =
        !job_ran(job) && !known(job->eligible) && dataset_has(data, HAS(ELIGIBLE));
    if (known(job->submit))
        seconds[CAUSE_HELD] += overlap(
            job->submit, never_eligible ? job->stop : lesser(ready, job_dequeued(job)), from, to);
    for (uint32_t i = 0; !never_eligible && i < first[1] - first[0]; i++)
        seconds[causes->causes[first[0] + i]] +=
            overlap(ready + i * slice_s, ready + (i + 1) * slice_s, from, to);
}
