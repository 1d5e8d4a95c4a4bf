/* A wait is cut into equal slices, and each is judged by the state of the machine at its middle. */
#include "features/queue/wait_causes.h"

#include "cluster/occupancy.h"

enum { MOST_SLICES = 48, SLICE_BUDGET = 1000000, MOST_BLOCKED = 8 };

/* A shorter wait beside free nodes is only the scheduler's own cycle. */
#define LASTING_WAIT_S (10 * MINUTE_S)

struct verdict {
    uint32_t cause : 3, bottleneck : 29;
};

struct wait_causes {
    struct cluster cluster; /* the inferred one, whose arrays it borrows, with its soft caps on */
    uint32_t *first_slice;  /* of each job, and one more */
    struct verdict *slices;
    struct bottlenecks bottlenecks;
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
    const char *reservation; /* these two as in struct occupancy */
    enum pool_kind pool;
};

/* The jobs that started, by partition and then by when they became eligible. */
struct arrivals {
    size_t count;
    uint32_t *jobs;
    double *keys;            /* see arrival_key */
    uint32_t *prompt_before; /* how many before each started at once; and one more entry */
};

struct judge {
    struct occupancy occupancy;
    const struct job *jobs;
    struct bottlenecks *bottlenecks;
    struct verdict last; /* on the slice before the one in hand, if that is the same job's */
    uint8_t *reasons;    /* by name: the cause that a Reason names */
    struct blocked_jobs *blocked; /* by partition */
    struct blocked_jobs
        *stalled;        /* by partition: jobs of different users that wait for no known cause */
    bool *is_stalled;    /* by job: as of its latest slice */
    index_array *rivals; /* by partition: those that share its hardware and have no lower tier */
    struct cached_room *rooms; /* by request */
    struct arrivals arrivals;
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

static struct cached_room room_for(struct judge *judge, size_t job)
{
    struct occupancy *occupancy = &judge->occupancy;
    struct cached_room *cached = &judge->rooms[occupancy->set->request_of_job[job]];
    double minute = floor(occupancy->now / MINUTE_S) + 1;
    double limit_s = occupancy->reservations.count ? job_limit_s(occupancy->cluster, job) : 0;
    if (cached->events != occupancy->applied || cached->minute != minute ||
        cached->limit_s != limit_s) {
        enum room room = occupancy_room(occupancy, job);
        *cached = (struct cached_room){
            occupancy->applied,      minute, limit_s, room, occupancy->blocking_reservation,
            occupancy->blocking_pool};
    }
    return *cached;
}

/* Without any that have started. */
static struct blocked_jobs *blocked_in(struct judge *judge, uint32_t partition)
{
    struct blocked_jobs *blocked = &judge->blocked[partition];
    for (size_t i = blocked->count; i--;)
        if (judge->jobs[blocked->jobs[i]].start <= judge->occupancy.now)
            blocked->jobs[i] = blocked->jobs[--blocked->count];
    return blocked;
}

static void note_blocked(struct judge *judge, size_t job)
{
    const struct job *jobs = judge->jobs;
    struct blocked_jobs *blocked =
        blocked_in(judge, occupancy_request(&judge->occupancy, job)->partition);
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

/* The job for which the free resources were reserved, or NO_INDEX: one that still did not fit, and
 * needed them before this one's time limit would have run out. Unless its partition has a higher
 * tier, it must have started no later than this one. It must also have come first, unless this job
 * was last seen waiting for room: one that waits for a dependency would always find a later job. */
static uint32_t room_reserved_for(struct judge *judge, size_t index)
{
    const struct job *job = &judge->jobs[index];
    const struct partition *own = cluster_job_partition(judge->occupancy.cluster, index);
    double until = judge->occupancy.now + or_else(job->timelimit_s, INFINITY);
    bool lacked_room = judge->last.cause == CAUSE_FULL || judge->last.cause == CAUSE_NO_FIT;
    uint32_t first = NO_INDEX;
    EACH (rival, judge->rivals[own->original]) {
        const struct blocked_jobs *blocked = blocked_in(judge, *rival);
        bool outranks =
            judge->occupancy.cluster->partitions.items[*rival].policy.tier > own->policy.tier;
        for (size_t i = 0; i < blocked->count; i++) {
            const struct job *other = &judge->jobs[blocked->jobs[i]];
            bool came_first = (job_ready(other) <= job_ready(job) || lacked_room) &&
                              other->start <= job_dequeued(job);
            if (!(came_first || outranks) || other->start >= until)
                continue;
            enum room room = room_for(judge, blocked->jobs[i]).room;
            if (room != ROOM_FITS && room != ROOM_UNKNOWN) {
                first = blocked->jobs[i];
                until = other->start;
            }
        }
    }
    return first;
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

static double arrival_key(const struct judge *judge, size_t job, double time)
{
    return occupancy_request(&judge->occupancy, job)->partition * 2 * LAST_INSTANT + time;
}

static void list_arrivals(struct judge *judge)
{
    const index_array *started = &judge->occupancy.set->started;
    struct arrivals *arrivals = &judge->arrivals;
    double *keys = xmalloc(started->count, sizeof(*keys));
    for (size_t i = 0; i < started->count; i++)
        keys[i] = arrival_key(judge, started->items[i], job_ready(&judge->jobs[started->items[i]]));
    *arrivals = (struct arrivals){started->count, order_by(keys, started->count), keys,
                                  xcalloc(started->count + 1, sizeof(uint32_t))};
    for (size_t i = 0; i < started->count; i++) {
        uint32_t index = arrivals->jobs[i] = started->items[arrivals->jobs[i]];
        const struct job *job = &judge->jobs[index];
        keys[i] = arrival_key(judge, index, job_ready(job));
        arrivals->prompt_before[i + 1] =
            arrivals->prompt_before[i] + (job->start - job_ready(job) <= 2 * MINUTE_S);
    }
}

/* Whether what seemed free could be used, going by the partition's jobs that arrived within some
 * hours of now: most started at once, or one did that was no smaller and no shorter than this job,
 * and while it waited. */
static bool others_got_in(const struct judge *judge, size_t index)
{
    enum { HOURS_AROUND = 12, MOST_TRIED = 200 };
    const struct occupancy *occupancy = &judge->occupancy;
    const struct arrivals *arrivals = &judge->arrivals;
    const struct job *job = &judge->jobs[index];
    double now = arrival_key(judge, index, occupancy->now);
    size_t first = count_below(arrivals->keys, arrivals->count, now - HOURS_AROUND * HOUR_S),
           end = count_below(arrivals->keys, arrivals->count, now + HOURS_AROUND * HOUR_S);
    if (arrivals->prompt_before[end] - arrivals->prompt_before[first] > (end - first) / 2)
        return true;
    for (size_t i = first; i < end; i += (end - first) / MOST_TRIED + 1) {
        const struct job *other = &judge->jobs[arrivals->jobs[i]];
        bool overtook = arrivals->prompt_before[i + 1] > arrivals->prompt_before[i] &&
                        time_within(other->start, job_ready(job) + LASTING_WAIT_S,
                                    job_dequeued(job) - LASTING_WAIT_S) &&
                        !(other->timelimit_s < job->timelimit_s);
        for (int r = 0; r < RESOURCE_COUNT && overtook; r++)
            overtook = occupancy_request(occupancy, arrivals->jobs[i])->amount.of[r] >=
                       occupancy_request(occupancy, index)->amount.of[r];
        if (overtook)
            return true;
    }
    return false;
}

/* Notes that the job would have fitted and waits for no known cause, and returns whether another
 * user's does too. One user alone may have held their own jobs. */
static bool others_are_stalled(struct judge *judge, size_t index)
{
    const struct occupancy *occupancy = &judge->occupancy;
    struct blocked_jobs *stalled = &judge->stalled[occupancy_request(occupancy, index)->partition];
    uint32_t user = occupancy_association(occupancy, index)->counter;
    for (size_t i = stalled->count; i--;) {
        uint32_t other = stalled->jobs[i];
        if (!judge->is_stalled[other] || job_dequeued(&judge->jobs[other]) <= occupancy->now ||
            occupancy_association(occupancy, other)->counter == user)
            stalled->jobs[i] = stalled->jobs[--stalled->count];
    }
    bool any = stalled->count;
    judge->is_stalled[index] = true;
    if (stalled->count < MOST_BLOCKED)
        stalled->jobs[stalled->count++] = (uint32_t)index;
    /* With the limits stated, no hidden cause is looked for in the waits alone. */
    return any && occupancy->cluster->limits_basis != BASIS_STATED;
}

/* What the bottlenecks that need no more than a name are called. */
static const struct bottleneck
    nodes_down = {BOTTLENECK_OUTAGE, .subject = "nodes that were down", .detail = ""},
    nothing_ran = {BOTTLENECK_OUTAGE, .inferred = true, .subject = "downtimes",
                   .detail = "The whole cluster ran nothing, or was draining for such a stop."},
    unused_capacity = {BOTTLENECK_OUTAGE, .inferred = true, .subject = "capacity that stood unused",
                       .detail = "It seemed free while jobs waited: it was down, reserved, or "
                                 "running jobs that the log leaves out."},
    closed_hours = {BOTTLENECK_RESERVATION, .subject = "the hours in which it is closed",
                    .detail = ""},
    long_limits = {BOTTLENECK_TIME_LIMIT, .subject = "time limits that were too long",
                   .detail = "The jobs would have ended before the nodes were needed for another."},
    unexplained = {BOTTLENECK_UNKNOWN, .subject = "something that the log does not show",
                   .detail = ""};

static struct verdict verdict_named(struct judge *judge, size_t job, struct bottleneck bottleneck)
{
    bottleneck.partition = occupancy_request(&judge->occupancy, job)->partition;
    return (struct verdict){bottleneck.kind == BOTTLENECK_UNKNOWN      ? CAUSE_UNKNOWN
                            : bottleneck.kind == BOTTLENECK_TIME_LIMIT ? CAUSE_NO_FIT
                                                                       : CAUSE_OUTAGE,
                            bottleneck_named(judge->bottlenecks, bottleneck)};
}

static struct verdict verdict_on_limit(struct judge *judge, size_t job, struct binding limit,
                                       bool inferred)
{
    name_id reason = judge->jobs[job].reason;
    return (struct verdict){
        CAUSE_LIMIT, bottleneck_of_limit(
                         judge->bottlenecks, occupancy_request(&judge->occupancy, job)->partition,
                         limit, inferred, judge->reasons[reason] == CAUSE_LIMIT ? reason : 0)};
}

static struct verdict verdict_on_reserved_room(struct judge *judge, size_t job, uint32_t other)
{
    const struct occupancy *occupancy = &judge->occupancy;
    if (job_ran(&judge->jobs[job]) && known(judge->jobs[job].timelimit_s) &&
        job_ready(&judge->jobs[other]) <= job_ready(&judge->jobs[job]) &&
        occupancy->now + job_run_s(&judge->jobs[job]) <= judge->jobs[other].start)
        return verdict_named(judge, job, long_limits);
    return (struct verdict){
        CAUSE_NO_FIT,
        bottleneck_of_wide_job(judge->bottlenecks, occupancy_request(occupancy, job)->partition,
                               occupancy_request(occupancy, other)->amount.cpus,
                               job_ready(&judge->jobs[other]) > job_ready(&judge->jobs[job]))};
}

/* For a job that did not fit. */
static struct verdict verdict_on_room(struct judge *judge, size_t job, struct cached_room room)
{
    const struct occupancy *occupancy = &judge->occupancy;
    if (job_ran(&judge->jobs[job]))
        note_blocked(judge, job);
    if (room.room == ROOM_DOWN && room.reservation)
        return verdict_named(
            judge, job,
            (struct bottleneck){BOTTLENECK_RESERVATION, .subject = room.reservation,
                                .detail = "Its nodes were reserved, or soon would be."});
    if (room.room == ROOM_DOWN)
        return verdict_named(judge, job, nodes_down);
    return (struct verdict){
        room.room == ROOM_FULL ? CAUSE_FULL : CAUSE_NO_FIT,
        bottleneck_of_nodes(judge->bottlenecks, occupancy->set->request_of_job[job], room.pool)};
}

/* For a job that would have fitted, and that no source gives a cause for. `cap` is the inferred cap
 * that its user was at; its `most` is missing if there is none. */
static struct verdict infer_verdict(struct judge *judge, size_t index, struct binding cap)
{
    struct occupancy *occupancy = &judge->occupancy;
    const struct job *job = &judge->jobs[index];
    bool lasting = job_dequeued(job) - job_ready(job) >= LASTING_WAIT_S;
    /* Where the log has reasons, Slurm would have named any limit. */
    bool capped = lasting && known(cap.most) && !dataset_has(occupancy->cluster->data, HAS(REASON));
    if (lasting &&
        occupancy->jobs_in_cluster[cluster_job_partition(occupancy->cluster, index)->cluster] == 0)
        return verdict_named(judge, index, nothing_ran);
    if (capped && !cap.soft)
        return verdict_on_limit(judge, index, cap, true);
    uint32_t other = room_reserved_for(judge, index);
    if (other != NO_INDEX)
        return verdict_on_reserved_room(judge, index, other);
    if (lasting && occupancy_in_downtime(occupancy, index))
        return verdict_named(judge, index, nothing_ran);
    if (capped)
        return verdict_on_limit(judge, index, cap, true);
    bool unusable =
        lasting &&
        (others_are_stalled(judge, index) || occupancy_in_inferred_outage(occupancy, index)) &&
        !others_got_in(judge, index);
    return verdict_named(judge, index, unusable ? unused_capacity : unexplained);
}

static struct verdict judge_slice(struct judge *judge, size_t index)
{
    struct occupancy *occupancy = &judge->occupancy;
    const struct partition *partition = cluster_job_partition(occupancy->cluster, index);
    const struct job *job = &judge->jobs[index];
    enum wait_cause named = judge->reasons[job->reason];
    judge->is_stalled[index] = false;
    const struct binding only_named = {.most = MISSING};
    struct binding limit = only_named;
    if (job->user && occupancy_binding_limit(occupancy, index, &limit) == BASIS_STATED)
        return verdict_on_limit(judge, index, limit, false);
    /* Where the limits are stated, one that Reason names is known not to bind now, unless it is of
     * a kind that is not modelled. */
    bool unsure = occupancy->cluster->limits_basis != BASIS_STATED || limit.of_partition;
    if (named == CAUSE_LIMIT && unsure && job->user && named_limit_binds(occupancy, index))
        return verdict_on_limit(judge, index, limit.soft ? only_named : limit, false);
    struct cached_room room = room_for(judge, index);
    if (room.room != ROOM_FITS && room.room != ROOM_UNKNOWN)
        return verdict_on_room(judge, index, room);
    if (named == CAUSE_LIMIT && (unsure || room_reserved_for(judge, index) == NO_INDEX))
        return verdict_on_limit(judge, index, limit.soft ? only_named : limit, false);
    if (partition_is_closed(occupancy->cluster, partition, occupancy->now)) {
        struct bottleneck closed = closed_hours;
        closed.inferred = partition->hours_basis == BASIS_INFERRED;
        return verdict_named(judge, index, closed);
    }
    if (named == CAUSE_OUTAGE) {
        const char *reason = dataset_name(occupancy->cluster->data, job->reason);
        return verdict_named(
            judge, index,
            (struct bottleneck){
                patterns_match("Res*", reason) ? BOTTLENECK_RESERVATION : BOTTLENECK_OUTAGE,
                .subject = reason, .detail = "That was Slurm's reason.", .reason = job->reason});
    }
    return room.room == ROOM_UNKNOWN ? verdict_named(judge, index, unexplained)
                                     : infer_verdict(judge, index, limit);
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
    struct wait_causes *result = xcalloc(1, sizeof(*result));
    struct judge *judge = &(struct judge){.jobs = data->jobs, .bottlenecks = &result->bottlenecks};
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
    result->slices = xmalloc(count, sizeof(*result->slices));
    result->cluster = *cluster_inferred(data);
    result->cluster.policy.soft_caps = 1;
    const struct cluster *cluster = result->bottlenecks.cluster = &result->cluster;
    occupancy_init(&judge->occupancy, cluster);
    judge->blocked = xcalloc(cluster->partitions.count, sizeof(*judge->blocked));
    judge->stalled = xcalloc(cluster->partitions.count, sizeof(*judge->stalled));
    judge->is_stalled = xcalloc(data->count, sizeof(bool));
    judge->rivals = xcalloc(cluster->partitions.count, sizeof(*judge->rivals));
    EACH (partition, cluster->partitions)
        EACH (other, cluster->partitions)
            if (other == partition || (other->original < cluster->used_partitions &&
                                       other->policy.tier >= partition->policy.tier &&
                                       partitions_overlap(cluster, partition, other)))
                PUSH(judge->rivals[partition->original], other->original);
    judge->rooms = xcalloc(judge->occupancy.set->requests.count, sizeof(*judge->rooms));
    list_arrivals(judge);
    for (size_t i = 0; i < count; i++) {
        occupancy_advance(&judge->occupancy, middles[order[i]]);
        judge->last =
            order[i] > first[owners[order[i]]] ? result->slices[order[i] - 1] : (struct verdict){0};
        result->slices[order[i]] = judge_slice(judge, owners[order[i]]);
    }
    bottlenecks_finish(&result->bottlenecks);
    occupancy_release(&judge->occupancy);
    EACH (partition, cluster->partitions)
        free(judge->rivals[partition->original].items);
    free(judge->rivals);
    free(judge->stalled);
    free(judge->is_stalled);
    free(judge->blocked);
    free(judge->rooms);
    free(judge->arrivals.jobs);
    free(judge->arrivals.keys);
    free(judge->arrivals.prompt_before);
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
    free(causes->slices);
    bottlenecks_release(&causes->bottlenecks);
    free(causes);
}

const struct wait_causes *wait_causes_of(const struct dataset *data)
{
    static const struct derivation derivation = {find_causes, free_causes};
    return dataset_derived(data, &derivation, 0, NULL);
}

const struct bottlenecks *wait_causes_bottlenecks(const struct wait_causes *causes)
{
    return &causes->bottlenecks;
}

size_t wait_slice_count(const struct wait_causes *causes, const struct job *job)
{
    const uint32_t *first = &causes->first_slice[job_index(causes->cluster.data, job)];
    return first[1] - first[0];
}

struct wait_slice wait_slice_at(const struct wait_causes *causes, const struct job *job, size_t at)
{
    double slice_s = (job_dequeued(job) - job_ready(job)) / (double)wait_slice_count(causes, job);
    struct verdict verdict =
        causes->slices[causes->first_slice[job_index(causes->cluster.data, job)] + at];
    return (struct wait_slice){job_ready(job) + (double)at * slice_s,
                               job_ready(job) + (double)(at + 1) * slice_s,
                               &causes->bottlenecks.all.items[verdict.bottleneck]};
}

void wait_causes_add(const struct wait_causes *causes, const struct job *job, double from,
                     double to, struct waiting *waiting)
{
    const struct dataset *data = causes->cluster.data;
    const uint32_t *first = &causes->first_slice[job_index(data, job)];
    double ready = job_ready(job), slice_s = ratio(job_dequeued(job) - ready, first[1] - first[0]);
    if (!known(job_dequeued(job)) || !known(ready))
        return;
    bool never_eligible = job_was_never_eligible(data, job);
    if (known(job->submit))
        waiting->cause_s[CAUSE_HELD] += overlap(
            job->submit, never_eligible ? job->stop : lesser(ready, job_dequeued(job)), from, to);
    for (uint32_t i = 0; !never_eligible && i < first[1] - first[0]; i++) {
        struct verdict verdict = causes->slices[first[0] + i];
        double seconds = overlap(ready + i * slice_s, ready + (i + 1) * slice_s, from, to);
        waiting->cause_s[verdict.cause] += seconds;
        waiting->inferred_s[verdict.cause] +=
            causes->bottlenecks.all.items[verdict.bottleneck].inferred * seconds;
        if (waiting->bottleneck_s)
            waiting->bottleneck_s[verdict.bottleneck] += seconds;
    }
}

static void *sum_by_bottleneck(const struct dataset *data, const void *argument)
{
    const struct selection *selection = argument;
    const struct wait_causes *causes = wait_causes_of(data);
    struct waiting waiting = {.bottleneck_s =
                                  xcalloc(causes->bottlenecks.all.count, sizeof(double))};
    EACH_JOB (job, selection)
        wait_causes_add(causes, job, selection->from, selection->to, &waiting);
    return waiting.bottleneck_s;
}

double *waiting_by_bottleneck(const struct selection *selection)
{
    static const struct derivation derivation = {sum_by_bottleneck, free};
    size_t count = wait_causes_of(selection->data)->bottlenecks.all.count;
    return memcpy(
        xmalloc(count, sizeof(double)),
        dataset_derived(selection->data, &derivation, selection_key(selection), selection),
        count * sizeof(double));
}

bool partition_lacks_capacity(const struct selection *selection, const char *partition)
{
    const struct bottlenecks *set = &wait_causes_of(selection->data)->bottlenecks;
    const struct bottleneck *greatest = NULL;
    double *seconds = waiting_by_bottleneck(selection), most_s = 0;
    EACH (bottleneck, set->all) {
        if (seconds[bottleneck - set->all.items] > most_s &&
            !strcmp(dataset_name(selection->data,
                                 set->cluster->partitions.items[bottleneck->partition].name),
                    partition)) {
            most_s = seconds[bottleneck - set->all.items];
            greatest = bottleneck;
        }
    }
    free(seconds);
    return greatest && (greatest->kind == BOTTLENECK_WIDE_JOB ||
                        (greatest->kind == BOTTLENECK_NODES && !greatest->scarce));
}
