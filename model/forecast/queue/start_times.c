#include "model/forecast/queue/start_times.h"

#include "model/forecast/queue/futures.h"
#include "model/forecast/queue/past_waits.h"
#include "model/replay/calibrate/replay.h"
#include "model/thresholds.h"

/* The runs of one forecast start about so many jobs in all, but there are never fewer than these.
 */
enum { STARTS_BUDGET = 400000, FEWEST_RUNS = 10, RUNS_FOR_ONE_JOB = 5 };

/* Fills the rows from `first` up to `end` of `starts`, which has one of `awaited` for each run.
 * Returns how many jobs started. */
static size_t simulate_runs(const struct futures *futures, size_t first, size_t end, size_t awaited,
                            double *starts)
{
    const struct context *context = futures->cluster.data->context;
    size_t started = 0;
#pragma omp parallel for num_threads(context->threads) schedule(dynamic) reduction(+ : started)
    for (size_t run = first; run < end; run++) {
        context_progress(context, "simulating the queue",
                         first ? (double)run / (double)end : MISSING);
        started += futures_simulate(futures, run, starts + run * awaited);
    }
    return started;
}

/* Among n runs and the real one, each is as likely as any other to come last. So a new value is
 * within the kth of n with a chance of k / (n + 1). */
static double order_statistic(const double *sorted, size_t count, double share)
{
    double value = sorted[(size_t)lesser(ceil(share * ((double)count + 1)), (double)count) - 1];
    return isfinite(value) ? value : MISSING;
}

static double agreement_of(const struct dataset *data)
{
    enum { FEWEST_WAITS = 30 };
    const struct replay *replay =
        replay_of(data, dataset_settings(data)->replay_summary_jobs, &(struct error){0});
    struct total near = {0};
    for (size_t i = 0; i < data->count; i++)
        if (data->jobs[i].wait_s > UNEXPLAINED_WAIT_S && known(replay->waits_s[i]))
            total_add(&near, fabs(log(replay->waits_s[i] / data->jobs[i].wait_s)) <=
                                 log(ONE_WAIT_MOST_FACTOR));
    return near.count >= FEWEST_WAITS ? total_mean(near) : MISSING;
}

/* Takes the simulated seconds that are left to wait, and corrects them by the past waits. */
static void conclude(struct start_forecast *start, const struct past_waits *past, double moment,
                     bool reliable, double left_s, double bound_s)
{
    const struct job *job = &past->cluster->data->jobs[start->job];
    double age_s =
        start->readiness == READY && !(job->array_throttle > 0) ? moment - job_ready(job) : MISSING;
    double past_s = age_s >= 0 ? past_waits_left_s(past, start->job, age_s, 0.5) : MISSING;
    double past_bound_s =
        age_s >= 0 ? past_waits_left_s(past, start->job, age_s, BOUND_COVERAGE) : MISSING;
    bound_s = QUEUE_BOUND_FACTOR * bound_s + QUEUE_BOUND_SLACK_S;
    start->basis = known(left_s) ? START_SIMULATED : START_UNKNOWN;
    if (left_s < MINUTE_S && age_s > UNEXPLAINED_WAIT_S) {
        /* With no past to go by, the wait is as likely to be in its first half as in its second. */
        start->basis = START_FROM_PAST_WAITS;
        left_s = or_else(past_s, age_s);
        bound_s = or_else(past_bound_s, age_s * BOUND_COVERAGE / (1 - BOUND_COVERAGE));
    } else if (!reliable && known(left_s + past_s)) {
        start->basis = START_BLENDED;
        left_s = sqrt((1 + left_s) * (1 + past_s)) - 1;
        bound_s = known(bound_s) ? greater(bound_s, past_bound_s) : MISSING;
    }
    start->median = ceil(moment + left_s);
    start->bound = ceil(moment + bound_s);
}

/* `places` has each awaited job's among the forecast's starts. */
static void summarise(struct queue_forecast *forecast, const struct cluster *cluster,
                      const index_array *places, const double *starts)
{
    double *own = xmalloc(forecast->runs, sizeof(*own));
    struct past_waits past;
    bool stated = cluster->order_basis != BASIS_UNKNOWN && cluster->limits_basis == BASIS_STATED;
    past_waits_init(&past, cluster->data);
    forecast->agreement = agreement_of(cluster->data);
    for (size_t i = 0; i < places->count; i++) {
        for (size_t run = 0; run < forecast->runs; run++)
            own[run] = starts[run * places->count + i] - forecast->moment;
        sort_values(own, forecast->runs);
        conclude(
            &forecast->starts.items[places->items[i]], &past, forecast->moment,
            !(forecast->agreement < (stated ? QUEUE_MIN_AGREEMENT_IF_STATED : QUEUE_MIN_AGREEMENT)),
            order_statistic(own, forecast->runs, 0.5),
            order_statistic(own, forecast->runs, BOUND_COVERAGE));
    }
    past_waits_release(&past);
    free(own);
}

/* Lists the selected waiting jobs, and marks those that the workload has as awaited. */
static index_array list_waiting(struct queue_forecast *forecast, const struct selection *selection,
                                struct start_state *state)
{
    uint32_t *next_place = xcalloc(selection->data->count, sizeof(*next_place)); /* plus one */
    index_array places = {0};
    EACH_JOB (job, selection) {
        uint32_t index = (uint32_t)job_index(selection->data, job);
        if (!job_is_waiting(job))
            continue;
        enum readiness readiness = state->readiness[index];
        double tasks =
            readiness < NOT_READY ? lesser(or_else(job->tasks, 1), MOST_WAITING_TASKS) : 1;
        next_place[index] = (uint32_t)forecast->starts.count + 1;
        for (uint32_t task = 0; task < tasks; task++)
            PUSH(forecast->starts,
                 (struct start_forecast){index, task, readiness, state->waits_for[index],
                                         START_UNKNOWN, MISSING, MISSING});
    }
    EACH (job, state->workload.jobs) {
        job->is_awaited = next_place[job->recorded] > 0;
        if (job->is_awaited)
            PUSH(places, next_place[job->recorded]++ - 1);
    }
    free(next_place);
    return places;
}

int queue_forecast_init(struct queue_forecast *forecast, const struct selection *selection,
                        struct error *error)
{
    const struct dataset *data = selection->data;
    struct futures futures;
    bool any = false;
    *forecast = (struct queue_forecast){.moment = data->last - 1, .agreement = MISSING};
    EACH_JOB (job, selection)
        any |= job_is_waiting(job);
    if (!any)
        return 0;
    int status = futures_init(&futures, data, forecast->moment, forecast->moment, error);
    index_array places =
        status ? (index_array){0} : list_waiting(forecast, selection, &futures.state);
    if (places.count) {
        double *starts = xmalloc(FEWEST_RUNS * places.count, sizeof(*starts));
        double each =
            (double)(simulate_runs(&futures, 0, FEWEST_RUNS, places.count, starts)) / FEWEST_RUNS;
        forecast->runs = (size_t)greater(lesser(STARTS_BUDGET / greater(each, (double)places.count),
                                                dataset_settings(data)->queue_runs),
                                         FEWEST_RUNS);
        starts = xrealloc(starts, forecast->runs * places.count, sizeof(*starts));
        simulate_runs(&futures, FEWEST_RUNS, forecast->runs, places.count, starts);
        summarise(forecast, &futures.cluster, &places, starts);
        free(starts);
    }
    free(places.items);
    futures_release(&futures);
    return status;
}

/* The median over the runs of the awaited jobs' mean wait. */
static double simulated_wait_s(const struct futures *futures, size_t awaited, double mean_ready)
{
    double *starts = xmalloc(RUNS_FOR_ONE_JOB * awaited, sizeof(*starts)),
           waits_s[RUNS_FOR_ONE_JOB] = {0};
    simulate_runs(futures, 0, RUNS_FOR_ONE_JOB, awaited, starts);
    for (size_t i = 0; i < RUNS_FOR_ONE_JOB * awaited; i++)
        waits_s[i / awaited] += (starts[i] - mean_ready) / (double)awaited;
    free(starts);
    return order_statistic(waits_s, sort_values(waits_s, RUNS_FOR_ONE_JOB), 0.5);
}

/* Gives the awaited jobs new requests, each with copies of its alternatives. */
static void change_requests(struct workload *workload, struct other_request other)
{
    uint32_t *changed = xcalloc(workload->requests.count, sizeof(*changed));
    EACH (job, workload->jobs) {
        if (!job->is_awaited)
            continue;
        uint32_t first = (uint32_t)workload->requests.count;
        for (uint32_t at = job->request; at != NO_INDEX && !changed[job->request];
             at = workload->alternatives.items[at]) {
            struct job_request request = workload->requests.items[at];
            request.amount.mem_bytes =
                or_else(other.mem_bytes_per_node * request.amount.nodes, request.amount.mem_bytes);
            request.amount.cpus = or_else(other.cpus, request.amount.cpus);
            uint32_t added = workload_add_request(workload, request);
            if (added > first)
                workload->alternatives.items[added - 1] = added;
        }
        job->request = changed[job->request] =
            changed[job->request] ? changed[job->request] : first;
        job->limit_s = (float)greater(or_else(other.timelimit_s, job->limit_s), job->run_s);
    }
    free(changed);
}

struct other_waits waits_with_request(const struct selection *selection,
                                      struct other_request request)
{
    const struct dataset *data = selection->data;
    struct other_waits waits = {MISSING, MISSING, MISSING, false};
    struct total ready = {0}, wait = {0};
    struct futures futures;
    double moment = MISSING, until = MISSING;
    bool *selected = selection_mask(selection);
    EACH_JOB (job, selection) {
        moment = lesser(moment, job_has_run_times(job) ? job_ready(job) : MISSING);
        until = greater(until, job->start + (job->start - job_ready(job)));
    }
    if (!known(moment)) {
        free(selected);
        return waits;
    }
    bool failed = futures_init(&futures, data, moment, until, &(struct error){0});
    for (size_t i = 0; !failed && i < futures.state.workload.jobs.count; i++) {
        struct sim_job *job = &futures.state.workload.jobs.items[i];
        job->is_awaited =
            selected[job->recorded] && !job->is_running && job_ran(&data->jobs[job->recorded]);
        total_add(&ready, job->is_awaited ? job->ready : MISSING);
        total_add(&wait, job->is_awaited ? data->jobs[job->recorded].start - job->ready : MISSING);
    }
    if (ready.count) {
        waits.recorded_s = total_mean(wait);
        waits.simulated_s = simulated_wait_s(&futures, ready.count, total_mean(ready));
        change_requests(&futures.state.workload, request);
        waits.changed_s = simulated_wait_s(&futures, ready.count, total_mean(ready));
        waits.reproduced =
            known(waits.changed_s) &&
            fabs(log((waits.simulated_s + MINUTE_S) / (waits.recorded_s + MINUTE_S))) <=
                log(ONE_WAIT_MOST_FACTOR);
    }
    futures_release(&futures);
    free(selected);
    return waits;
}
