/* Waiting jobs that are alike in all but age form a lane. If a lane's first cannot start, neither
 * can the rest, so a pass costs by the kinds of job that wait and not by their number. Queues that
 * share hardware form an island, which is scheduled only when something happens on it. */
#include "base/util/random.h"
#include "model/replay/ledger.h"
#include "model/replay/placer.h"

#define PRIORITY_PERIOD_S (5 * MINUTE_S)

struct progress {
    double since; /* when it joined the queue */
    float left_s;
    uint32_t next, lane;
};

struct lane {
    uint32_t first, last;
};

/* A lane with jobs in it, known by its first. */
struct entry {
    double tier, priority, since;
    uint32_t task;
};

struct island {
    ARRAY(struct entry) entries; /* in the order of service */
    uint32_t queue;              /* one of its own */
    name_id cluster;
    size_t stop;      /* the first of the plan's that is its own and not over */
    double ranked_at; /* the time for which priorities hold */
    size_t passes;    /* since then */
    double backfill_at, wake_at;
    bool due;
};

struct ending {
    double time;
    uint32_t task, handle;
};

/* How many of a user's jobs could not start in one pass. */
struct turns {
    uint64_t pass;
    double count;
};

struct simulation {
    const struct plan *plan;
    const struct task *tasks;
    struct trial trial;
    struct result *result;
    const struct placer *placer;
    void *places;
    struct ledger ledger;
    struct progress *progress;
    struct numbering lane_numbers;
    ARRAY(struct lane) lanes;
    ARRAY(struct island) islands;
    uint32_t *island_of_queue;
    uint64_t *blocked_in; /* by queue, the pass in which a job of it last could not start */
    struct turns *turns;  /* by counter */
    uint64_t pass;
    signed char *runnable;        /* by shape: 1, -1, or 0 until it is known */
    ARRAY(struct ending) endings; /* a heap */
    ARRAY(struct claim) unkept;
    double cpus, top_factor, top_qos;
    double now;
};

static void push_ending(struct simulation *sim, struct ending ending)
{
    PUSH(sim->endings, ending);
    struct ending *heap = sim->endings.items;
    size_t at = sim->endings.count - 1;
    for (; at && heap[(at - 1) / 2].time > ending.time; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = ending;
}

static struct ending pop_ending(struct simulation *sim)
{
    struct ending *heap = sim->endings.items, first = heap[0], moved = heap[--sim->endings.count];
    size_t at = 0, count = sim->endings.count;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].time < heap[child].time;
        if (heap[child].time >= moved.time)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return first;
}

static uint32_t root_of(uint32_t *parents, uint32_t at)
{
    while (parents[at] != at)
        at = parents[at] = parents[parents[at]];
    return at;
}

static void find_islands(struct simulation *sim)
{
    const struct plan *plan = sim->plan;
    uint32_t count = (uint32_t)plan->queues.count;
    size_t all = count + plan->hosts.count + plan->pools.count;
    uint32_t *parents = xmalloc(all, sizeof(*parents));
    struct numbering roots = {0};
    for (uint32_t i = 0; i < all; i++)
        parents[i] = i;
    for (uint32_t i = 0; i < count; i++) {
        const struct queue *queue = &plan->queues.items[i];
        const uint32_t *units = plan->hosts.count ? queue->hosts.items : queue->pools;
        for (size_t k = 0; k < (plan->hosts.count ? queue->hosts.count : 1); k++)
            parents[root_of(parents, count + units[k])] = root_of(parents, i);
        sim->top_factor = greater(sim->top_factor, queue->factor);
    }
    for (uint32_t i = 0; i < count; i++) {
        sim->island_of_queue[i] = numbering_add(&roots, root_of(parents, i));
        if (sim->island_of_queue[i] == sim->islands.count)
            PUSH(sim->islands, (struct island){.queue = i,
                                               .cluster = plan->queues.items[i].cluster,
                                               .ranked_at = sim->tasks[0].ready,
                                               .wake_at = INFINITY});
    }
    numbering_release(&roots);
    free(parents);
}

static struct island *island_of(const struct simulation *sim, uint32_t task)
{
    uint32_t queue = sim->plan->shapes.items[sim->tasks[task].shape].queue;
    return &sim->islands.items[sim->island_of_queue[queue]];
}

static struct entry entry_of(struct simulation *sim, const struct island *island, uint32_t index)
{
    const struct plan *plan = sim->plan;
    const struct policy *policy = &plan->policy;
    const struct task *task = &sim->tasks[index];
    const struct shape *shape = &plan->shapes.items[task->shape];
    const struct queue *queue = &plan->queues.items[shape->queue];
    double since = sim->progress[index].since, age_s = island->ranked_at - since;
    double size = shape->cpus / sim->cpus;
    if (plan->hosts.count && !shape->spread)
        size = (size + shape->nodes / (double)plan->hosts.count) / 2;
    double priority = policy->age * lesser(age_s / policy->max_age_s, 1) +
                      policy->size * (policy->favor_small > 0 ? 1 - size : size) +
                      policy->partition * queue->factor / sim->top_factor +
                      policy->recorded * task->priority +
                      policy->expansion * greater(age_s, 0) / greater(task->limit_s, 10 * MINUTE_S);
    if (policy->fairshare > 0)
        priority += policy->fairshare * ledger_fair_share(&sim->ledger, task, sim->now);
    for (size_t i = 0; i < plan->qos_factors.count; i++)
        if (plan->qos_factors.items[i].qos == plan->owners.items[task->owner].qos)
            priority += policy->qos * plan->qos_factors.items[i].factor / sim->top_qos;
    return (struct entry){shape->reservation ? INFINITY : queue->tier, priority, since, index};
}

static inline bool comes_before(const struct entry *a, const struct entry *b)
{
    return a->tier != b->tier           ? a->tier > b->tier
           : a->priority != b->priority ? a->priority > b->priority
           : a->since != b->since       ? a->since < b->since
                                        : a->task < b->task;
}

static int compare_entries(const void *a, const void *b)
{
    return comes_before(b, a) - comes_before(a, b);
}

/* Where an entry belongs among those from `low` on. */
static size_t place_of(const struct island *island, size_t low, const struct entry *entry)
{
    for (size_t high = island->entries.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (comes_before(&island->entries.items[middle], entry))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Priorities are renewed every five minutes, and more seldom in a queue of very many kinds. */
static void rank(struct simulation *sim, struct island *island)
{
    enum { ENTRIES_PER_PASS = 16 };
    const struct policy *policy = &sim->plan->policy;
    struct entry *entries = island->entries.items;
    bool moves =
        policy->fairshare > 0 || policy->expansion > 0 ||
        (policy->age > 0 && policy->size + policy->partition + policy->qos + policy->recorded > 0);
    if (!moves || sim->now < island->ranked_at + PRIORITY_PERIOD_S ||
        ++island->passes * ENTRIES_PER_PASS < island->entries.count)
        return;
    island->ranked_at = sim->now;
    island->passes = 0;
    bool sorted = true;
    for (size_t i = 0; i < island->entries.count; i++) {
        entries[i] = entry_of(sim, island, entries[i].task);
        sorted &= !i || comes_before(&entries[i - 1], &entries[i]);
    }
    if (!sorted)
        qsort(entries, island->entries.count, sizeof(*entries), compare_entries);
}

static void enqueue(struct simulation *sim, uint32_t task)
{
    struct progress *progress = &sim->progress[task];
    struct lane *lane = &sim->lanes.items[progress->lane];
    struct island *island = island_of(sim, task);
    progress->since = sim->now;
    progress->next = NO_INDEX;
    if (lane->first != NO_INDEX) {
        sim->progress[lane->last].next = task;
        lane->last = task;
        return;
    }
    *lane = (struct lane){task, task};
    struct entry entry = entry_of(sim, island, task);
    size_t at = place_of(island, 0, &entry);
    RESERVE(island->entries, island->entries.count + 1);
    struct entry *place = island->entries.items + at;
    memmove(place + 1, place, (island->entries.count++ - at) * sizeof(*place));
    *place = entry;
    island->due = true;
}

/* Takes the first job off the lane at `at`, which then falls back to its next job's place. */
static void dequeue(struct simulation *sim, struct island *island, size_t at)
{
    struct entry *place = island->entries.items + at;
    const struct progress *progress = &sim->progress[place->task];
    sim->lanes.items[progress->lane].first = progress->next;
    if (progress->next == NO_INDEX) {
        memmove(place, place + 1, (--island->entries.count - at) * sizeof(*place));
        return;
    }
    struct entry entry = entry_of(sim, island, progress->next);
    size_t passed = place_of(island, at + 1, &entry) - at - 1;
    memmove(place, place + 1, passed * sizeof(*place));
    place[passed] = entry;
}

static void arrive(struct simulation *sim, uint32_t index)
{
    const struct plan *plan = sim->plan;
    const struct task *task = &sim->tasks[index];
    const struct shape *shape = &plan->shapes.items[task->shape];
    double max_time_s = plan->queues.items[shape->queue].max_time_s, run_s = task->run_s;
    if (!sim->runnable[task->shape])
        sim->runnable[task->shape] = shape_can_run(plan, shape) ? 1 : -1;
    bool refused =
        sim->runnable[task->shape] < 0 || (plan->policy.refuse > 0 && run_s > max_time_s);
    sim->result->waits_s[index] = refused ? NAN : 0;
    if (refused)
        return;
    if (sim->trial.jitter_seed) {
        struct random random = random_stream(sim->trial.jitter_seed, task->job);
        double moved_s =
            greater(round(run_s + greater(run_s / 100, 1) * (2 * random_unit(&random) - 1)), 0);
        run_s = lesser(moved_s, lesser(task->limit_s, run_s > max_time_s ? INFINITY : max_time_s));
    }
    bool by_owner = plan->caps.count || sim->ledger.has_limits || plan->policy.fairshare > 0 ||
                    plan->qos_factors.count || isfinite(plan->policy.user_depth);
    uint64_t key = key_mix(key_pair(task->shape, by_owner ? task->owner : 0), task->limit_s);
    uint32_t lane = numbering_add(&sim->lane_numbers,
                                  plan->policy.recorded > 0 ? key_mix(key, task->priority) : key);
    if (lane == sim->lanes.count)
        PUSH(sim->lanes, (struct lane){NO_INDEX, NO_INDEX});
    sim->progress[index] = (struct progress){.left_s = (float)run_s, .lane = lane};
    enqueue(sim, index);
}

static void finish(struct simulation *sim, struct ending ending)
{
    sim->placer->give_back(sim->places, ending.handle, sim->now);
    ledger_book(&sim->ledger, &sim->tasks[ending.task], sim->now, -1);
    island_of(sim, ending.task)->due = true;
    for (size_t i = 0; sim->ledger.spans_queues && i < sim->islands.count; i++)
        sim->islands.items[i].due = true;
    if (sim->progress[ending.task].left_s > 0)
        enqueue(sim, ending.task);
}

static bool start(struct simulation *sim, struct claim *claim)
{
    const struct plan *plan = sim->plan;
    const struct shape *shape = &plan->shapes.items[claim->shape];
    struct progress *progress = &sim->progress[claim->task];
    double delay_s;
    claim->run_s = lesser(progress->left_s, claim->limit_s);
    for (size_t i = 0; i < sim->unkept.count; i++)
        sim->placer->keep(sim->places, &sim->unkept.items[i]);
    sim->unkept.count = 0;
    uint32_t handle = sim->placer->take(sim->places, claim, &delay_s);
    if (handle == NO_INDEX)
        return false;
    double from = sim->now + delay_s, to = from + claim->run_s;
    sim->result->waits_s[claim->task] += (float)(from - progress->since);
    sim->result->queue_busy_s[shape->queue] +=
        shape->cpus * overlap(from, to, plan->from, plan->to);
    progress->left_s -= (float)claim->run_s;
    if (progress->left_s > 0)
        progress->left_s += (float)policy_restart_s(&plan->policy, claim->limit_s);
    ledger_book(&sim->ledger, &sim->tasks[claim->task], sim->now, 1);
    push_ending(sim, (struct ending){to + plan->policy.gap_s, claim->task, handle});
    return true;
}

/* The time by which a job that starts now must end: now itself during a stop. */
static double deadline_of(struct simulation *sim, struct island *island)
{
    const struct plan *plan = sim->plan;
    const struct stop *stops = plan->stops.items;
    while (island->stop < plan->stops.count &&
           (stops[island->stop].to <= sim->now || stops[island->stop].cluster != island->cluster))
        island->stop++;
    if (island->stop == plan->stops.count || sim->now < stops[island->stop].notice)
        return INFINITY;
    island->wake_at = stops[island->stop].to;
    return sim->now < stops[island->stop].from ? stops[island->stop].deadline : sim->now;
}

/* Whether a rule holds the job back, whatever is free. Such a job blocks no other. */
static bool is_held(struct simulation *sim, struct island *island, const struct task *task)
{
    const struct plan *plan = sim->plan;
    if (queue_is_closed(plan, task_queue(plan, task), sim->now)) {
        island->wake_at = lesser(island->wake_at, plan_next_hour(plan, sim->now));
        return true;
    }
    return !ledger_allows(&sim->ledger, task, sim->now);
}

/* Between backfill passes, as in Slurm, a job that cannot start closes its queue to later ones. */
static void schedule(struct simulation *sim, struct island *island)
{
    enum { HELD_PER_TRIED = 10 };
    const struct plan *plan = sim->plan;
    const struct policy *policy = &plan->policy;
    bool backfill = policy->backfill > 0 && sim->now >= island->backfill_at;
    island->due = false;
    island->wake_at = INFINITY;
    if (!island->entries.count || !sim->placer->has_any(sim->places, island->queue))
        return;
    double deadline = deadline_of(sim, island), kept = 0, tried = 0;
    if (deadline <= sim->now)
        return;
    rank(sim, island);
    sim->placer->begin_pass(sim->places);
    sim->unkept.count = 0;
    sim->pass++;
    for (size_t at = 0; at < island->entries.count && tried < policy->depth;) {
        const struct task *task = &sim->tasks[island->entries.items[at].task];
        uint32_t queue = plan->shapes.items[task->shape].queue;
        struct claim claim = {island->entries.items[at].task, task->shape, sim->now, 0,
                              lesser(task->limit_s, plan->queues.items[queue].max_time_s)};
        struct turns *turns = &sim->turns[plan->owners.items[task->owner].overall[SCOPE_USER]];
        *turns = (struct turns){sim->pass, turns->pass == sim->pass ? turns->count : 0};
        if (sim->now + claim.limit_s > deadline || turns->count >= policy->user_depth ||
            is_held(sim, island, task) || (!backfill && sim->blocked_in[queue] == sim->pass)) {
            tried += 1.0 / HELD_PER_TRIED;
            at++;
        } else if (sim->placer->has_room(sim->places, &claim) && start(sim, &claim)) {
            dequeue(sim, island, at);
            if (!sim->placer->has_any(sim->places, island->queue))
                break;
        } else {
            sim->blocked_in[queue] = sim->pass;
            if (kept++ < policy->reservations)
                PUSH(sim->unkept, claim);
            if (!backfill && !plan->hosts.count)
                break;
            turns->count++;
            tried++;
            at++;
        }
    }
    if (backfill && kept > 0)
        island->backfill_at = sim->now + policy->interval_s;
    else if (policy->backfill > 0 && kept > 0)
        island->wake_at = lesser(island->wake_at, island->backfill_at);
    if (plan->caps.count && island->entries.count)
        island->wake_at =
            lesser(island->wake_at, plan->origin + (plan_week(plan, sim->now) + 1) * WEEK_S);
}

static void run_events(struct simulation *sim)
{
    const struct plan *plan = sim->plan;
    size_t closures = plan->closures.count, change = 0, count = sim->trial.count;
    double *times = xmalloc(2 * closures, sizeof(*times));
    for (size_t i = 0; i < closures; i++) {
        times[i] = plan->closures.items[i].to;
        times[closures + i] = plan->closures.items[i].from;
    }
    uint32_t *changes = order_by(times, 2 * closures);
    for (uint32_t next = 0;;) {
        double now = next < count ? sim->tasks[next].ready : INFINITY;
        now = lesser(now, sim->endings.count ? sim->endings.items[0].time : INFINITY);
        now = lesser(now, change < 2 * closures ? times[changes[change]] : INFINITY);
        for (size_t i = 0; i < sim->islands.count; i++)
            now = lesser(now, sim->islands.items[i].wake_at);
        if (isinf(now))
            break;
        sim->now = now;
        bool changed = false;
        for (; change < 2 * closures && times[changes[change]] <= now; change++, changed = true)
            sim->placer->change(sim->places, &plan->closures.items[changes[change] % closures],
                                changes[change] < closures ? -1 : 1);
        while (sim->endings.count && sim->endings.items[0].time <= now)
            finish(sim, pop_ending(sim));
        for (; next < count && sim->tasks[next].ready <= now; next++)
            arrive(sim, next);
        for (size_t i = 0; i < sim->islands.count; i++)
            if (changed || sim->islands.items[i].due || sim->islands.items[i].wake_at <= now)
                schedule(sim, &sim->islands.items[i]);
    }
    free(changes);
    free(times);
}

void simulate(const struct plan *plan, struct trial trial, struct result *result)
{
    trial.count = trial.count ? trial.count : plan->tasks.count;
    *result = (struct result){xmalloc(trial.count, sizeof(float)),
                              xcalloc(plan->hosts.count + plan->pools.count, sizeof(double)),
                              xcalloc(plan->queues.count, sizeof(double)),
                              xcalloc(plan->hosts.count, sizeof(double)),
                              xcalloc(plan->hosts.count, sizeof(double))};
    if (!trial.count)
        return;
    struct simulation sim = {.plan = plan,
                             .tasks = plan->tasks.items + trial.first,
                             .trial = trial,
                             .result = result,
                             .placer = plan->hosts.count ? &node_placer : &pool_placer,
                             .progress = xmalloc(trial.count, sizeof(struct progress)),
                             .island_of_queue = xmalloc(plan->queues.count, sizeof(uint32_t)),
                             .blocked_in = xcalloc(plan->queues.count, sizeof(uint64_t)),
                             .turns = xcalloc(plan->counters, sizeof(struct turns)),
                             .runnable = xcalloc(plan->shapes.count, 1),
                             .cpus = plan_cpus(plan),
                             .top_factor = 1,
                             .top_qos = 1};
    for (size_t i = 0; i < plan->qos_factors.count; i++)
        sim.top_qos = greater(sim.top_qos, plan->qos_factors.items[i].factor);
    sim.places = sim.placer->open(plan, &sim.trial, result);
    ledger_init(&sim.ledger, plan);
    find_islands(&sim);
    run_events(&sim);
    for (size_t i = 0; i < sim.islands.count; i++) {
        struct island *island = &sim.islands.items[i];
        for (size_t k = 0; k < island->entries.count; k++)
            for (uint32_t task = island->entries.items[k].task; task != NO_INDEX;
                 task = sim.progress[task].next)
                result->waits_s[task] = NAN;
        free(island->entries.items);
    }
    sim.placer->close(sim.places);
    ledger_release(&sim.ledger);
    numbering_release(&sim.lane_numbers);
    free(sim.progress);
    free(sim.lanes.items);
    free(sim.islands.items);
    free(sim.island_of_queue);
    free(sim.blocked_in);
    free(sim.turns);
    free(sim.runnable);
    free(sim.endings.items);
    free(sim.unkept.items);
}

void result_release(struct result *result)
{
    free(result->waits_s);
    free(result->busy_s);
    free(result->queue_busy_s);
    free(result->down_s);
    free(result->off_s);
    *result = (struct result){0};
}
