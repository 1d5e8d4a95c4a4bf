/* The events of a simulation: each job's submission, start, preemption and end. */
#include "base/util/random.h"
#include "cluster/rules/adopt.h"
#include "model/replay/sim/simulation.h"

/* Slurm's own, after the default of cred_expire. */
#define REQUEUE_DELAY_S 121.0

/* A simulation with initial conditions gives up on the jobs that it awaits after this. */
#define HORIZON_S (365 * DAY_S)

static void finish(struct simulation *sim, uint32_t job);

static void make_eligible(struct simulation *sim, uint32_t job)
{
    if (enqueue(sim, job))
        return;
    sim->result->waits_s[job] = NAN;
    sim->awaited -= job_of(sim, job)->is_awaited && !known(sim->result->starts[job]);
    finish(sim, job);
}

/* The job is over for good, and those that waited only for it become eligible. */
static void finish(struct simulation *sim, uint32_t job)
{
    const struct relations *relations = sim->workload->relations;
    const struct sim_job *own = job_of(sim, job);
    sim->states[job].is_done = true;
    for (uint32_t i = relations->first_awaited[own->recorded];
         i < relations->first_awaited[own->recorded + 1] && !own->is_repeat; i++) {
        struct dependency *dependency = &sim->dependencies[relations->awaited[i]];
        if (--dependency->unmet)
            continue;
        for (uint32_t next = dependency->first; next != NO_INDEX; next = sim->states[next].next)
            heap_push(&sim->requeues, (struct heap_event){sim->now, next, next});
    }
}

static void submit(struct simulation *sim, uint32_t index)
{
    const struct sim_job *job = job_of(sim, index);
    double run_s = job->run_s;
    if (job->is_running)
        return;
    if (sim->seed) {
        struct random random = random_stream(sim->seed, job->recorded);
        double max_time_s =
            limits_max_time_s(&sim->totals, limited_job_of(sim, index, job->request, job->limit_s));
        double moved_s =
            greater(round(run_s + greater(run_s / 100, 1) * (2 * random_unit(&random) - 1)), 0);
        run_s = lesser(moved_s, lesser(job->limit_s, run_s > max_time_s ? INFINITY : max_time_s));
    }
    sim->states[index] = (struct job_state){
        .run_s = (float)run_s, .left_s = (float)run_s, .handle = NO_INDEX, .next = NO_INDEX};
    struct dependency *dependency =
        job->dependency == NO_INDEX ? NULL : &sim->dependencies[job->dependency];
    if (dependency && dependency->unmet) {
        *(dependency->first == NO_INDEX ? &dependency->first
                                        : &sim->states[dependency->last].next) = index;
        dependency->last = index;
    } else {
        make_eligible(sim, index);
    }
}

static void submit_unstarted(struct simulation *sim, uint32_t index)
{
    const struct sim_job *job = job_of(sim, index);
    sim->states[index] = (struct job_state){.handle = NO_INDEX};
    if (job->ready + job->run_s > sim->now && enqueue(sim, index))
        heap_push(&sim->cancels, (struct heap_event){job->ready + job->run_s, index, index});
}

/* Something happened that may let another job start, in the job's own queue or, through a limit or
 * a throttle that spans partitions, in any. */
static void wake_queues(struct simulation *sim, uint32_t job)
{
    const struct workload *workload = sim->workload;
    for (uint32_t request = job_of(sim, job)->request; request != NO_INDEX;
         request = workload->alternatives.items[request])
        queue_of(sim, request)->due = true;
    for (size_t i = 0; sim->totals.has_limits && i < sim->queues.count; i++)
        sim->queues.items[i].due = true;
}

/* Counts a running job toward the limits and among those that can be preempted; or takes it off. */
static void count_running(struct simulation *sim, uint32_t job, int sign)
{
    const struct job_state *state = &sim->states[job];
    if (sim->totals.has_limits || sim->cluster->caps.count)
        running_totals_add(&sim->totals, limited_job_of(sim, job, state->request, state->limit_s),
                           state->since, sign);
    if (sim->preemption.enabled &&
        is_preemptable(&sim->preemption, party_of(sim, job, state->request)))
        queue_of(sim, state->request)->preemptable += (size_t)sign;
}

/* Takes the job off its nodes. It ran until `until`, and has that much less to do. */
static void stop_job(struct simulation *sim, uint32_t job, double until)
{
    struct job_state *state = &sim->states[job];
    const struct sim_job *own = job_of(sim, job);
    const struct job_request *request = &sim->workload->requests.items[state->request];
    until = greater(until, state->since);
    sim->selector->release(sim->resources, state->handle, until, sim->now);
    sim->result->partition_busy_s[request->partition] +=
        request->amount.cpus *
        overlap(state->since, until, sim->workload->period.from, sim->workload->period.to);
    priorities_charge(&sim->priorities, own->association, -state->rate, sim->now);
    count_running(sim, job, -1);
    if (own->throttle != NO_INDEX && sim->throttles[own->throttle].running-- >=
                                         sim->workload->relations->throttles.items[own->throttle])
        sim->throttles[own->throttle].opened_at = sim->now;
    sim->result->ran_s[job] += (float)(until - state->since);
    state->left_s = (float)(greater(state->left_s - (until - state->since), 0) * state->speed);
    state->handle = NO_INDEX;
    state->round++;
    sim->running--;
    wake_queues(sim, job);
}

static double end_of_attempt(const struct job_state *state)
{
    return state->since + lesser(state->left_s, state->limit_s);
}

/* A job that a new time limit cut short joins the queue again for the rest of its run time. */
static void end_job(struct simulation *sim, uint32_t job)
{
    struct job_state *state = &sim->states[job];
    bool is_whole = state->left_s <= state->limit_s;
    stop_job(sim, job, end_of_attempt(state));
    if (is_whole) {
        finish(sim, job);
    } else {
        state->left_s += (float)policy_restart_s(&sim->cluster->policy, state->limit_s);
        make_eligible(sim, job);
    }
}

/* Returns when the victim has left its nodes. A suspended job keeps its progress. */
static double preempt(struct simulation *sim, uint32_t job)
{
    const struct policy *policy = &sim->cluster->policy;
    struct job_state *state = &sim->states[job];
    const struct job *recorded = &sim->cluster->data->jobs[job_of(sim, job)->recorded];
    struct victim_terms terms =
        preemption_terms(&sim->preemption, party_of(sim, job, state->request));
    double until = lesser(sim->now + (terms.mode == PREEMPT_SUSPEND ? 0 : terms.grace_s),
                          end_of_attempt(state));
    stop_job(sim, job, until);
    if (!(state->left_s > 0)) {
        finish(sim, job);
        return until;
    }
    state->was_suspended = terms.mode == PREEMPT_SUSPEND;
    if (state->was_suspended) {
        heap_push(&sim->requeues, (struct heap_event){sim->now, job, job});
        return until;
    }
    state->was_preempted = true;
    sim->result->lost_s[job] += (state->run_s - state->left_s) / state->speed;
    state->left_s = state->run_s;
    double delay_s = or_else(sim->workload->relations->requeue_delay_s,
                             or_else(policy->requeue_delay_s, REQUEUE_DELAY_S));
    if (terms.mode == PREEMPT_REQUEUE && or_else(recorded->requeue, policy->may_requeue) > 0 &&
        !(recorded->interactive > 0))
        heap_push(&sim->requeues, (struct heap_event){until + greater(delay_s, 0), job, job});
    else
        finish(sim, job);
    return until;
}

/* Counts the job as running, once it has its resources. */
static void run_from(struct simulation *sim, const struct attempt *attempt, double start)
{
    uint32_t job = attempt->job;
    struct job_state *state = &sim->states[job];
    const struct sim_job *own = job_of(sim, job);
    state->since = start;
    state->request = attempt->request;
    state->limit_s = (float)attempt->limit_s;
    state->rate = (float)priorities_rate(&sim->priorities, own->association, attempt->request);
    state->round++;
    sim->running++;
    priorities_charge(&sim->priorities, own->association, state->rate, sim->now);
    count_running(sim, job, 1);
    if (own->throttle != NO_INDEX)
        sim->throttles[own->throttle].running++;
    heap_push(&sim->ends,
              (struct heap_event){end_of_attempt(state) + sim->cluster->policy.turnaround_s, 0,
                                  key_pair(job, state->round)});
}

void start_job(struct simulation *sim, const struct attempt *attempt)
{
    uint32_t job = attempt->job;
    struct job_state *state = &sim->states[job];
    const struct sim_job *own = job_of(sim, job);
    double start = sim->now;
    EACH (victim, sim->victims)
        start = greater(start, preempt(sim, *victim) + sim->cluster->policy.turnaround_s);
    double placed = start;
    state->handle = sim->selector->allocate(sim->resources, attempt, &start, &state->speed);
    if (time_within(start, sim->workload->period.from, sim->workload->period.to))
        sim->result->boot_waits_s[sim->workload->requests.items[attempt->request].partition] +=
            start - placed;
    if (state->speed != 1)
        state->left_s = ceilf(state->left_s / state->speed);
    if (!state->was_suspended)
        (state->was_preempted ? sim->result->requeued_waits_s : sim->result->waits_s)[job] +=
            (float)(start - eligible_since(sim, job));
    if (sim->result->starts && !known(sim->result->starts[job])) {
        sim->result->starts[job] = start;
        sim->awaited -= own->is_awaited;
    }
    run_from(sim, attempt, start);
}

/* Takes the rules of the present moment. `submitted` jobs have arrived so far. */
static void change_rules(struct simulation *sim, size_t submitted)
{
    running_totals_release(&sim->totals);
    preemption_release(&sim->preemption);
    cluster_adopt_rules(&sim->dated, rules_at(&sim->dated, sim->now));
    sim->rules_until = rules_next_date(sim->cluster, sim->now);
    running_totals_init(&sim->totals, sim->cluster, &sim->cluster->rules);
    preemption_init(&sim->preemption, sim->cluster);
    priorities_read_rules(&sim->priorities);
    sim->selector->read_rules(sim->resources);
    memset(sim->can_run, 0, sim->workload->requests.count);
    EACH (queue, sim->queues)
        queue->preemptable = 0;
    for (uint32_t job = 0; job < submitted; job++)
        if (sim->states[job].handle != NO_INDEX)
            count_running(sim, job, 1);
    queues_read_rules(sim);
}

/* Applies the ends, cancellations and requeues that are due. */
static void take_due_events(struct simulation *sim)
{
    while (heap_is_due(&sim->ends, sim->now)) {
        uint64_t end = heap_pop(&sim->ends).value;
        if (sim->states[end >> 32].round == (uint16_t)end)
            end_job(sim, (uint32_t)(end >> 32));
    }
    while (heap_is_due(&sim->cancels, sim->now)) {
        uint32_t job = (uint32_t)heap_pop(&sim->cancels).value;
        sim->states[job].round++;
        wake_queues(sim, job);
    }
    while (heap_is_due(&sim->requeues, sim->now))
        make_eligible(sim, (uint32_t)heap_pop(&sim->requeues).value);
}

static void run_events(struct simulation *sim, const _Atomic bool *cancel)
{
    const struct cluster *cluster = sim->cluster;
    const struct workload *workload = sim->workload;
    uint32_t count = (uint32_t)workload->jobs.count, next = 0, unstarted = 0;
    event_heap outages = {0}; /* their ends, in order 0, and then their beginnings */
    for (uint32_t i = 0; i < cluster->outages.count; i++) {
        heap_push(&outages, (struct heap_event){cluster->outages.items[i].to, key_pair(0, i), i});
        heap_push(&outages, (struct heap_event){cluster->outages.items[i].from, key_pair(1, i), i});
    }
    while (!(sim->result->cancelled = cancel && *cancel)) {
        double now = lesser(lesser(heap_next_time(&sim->ends), heap_next_time(&sim->requeues)),
                            lesser(heap_next_time(&sim->cancels), heap_next_time(&outages)));
        now = lesser(now, next < count ? workload->jobs.items[next].ready : INFINITY);
        EACH (queue, sim->queues)
            now = lesser(now, queue->wake_at);
        if (isinf(now) ||
            (workload->initial && (!sim->awaited || now > workload->initial->time + HORIZON_S)))
            break;
        if (unstarted < workload->unstarted.count)
            now = lesser(now, greater(workload->unstarted.items[unstarted].ready,
                                      workload->jobs.items[0].ready));
        sim->now = now = lesser(workload->initial ? greater(now, sim->now) : now, sim->rules_until);
        if (now >= sim->rules_until)
            change_rules(sim, next);
        bool hardware_changed = heap_is_due(&outages, now);
        while (heap_is_due(&outages, now)) {
            struct heap_event event = heap_pop(&outages);
            sim->selector->apply_outage(sim->resources, &cluster->outages.items[event.value],
                                        event.order >> 32 ? 1 : -1);
        }
        take_due_events(sim);
        for (; next < count && workload->jobs.items[next].ready <= now; next++)
            submit(sim, next);
        for (; unstarted < workload->unstarted.count &&
               workload->unstarted.items[unstarted].ready <= now;
             unstarted++)
            submit_unstarted(sim, count + unstarted);
        EACH (queue, sim->queues)
            if (hardware_changed || queue->due || queue->wake_at <= now)
                schedule(sim, queue);
    }
    free(outages.items);
}

/* A dependency waits only for those of its jobs that the workload has. */
static void count_dependencies(struct simulation *sim)
{
    const struct relations *relations = sim->workload->relations;
    sim->dependencies = xmalloc(relations->dependencies, sizeof(*sim->dependencies));
    for (size_t i = 0; i < relations->dependencies; i++)
        sim->dependencies[i] = (struct dependency){0, NO_INDEX, NO_INDEX};
    EACH (job, sim->workload->jobs)
        for (uint32_t i = relations->first_awaited[job->recorded];
             i < relations->first_awaited[job->recorded + 1]; i++)
            sim->dependencies[relations->awaited[i]].unmet += !job->is_repeat;
}

static void resume_job(struct simulation *sim, uint32_t index, struct index_list where)
{
    const struct sim_job *job = job_of(sim, index);
    struct job_state *state = &sim->states[index];
    struct attempt attempt = {index, job->request, sim->now, job->limit_s,
                              .preemptor_kind = NO_INDEX};
    double start = job->ready;
    *state = (struct job_state){.run_s = job->run_s, .left_s = job->run_s, .next = NO_INDEX};
    sim->selector->select_recorded(sim->resources, &attempt, where);
    state->handle = sim->selector->allocate(sim->resources, &attempt, &start, &state->speed);
    state->speed = 1;
    sim->result->starts[index] = job->ready;
    run_from(sim, &attempt, job->ready);
}

/* The jobs on one node come first, as only their place is known exactly. */
static void take_initial_conditions(struct simulation *sim)
{
    const struct workload *workload = sim->workload;
    double *starts = sim->result->starts = xmalloc(workload->jobs.count, sizeof(double));
    for (uint32_t i = 0; i < workload->jobs.count; i++) {
        starts[i] = MISSING;
        sim->awaited += workload->jobs.items[i].is_awaited;
    }
    if (sim->priorities.uses_share)
        fair_share_set_usages(&sim->priorities.share, workload->initial->usages);
    priorities_update(&sim->priorities, sim->priorities_at = sim->now);
    for (int single = 1; single >= 0; single--) {
        for (uint32_t i = 0; i < workload->jobs.count && workload->jobs.items[i].ready <= sim->now;
             i++) {
            struct index_list where =
                cluster_job_nodes(sim->cluster, workload->jobs.items[i].recorded);
            if (workload->jobs.items[i].is_running && (where.count == 1) == single)
                resume_job(sim, i, where);
        }
    }
}

static void simulation_init(struct simulation *sim)
{
    const struct workload *workload = sim->workload;
    const struct request_set *set = request_set_of(sim->cluster);
    sim->now = workload->initial ? workload->initial->time : workload->jobs.items[0].ready;
    sim->rules_until = rules_next_date(sim->cluster, sim->now);
    if (isfinite(sim->rules_until)) {
        cluster_copy(&sim->dated, sim->cluster);
        cluster_adopt_rules(&sim->dated, rules_at(sim->cluster, sim->now));
        sim->cluster = &sim->dated;
    }
    sim->selector = sim->cluster->on_nodes ? &node_selector : &pool_selector;
    sim->resources = sim->selector->open(workload, sim->cluster, sim->result);
    sim->states = xcalloc(workload->jobs.count + workload->unstarted.count, sizeof(*sim->states));
    sim->throttles = xcalloc(workload->relations->throttles.count, sizeof(*sim->throttles));
    sim->can_run = xcalloc(workload->requests.count, 1);
    sim->by_user = xcalloc(set->counters, sizeof(struct tally));
    sim->by_association = xcalloc(set->associations.count, sizeof(struct tally));
    sim->by_partition = xcalloc(sim->cluster->partitions.count, sizeof(struct tally));
    running_totals_init(&sim->totals, sim->cluster, &sim->cluster->rules);
    priorities_init(&sim->priorities, workload, sim->cluster, sim->now);
    preemption_init(&sim->preemption, sim->cluster);
    count_dependencies(sim);
    queues_init(sim);
    if (workload->initial)
        take_initial_conditions(sim);
}

static void simulation_release(struct simulation *sim)
{
    EACH (queue, sim->queues)
        free(queue->entries.items);
    sim->selector->close(sim->resources);
    running_totals_release(&sim->totals);
    priorities_release(&sim->priorities);
    preemption_release(&sim->preemption);
    cluster_release(&sim->dated);
    numbering_release(&sim->class_numbers);
    void *const owned[] = {
        sim->states,         sim->throttles,      sim->dependencies,       sim->can_run,
        sim->ends.items,     sim->requeues.items, sim->cancels.items,      sim->tickets.items,
        sim->classes.items,  sim->queues.items,   sim->queue_of_partition, sim->by_user,
        sim->by_association, sim->by_partition,   sim->to_reserve.items,   sim->victims.items};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

struct evaluation evaluate(const struct workload *workload, const struct cluster *cluster,
                           uint64_t seed, const _Atomic bool *cancel)
{
    size_t count = workload->jobs.count;
    struct evaluation result = {
        .waits_s = xcalloc(count, sizeof(float)),
        .requeued_waits_s = xcalloc(count, sizeof(float)),
        .ran_s = xcalloc(count, sizeof(float)),
        .lost_s = xcalloc(count, sizeof(float)),
        .busy_s = xcalloc(cluster->nodes.count + cluster->pools.count, sizeof(double)),
        .partition_busy_s = xcalloc(cluster->partitions.count, sizeof(double)),
        .boot_waits_s = xcalloc(cluster->partitions.count, sizeof(double)),
        .down_s = xcalloc(cluster->nodes.count, sizeof(double)),
        .off_s = xcalloc(cluster->nodes.count, sizeof(double))};
    if (!count)
        return result;
    struct simulation sim = {
        .workload = workload, .cluster = cluster, .seed = seed, .result = &result};
    simulation_init(&sim);
    run_events(&sim, cancel);
    for (size_t i = 0; i < count; i++)
        if (result.cancelled || !sim.states[i].is_done)
            result.waits_s[i] = NAN;
    simulation_release(&sim);
    return result;
}

void evaluation_release(struct evaluation *evaluation)
{
    free(evaluation->waits_s);
    free(evaluation->requeued_waits_s);
    free(evaluation->ran_s);
    free(evaluation->lost_s);
    free(evaluation->starts);
    free(evaluation->busy_s);
    free(evaluation->partition_busy_s);
    free(evaluation->boot_waits_s);
    free(evaluation->down_s);
    free(evaluation->off_s);
    free(evaluation->allocations.items);
}
