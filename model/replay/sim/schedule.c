/* Slurm's two schedulers. The main one starts jobs in order, and a job that lacks resources blocks
 * its partition. Backfill goes on past such a job, once it has reserved resources for it. */
#include "model/replay/sim/simulation.h"

/* A job that a rule holds is cheap to skip, and this many count as one toward a depth. */
enum { HELD_PER_TRIED = 10 };
/* No pass looks at more classes than this, as Slurm's passes have limits of time. */
enum { MOST_CLASSES = 5000 };

struct pass {
    struct simulation *sim;
    struct queue *queue;
    double deadline; /* by which a job that starts now must end */
    double tried, reserved;
    size_t deferred;
    bool has_waiting; /* a job was left for backfill to try */
};

static double victim_order(const void *context, const struct attempt *attempt, uint32_t victim)
{
    struct simulation *sim = (struct simulation *)context;
    const struct job_state *state = &sim->states[victim];
    struct preempt_party party = party_of(sim, victim, state->request),
                         own = party_of(sim, attempt->job, attempt->request);
    bool outranks = own.qos == party.qos && sim->preemption.depends_on_time &&
                    priority_of(&sim->priorities, job_of(sim, attempt->job), attempt->request,
                                sim->now - sim->states[attempt->job].since) >
                        priority_of(&sim->priorities, job_of(sim, victim), state->request,
                                    sim->result->waits_s[victim]);
    if (!may_preempt(&sim->preemption, own, party, outranks))
        return MISSING;
    struct victim_terms terms = preemption_terms(&sim->preemption, party);
    if (sim->now - state->since < terms.exempt_s)
        return MISSING;
    /* By rank, then by the number of nodes, then by submission. */
    double size = lesser(sim->workload->requests.items[state->request].amount.nodes, UINT16_MAX);
    return sim->cluster->policy.youngest_first > 0 ? -state->since
                                                   : lesser(terms.rank, UINT16_MAX) * 65536 + size +
                                                         victim / (double)sim->workload->jobs.count;
}

static struct attempt attempt_of(struct simulation *sim, uint32_t class, uint32_t job)
{
    const struct job_class *own = &sim->classes.items[class];
    double limit_s = job_of(sim, job)->limit_s;
    bool preempts = own->may_preempt && queue_of(sim, own->request)->preemptable;
    return (struct attempt){
        job,
        own->request,
        sim->now,
        lesser(limit_s,
               limits_max_time_s(&sim->totals, limited_job_of(sim, job, own->request, limit_s))),
        preempts ? victim_order : NULL,
        sim,
        !preempts || sim->preemption.depends_on_time ? NO_INDEX
                                                     : party_of(sim, job, own->request).qos};
}

/* The time by which a job that starts now must end. During a downtime, that is now. */
static double deadline_of(struct simulation *sim, struct queue *queue)
{
    const struct cluster *cluster = sim->cluster;
    const struct downtime *all = cluster->downtimes.items;
    name_id own = cluster->partitions.items[queue->partition].cluster;
    while (queue->downtime < cluster->downtimes.count &&
           (all[queue->downtime].to <= sim->now || all[queue->downtime].cluster != own))
        queue->downtime++;
    if (queue->downtime == cluster->downtimes.count || sim->now < all[queue->downtime].drain_from)
        return INFINITY;
    queue->wake_at = all[queue->downtime].to;
    return sim->now < all[queue->downtime].from ? all[queue->downtime].deadline : sim->now;
}

enum hold { NOT_HELD, HELD, HELD_BY_LIMIT };

/* Whether a rule holds the job back, whatever is free. */
static enum hold hold_on(struct pass *pass, const struct attempt *attempt)
{
    struct simulation *sim = pass->sim;
    uint32_t throttle = job_of(sim, attempt->job)->throttle;
    if ((sim->now + attempt->limit_s > pass->deadline &&
         !job_of(sim, attempt->job)->ignores_drains) ||
        (throttle != NO_INDEX &&
         sim->throttles[throttle].running >= sim->workload->relations->throttles.items[throttle]))
        return HELD;
    if (partition_is_closed(sim->cluster, partition_of(sim, attempt->request), sim->now)) {
        pass->queue->wake_at =
            lesser(pass->queue->wake_at, cluster_next_hour(sim->cluster, sim->now));
        return HELD;
    }
    return binding_limit(&sim->totals,
                         limited_job_of(sim, attempt->job, attempt->request, attempt->limit_s),
                         sim->now, NULL) == BASIS_UNKNOWN
               ? NOT_HELD
               : HELD_BY_LIMIT;
}

/* bf_min_age_reserve and bf_min_prio_reserve: a job below either neither blocks nor reserves. */
static bool may_hold_resources(const struct simulation *sim, const struct entry *entry)
{
    const struct policy *policy = &sim->cluster->policy;
    return sim->now - eligible_since(sim, entry->job) >= policy->reserve_age_s &&
           (policy->reserve_priority == 0 || entry->priority >= policy->reserve_priority);
}

static struct tally *tally_of(const struct simulation *sim, struct tally *tally)
{
    *tally = (struct tally){sim->pass, tally->pass == sim->pass ? tally->count : 0};
    return tally;
}

static bool may_start_more(const struct pass *pass)
{
    return pass->queue->preemptable ||
           pass->sim->selector->has_free_cpus(pass->sim->resources, pass->queue->partition);
}

static void begin(struct pass *pass)
{
    pass->sim->selector->begin_pass(pass->sim->resources);
    pass->sim->to_reserve.count = 0;
    pass->sim->pass++;
    pass->tried = pass->reserved = 0;
}

/* Drops lapsed tickets, and returns the entry that is then at `at`; or null at the end of the
 * queue. */
static const struct entry *entry_at(const struct pass *pass, size_t at)
{
    struct queue *queue = pass->queue;
    while (at < queue->entries.count &&
           ticket_has_lapsed(pass->sim, queue->entries.items[at].ticket))
        dequeue(pass->sim, queue, at);
    return at < queue->entries.count && at < MOST_CLASSES ? &queue->entries.items[at] : NULL;
}

/* Returns whether more can start. The job's ticket lapses as it starts. */
static bool start(struct pass *pass, const struct attempt *attempt)
{
    start_job(pass->sim, attempt);
    return may_start_more(pass);
}

static void run_main(struct pass *pass, double depth)
{
    struct simulation *sim = pass->sim;
    const struct selector *selector = sim->selector;
    size_t blocked = 0;
    begin(pass);
    pass->queue->full_pass_wanted = false;
    const struct entry *entry;
    for (size_t at = 0; (entry = entry_at(pass, at));) {
        const struct job_request *request =
            &sim->workload->requests.items[sim->classes.items[entry->class].request];
        struct tally *partition = tally_of(sim, &sim->by_partition[request->partition]);
        if (partition->count > 0) {
            at++;
            continue;
        }
        if (pass->tried++ >= depth) {
            pass->queue->full_pass_wanted = pass->has_waiting = true;
            return;
        }
        struct attempt attempt = attempt_of(sim, entry->class, entry->job);
        enum hold hold = hold_on(pass, &attempt);
        bool fits = !hold && selector->has_room(sim->resources, &attempt) &&
                    selector->select(sim->resources, &attempt, &sim->victims);
        if (fits && !never_starts(sim, entry->job)) {
            if (!start(pass, &attempt))
                return;
            continue;
        }
        at++;
        if (fits || hold == HELD ||
            (hold == HELD_BY_LIMIT && !(sim->cluster->policy.limits_block > 0)))
            continue;
        pass->has_waiting = true;
        /* A job with a reservation competes only with that reservation's jobs. */
        if ((request->reservation && sim->cluster->on_nodes) || !may_hold_resources(sim, entry))
            continue;
        partition->count = 1;
        selector->withhold(sim->resources, request->partition);
        if (!sim->cluster->on_nodes || ++blocked == pass->queue->partitions)
            return;
    }
}

/* The key by which waiting jobs come off the heap in the order of the queue. */
static double queue_key(const struct entry *entry)
{
    return -(entry->level * 1e10 + entry->priority);
}

/* The class's jobs get their reservations later, and only if some job behind them could start. */
static void defer_reservation(struct pass *pass, const struct entry *entry,
                              uint32_t earlier_in_class)
{
    struct simulation *sim = pass->sim;
    heap_push(&sim->to_reserve,
              (struct heap_event){queue_key(entry),
                                  key_pair((uint32_t)pass->deferred++, earlier_in_class),
                                  key_pair(entry->class, entry->ticket)});
}

/* How many jobs of a class backfill reserves for. Where its settings are not stated, calibration
 * fits a number of classes instead. */
static double reservations_in_class(const struct simulation *sim, const struct entry *entry)
{
    const struct policy *policy = &sim->cluster->policy;
    double most = isfinite(policy->reservations)     ? 1
                  : job_of(sim, entry->job)->is_task ? policy->array_reservations
                                                     : policy->depth;
    return lesser(lesser(most, sim->classes.items[entry->class].count),
                  lesser(policy->user_depth, policy->association_depth));
}

/* Makes up to `count` of the deferred reservations that come before `entry`. False if none is left.
 */
static bool make_reservations(struct pass *pass, const struct entry *entry, size_t count)
{
    struct simulation *sim = pass->sim;
    bool any = false;
    while (count-- && heap_is_due(&sim->to_reserve, queue_key(entry))) {
        struct heap_event next = heap_pop(&sim->to_reserve);
        uint32_t class = (uint32_t)(next.value >> 32), ticket = (uint32_t)next.value,
                 earlier = (uint32_t)next.order;
        struct attempt attempt = attempt_of(sim, class, sim->tickets.items[ticket].job);
        any = true;
        if (!ticket_has_lapsed(sim, ticket) && !sim->selector->reserve(sim->resources, &attempt))
            continue;
        ticket = sim->tickets.items[ticket].next;
        if (ticket == NO_INDEX)
            continue;
        struct entry following = entry_of(sim, pass->queue, class, ticket);
        if (earlier + 1 < reservations_in_class(sim, &following))
            defer_reservation(pass, &following, earlier + 1);
    }
    return any;
}

/* Reservations can only take room away, so they are made only for as long as the job still fits. */
static bool can_backfill(struct pass *pass, const struct entry *entry,
                         const struct attempt *attempt)
{
    struct simulation *sim = pass->sim;
    if (!sim->selector->has_room(sim->resources, attempt))
        return false;
    for (size_t count = 1; sim->selector->select(sim->resources, attempt, &sim->victims);
         count *= 2)
        if (!make_reservations(pass, entry, count))
            return true;
    return false;
}

/* Whether one of backfill's depths for a user, an association or a partition is used up. If not,
 * counts `jobs` toward each. */
static bool is_too_deep(struct simulation *sim, const struct attempt *attempt, double jobs)
{
    const struct policy *policy = &sim->cluster->policy;
    uint32_t association = job_of(sim, attempt->job)->association;
    struct tally *tallies[] = {
        tally_of(sim, &sim->by_user[sim->workload->associations[association].counter]),
        tally_of(sim, &sim->by_association[association]),
        tally_of(sim,
                 &sim->by_partition[sim->workload->requests.items[attempt->request].partition])};
    if (tallies[0]->count >= policy->user_depth || tallies[1]->count >= policy->association_depth ||
        tallies[2]->count >= policy->partition_depth)
        return true;
    for (size_t i = 0; i < COUNT_OF(tallies); i++)
        tallies[i]->count += jobs;
    return false;
}

static void run_backfill(struct pass *pass)
{
    struct simulation *sim = pass->sim;
    const struct policy *policy = &sim->cluster->policy;
    bool has_depths = isfinite(
        lesser(policy->user_depth, lesser(policy->association_depth, policy->partition_depth)));
    begin(pass);
    const struct entry *entry;
    for (size_t at = 0; pass->tried < policy->depth && (entry = entry_at(pass, at));) {
        struct attempt attempt = attempt_of(sim, entry->class, entry->job);
        if ((has_depths && is_too_deep(sim, &attempt, 0)) || hold_on(pass, &attempt)) {
            pass->tried += 1.0 / HELD_PER_TRIED;
            at++;
            continue;
        }
        if (can_backfill(pass, entry, &attempt)) {
            at += never_starts(sim, entry->job);
            if (!never_starts(sim, entry->job) && !start(pass, &attempt))
                return;
            continue;
        }
        /* An array's waiting tasks are one record to Slurm. */
        double jobs = job_of(sim, entry->job)->is_task ? 1 : reservations_in_class(sim, entry);
        if (sim->classes.items[entry->class].reserves && may_hold_resources(sim, entry) &&
            pass->reserved++ < policy->reservations)
            defer_reservation(pass, entry, 0);
        if (has_depths)
            is_too_deep(sim, &attempt, jobs);
        pass->tried += jobs;
        at++;
    }
}

static double next_multiple(double time, double step_s)
{
    return (floor(time / step_s) + 1) * step_s;
}

/* Backfill runs by the clock. A short interval only limits how often, so that it need not be waited
 * for. */
static void backfill_when_due(struct pass *pass)
{
    struct queue *queue = pass->queue;
    double now = pass->sim->now, interval_s = pass->sim->cluster->policy.interval_s;
    if (interval_s > MINUTE_S && pass->sim->cluster->backfill_basis != BASIS_UNKNOWN &&
        now > queue->backfill_at)
        queue->backfill_at = ceil(now / interval_s) * interval_s;
    if (now < queue->backfill_at) {
        queue->wake_at = lesser(queue->wake_at, queue->backfill_at);
        return;
    }
    run_backfill(pass);
    queue->backfill_at = now + interval_s;
}

void schedule(struct simulation *sim, struct queue *queue)
{
    const struct cluster *cluster = sim->cluster;
    const struct policy *policy = &cluster->policy;
    struct pass pass = {.sim = sim, .queue = queue};
    bool full = queue->full_pass_wanted && fmod(sim->now, policy->full_pass_s) == 0;
    queue->due = false;
    queue->wake_at = INFINITY;
    if (!queue->entries.count || !may_start_more(&pass))
        return;
    pass.deadline = deadline_of(sim, queue);
    if (pass.deadline <= sim->now)
        return;
    sort_queue(sim, queue, false);
    run_main(&pass, full ? INFINITY : policy->queue_depth);
    if (policy->backfill > 0 && pass.has_waiting && may_start_more(&pass))
        backfill_when_due(&pass);
    if (!queue->entries.count)
        return;
    if (queue->full_pass_wanted)
        queue->wake_at = lesser(queue->wake_at, next_multiple(sim->now, policy->full_pass_s));
    if (cluster->caps.count)
        queue->wake_at = lesser(queue->wake_at, cluster->week_origin +
                                                    (cluster_week(cluster, sim->now) + 1) * WEEK_S);
    /* These let a job start with no event to tell of it. */
    if (sim->running &&
        (sim->totals.frees_with_time || (sim->preemption.depends_on_time && queue->preemptable)))
        queue->wake_at = lesser(queue->wake_at, next_multiple(sim->now, policy->priority_period_s));
}
