/* A discrete-event simulation of the scheduler. Two things keep it fast. Waiting jobs that differ
 * only in age form a class: if the oldest cannot start, neither can the rest, so a pass tries only
 * that one. And partitions that share no hardware have separate queues, each of which is scheduled
 * only when something happens in it. */
#include "base/util/heap.h"
#include "base/util/random.h"
#include "cluster/limits.h"
#include "model/replay/sim/priority.h"
#include "model/replay/sim/selector.h"

#define PRIORITY_PERIOD_S (5 * MINUTE_S)

struct job_state {
    double since; /* when it joined the queue */
    float left_s; /* of its run time */
    uint32_t class, next_in_class;
};

/* A list of waiting jobs, oldest first. */
struct job_class {
    uint32_t first, last;
};

/* The oldest job of a class, with what orders it in the queue. */
struct entry {
    double tier, priority, since;
    uint32_t job;
};

struct queue {
    ARRAY(struct entry) entries; /* in the order in which they are tried */
    uint32_t partition;          /* any one of its partitions */
    size_t downtime;             /* the first of its cluster's that is not over */
    double sorted_at;            /* the time for which the priorities hold */
    size_t passes;               /* since then */
    double backfill_at, wake_at;
    bool due; /* something happened since its last pass */
};

/* How many of a user's jobs could not start in one pass. */
struct user_failures {
    uint64_t pass;
    double count;
};

struct simulation {
    const struct workload *workload;
    const struct cluster *cluster;
    const struct sim_job *jobs;
    uint64_t seed;
    struct evaluation *result;
    const struct selector *selector;
    void *resources; /* the selector's state */
    struct running_totals totals;
    struct priorities priorities;
    struct job_state *states;
    struct numbering class_numbers;
    ARRAY(struct job_class) classes;
    ARRAY(struct queue) queues;
    uint32_t *queue_of_partition;
    uint64_t *blocked_in; /* by partition: the last pass in which one of its jobs could not start */
    struct user_failures *failures; /* by counter */
    uint64_t pass;
    signed char *can_run; /* by request: 1, -1, or 0 until it is known */
    event_heap ends;      /* each value is a job and the selector's handle */
    /* Jobs that are due a reservation. It is made only when a later job tries to start. */
    ARRAY(struct attempt) to_reserve;
    double now;
};

static uint32_t root_of(uint32_t *parents, uint32_t at)
{
    while (parents[at] != at)
        at = parents[at] = parents[parents[at]];
    return at;
}

/* Joins the partitions that share a node or a pool, by union-find. */
static void make_queues(struct simulation *sim)
{
    const struct cluster *cluster = sim->cluster;
    uint32_t count = (uint32_t)cluster->partitions.count;
    size_t all = count + cluster->nodes.count + cluster->pools.count;
    uint32_t *parents = xmalloc(all, sizeof(*parents));
    struct numbering roots = {0};
    for (uint32_t i = 0; i < all; i++)
        parents[i] = i;
    for (uint32_t i = 0; i < count; i++) {
        const struct partition *partition = &cluster->partitions.items[i];
        struct index_list units = cluster->on_nodes
                                      ? INDEX_LIST(partition->nodes)
                                      : (struct index_list){&partition->pools[POOL_CLUSTER], 1};
        EACH (unit, units)
            parents[root_of(parents, count + *unit)] = root_of(parents, i);
    }
    for (uint32_t i = 0; i < count; i++) {
        sim->queue_of_partition[i] = numbering_add(&roots, root_of(parents, i));
        if (sim->queue_of_partition[i] == sim->queues.count)
            PUSH(sim->queues, (struct queue){.partition = i,
                                             .sorted_at = sim->jobs[0].ready,
                                             .wake_at = INFINITY});
    }
    numbering_release(&roots);
    free(parents);
}

static const struct job_request *request_of(const struct simulation *sim, uint32_t job)
{
    return sim_job_request(sim->workload, &sim->jobs[job]);
}

static const struct association *association_of(const struct simulation *sim, uint32_t job)
{
    return &sim->workload->associations[sim->jobs[job].association];
}

static const struct partition *partition_of(const struct simulation *sim, uint32_t job)
{
    return &sim->cluster->partitions.items[request_of(sim, job)->partition];
}

static struct queue *queue_of(const struct simulation *sim, uint32_t job)
{
    return &sim->queues.items[sim->queue_of_partition[request_of(sim, job)->partition]];
}

static struct entry entry_of(struct simulation *sim, const struct queue *queue, uint32_t job)
{
    double since = sim->states[job].since;
    return (struct entry){
        request_of(sim, job)->reservation ? INFINITY : partition_of(sim, job)->tier,
        priority_of(&sim->priorities, &sim->jobs[job], queue->sorted_at - since, sim->now), since,
        job};
}

static inline bool comes_before(const struct entry *a, const struct entry *b)
{
    return a->tier != b->tier           ? a->tier > b->tier
           : a->priority != b->priority ? a->priority > b->priority
           : a->since != b->since       ? a->since < b->since
                                        : a->job < b->job;
}

static int compare_entries(const void *a, const void *b)
{
    return comes_before(b, a) - comes_before(a, b);
}

/* Where an entry belongs among those from `low` on. */
static size_t place_of(const struct queue *queue, size_t low, const struct entry *entry)
{
    for (size_t high = queue->entries.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (comes_before(&queue->entries.items[middle], entry))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Priorities are recalculated every five minutes, and less often in a queue of very many classes.
 */
static void sort_queue(struct simulation *sim, struct queue *queue)
{
    enum { ENTRIES_PER_PASS = 16 };
    struct entry *entries = queue->entries.items;
    if (!priorities_change(&sim->cluster->policy) ||
        sim->now < queue->sorted_at + PRIORITY_PERIOD_S ||
        ++queue->passes * ENTRIES_PER_PASS < queue->entries.count)
        return;
    queue->sorted_at = sim->now;
    queue->passes = 0;
    bool sorted = true;
    for (size_t i = 0; i < queue->entries.count; i++) {
        entries[i] = entry_of(sim, queue, entries[i].job);
        sorted &= !i || comes_before(&entries[i - 1], &entries[i]);
    }
    if (!sorted)
        qsort(entries, queue->entries.count, sizeof(*entries), compare_entries);
}

static void enqueue(struct simulation *sim, uint32_t job)
{
    struct job_state *state = &sim->states[job];
    struct job_class *class = &sim->classes.items[state->class];
    struct queue *queue = queue_of(sim, job);
    state->since = sim->now;
    state->next_in_class = NO_INDEX;
    if (class->first != NO_INDEX) {
        sim->states[class->last].next_in_class = job;
        class->last = job;
        return;
    }
    *class = (struct job_class){job, job};
    struct entry entry = entry_of(sim, queue, job);
    size_t at = place_of(queue, 0, &entry);
    RESERVE(queue->entries, queue->entries.count + 1);
    struct entry *place = queue->entries.items + at;
    memmove(place + 1, place, (queue->entries.count++ - at) * sizeof(*place));
    *place = entry;
    queue->due = true;
}

/* Removes the job at `at`. The next job of its class, if there is one, takes its own place. */
static void dequeue(struct simulation *sim, struct queue *queue, size_t at)
{
    struct entry *place = queue->entries.items + at;
    const struct job_state *state = &sim->states[place->job];
    sim->classes.items[state->class].first = state->next_in_class;
    if (state->next_in_class == NO_INDEX) {
        memmove(place, place + 1, (--queue->entries.count - at) * sizeof(*place));
        return;
    }
    struct entry entry = entry_of(sim, queue, state->next_in_class);
    size_t passed = place_of(queue, at + 1, &entry) - at - 1;
    memmove(place, place + 1, passed * sizeof(*place));
    place[passed] = entry;
}

static uint32_t class_of(struct simulation *sim, const struct sim_job *job)
{
    const struct cluster *cluster = sim->cluster;
    bool user_matters = cluster->caps.count || sim->totals.has_limits ||
                        cluster->policy.fairshare > 0 || cluster->qos_factors.count ||
                        isfinite(cluster->policy.user_depth);
    uint64_t key =
        key_mix(key_pair(job->request, user_matters ? job->association : 0), job->limit_s);
    uint32_t class = numbering_add(
        &sim->class_numbers, cluster->policy.recorded > 0 ? key_mix(key, job->priority) : key);
    if (class == sim->classes.count)
        PUSH(sim->classes, (struct job_class){NO_INDEX, NO_INDEX});
    return class;
}

static void submit(struct simulation *sim, uint32_t index)
{
    const struct sim_job *job = &sim->jobs[index];
    double max_time_s = partition_of(sim, index)->max_time_s, run_s = job->run_s;
    if (!sim->can_run[job->request])
        sim->can_run[job->request] = cluster_can_run(sim->cluster, request_of(sim, index)) ? 1 : -1;
    bool refused =
        sim->can_run[job->request] < 0 || (sim->cluster->policy.refuse > 0 && run_s > max_time_s);
    sim->result->waits_s[index] = refused ? NAN : 0;
    if (refused)
        return;
    if (sim->seed) {
        struct random random = random_stream(sim->seed, job->recorded);
        double moved_s =
            greater(round(run_s + greater(run_s / 100, 1) * (2 * random_unit(&random) - 1)), 0);
        run_s = lesser(moved_s, lesser(job->limit_s, run_s > max_time_s ? INFINITY : max_time_s));
    }
    sim->states[index] = (struct job_state){.left_s = (float)run_s, .class = class_of(sim, job)};
    enqueue(sim, index);
}

static void charge(struct simulation *sim, uint32_t job, int sign)
{
    priorities_charge(&sim->priorities, &sim->jobs[job], sim->now, sign);
    if (sim->totals.has_limits || sim->cluster->caps.count)
        running_totals_add(&sim->totals, association_of(sim, job), request_of(sim, job), sign);
}

/* A job that a new time limit cut short joins the queue again for the rest of its run time. */
static void finish(struct simulation *sim, struct heap_event end)
{
    uint32_t job = (uint32_t)(end.value >> 32);
    sim->selector->release(sim->resources, (uint32_t)end.value, sim->now);
    charge(sim, job, -1);
    queue_of(sim, job)->due = true;
    for (size_t i = 0; sim->totals.has_overall_limits && i < sim->queues.count; i++)
        sim->queues.items[i].due = true;
    if (sim->states[job].left_s > 0)
        enqueue(sim, job);
}

static bool start(struct simulation *sim, struct attempt *attempt)
{
    const struct policy *policy = &sim->cluster->policy;
    const struct job_request *request = request_of(sim, attempt->job);
    struct job_state *state = &sim->states[attempt->job];
    double delay_s;
    attempt->run_s = lesser(state->left_s, attempt->limit_s);
    EACH (earlier, sim->to_reserve)
        sim->selector->reserve(sim->resources, earlier);
    sim->to_reserve.count = 0;
    uint32_t handle = sim->selector->allocate(sim->resources, attempt, &delay_s);
    if (handle == NO_INDEX)
        return false;
    double from = sim->now + delay_s, to = from + attempt->run_s;
    sim->result->waits_s[attempt->job] += (float)(from - state->since);
    sim->result->partition_busy_s[request->partition] +=
        request->amount.cpus *
        overlap(from, to, sim->workload->period.from, sim->workload->period.to);
    state->left_s -= (float)attempt->run_s;
    if (state->left_s > 0)
        state->left_s += (float)policy_restart_s(policy, attempt->limit_s);
    charge(sim, attempt->job, 1);
    heap_push(&sim->ends,
              (struct heap_event){to + policy->turnaround_s, 0, key_pair(attempt->job, handle)});
    return true;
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

/* Whether a rule holds the job back, whatever is free. Such a job blocks no other. */
static bool is_held(struct simulation *sim, struct queue *queue, uint32_t job)
{
    if (partition_is_closed(sim->cluster, partition_of(sim, job), sim->now)) {
        queue->wake_at = lesser(queue->wake_at, cluster_next_hour(sim->cluster, sim->now));
        return true;
    }
    return binding_limit(&sim->totals, association_of(sim, job), request_of(sim, job), sim->now) !=
           BASIS_UNKNOWN;
}

/* One pass. Unless it is a backfill pass, a job that cannot start blocks the later jobs of its
 * partition, as in Slurm. */
static void schedule(struct simulation *sim, struct queue *queue)
{
    enum {
        HELD_PER_TRIED = 10
    }; /* a held job is cheap to skip, and counts less toward the depth */
    const struct cluster *cluster = sim->cluster;
    const struct policy *policy = &cluster->policy;
    bool backfill = policy->backfill > 0 && sim->now >= queue->backfill_at;
    queue->due = false;
    queue->wake_at = INFINITY;
    if (!queue->entries.count || !sim->selector->has_free_cpus(sim->resources, queue->partition))
        return;
    double deadline = deadline_of(sim, queue), blocked = 0, tried = 0;
    if (deadline <= sim->now)
        return;
    sort_queue(sim, queue);
    sim->selector->begin_pass(sim->resources);
    sim->to_reserve.count = 0;
    sim->pass++;
    for (size_t at = 0; at < queue->entries.count && tried < policy->depth;) {
        uint32_t job = queue->entries.items[at].job, partition = request_of(sim, job)->partition;
        struct attempt attempt = {
            job, sim->jobs[job].request, sim->now, 0,
            lesser(sim->jobs[job].limit_s, partition_of(sim, job)->max_time_s)};
        struct user_failures *failures =
            &sim->failures[association_of(sim, job)->overall[SCOPE_USER]];
        *failures =
            (struct user_failures){sim->pass, failures->pass == sim->pass ? failures->count : 0};
        if (sim->now + attempt.limit_s > deadline || failures->count >= policy->user_depth ||
            is_held(sim, queue, job) || (!backfill && sim->blocked_in[partition] == sim->pass)) {
            tried += 1.0 / HELD_PER_TRIED;
            at++;
        } else if (sim->selector->has_room(sim->resources, &attempt) && start(sim, &attempt)) {
            dequeue(sim, queue, at);
            if (!sim->selector->has_free_cpus(sim->resources, queue->partition))
                break;
        } else {
            sim->blocked_in[partition] = sim->pass;
            if (blocked++ < policy->reservations)
                PUSH(sim->to_reserve, attempt);
            if (!backfill && !cluster->on_nodes)
                break;
            failures->count++;
            tried++;
            at++;
        }
    }
    if (backfill && blocked > 0)
        queue->backfill_at = sim->now + policy->interval_s;
    else if (policy->backfill > 0 && blocked > 0)
        queue->wake_at = lesser(queue->wake_at, queue->backfill_at);
    if (cluster->caps.count && queue->entries.count)
        queue->wake_at = lesser(queue->wake_at, cluster->week_origin +
                                                    (cluster_week(cluster, sim->now) + 1) * WEEK_S);
}

static void run_events(struct simulation *sim, const _Atomic bool *cancel)
{
    const struct cluster *cluster = sim->cluster;
    size_t count = sim->workload->jobs.count;
    event_heap outages = {0}; /* their ends, in order 0, and then their beginnings */
    for (uint32_t i = 0; i < cluster->outages.count; i++) {
        heap_push(&outages, (struct heap_event){cluster->outages.items[i].to, key_pair(0, i), i});
        heap_push(&outages, (struct heap_event){cluster->outages.items[i].from, key_pair(1, i), i});
    }
    for (uint32_t next = 0; !(sim->result->cancelled = cancel && *cancel);) {
        double now = lesser(heap_next_time(&sim->ends), heap_next_time(&outages));
        now = lesser(now, next < count ? sim->jobs[next].ready : INFINITY);
        EACH (queue, sim->queues)
            now = lesser(now, queue->wake_at);
        if (isinf(now))
            break;
        sim->now = now;
        bool hardware_changed = heap_is_due(&outages, now);
        while (heap_is_due(&outages, now)) {
            struct heap_event event = heap_pop(&outages);
            sim->selector->apply_outage(sim->resources, &cluster->outages.items[event.value],
                                        event.order >> 32 ? 1 : -1);
        }
        while (heap_is_due(&sim->ends, now))
            finish(sim, heap_pop(&sim->ends));
        for (; next < count && sim->jobs[next].ready <= now; next++)
            submit(sim, next);
        EACH (queue, sim->queues)
            if (hardware_changed || queue->due || queue->wake_at <= now)
                schedule(sim, queue);
    }
    free(outages.items);
}

struct evaluation evaluate(const struct workload *workload, const struct cluster *cluster,
                           uint64_t seed, const _Atomic bool *cancel)
{
    size_t count = workload->jobs.count, partitions = cluster->partitions.count;
    struct evaluation result = {
        .waits_s = xmalloc(count, sizeof(float)),
        .busy_s = xcalloc(cluster->nodes.count + cluster->pools.count, sizeof(double)),
        .partition_busy_s = xcalloc(partitions, sizeof(double)),
        .down_s = xcalloc(cluster->nodes.count, sizeof(double)),
        .off_s = xcalloc(cluster->nodes.count, sizeof(double))};
    if (!count)
        return result;
    struct simulation sim = {workload,
                             cluster,
                             workload->jobs.items,
                             seed,
                             &result,
                             .selector = cluster->on_nodes ? &node_selector : &pool_selector,
                             .states = xmalloc(count, sizeof(struct job_state)),
                             .queue_of_partition = xmalloc(partitions, sizeof(uint32_t)),
                             .blocked_in = xcalloc(partitions, sizeof(uint64_t)),
                             .can_run = xcalloc(workload->requests.count, 1)};
    sim.resources = sim.selector->open(workload, cluster, &result);
    running_totals_init(&sim.totals, cluster);
    priorities_init(&sim.priorities, workload, cluster);
    sim.failures = xcalloc(sim.totals.counters, sizeof(*sim.failures));
    make_queues(&sim);
    run_events(&sim, cancel);
    EACH (class, sim.classes)
        for (uint32_t job = class->first; job != NO_INDEX; job = sim.states[job].next_in_class)
            result.waits_s[job] = NAN;
    for (size_t i = 0; result.cancelled && i < count; i++)
        result.waits_s[i] = NAN;
    EACH (queue, sim.queues)
        free(queue->entries.items);
    sim.selector->close(sim.resources);
    running_totals_release(&sim.totals);
    priorities_release(&sim.priorities);
    numbering_release(&sim.class_numbers);
    free(sim.states);
    free(sim.classes.items);
    free(sim.queues.items);
    free(sim.queue_of_partition);
    free(sim.blocked_in);
    free(sim.failures);
    free(sim.can_run);
    free(sim.ends.items);
    free(sim.to_reserve.items);
    return result;
}

void evaluation_release(struct evaluation *evaluation)
{
    free(evaluation->waits_s);
    free(evaluation->busy_s);
    free(evaluation->partition_busy_s);
    free(evaluation->down_s);
    free(evaluation->off_s);
    free(evaluation->allocations.items);
}
