#include "features/queue/queue_state.h"

#include "base/util/random.h"

/* A job that starts within this time was waiting for the scheduler's next pass, not for CPUs. */
static const double immediate_s = 60;
static const double peak_period_s = 30 * DAY_S;

#define NONE_RECENT                                     \
    {                                                   \
        {                                               \
            NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN \
        }                                               \
    }

static const struct peer_group empty_group = {
    .code = NO_INDEX,
    .contention = NO_INDEX,
    .last_arrival = NAN,
    .last_start = NAN,
    .cpus_when_full = NAN,
    .last_priority = NAN,
    .last_allocated_cpus = NAN,
    .last_failed = NAN,
    .log_last_wait = NAN,
    .log_recent_wait = NAN,
    .log_usual_wait = NAN,
    .log_elapsed = NAN,
    .log_last_energy = NAN,
    .log_energy = NAN,
    .log_watts = NAN,
    .failure_rate = NAN,
    .elapsed = NONE_RECENT,
    .energy = NONE_RECENT,
    .watts = NONE_RECENT,
    .last_end = NAN,
    .log_wait_per_job = NAN,
};

void queue_init(struct queue_state *queue)
{
    *queue = (struct queue_state){0};
    queue->groups.items = xcalloc(EVICTABLE_SLOTS, sizeof(struct peer_group));
    queue->groups.count = queue->groups.capacity = EVICTABLE_SLOTS;
}

void queue_release(struct queue_state *queue)
{
    free(queue->groups.items);
    free(queue->contentions.items);
    numbering_release(&queue->permanent);
}

/* log2 of `value`, rounded up, from 0 to `most`. */
static int doublings(double value, int most)
{
    int count = value > 1 ? 64 - __builtin_clzll((uint64_t)ceil(lesser(value, 1e18)) - 1) : 0;
    return count < most ? count : most;
}

static int size_class(const struct queue_request *request)
{
    return doublings(request->cpus, SIZE_CLASSES - 1);
}

static int length_class(const struct queue_request *request)
{
    static const double ends_h[LENGTH_CLASSES - 1] = {0.25, 1, 2, 4, 12, 24, 72};
    int length = 0;
    while (length < LENGTH_CLASSES - 1 && !(request->timelimit_s <= ends_h[length] * HOUR_S))
        length++;
    return length;
}

/* Never 0. */
static uint64_t group_key(const struct queue_request *job, enum peer_kind kind)
{
    const uint64_t names[PEER_KINDS] = {
        [PEERS_PARTITION] = job->partition, [PEERS_USER] = job->user,
        [PEERS_ACCOUNT] = job->account,     [PEERS_QOS] = job->qos,
        [PEERS_GPUS] = job->partition,      [PEERS_MEMORY] = job->partition,
        [PEERS_NODES] = job->partition,     [PEERS_SIZE] = job->partition,
        [PEERS_SAME_REQUEST] = job->user,   [PEERS_NAME] = job->user};
    uint64_t key = scramble(scramble(job->cluster + kind + 1) ^ names[kind]);
    if (kind == PEERS_GPUS)
        key = key_mix(key, job->gpus);
    else if (kind == PEERS_MEMORY)
        key = key_mix(key, doublings(job->mem_bytes / or_else(job->nodes, 1) / BYTES_PER_GB, 20));
    else if (kind == PEERS_NODES)
        key = key_mix(key, job->fit.types);
    else if (kind == PEERS_SIZE)
        key = key_mix(key + (uint64_t)((job->gpus > 0 ? 0 : size_class(job)) * LENGTH_CLASSES +
                                       length_class(job)),
                      job->gpus);
    else if (kind == PEERS_SAME_REQUEST)
        key = key_mix(key_mix(key ^ job->partition, job->cpus * 1e3 + or_else(job->gpus, 0)),
                      or_else(job->timelimit_s, 0) + or_else(job->mem_bytes, 0) * M_SQRT2);
    else if (kind == PEERS_NAME)
        key = scramble(key ^ job->name);
    return key | 1;
}

static uint32_t evictable_slot(uint64_t key)
{
    return (uint32_t)(key >> 32) % EVICTABLE_SLOTS;
}

const struct peer_group *queue_peers(const struct queue_state *queue,
                                     const struct queue_request *request, enum peer_kind kind)
{
    uint64_t key = group_key(request, kind);
    if (kind >= FIRST_EVICTABLE_KIND) {
        const struct peer_group *slot = &queue->groups.items[evictable_slot(key)];
        return slot->key == key ? slot : &empty_group;
    }
    enum { MOST_STEPS_UP = 4 };
    uint32_t at = numbering_find(&queue->permanent, key);
    struct queue_request larger;
    for (int step = 0; at == NO_INDEX && step < MOST_STEPS_UP &&
                       (kind == PEERS_MEMORY || (kind == PEERS_GPUS && request->gpus > 0));
         step++) {
        larger = step ? larger : *request;
        larger.gpus++;
        larger.mem_bytes *= 2;
        at = numbering_find(&queue->permanent, group_key(&larger, kind));
    }
    return at == NO_INDEX ? &empty_group : &queue->groups.items[EVICTABLE_SLOTS + at];
}

static uint32_t find_or_add_group(struct queue_state *queue, const struct queue_request *request,
                                  enum peer_kind kind)
{
    uint64_t key = group_key(request, kind);
    uint32_t at = kind >= FIRST_EVICTABLE_KIND
                      ? evictable_slot(key)
                      : EVICTABLE_SLOTS + numbering_add(&queue->permanent, key);
    if (at == queue->groups.count)
        PUSH(queue->groups, empty_group);
    struct peer_group *group = &queue->groups.items[at];
    if (group->key == key)
        return at;
    *group = empty_group;
    group->key = key;
    group->first_arrival = queue->arrivals;
    group->code = queue->next_codes[kind]++;
    if (kind < CONTENDING_KINDS) {
        group->contention = (uint32_t)queue->contentions.count;
        PUSH(queue->contentions, (struct cpu_contention){0});
    }
    return at;
}

/* Null once the group has been evicted. */
static struct peer_group *group_of(struct queue_state *queue, const struct queue_entry *entry,
                                   int kind)
{
    if (entry->groups[kind] == NO_INDEX)
        return NULL;
    struct peer_group *group = &queue->groups.items[entry->groups[kind]];
    return group->first_arrival <= entry->number ? group : NULL;
}

static struct cpu_contention *contention_of(struct queue_state *queue,
                                            const struct queue_entry *entry, int kind)
{
    return &queue->contentions.items[queue->groups.items[entry->groups[kind]].contention];
}

double priority_at_submission(const struct queue_request *request,
                              const struct peer_group *const *peers)
{
    return or_else(request->priority, or_else(peers[PEERS_USER]->last_priority,
                                              peers[PEERS_PARTITION]->last_priority));
}

struct queue_entry queue_entry_for(const struct queue_request *request,
                                   const struct peer_group *const *peers)
{
    double tasks = request->tasks, cpus = round(or_else(request->cpus, 1));
    double priority = priority_at_submission(request, peers);
    double log_elapsed =
        or_else(peers[PEERS_SAME_REQUEST]->log_elapsed,
                or_else(peers[PEERS_SIZE]->log_elapsed, peers[PEERS_USER]->log_elapsed));
    /* 64 classes to each doubling of priority. */
    double rank = priority >= 1 ? lesser(64 * log2(priority), PRIORITY_CLASSES - 2) : 0;
    return (struct queue_entry){
        .time = request->time,
        .totals = {tasks, tasks * cpus, tasks * round(or_else(request->gpus, 0)),
                   tasks * round(or_else(request->mem_bytes, 0))},
        .timelimit_s = request->timelimit_s,
        .likely_cpus = tasks * or_else(peers[PEERS_SAME_REQUEST]->last_allocated_cpus, cpus),
        .likely_s = round(or_else(lesser(exp(log_elapsed), request->timelimit_s), HOUR_S)),
        .size_class = size_class(request),
        .length_class = length_class(request),
        .priority_class = PRIORITY_CLASSES - 1 - (int)rank,
    };
}

static void add_totals(struct queue_totals *sum, const struct queue_totals *totals, double sign)
{
    sum->jobs += sign * totals->jobs;
    sum->cpus += sign * totals->cpus;
    sum->gpus += sign * totals->gpus;
    sum->mem_bytes += sign * totals->mem_bytes;
}

/* Counts the job as queued, or with a `sign` of -1, no longer. */
static void add_queued(struct queue_state *queue, const struct queue_entry *entry, double sign)
{
    double jobs = sign * entry->totals.jobs, arrival_sum = jobs * round(entry->time);
    double cpu_s = sign * entry->totals.cpus * round(or_else(entry->timelimit_s, 0));
    for (int kind = 0; kind < PEERS_NAME; kind++) {
        struct peer_group *group = group_of(queue, entry, kind);
        if (!group)
            continue;
        add_totals(&group->queued, &entry->totals, sign);
        group->arrival_sum += arrival_sum;
        group->queued_cpu_s += cpu_s;
        group->likely_cpus += sign * entry->likely_cpus;
        group->likely_cpu_s += sign * entry->likely_cpus * entry->likely_s;
    }
    for (int kind = 0; kind < CONTENDING_KINDS; kind++) {
        struct cpu_contention *contention = contention_of(queue, entry, kind);
        contention->classes[entry->size_class][entry->length_class].queued += jobs;
        contention->classes[entry->size_class][entry->length_class].arrival_sum += arrival_sum;
        for (int at = entry->priority_class; at < PRIORITY_CLASSES; at += at & -at) {
            contention->cpus_by_priority[at] += sign * entry->likely_cpus;
            contention->work_by_priority[at] += sign * entry->likely_cpus * entry->likely_s;
        }
    }
}

void queue_arrive(struct queue_state *queue, const struct queue_request *request,
                  struct queue_entry *entry)
{
    uint32_t indices[PEER_KINDS];
    const struct peer_group *peers[PEER_KINDS];
    queue->arrivals++;
    for (int kind = 0; kind < PEER_KINDS; kind++)
        indices[kind] = find_or_add_group(queue, request, kind);
    for (int kind = 0; kind < PEER_KINDS; kind++) {
        peers[kind] = &queue->groups.items[indices[kind]];
        /* One of the job's own groups may have evicted another. */
        for (int later = kind + 1; kind >= FIRST_EVICTABLE_KIND && later < PEER_KINDS; later++)
            if (indices[later] == indices[kind])
                indices[kind] = NO_INDEX;
    }
    *entry = queue_entry_for(request, peers);
    entry->number = queue->arrivals;
    memcpy(entry->groups, indices, sizeof(indices));
    for (int kind = 0; kind < PEERS_NAME; kind++) {
        struct peer_group *group = group_of(queue, entry, kind);
        if (!group)
            continue;
        if (!continues_burst(group, request->time)) {
            group->burst_began = request->time;
            group->burst_jobs = 0;
        }
        entry->jobs_ahead[kind] = (float)group->queued.jobs;
        group->burst_jobs += (float)request->tasks;
        group->last_arrival = request->time;
        group->last_priority = (float)or_else(request->priority, group->last_priority);
    }
    add_queued(queue, entry, 1);
}

void queue_cancel(struct queue_state *queue, const struct queue_entry *entry)
{
    add_queued(queue, entry, -1);
}

static void releases_add(struct cpu_releases *releases, int64_t step, double cpus)
{
    if (step < releases->first_step)
        return;
    releases->steps[step % RELEASE_STEPS] += (float)cpus;
    releases->blocks[step % RELEASE_STEPS / RELEASE_BLOCK] += (float)cpus;
}

/* Drops the steps before `now`. */
static void releases_advance(struct cpu_releases *releases, int64_t now)
{
    if (now - releases->first_step >= RELEASE_STEPS)
        *releases = (struct cpu_releases){.first_step = now};
    for (; releases->first_step < now; releases->first_step++)
        releases_add(releases, releases->first_step,
                     -releases->steps[releases->first_step % RELEASE_STEPS]);
}

static int64_t step_after(double time, double seconds)
{
    const double horizon_s = (RELEASE_STEPS - 2 * RELEASE_BLOCK) * RELEASE_STEP_S;
    return (int64_t)(greater(time + lesser(seconds, horizon_s), 0) / RELEASE_STEP_S);
}

/* An exponential moving average that skips missing values. A `weight` of 1 keeps the last one. */
static void update_average(float *average, double value, double weight)
{
    if (known(value))
        *average = (float)(known(*average) ? *average + weight * (value - *average) : value);
}

static void add_recent(struct recent_values *recent, double value)
{
    if (!known(value))
        return;
    memmove(recent->all + 1, recent->all, sizeof(recent->all) - sizeof(recent->all[0]));
    recent->all[0] = (float)value;
}

float recent_median(const struct recent_values *recent, int count)
{
    float sorted[RECENT_VALUES];
    int found = 0;
    for (; found < count && known(recent->all[found]); found++) {
        int at = found;
        for (; at && sorted[at - 1] > recent->all[found]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = recent->all[found];
    }
    return found ? (sorted[(found - 1) / 2] + sorted[found / 2]) / 2 : NAN;
}

/* Counts the job as running from `time`, or with a `sign` of -1, no longer. */
static void add_running(struct peer_group *group, int kind, const struct queue_entry *entry,
                        double time, double sign)
{
    /* No feature reads the usage of the other kinds. */
    if (kind <= PEERS_ACCOUNT) {
        group->usage = (float)group_usage(group, time);
        group->usage_at = time;
    }
    add_totals(&group->running, &entry->totals, sign);
    group->start_sum += sign * entry->totals.jobs * round(entry->start);
}

static void update_peaks(struct peer_group *group, double time)
{
    if (time - group->peak_period_began > peak_period_s) {
        group->peak_period_began = time;
        group->peak_cpus[1] = group->peak_cpus[0];
        group->peak_gpus[1] = group->peak_gpus[0];
        group->peak_cpus[0] = group->peak_gpus[0] = 0;
    }
    group->peak_cpus[0] = (float)greater(group->peak_cpus[0], group->running.cpus);
    group->peak_gpus[0] = (float)greater(group->peak_gpus[0], group->running.gpus);
}

void queue_start(struct queue_state *queue, struct queue_entry *entry, double time, double wait_s,
                 const struct queue_totals *allocated)
{
    double log_wait = log1p(wait_s);
    add_queued(queue, entry, -1);
    entry->totals = allocated ? *allocated : (struct queue_totals){0};
    entry->start = time;
    entry->limit_step = step_after(time, entry->timelimit_s);
    entry->likely_step = step_after(time, entry->likely_s);
    for (int kind = 0; kind < PEERS_NAME; kind++) {
        struct peer_group *group = group_of(queue, entry, kind);
        if (!group)
            continue;
        add_running(group, kind, entry, time, 1);
        /* No feature reads the peaks or the rate of the other kinds. */
        if (kind <= PEERS_USER) {
            update_peaks(group, time);
            float idle_h = (float)(or_else(time - group->last_start, 0) / HOUR_S);
            group->start_rate = 1 + group->start_rate * (idle_h > 0 ? expf(-idle_h) : 1);
        }
        if (wait_s > immediate_s)
            group->cpus_when_full = (float)group->running.cpus;
        if (allocated)
            group->last_allocated_cpus = (float)allocated->cpus;
        group->last_start = time;
        update_average(&group->log_last_wait, log_wait, 1);
        update_average(&group->log_recent_wait, log_wait, 0.15);
        update_average(&group->log_usual_wait, log_wait, 0.015);
        if (kind <= PEERS_USER || kind == PEERS_SAME_REQUEST)
            update_average(&group->log_wait_per_job, log_wait - log1pf(entry->jobs_ahead[kind]),
                           0.2);
    }
    for (int kind = 0; kind < CONTENDING_KINDS; kind++) {
        struct cpu_contention *contention = contention_of(queue, entry, kind);
        releases_advance(&contention->by_limit, step_after(time, 0));
        releases_advance(&contention->likely, step_after(time, 0));
        releases_add(&contention->by_limit, entry->limit_step, entry->totals.cpus);
        releases_add(&contention->likely, entry->likely_step, entry->totals.cpus);
        if (wait_s <= immediate_s)
            contention->classes[entry->size_class][entry->length_class].last_immediate_start = time;
    }
}

void queue_end(struct queue_state *queue, const struct queue_entry *entry, double time,
               struct job_ending ending)
{
    double log_elapsed = log1p(ending.elapsed_s), log_energy = log1p(ending.joules);
    double log_watts = log1p(ending.watts);
    for (int kind = 0; kind < PEER_KINDS; kind++) {
        struct peer_group *group = group_of(queue, entry, kind);
        if (group && kind != PEERS_NAME) {
            add_running(group, kind, entry, time, -1);
            group->last_end = time;
        }
        /* No feature reads the endings of the other kinds. */
        if (!group || (kind != PEERS_USER && kind < PEERS_SIZE))
            continue;
        add_recent(&group->elapsed, log_elapsed);
        add_recent(&group->energy, log_energy);
        add_recent(&group->watts, log_watts);
        update_average(&group->log_elapsed, log_elapsed, 0.3);
        update_average(&group->log_last_energy, log_energy, 1);
        update_average(&group->log_energy, log_energy, 0.15);
        update_average(&group->log_watts, log_watts, 0.15);
        update_average(&group->last_failed, ending.failed, 1);
        update_average(&group->failure_rate, ending.failed, 0.1);
    }
    for (int kind = 0; kind < CONTENDING_KINDS; kind++) {
        struct cpu_contention *contention = contention_of(queue, entry, kind);
        releases_add(&contention->by_limit, entry->limit_step, -entry->totals.cpus);
        releases_add(&contention->likely, entry->likely_step, -entry->totals.cpus);
    }
}
