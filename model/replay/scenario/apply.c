/* Applying a scenario. The cluster changes itself; this file changes the jobs. */
#include "base/util/random.h"
#include "model/replay/scenario/scenario.h"

/* One change, as it is being made. */
struct edit {
    const struct change *change;
    struct workload *workload;
    const struct cluster *cluster; /* already changed */
    size_t old_partitions;
    struct numbering numbers; /* of the requests that it made */
    index_array new_requests;
};

static bool covers(const struct edit *edit, const struct sim_job *job)
{
    uint32_t partition = sim_job_request(edit->workload, job)->partition;
    return change_covers(edit->cluster, edit->change, &edit->cluster->partitions.items[partition]);
}

/* The job may still run in any other partition that it named. */
static void replace_request(struct edit *edit, struct sim_job *job, struct job_request request)
{
    struct workload *workload = edit->workload;
    uint64_t key = key_mix(key_mix(job->request, request.amount.cpus), request.amount.mem_bytes);
    uint32_t number = numbering_add(&edit->numbers, key);
    if (number == edit->new_requests.count) {
        uint32_t last = workload_add_request(workload, request);
        PUSH(edit->new_requests, last);
        for (uint32_t other = job->request;
             (other = workload->alternatives.items[other]) != NO_INDEX;) {
            request.partition = workload->requests.items[other].partition;
            uint32_t added = workload_add_request(workload, request);
            last = workload->alternatives.items[last] = added;
        }
    }
    job->request = edit->new_requests.items[number];
}

static int shorten_time_limits(struct edit *edit, struct error *error)
{
    double factor = edit->change->number;
    if (factor < 1)
        return misuse(error, "it must be 1 or more, or jobs would be killed");
    EACH (job, edit->workload->jobs)
        if (covers(edit, job))
            job->limit_s =
                (float)lesser(job->limit_s, ceil(job->run_s * factor / MINUTE_S) * MINUTE_S);
    return 0;
}

/* Requests are rounded up to 256 MB, which keeps the kinds of job few. */
static int shrink_memory(struct edit *edit, struct error *error)
{
    const struct dataset *data = edit->cluster->data;
    const double step_bytes = BYTES_PER_GB / 4;
    if (edit->change->number < 1)
        return misuse(error, "it must be 1 or more, or jobs would be killed");
    if (!dataset_has(data, HAS(MEM_USED)))
        return fail(error, "the log has no memory use; ask sacct for MaxRSS, with the steps");
    EACH (job, edit->workload->jobs) {
        const struct job *recorded = &data->jobs[job->recorded];
        struct job_request request = *sim_job_request(edit->workload, job);
        double bytes =
            ceil(recorded->mem_used_bytes * edit->change->number / step_bytes) * step_bytes;
        if (!(bytes > 0 && bytes < request.amount.mem_bytes) ||
            recorded->state == STATE_OUT_OF_MEMORY || recorded->mem_may_be_more ||
            !covers(edit, job))
            continue;
        request.amount.mem_bytes = bytes;
        replace_request(edit, job, request);
    }
    return 0;
}

/* A job that was given whole nodes is recorded with them. On shared nodes it takes only what it
 * asked for. */
static int share_nodes(struct edit *edit, struct error *error)
{
    const struct dataset *data = edit->cluster->data;
    const struct cluster *as_recorded = cluster_of(data);
    EACH (job, edit->workload->jobs) {
        const struct job *recorded = &data->jobs[job->recorded];
        struct job_request request = *sim_job_request(edit->workload, job);
        if (edit->change->number > 0 || !covers(edit, job) ||
            !cluster_job_partition(as_recorded, job->recorded)->policy.exclusive)
            continue;
        if (!dataset_has(data, HAS(CPUS_REQ)))
            return fail(error, "the log does not say what jobs asked for; ask sacct for ReqTRES");
        request.amount.cpus =
            greater(lesser(request.amount.cpus, ceilf(recorded->cpus_req)), request.amount.nodes);
        request.amount.mem_bytes = lesser(request.amount.mem_bytes, recorded->mem_req_bytes);
        replace_request(edit, job, request);
    }
    return 0;
}

/* Short jobs move to the partition that was split from theirs, if they fit its nodes. */
static int move_short_jobs(struct edit *edit, struct error *error)
{
    (void)error;
    double limit_s = 0;
    change_parse_duration(span_of(strchr(edit->change->value, ':') + 1), &limit_s);
    for (uint32_t from = 0, to = (uint32_t)edit->old_partitions; from < edit->old_partitions;
         from++) {
        if (!change_covers(edit->cluster, edit->change, &edit->cluster->partitions.items[from]))
            continue;
        EACH (job, edit->workload->jobs) {
            struct job_request request = *sim_job_request(edit->workload, job);
            if (request.partition != from || job->limit_s > limit_s)
                continue;
            request.partition = to;
            if (cluster_can_run(edit->cluster, &request))
                replace_request(edit, job, request);
        }
        to++;
    }
    return 0;
}

/* Whole submissions are dropped or repeated. A repeat comes at the same hour, up to two weeks away,
 * so that a burst stays a burst and does not land on itself. It waits for no other job. */
static int scale_demand(struct edit *edit, struct error *error)
{
    enum { MOST_DAYS = 14 };
    const struct change *change = edit->change;
    const struct dataset *data = edit->cluster->data;
    struct workload *workload = edit->workload;
    if (!change->percent || *change->rest || change->number <= -100 || change->number > 400)
        return misuse(error, "it takes a share above -100%% and up to +400%%, such as +20%%");
    size_t count = workload->jobs.count, kept = 0;
    if (!count)
        return 0;
    double first = workload->jobs.items[0].ready;
    double span_s = workload->jobs.items[count - 1].ready - first + 1;
    double step_s = lesser(DAY_S, floor(span_s / (2 * MOST_DAYS + 1)));
    for (size_t i = 0; i < count; i++) {
        struct sim_job job = workload->jobs.items[i];
        struct random random = random_stream(
            data->context->seed, key_mix(job.association, data->jobs[job.recorded].submit));
        double copies = covers(edit, &job) ? floor(change->number / 100 + random_unit(&random)) : 0;
        if (copies >= 0)
            workload->jobs.items[kept++] = job;
        for (int copy = 0; copy < copies; copy++) {
            struct sim_job repeat = job;
            double steps = 1.0 + random_below(&random, MOST_DAYS);
            steps = random_below(&random, 2) ? steps : -steps;
            repeat.dependency = repeat.throttle = NO_INDEX;
            repeat.ready =
                first + fmod(job_ready(&data->jobs[job.recorded]) - first + steps * step_s + span_s,
                             span_s);
            repeat.is_repeat = true;
            PUSH(workload->jobs, repeat);
        }
    }
    memmove(workload->jobs.items + kept, workload->jobs.items + count,
            (workload->jobs.count - count) * sizeof(struct sim_job));
    workload->jobs.count -= count - kept;
    workload_sort(workload);
    return 0;
}

int scenario_apply(const struct scenario *scenario, struct workload *workload,
                   struct cluster *cluster, struct error *error)
{
    static const struct {
        const char *key;
        int (*apply)(struct edit *edit, struct error *error);
    } to_jobs[] = {{"time_request", shorten_time_limits},
                   {"mem_request", shrink_memory},
                   {"exclusive", share_nodes},
                   {"split", move_short_jobs},
                   {"demand", scale_demand}};
    EACH (change, scenario->changes) {
        struct edit edit = {change, workload, cluster, cluster->partitions.count, {0}, {0}};
        if (change_apply(change, cluster, error))
            return -1;
        int status = 0;
        for (size_t i = 0; i < COUNT_OF(to_jobs); i++)
            status = change_is(change, to_jobs[i].key) ? to_jobs[i].apply(&edit, error) : status;
        numbering_release(&edit.numbers);
        free(edit.new_requests.items);
        if (status) {
            error_prefix(error, "%s=%s", change->key, change->value);
            return -1;
        }
    }
    return 0;
}
