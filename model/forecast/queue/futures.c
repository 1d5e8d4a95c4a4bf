#include "model/forecast/queue/futures.h"

#include "base/util/random.h"
#include "model/replay/calibrate/replay.h"

/* New jobs arrive for so many days, or until there are so many. */
enum { ARRIVAL_DAYS = 14, MOST_ARRIVALS = 20000 };
/* A cap that was inferred in the last few weeks is taken to hold for as many more. */
enum { CAP_WEEKS = 4 };

static void extend_caps(struct cluster *cluster, double moment)
{
    uint32_t week = cluster_week(cluster, moment);
    struct numbering seen = {0};
    size_t count = cluster->caps.count;
    for (uint32_t back = 0; back < CAP_WEEKS && back <= week; back++) {
        for (size_t i = 0; i < count; i++) {
            struct cap cap = cluster->caps.items[i];
            uint32_t unseen = seen.count;
            /* One user's own cap may be only their peak, and is not carried so far. */
            if (cap.week != week - back || (back > 1 && cap.user != NO_INDEX) ||
                numbering_add(&seen, key_pair(cap.partition, cap.user)) != unseen)
                continue;
            for (cap.week = week + !back; cap.week <= week + CAP_WEEKS; cap.week++)
                PUSH(cluster->caps, cap);
        }
    }
    numbering_release(&seen);
}

int futures_init(struct futures *futures, const struct dataset *data, double moment, double until,
                 struct error *error)
{
    struct cluster *cluster = &futures->cluster;
    size_t kept = 0;
    *futures = (struct futures){.from_log_end = moment >= data->last - 1};
    if (cluster_calibrated_at(cluster, data, moment, error))
        return -1;
    EACH (outage, cluster->outages)
        if (outage->to > moment)
            cluster->outages.items[kept++] = *outage;
    cluster->outages.count = kept;
    if (futures->from_log_end)
        extend_caps(cluster, moment);
    start_state_init(&futures->state, cluster, moment, until);
    run_times_init(&futures->run_times, data);
    return 0;
}

void futures_release(struct futures *futures)
{
    run_times_release(&futures->run_times);
    start_state_release(&futures->state);
    cluster_release(&futures->cluster);
}

static void draw_run_time(const struct futures *futures, struct sim_job *job, uint32_t task,
                          uint64_t seed)
{
    if (known(job->run_s))
        return;
    job->run_s = (float)run_times_draw(&futures->run_times, job->recorded, task, seed);
    job->limit_s = (float)greater(job->limit_s, job->run_s);
}

/* How many of the earlier jobs became eligible before `time`. */
static size_t earlier_than(const struct start_state *state, double time)
{
    size_t low = 0;
    for (size_t high = state->earlier.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (state->earlier.items[middle].ready < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Each coming day repeats a past one: of the same weekday, if the log has each of them twice. */
static void add_arrivals(const struct futures *futures, struct workload *workload,
                         struct random *random)
{
    const struct start_state *state = &futures->state;
    double moment = state->initial.time;
    uint32_t days = (uint32_t)greater((moment - futures->cluster.data->complete_from) / DAY_S, 1);
    size_t most = workload->jobs.count + MOST_ARRIVALS;
    for (uint32_t day = 0; day < ARRIVAL_DAYS; day++) {
        uint32_t back = days >= 14 ? 7 - day % 7 + 7 * random_below(random, days / 7)
                                   : 1 + random_below(random, days);
        double from = moment - back * DAY_S;
        uint64_t seed = random_next(random);
        for (size_t i = earlier_than(state, from), end = earlier_than(state, from + DAY_S);
             i < end && workload->jobs.count < most; i++) {
            struct sim_job job = state->earlier.items[i];
            job.ready += (back + day) * DAY_S;
            job.is_repeat = true;
            draw_run_time(futures, &job, (uint32_t)i, seed);
            PUSH(workload->jobs, job);
        }
    }
}

/* An outage that has not ended is as likely to be in its first half as in its second. */
static void extend_outages(struct cluster *cluster, uint64_t seed)
{
    double last = cluster->data->last;
    EACH (outage, cluster->outages) {
        /* Nodes that went down together return together. */
        struct random random = random_stream(seed, (uint64_t)(greater(outage->from, 0) / HOUR_S));
        double passed = 1 - random_unit(&random);
        if (!outage->reserved && outage->to == last)
            outage->to = ceil(outage->from + (last - outage->from) / passed);
    }
}

size_t futures_simulate(const struct futures *futures, size_t run, double *starts)
{
    struct random random = random_stream(futures->cluster.data->context->seed, run);
    struct workload workload = futures->state.workload;
    struct cluster cluster = futures->cluster;
    uint64_t seed = random_next(&random) | 1;
    size_t started = 0;
    DUPLICATE(workload.jobs);
    DUPLICATE(cluster.outages);
    EACH (job, workload.jobs)
        draw_run_time(futures, job, (uint32_t)(job - workload.jobs.items), seed);
    if (futures->from_log_end) {
        bool has_later =
            workload.jobs.items[workload.jobs.count - 1].ready > workload.initial->time;
        add_arrivals(futures, &workload, &random);
        if (has_later)
            workload_sort(&workload);
        extend_outages(&cluster, seed);
    }
    struct evaluation result = evaluate(&workload, &cluster, seed, NULL);
    for (size_t i = 0; i < workload.jobs.count; i++) {
        started += known(result.starts[i]);
        if (workload.jobs.items[i].is_awaited)
            *starts++ = or_else(result.starts[i], INFINITY);
    }
    evaluation_release(&result);
    free(workload.jobs.items);
    free(cluster.outages.items);
    return started;
}
