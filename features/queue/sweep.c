#include "features/queue/sweep.h"

/* In the order in which those of one second are taken, so that CPUs are not counted twice. */
enum event_kind { EVENT_STOP, EVENT_LEAVE, EVENT_START };

struct sweep_event {
    double time;
    uint64_t order; /* its kind, then its job */
    uint32_t ticket;
};

double job_arrival(const struct dataset *data, const struct job *job)
{
    bool from_submit = dataset_settings(data)->wait_from[0] == 's';
    return from_submit ? job->submit : job_ready(job);
}

struct ending job_ending(const struct job *job, const struct job_energy *energy)
{
    if (!job_ran(job) || !job_is_over(job))
        return (struct ending){MISSING, MISSING, MISSING, MISSING};
    bool whole = energy && energy_is_metered(energy) && energy->source != ENERGY_PARTIAL;
    double joules = whole && energy->joules >= 0 ? energy->joules : MISSING;
    /* Meters are read seldom, so a short job's power means little. */
    double node_s = job_held_s(job) >= MINUTE_S ? job_held_s(job) * job->nodes : MISSING;
    bool failed = job->state == STATE_FAILED || job->state == STATE_TIMEOUT ||
                  job->state == STATE_OUT_OF_MEMORY;
    return (struct ending){job->elapsed_s, joules, ratio(joules, node_s),
                           failed || job->state == STATE_COMPLETED ? failed : MISSING};
}

struct ask job_ask(const struct dataset *data, const struct job *job)
{
    /* An array task's priority is recorded as it starts, and a held job's is 0. */
    bool in_array = job->id && strchr(job->id, '_');
    double arrival = job_arrival(data, job);
    return (struct ask){
        .cluster = name_key(dataset_name(data, job->cluster)),
        .partition = name_key(dataset_name(data, job->partition)),
        .user = name_key(dataset_name(data, job->user)),
        .account = name_key(dataset_name(data, job->account)),
        .qos = name_key(dataset_name(data, job->qos)),
        .name = name_key(dataset_name(data, job->name)),
        .time = arrival,
        .held_s = arrival - job->submit,
        .cpus = or_else(job->cpus_req, job->cpus),
        .nodes = or_else(job->nodes_req, job->nodes),
        .gpus = or_else(job->gpus_req, job->gpus),
        .mem_bytes = or_else(job->mem_req_bytes, job->mem_bytes),
        .timelimit_s = job->timelimit_s,
        .priority = job->id && !in_array && job->priority > 0 ? job->priority : MISSING,
        .array_index = in_array ? job_array_index(job) : MISSING,
        .tasks = job->tasks > 1 ? job->tasks : 1,
    };
}

static void *order_arrivals(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct arrivals *arrivals = xmalloc(1, sizeof(*arrivals));
    double *times = xmalloc(data->count, sizeof(*times));
    for (size_t i = 0; i < data->count; i++)
        times[i] = job_arrival(data, &data->jobs[i]);
    arrivals->order = order_by(times, data->count);
    free(times);
    arrivals->place = xmalloc(data->count, sizeof(*arrivals->place));
    for (size_t i = 0; i < data->count; i++)
        arrivals->place[arrivals->order[i]] = (uint32_t)i;
    return arrivals;
}

static void free_arrivals(void *result)
{
    struct arrivals *arrivals = result;
    free(arrivals->order);
    free(arrivals->place);
    free(arrivals);
}

const struct arrivals *arrivals_of(const struct dataset *data)
{
    static const struct derivation derivation = {order_arrivals, free_arrivals};
    return dataset_derived(data, &derivation, 0, NULL);
}

void sweep_init(struct sweep *sweep, const struct dataset *data, bool with_energy)
{
    *sweep = (struct sweep){.data = data, .arrivals = arrivals_of(data)};
    if (with_energy && dataset_has(data, HAS(ENERGY)))
        sweep->energies = energy_of(data);
    queue_init(&sweep->queue);
}

void sweep_release(struct sweep *sweep)
{
    queue_release(&sweep->queue);
    free(sweep->events.items);
    free(sweep->tickets.items);
    free(sweep->spare_tickets.items);
}

static bool comes_before(const struct sweep_event *a, const struct sweep_event *b)
{
    return a->time < b->time || (a->time == b->time && a->order < b->order);
}

static void schedule(struct sweep *sweep, double time, enum event_kind kind, uint32_t job,
                     uint32_t ticket)
{
    struct sweep_event event = {time, key_pair(kind, job), ticket};
    PUSH(sweep->events, event);
    struct sweep_event *heap = sweep->events.items;
    size_t at = sweep->events.count - 1;
    for (; at && comes_before(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

static struct sweep_event take_event(struct sweep *sweep)
{
    struct sweep_event *heap = sweep->events.items, first = heap[0];
    size_t count = --sweep->events.count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

/* A job that the log last saw queued or running stays so, unless that sight is stale. */
static double departure(const struct dataset *data, const struct job *job, double time)
{
    return !job_is_over(job) && !(time < data->last - DAY_S) ? INFINITY : time;
}

/* Returns whether more will be heard of the job. */
static bool start_job(struct sweep *sweep, const struct job *job, struct sweep_event event)
{
    struct load held = {1, round(or_else(job->cpus, 1)), round(or_else(job->gpus, 0)),
                        round(or_else(job->mem_bytes, 0))};
    double over = departure(sweep->data, job, job_ending_known(job));
    queue_start(&sweep->queue, &sweep->tickets.items[event.ticket], event.time, job->wait_s,
                known(job->stop) ? &held : NULL);
    if (known(over))
        schedule(sweep, greater(over, event.time), EVENT_STOP, (uint32_t)event.order, event.ticket);
    return known(over);
}

static void take_events_before(struct sweep *sweep, double time)
{
    while (sweep->events.count && sweep->events.items[0].time < time) {
        struct sweep_event event = take_event(sweep);
        uint32_t index = (uint32_t)event.order;
        const struct job *job = &sweep->data->jobs[index];
        const struct ticket *ticket = &sweep->tickets.items[event.ticket];
        if (event.order >> 32 == EVENT_START) {
            if (start_job(sweep, job, event))
                continue;
        } else if (event.order >> 32 == EVENT_LEAVE) {
            queue_leave(&sweep->queue, ticket);
        } else {
            struct ending ending =
                job_ending(job, sweep->energies ? &sweep->energies[index] : NULL);
            queue_stop(&sweep->queue, ticket);
            queue_learn(&sweep->queue, ticket, &ending);
        }
        PUSH(sweep->spare_tickets, event.ticket);
    }
}

static void admit_next(struct sweep *sweep)
{
    const struct dataset *data = sweep->data;
    uint32_t index = sweep->arrivals->order[sweep->arrived++];
    const struct job *job = &data->jobs[index];
    struct ask ask = job_ask(data, job);
    double leaves = job_ran(job) ? job_wait_known(job) : departure(data, job, job->stop);
    /* One that was held until it was cancelled, or still is, never joined the queue. */
    bool held = !job_ran(job) && dataset_has(data, HAS(ELIGIBLE)) && !known(job->eligible);
    if (!known(ask.time) || held || (!job_ran(job) && leaves < ask.time))
        return;
    take_events_before(sweep, ask.time);
    if (!sweep->spare_tickets.count) {
        PUSH(sweep->spare_tickets, (uint32_t)sweep->tickets.count);
        PUSH(sweep->tickets, (struct ticket){.number = 0});
    }
    uint32_t ticket = sweep->spare_tickets.items[--sweep->spare_tickets.count];
    queue_arrive(&sweep->queue, &ask, &sweep->tickets.items[ticket]);
    schedule(sweep, greater(leaves, ask.time), job_ran(job) ? EVENT_START : EVENT_LEAVE, index,
             ticket);
}

void sweep_until(struct sweep *sweep, double time)
{
    const struct dataset *data = sweep->data;
    while (sweep->arrived < data->count &&
           job_arrival(data, &data->jobs[sweep->arrivals->order[sweep->arrived]]) < time)
        admit_next(sweep);
    take_events_before(sweep, time);
}

void sweep_observe(struct sweep *sweep, uint32_t job, float *sights)
{
    struct ask ask = job_ask(sweep->data, &sweep->data->jobs[job]);
    bool timed = known(ask.time);
    while (timed && sweep->arrived < sweep->arrivals->place[job])
        admit_next(sweep);
    take_events_before(sweep, ask.time);
    ask.time = or_else(ask.time, 0);
    queue_observe(&sweep->queue, &ask, &sweep->data->context->zone, sights);
    for (int sight = SIGHT_HOUR; !timed && sight < SIGHT_COUNT; sight++)
        sights[sight] = NAN;
}
