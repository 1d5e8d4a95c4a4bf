#include "features/queue/sweep.h"

/* Within a second, ends come before starts, so that CPUs are not counted twice. */
enum event_kind { EVENT_END, EVENT_CANCEL, EVENT_START };

double job_arrival(const struct dataset *data, const struct job *job)
{
    bool from_submit = dataset_settings(data)->wait_from[0] == 's';
    return from_submit ? job->submit : job_ready(job);
}

struct job_ending job_ending_of(const struct job *job, const struct job_energy *energy)
{
    if (!job_ran(job) || !job_is_over(job) || job->resized || job_is_later_part(job))
        return (struct job_ending){MISSING, MISSING, MISSING, MISSING};
    bool complete = energy && energy_is_metered(energy) && energy->source != ENERGY_PARTIAL;
    double joules = complete && energy->joules >= 0 ? energy->joules : MISSING;
    /* Meters are read seldom, so the power of a short job means little. */
    double node_s = job_held_s(job) >= MINUTE_S ? job_held_s(job) * job->nodes : MISSING;
    bool failed = job->state == STATE_FAILED || job->state == STATE_TIMEOUT ||
                  job->state == STATE_OUT_OF_MEMORY;
    return (struct job_ending){job->elapsed_s, joules, ratio(joules, node_s),
                               failed || job->state == STATE_COMPLETED ? failed : MISSING};
}

struct queue_request queue_request_of(const struct dataset *data, const struct job *job)
{
    /* An array task's priority is recorded as it starts, and a held job's is 0. */
    bool in_array = job->id && strchr(job->id, '_');
    double arrival = job_arrival(data, job);
    struct queue_request request = {
        .cluster = name_hash(dataset_name(data, job->cluster)),
        .partition = name_hash(dataset_name(data, job->partition)),
        .user = name_hash(dataset_name(data, job->user)),
        .account = name_hash(dataset_name(data, job->account)),
        .qos = name_hash(dataset_name(data, job->qos)),
        .name = name_hash(dataset_name(data, job->name)),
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
    const struct node_types *types = node_types_of(data);
    request.fit = node_types_fit(
        types ? &types[cluster_of(data)->record.partition_of_job[job_index(data, job)]] : NULL,
        (union resources){{request.cpus, request.gpus, request.mem_bytes, request.nodes}},
        dataset_name(data, job->gpu_type_req));
    return request;
}

static void *order_arrivals(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct arrival_order *arrivals = xmalloc(1, sizeof(*arrivals));
    double *times = xmalloc(data->count, sizeof(*times));
    for (size_t i = 0; i < data->count; i++)
        times[i] = job_arrival(data, &data->jobs[i]);
    arrivals->jobs = order_by(times, data->count);
    free(times);
    arrivals->rank = xmalloc(data->count, sizeof(*arrivals->rank));
    for (size_t i = 0; i < data->count; i++)
        arrivals->rank[arrivals->jobs[i]] = (uint32_t)i;
    return arrivals;
}

static void free_arrivals(void *result)
{
    struct arrival_order *arrivals = result;
    free(arrivals->jobs);
    free(arrivals->rank);
    free(arrivals);
}

const struct arrival_order *arrival_order_of(const struct dataset *data)
{
    static const struct derivation derivation = {order_arrivals, free_arrivals};
    return dataset_derived(data, &derivation, 0, NULL);
}

void sweep_init(struct queue_sweep *sweep, const struct dataset *data, bool with_energy)
{
    *sweep = (struct queue_sweep){.data = data, .arrivals = arrival_order_of(data)};
    if (with_energy && dataset_has(data, HAS(ENERGY)))
        sweep->energies = energy_readings_of(data);
    queue_init(&sweep->queue);
}

void sweep_release(struct queue_sweep *sweep)
{
    queue_release(&sweep->queue);
    free(sweep->events.items);
    free(sweep->entries.items);
    free(sweep->free_entries.items);
}

static void schedule(struct queue_sweep *sweep, double time, enum event_kind kind, uint32_t job,
                     uint32_t entry)
{
    heap_push(&sweep->events, (struct heap_event){time, key_pair(kind, job), entry});
}

/* A job that is still queued or running at the log's end never leaves, unless it was last recorded
 * over a day before that. */
static double departure(const struct dataset *data, const struct job *job, double time)
{
    return !job_is_over(job) && !(time < data->last - DAY_S) ? INFINITY : time;
}

static void feed_events_before(struct queue_sweep *sweep, double time)
{
    while (heap_next_time(&sweep->events) < time) {
        struct heap_event event = heap_pop(&sweep->events);
        uint32_t kind = event.order >> 32, index = (uint32_t)event.order;
        const struct job *job = &sweep->data->jobs[index];
        struct queue_entry *entry = &sweep->entries.items[event.value];
        if (kind == EVENT_START) {
            struct queue_totals allocated = {1, round(or_else(job->cpus, 1)),
                                             round(or_else(job->gpus, 0)),
                                             round(or_else(job->mem_bytes, 0))};
            double end = departure(sweep->data, job, job_ending_known(job));
            queue_start(&sweep->queue, entry, event.time, job->wait_s,
                        known(job->stop) ? &allocated : NULL);
            if (known(end)) {
                schedule(sweep, greater(end, event.time), EVENT_END, index, event.value);
                continue;
            }
        } else if (kind == EVENT_CANCEL) {
            queue_cancel(&sweep->queue, entry);
        } else {
            queue_end(&sweep->queue, entry, event.time,
                      job_ending_of(job, sweep->energies ? &sweep->energies[index] : NULL));
        }
        PUSH(sweep->free_entries, event.value);
    }
}

static void feed_next_arrival(struct queue_sweep *sweep)
{
    const struct dataset *data = sweep->data;
    uint32_t index = sweep->arrivals->jobs[sweep->arrived++];
    const struct job *job = &data->jobs[index];
    struct queue_request request = queue_request_of(data, job);
    double leaves = job_ran(job) ? job_wait_known(job) : departure(data, job, job->stop);
    /* One that was held until it was cancelled, or still is, never joined the queue. */
    bool held = !job_ran(job) && dataset_has(data, HAS(ELIGIBLE)) && !known(job->eligible);
    if (!known(request.time) || held || (!job_ran(job) && leaves < request.time))
        return;
    feed_events_before(sweep, request.time);
    if (!sweep->free_entries.count) {
        PUSH(sweep->free_entries, (uint32_t)sweep->entries.count);
        PUSH(sweep->entries, (struct queue_entry){.number = 0});
    }
    uint32_t entry = sweep->free_entries.items[--sweep->free_entries.count];
    queue_arrive(&sweep->queue, &request, &sweep->entries.items[entry]);
    schedule(sweep, greater(leaves, request.time), job_ran(job) ? EVENT_START : EVENT_CANCEL, index,
             entry);
}

void sweep_until(struct queue_sweep *sweep, double time)
{
    const struct dataset *data = sweep->data;
    while (sweep->arrived < data->count &&
           job_arrival(data, &data->jobs[sweep->arrivals->jobs[sweep->arrived]]) < time)
        feed_next_arrival(sweep);
    feed_events_before(sweep, time);
}

struct queue_request sweep_to_job(struct queue_sweep *sweep, uint32_t job)
{
    struct queue_request request = queue_request_of(sweep->data, &sweep->data->jobs[job]);
    while (known(request.time) && sweep->arrived < sweep->arrivals->rank[job])
        feed_next_arrival(sweep);
    feed_events_before(sweep, request.time);
    return request;
}
