#include "features/queue/queue.h"

#include "base/util/random.h"

/* A wait of up to this is the scheduler's own pace, and a longer gap ends a burst. */
static const double prompt_s = 60, peak_period_s = 30 * DAY_S;

const struct circle circle_blank = {
    .code = NO_INDEX,
    .floor = NO_INDEX,
    .last_arrival = NAN,
    .last_start = NAN,
    .delayed_cpus = NAN,
    .priority = NAN,
    .allocated_cpus = NAN,
    .last_wait = NAN,
    .recent_wait = NAN,
    .usual_wait = NAN,
    .elapsed = NAN,
    .last_energy = NAN,
    .energy = NAN,
    .watts = NAN,
    .last_failed = NAN,
    .failures = NAN,
};

void queue_init(struct queue *queue)
{
    *queue = (struct queue){0};
    queue->circles.items = xcalloc(PASSING_CIRCLES, sizeof(struct circle));
    queue->circles.count = queue->circles.capacity = PASSING_CIRCLES;
}

void queue_release(struct queue *queue)
{
    free(queue->circles.items);
    free(queue->floors.items);
    numbering_release(&queue->lasting);
}

/* The number of doublings from 1 to `value`, rounded up. */
static int doublings(double value, int most)
{
    int count = value > 1 ? 64 - __builtin_clzll((uint64_t)ceil(lesser(value, 1e18)) - 1) : 0;
    return count < most ? count : most;
}

static int size_class(const struct ask *ask)
{
    return doublings(ask->cpus, SIZE_CLASSES - 1);
}

static int length_class(const struct ask *ask)
{
    static const double ends_h[LENGTH_CLASSES - 1] = {0.25, 1, 2, 4, 12, 24, 72};
    int length = 0;
    while (length < LENGTH_CLASSES - 1 && !(ask->timelimit_s <= ends_h[length] * HOUR_S))
        length++;
    return length;
}

static uint64_t key_of(const struct ask *ask, enum circle_kind kind)
{
    const uint64_t own[CIRCLE_KINDS] = {0,         ask->partition, ask->user,      ask->account,
                                        ask->qos,  ask->partition, ask->partition, ask->partition,
                                        ask->user, ask->user};
    uint64_t key = scramble(scramble(ask->cluster + kind + 1) ^ own[kind]);
    if (kind == CIRCLE_CARDS)
        key = key_mix(key, ask->gpus);
    else if (kind == CIRCLE_MEMORY)
        key = key_mix(key, doublings(ask->mem_bytes / or_else(ask->nodes, 1) / BYTES_PER_GB, 20));
    else if (kind == CIRCLE_SIZE)
        key = key_mix(key + (uint64_t)(size_class(ask) * LENGTH_CLASSES + length_class(ask)),
                      ask->gpus);
    else if (kind == CIRCLE_TWIN)
        key = key_mix(key_mix(key ^ ask->partition, ask->cpus * 1e3 + or_else(ask->gpus, 0)),
                      or_else(ask->timelimit_s, 0) + or_else(ask->mem_bytes, 0) * M_SQRT2);
    else if (kind == CIRCLE_NAME)
        key = scramble(key ^ ask->name);
    return key | 1;
}

static uint32_t passing_slot(uint64_t key)
{
    return (uint32_t)(key >> 32) % PASSING_CIRCLES;
}

const struct circle *queue_circle(const struct queue *queue, const struct ask *ask,
                                  enum circle_kind kind)
{
    uint64_t key = key_of(ask, kind);
    if (kind >= CIRCLE_SIZE) {
        const struct circle *slot = &queue->circles.items[passing_slot(key)];
        return slot->key == key ? slot : NULL;
    }
    uint32_t place = numbering_find(&queue->lasting, key);
    return place == NO_INDEX ? NULL : &queue->circles.items[PASSING_CIRCLES + place];
}

static uint32_t claim_circle(struct queue *queue, const struct ask *ask, enum circle_kind kind)
{
    uint64_t key = key_of(ask, kind);
    uint32_t at = kind >= CIRCLE_SIZE ? passing_slot(key)
                                      : PASSING_CIRCLES + numbering_add(&queue->lasting, key);
    if (at == queue->circles.count)
        PUSH(queue->circles, circle_blank);
    struct circle *circle = &queue->circles.items[at];
    if (circle->key == key)
        return at;
    *circle = circle_blank;
    circle->key = key;
    circle->born = queue->arrivals;
    circle->code = queue->codes[kind]++;
    if (kind < FLOOR_KINDS) {
        circle->floor = (uint32_t)queue->floors.count;
        RESERVE(queue->floors, queue->floors.count + 1);
        memset(&queue->floors.items[queue->floors.count++], 0, sizeof(struct floor));
    }
    return at;
}

/* Null once the circle has been forgotten. */
static struct circle *circle_of(struct queue *queue, const struct ticket *ticket, int kind)
{
    if (ticket->circles[kind] == NO_INDEX)
        return NULL;
    struct circle *circle = &queue->circles.items[ticket->circles[kind]];
    return circle->born <= ticket->number ? circle : NULL;
}

static struct floor *floor_of(struct queue *queue, const struct ticket *ticket, int kind)
{
    return &queue->floors.items[queue->circles.items[ticket->circles[kind]].floor];
}

double priority_for(const struct ask *ask, const struct circle *const *circles)
{
    return or_else(ask->priority,
                   or_else(circles[CIRCLE_USER]->priority, circles[CIRCLE_PARTITION]->priority));
}

bool continues_burst(const struct circle *twins, double time)
{
    return time - twins->last_arrival <= prompt_s;
}

struct ticket ticket_for(const struct ask *ask, const struct circle *const *circles)
{
    double cpus = round(or_else(ask->cpus, 1)), priority = priority_for(ask, circles);
    double elapsed = or_else(circles[CIRCLE_TWIN]->elapsed,
                             or_else(circles[CIRCLE_SIZE]->elapsed, circles[CIRCLE_USER]->elapsed));
    double rank = priority >= 1 ? lesser(64 * log2(priority), PRIORITY_CLASSES - 2) : 0;
    return (struct ticket){
        .time = ask->time,
        .load = {ask->tasks, ask->tasks * cpus, ask->tasks * round(or_else(ask->gpus, 0)),
                 ask->tasks * round(or_else(ask->mem_bytes, 0))},
        .timelimit_s = ask->timelimit_s,
        .likely_cpus = ask->tasks * or_else(circles[CIRCLE_TWIN]->allocated_cpus, cpus),
        .likely_s = round(or_else(lesser(exp(elapsed), ask->timelimit_s), HOUR_S)),
        .size = size_class(ask),
        .length = length_class(ask),
        .priority = PRIORITY_CLASSES - 1 - (int)rank,
    };
}

static void add_load(struct load *sum, const struct load *load, double sign)
{
    sum->jobs += sign * load->jobs;
    sum->cpus += sign * load->cpus;
    sum->gpus += sign * load->gpus;
    sum->mem_bytes += sign * load->mem_bytes;
}

static void add_queued(struct queue *queue, const struct ticket *ticket, double sign)
{
    double jobs = sign * ticket->load.jobs, times = jobs * round(ticket->time);
    double work = sign * ticket->load.cpus * round(or_else(ticket->timelimit_s, 0));
    for (int kind = 0; kind < CIRCLE_NAME; kind++) {
        struct circle *circle = circle_of(queue, ticket, kind);
        if (!circle)
            continue;
        add_load(&circle->queued, &ticket->load, sign);
        circle->queued_times += times;
        circle->queued_work += work;
        circle->likely_cpus += sign * ticket->likely_cpus;
        circle->likely_work += sign * ticket->likely_cpus * ticket->likely_s;
    }
    for (int kind = 0; kind < FLOOR_KINDS; kind++) {
        struct floor *floor = floor_of(queue, ticket, kind);
        floor->cells[ticket->size][ticket->length].queued += jobs;
        floor->cells[ticket->size][ticket->length].queued_times += times;
        for (int at = ticket->priority; at < PRIORITY_CLASSES; at += at & -at)
            floor->cpus_by_priority[at] += sign * ticket->likely_cpus;
    }
}

void queue_arrive(struct queue *queue, const struct ask *ask, struct ticket *ticket)
{
    uint32_t places[CIRCLE_KINDS];
    const struct circle *circles[CIRCLE_KINDS];
    queue->arrivals++;
    for (int kind = 0; kind < CIRCLE_KINDS; kind++)
        places[kind] = claim_circle(queue, ask, kind);
    for (int kind = 0; kind < CIRCLE_KINDS; kind++) {
        circles[kind] = &queue->circles.items[places[kind]];
        /* Two of its own circles may have wanted one slot; the later took it. */
        for (int later = kind + 1; kind >= CIRCLE_SIZE && later < CIRCLE_KINDS; later++)
            if (places[later] == places[kind])
                places[kind] = NO_INDEX;
    }
    *ticket = ticket_for(ask, circles);
    ticket->number = queue->arrivals;
    memcpy(ticket->circles, places, sizeof(places));
    for (int kind = 0; kind < CIRCLE_NAME; kind++) {
        struct circle *circle = circle_of(queue, ticket, kind);
        if (!circle)
            continue;
        if (!continues_burst(circle, ask->time)) {
            circle->burst_began = ask->time;
            circle->burst_place = 0;
        }
        circle->burst_place += (float)ask->tasks;
        circle->last_arrival = ask->time;
        circle->priority = (float)or_else(ask->priority, circle->priority);
    }
    add_queued(queue, ticket, 1);
}

void queue_leave(struct queue *queue, const struct ticket *ticket)
{
    add_queued(queue, ticket, -1);
}

static void releases_change(struct releases *releases, int64_t step, double cpus)
{
    if (step < releases->first_step)
        return;
    releases->steps[step % RELEASE_STEPS] += (float)cpus;
    releases->blocks[step % RELEASE_STEPS / RELEASE_BLOCK] += (float)cpus;
}

static void releases_advance(struct releases *releases, int64_t now)
{
    if (now - releases->first_step >= RELEASE_STEPS)
        *releases = (struct releases){.first_step = now};
    for (; releases->first_step < now; releases->first_step++)
        releases_change(releases, releases->first_step,
                        -releases->steps[releases->first_step % RELEASE_STEPS]);
}

static int64_t step_after(double time, double seconds)
{
    const double horizon_s = (RELEASE_STEPS - 2 * RELEASE_BLOCK) * RELEASE_STEP_S;
    return (int64_t)(greater(time + lesser(seconds, horizon_s), 0) / RELEASE_STEP_S);
}

static void follow(float *average, double value, double pace)
{
    if (known(value))
        *average = (float)(known(*average) ? *average + pace * (value - *average) : value);
}

static void raise_peaks(struct circle *circle, double time)
{
    if (time - circle->peak_began > peak_period_s) {
        circle->peak_began = time;
        circle->peak_cpus[1] = circle->peak_cpus[0];
        circle->peak_gpus[1] = circle->peak_gpus[0];
        circle->peak_cpus[0] = circle->peak_gpus[0] = 0;
    }
    circle->peak_cpus[0] = (float)greater(circle->peak_cpus[0], circle->running.cpus);
    circle->peak_gpus[0] = (float)greater(circle->peak_gpus[0], circle->running.gpus);
}

void queue_start(struct queue *queue, struct ticket *ticket, double time, double wait_s,
                 const struct load *held)
{
    double wait = log1p(wait_s);
    add_queued(queue, ticket, -1);
    ticket->load = held ? *held : (struct load){0};
    ticket->limit_step = step_after(time, ticket->timelimit_s);
    ticket->likely_step = step_after(time, ticket->likely_s);
    for (int kind = 0; kind < CIRCLE_NAME; kind++) {
        struct circle *circle = circle_of(queue, ticket, kind);
        if (!circle)
            continue;
        add_load(&circle->running, &ticket->load, 1);
        if (kind <= CIRCLE_USER) {
            raise_peaks(circle, time);
            float idle_h = (float)(or_else(time - circle->last_start, 0) / HOUR_S);
            circle->start_rate = 1 + circle->start_rate * (idle_h > 0 ? expf(-idle_h) : 1);
        }
        if (wait_s > prompt_s)
            circle->delayed_cpus = (float)circle->running.cpus;
        if (held)
            circle->allocated_cpus = (float)held->cpus;
        circle->last_start = time;
        follow(&circle->last_wait, wait, 1);
        follow(&circle->recent_wait, wait, 0.15);
        follow(&circle->usual_wait, wait, 0.015);
    }
    for (int kind = 0; kind < FLOOR_KINDS; kind++) {
        struct floor *floor = floor_of(queue, ticket, kind);
        releases_advance(&floor->by_limit, step_after(time, 0));
        releases_advance(&floor->likely, step_after(time, 0));
        releases_change(&floor->by_limit, ticket->limit_step, ticket->load.cpus);
        releases_change(&floor->likely, ticket->likely_step, ticket->load.cpus);
        if (wait_s <= prompt_s)
            floor->cells[ticket->size][ticket->length].last_prompt_start = time;
    }
}

void queue_stop(struct queue *queue, const struct ticket *ticket)
{
    for (int kind = 0; kind < CIRCLE_NAME; kind++) {
        struct circle *circle = circle_of(queue, ticket, kind);
        if (circle)
            add_load(&circle->running, &ticket->load, -1);
    }
    for (int kind = 0; kind < FLOOR_KINDS; kind++) {
        struct floor *floor = floor_of(queue, ticket, kind);
        releases_change(&floor->by_limit, ticket->limit_step, -ticket->load.cpus);
        releases_change(&floor->likely, ticket->likely_step, -ticket->load.cpus);
    }
}

void queue_learn(struct queue *queue, const struct ticket *ticket, const struct ending *ending)
{
    static const int kinds[] = {CIRCLE_USER, CIRCLE_SIZE, CIRCLE_TWIN, CIRCLE_NAME};
    double elapsed = log1p(ending->elapsed_s), energy = log1p(ending->joules);
    double watts = log1p(ending->watts);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct circle *circle = circle_of(queue, ticket, kinds[i]);
        if (!circle)
            continue;
        follow(&circle->elapsed, elapsed, 0.3);
        follow(&circle->last_energy, energy, 1);
        follow(&circle->energy, energy, 0.15);
        follow(&circle->watts, watts, 0.15);
        follow(&circle->last_failed, ending->failed, 1);
        follow(&circle->failures, ending->failed, 0.1);
    }
}
