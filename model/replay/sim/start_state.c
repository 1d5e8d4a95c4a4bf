#include "model/replay/sim/start_state.h"

#include "cluster/events.h"
#include "model/replay/sim/builder.h"
#include "model/replay/sim/priority.h"
#include "model/replay/sim/relations.h"

struct starter {
    struct start_state *state;
    struct workload_builder builder;
    const struct dataset *data;
    double moment;
    struct numbering requests; /* as they were made, by the jobs that started */
    index_array allocations;   /* for each, the log's request that the latest such job was given */
    struct id_index unfinished;
    uint32_t *last_of_user; /* by counter: their latest unfinished job so far, plus one */
    struct numbering arrays;
    dependency_edges edges;
};

static uint64_t request_key(const struct job *job)
{
    const double parts[] = {job->cpus_req,      job->nodes_req,    job->gpus_req,
                            job->mem_req_bytes, job->gpu_type_req, job->constraints,
                            job->exclusive,     job->reservation,  job->cluster};
    uint64_t key = key_pair(job->user, job->partition);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = key_mix(key, parts[i]);
    return key;
}

/* Slurm may give a job more than it asks for: whole cores, or whole nodes. So a waiting job takes
 * the allocation of one that asked for the same. */
static uint32_t likely_request(struct starter *starter, uint32_t index)
{
    const struct job *job = &starter->data->jobs[index];
    const struct cluster *cluster = starter->builder.cluster;
    uint32_t at =
        known(job->cpus_req) ? numbering_find(&starter->requests, request_key(job)) : NO_INDEX;
    if (at < starter->allocations.count)
        return starter->allocations.items[at];
    uint32_t own = starter->builder.set->request_of_job[index];
    struct job_request spread = starter->state->workload.requests.items[own];
    if (!cluster->on_nodes || spread.amount.gpus > 0 ||
        spread.partition >= cluster->partitions.count || cluster_can_run(cluster, &spread))
        return own;
    /* One that names only its tasks is recorded as asking for a single node. */
    spread.spread = true;
    spread.amount.nodes = 1;
    return workload_add_request(&starter->state->workload, spread);
}

static void note_allocations(struct starter *starter)
{
    EACH (index, starter->builder.set->started) {
        uint32_t at = numbering_add(&starter->requests, request_key(&starter->data->jobs[*index]));
        if (at == starter->allocations.count)
            PUSH(starter->allocations, 0);
        starter->allocations.items[at] = starter->builder.set->request_of_job[*index];
    }
}

static void add_started(struct starter *starter, uint32_t index, double until)
{
    const struct job *job = &starter->data->jobs[index];
    struct start_state *state = starter->state;
    bool is_retry = relations_of(starter->builder.cluster)->is_later_attempt[index];
    struct sim_job made =
        builder_job(&starter->builder, index, starter->builder.set->request_of_job[index],
                    job_ready(job), job_is_over(job) ? job_run_s(job) : MISSING);
    if (made.request == NO_INDEX)
        return;
    if (made.ready < starter->moment && !is_retry)
        PUSH(state->earlier, made);
    made.is_running =
        job->start < starter->moment || (!job_is_over(job) && job->start <= starter->moment);
    /* The simulator requeues a job that it preempts, so a later attempt would count twice. */
    if ((job_is_over(job) && job->stop <= starter->moment && made.is_running) ||
        made.ready > until || (is_retry && job->submit > starter->moment))
        return;
    made.ready = made.is_running ? job->start : made.ready;
    PUSH(state->workload.jobs, made);
}

static void await(struct starter *starter, uint32_t index, uint32_t earlier)
{
    struct start_state *state = starter->state;
    PUSH(starter->edges, (struct dependency_edge){earlier, state->relations.dependencies});
    state->waits_for[index] = earlier;
    if (state->readiness[earlier] >= NOT_READY)
        state->readiness[index] = NOT_READY;
}

/* Adds the edges of the job's dependency, and sets its readiness. */
static void find_awaited(struct starter *starter, uint32_t index, uint32_t users_last)
{
    const struct job *job = &starter->data->jobs[index];
    uint8_t *readiness = &starter->state->readiness[index];
    const char *reason = dataset_name(starter->data, job->reason);
    bool eligible = known(job->eligible) || !dataset_has(starter->data, HAS(ELIGIBLE));
    *readiness = patterns_match("JobHeld*,DependencyNever*,*held*", reason) ? NOT_READY : READY;
    if (*readiness == NOT_READY || (eligible && !patterns_match("Depend*", reason)))
        return;
    index_array named = {0};
    id_index_find(&starter->unfinished, job, &named);
    *readiness = READY_AFTER_OTHER;
    EACH (earlier, named)
        await(starter, index, *earlier);
    free(named.items);
    if (named.count)
        return;
    /* A throttle makes tasks ineligible too, and what a job named may have just ended. */
    if (job->array_throttle > 0 || (job->dependency && !strstr(job->dependency, "singleton"))) {
        *readiness = READY;
    } else if (users_last != NO_INDEX &&
               (patterns_match("Depend*", reason) || job->dependency ||
                job->submit - starter->data->jobs[users_last].submit <= MINUTE_S)) {
        *readiness = READY_AFTER_GUESS;
        await(starter, index, users_last);
    } else {
        *readiness = NOT_READY;
    }
}

static uint64_t array_key(const struct job *job)
{
    return key_mix(key_mix(job->cluster, job_array_id(job)), job->user);
}

static void add_waiting(struct starter *starter, uint32_t index, uint32_t users_last)
{
    const struct job *job = &starter->data->jobs[index];
    struct start_state *state = starter->state;
    size_t first_edge = starter->edges.count;
    struct sim_job made = builder_job(&starter->builder, index, likely_request(starter, index),
                                      job_ready(job), MISSING);
    find_awaited(starter, index, users_last);
    if (made.request == NO_INDEX || !known(made.ready))
        state->readiness[index] = NOT_SIMULATED;
    if (state->readiness[index] >= NOT_READY) {
        starter->edges.count = first_edge;
        return;
    }
    if (job->array_throttle > 0 &&
        numbering_add(&starter->arrays, array_key(job)) == state->relations.throttles.count)
        PUSH(state->relations.throttles, job->array_throttle);
    size_t tasks = (size_t)lesser(or_else(job->tasks, 1), MOST_WAITING_TASKS);
    for (size_t task = 0; task < tasks && state->readiness[index] == READY &&
                          made.ready < starter->moment && !(job->array_throttle > 0);
         task++)
        PUSH(state->earlier, made);
    made.dependency =
        starter->edges.count > first_edge ? state->relations.dependencies++ : NO_INDEX;
    for (size_t task = 0; task < tasks; task++)
        PUSH(state->workload.jobs, made);
}

static void add_jobs(struct starter *starter, double until)
{
    const struct request_set *set = starter->builder.set;
    for (uint32_t i = 0; i < starter->data->count; i++) {
        const struct job *job = &starter->data->jobs[i];
        const struct association *owner = &set->associations.items[set->association_of_job[i]];
        uint32_t *last = &starter->last_of_user[owner->counter];
        if (job_has_run_times(job))
            add_started(starter, i, until);
        else if (job_is_waiting(job) && job->submit <= until)
            add_waiting(starter, i, owner->unknown_user ? NO_INDEX : *last - 1);
        if (job_is_over(job))
            continue;
        id_index_add(&starter->unfinished, job, i);
        *last = i + 1;
    }
    /* An array's running tasks count toward its throttle. */
    EACH (job, starter->state->workload.jobs) {
        const struct job *recorded = &starter->data->jobs[job->recorded];
        if (job->is_task && !job_is_over(recorded))
            job->throttle = numbering_find(&starter->arrays, array_key(recorded));
    }
}

/* The date of the latest sshare up to the moment, or missing. */
static double sshare_date(const struct dataset *data, double moment)
{
    double latest = MISSING;
    EACH (rule, data->site.rules)
        if (rule->seen > 0 && rule->seen <= moment + MINUTE_S && !strcmp(rule->kind, "usage"))
            latest = greater(latest, lesser(rule->seen, moment));
    return latest;
}

/* Charges the recorded jobs as the simulator would, from that sshare or else from nothing. */
static double *usages_at(const struct workload *workload, const struct cluster *cluster,
                         double moment)
{
    const struct request_set *set = request_set_of(cluster);
    double from = lesser(or_else(sshare_date(cluster->data, moment), cluster->data->first), moment);
    double *usages = xcalloc(set->associations.count, sizeof(*usages));
    struct priorities priorities;
    job_events events = {0};
    priorities_init(&priorities, workload, cluster, from);
    if (priorities.uses_share) {
        job_events_of(cluster->data, INDEX_LIST(set->started), &events);
        EACH (event, events) {
            uint32_t association = set->association_of_job[event->job];
            if (event->time >= moment)
                break;
            priorities_charge(&priorities, association,
                              event->sign * priorities_rate(&priorities, association,
                                                            set->request_of_job[event->job]),
                              greater(event->time, from));
        }
        fair_share_update(&priorities.share, moment);
        fair_share_get_usages(&priorities.share, usages);
    }
    priorities_release(&priorities);
    free(events.items);
    return usages;
}

void start_state_init(struct start_state *state, const struct cluster *cluster, double moment,
                      double until)
{
    const struct dataset *data = cluster->data;
    const struct relations *recorded = &relations_of(cluster)->shared;
    *state = (struct start_state){
        .readiness = xcalloc(data->count, 1),
        .waits_for = no_indices(data->count),
        .relations = {recorded->next_attempt, .requeue_delay_s = recorded->requeue_delay_s}};
    struct starter starter = {state, .data = data, .moment = moment,
                              .last_of_user =
                                  xcalloc(request_set_of(cluster)->counters, sizeof(uint32_t))};
    builder_init(&starter.builder, &state->workload, cluster, &state->relations);
    note_allocations(&starter);
    add_jobs(&starter, until);
    relations_index_edges(&state->relations, &starter.edges, data->count);
    state->workload.initial = &state->initial;
    builder_finish(&starter.builder, moment);
    struct workload earlier = {.jobs = {state->earlier.items, state->earlier.count, 0},
                               .associations = state->workload.associations};
    workload_sort(&earlier);
    state->workload.active_users = or_else(workload_active_users(&earlier, cluster), 1);
    state->initial =
        (struct initial_conditions){moment, usages_at(&state->workload, cluster, moment)};
    numbering_release(&starter.requests);
    numbering_release(&starter.arrays);
    id_index_release(&starter.unfinished);
    free(starter.allocations.items);
    free(starter.last_of_user);
    free(starter.edges.items);
}

void start_state_release(struct start_state *state)
{
    workload_release(&state->workload);
    void *const owned[] = {state->earlier.items,
                           state->readiness,
                           state->waits_for,
                           state->initial.usages,
                           state->relations.first_awaited,
                           state->relations.awaited,
                           state->relations.throttles.items};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}
