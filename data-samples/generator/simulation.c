/* The life of a job, from its submission to its rows in the log. */
#include "simulation.h"

#include "alloc.h"
#include "calendar.h"
#include "sacct.h"
#include "scheduler.h"
#include "workload.h"

#include <stdlib.h>

enum {
    FIRST_JOB_ID = 1001,
    REQUEUE_DELAY_S = 121,   /* Slurm holds a requeued job back for this long */
    BAD_READING_EVERY = 5000 /* completed jobs */
};

struct copy {
    struct scheduler scheduler;        /* its nodes and queues */
    bool pass_booked[PARTITION_COUNT]; /* an EVENT_PASS is in the calendar */
};

struct simulation {
    const struct simulation_options *options; /* as given */
    struct rng rng;                           /* for all but the noise column */
    struct rng noise_rng;                     /* for that column alone */
    struct calendar calendar;                 /* the future */
    int64_t now;                              /* the present */
    struct copy *copies;                      /* options->copies of them */
    struct job *oldest, *newest;              /* unwritten jobs, linked by next_record */
    uint32_t next_id;                         /* the next job number */
    uint64_t eligible_count;                  /* jobs that sacct would list by now */
    uint64_t completed_count;                 /* jobs that reached COMPLETED */
    uint64_t written_count;                   /* job rows in the log */
    int64_t next_reading;                     /* of the counter for options->power */
};

static struct scheduler *scheduler_of(struct simulation *sim, const struct job *job)
{
    return &sim->copies[job->copy].scheduler;
}

static void book_job(struct simulation *sim, enum event_type type, struct job *job, int64_t in_s)
{
    job->event_count++;
    calendar_add(&sim->calendar, (struct event){.at = sim->now + in_s, .type = type, .job = job});
}

static void book_submit(struct simulation *sim, struct app *app, int64_t at)
{
    if (at != NEVER)
        calendar_add(&sim->calendar, (struct event){.at = at, .type = EVENT_SUBMIT, .app = app});
}

static void book_other(struct simulation *sim, enum event_type type, int index, int64_t at)
{
    calendar_add(&sim->calendar, (struct event){.at = at, .type = type, .index = index});
}

/* The scheduler reacts a second after a change, so one pass serves all of that second's. */
static void book_pass(struct simulation *sim, int copy, int partition)
{
    struct copy *state = &sim->copies[copy];
    if (state->pass_booked[partition] || !state->scheduler.queues[partition])
        return;
    state->pass_booked[partition] = true;
    struct event pass = {.at = sim->now + 1, .type = EVENT_PASS, .copy = copy, .index = partition};
    calendar_add(&sim->calendar, pass);
}

/* Book a pass for each partition that has this node. */
static void node_changed(struct simulation *sim, int copy, int index)
{
    for (int id = 0; id < PARTITION_COUNT; id++) {
        int offset = index - partitions[id].first_node;
        if (offset >= 0 && offset < partitions[id].node_count)
            book_pass(sim, copy, id);
    }
}

static struct job *add_record(struct simulation *sim)
{
    struct job *job = alloc_zeroed(1, sizeof *job);
    job->submit = sim->now;
    job->reason = "None";
    job->noise = rng_int(&sim->noise_rng, 100, 199);
    if (sim->oldest)
        sim->newest->next_record = job;
    else
        sim->oldest = job;
    sim->newest = job;
    return job;
}

static struct job *add_job(struct simulation *sim, struct app *app)
{
    struct job *job = add_record(sim);
    workload_describe(&sim->rng, app, job);
    job->raw_id = sim->next_id++;
    return job;
}

static void mark_eligible(struct simulation *sim, struct job *job)
{
    job->state = PENDING;
    job->eligible = sim->now;
    sim->eligible_count++;
}

static void enqueue(struct simulation *sim, struct job *job)
{
    mark_eligible(sim, job);
    scheduler_enqueue(scheduler_of(sim, job), job);
    book_pass(sim, job->copy, (int)job->partition);
    if (job->patience_s > 0)
        book_job(sim, EVENT_GIVE_UP, job, job->patience_s);
}

static void submit_array(struct simulation *sim, struct app *app)
{
    int task_count = 4 * rng_int(&sim->rng, 11, 16);
    uint32_t array_id = sim->next_id;
    for (int task = 0; task < task_count; task++) {
        struct job *job = add_job(sim, app);
        job->in_array = true;
        job->group_id = array_id;
        job->member = task;
        /* The last task keeps the array's own number. */
        job->raw_id = array_id + (uint32_t)((task + 1) % task_count);
        enqueue(sim, job);
    }
}

static void submit_heterogeneous(struct simulation *sim, struct app *app)
{
    struct job *first = add_job(sim, app);
    struct job *second = add_job(sim, app);
    first->group_id = second->group_id = first->raw_id;
    first->partner = second;
    second->member = 1;
    second->each.cpus = 2;
    second->run_s = first->run_s;
    mark_eligible(sim, second);
    enqueue(sim, first);
}

static void submit_single(struct simulation *sim, struct app *app)
{
    struct job *job = add_job(sim, app);
    /* A hold would part the hour of submission from the wait that `daytime` ties it to. */
    bool may_hold = app->kind->rhythm == AT_RANDOM && job->partition != DAYTIME &&
                    job->partition != DEBUG_PARTITION;
    if (may_hold && rng_chance(&sim->rng, 0.03)) {
        job->reason = "BeginTime";
        book_job(sim, EVENT_ELIGIBLE, job, HOUR * rng_int(&sim->rng, 1, 8));
        return;
    }
    if (may_hold && rng_chance(&sim->rng, 0.05)) {
        job->dependent = add_job(sim, app);
        job->dependent->reason = "Dependency";
    }
    enqueue(sim, job);
}

static void submit(struct simulation *sim, struct app *app)
{
    if (app->kind->shape == ARRAY)
        submit_array(sim, app);
    else if (app->kind->shape == HETEROGENEOUS)
        submit_heterogeneous(sim, app);
    else
        submit_single(sim, app);
    if (app->kind->rhythm == AT_RANDOM)
        book_submit(sim, app, workload_next_submit(&sim->rng, app, sim->now));
}

static void start(void *context, struct job *job)
{
    struct simulation *sim = context;
    job->state = RUNNING;
    workload_decide_fate(&sim->rng, job);
    scheduler_start(scheduler_of(sim, job), job, sim->now);
    if (job->srun_count == 2 && job->run_s >= 2 * MINUTE)
        book_job(sim, EVENT_SECOND_STEP, job, job->run_s / 3);
    book_job(sim, EVENT_END, job, job->run_s);
}

static void begin_second_step(struct simulation *sim, struct job *job)
{
    job->second_step = sim->now;
    for (int slot = 0; slot < job->node_count; slot++)
        job->first_step_j[slot] = job->node_j[slot] + node_read_meter(job->nodes[slot], sim->now);
}

static enum meter draw_meter(struct simulation *sim, enum job_state state)
{
    if (state == COMPLETED && ++sim->completed_count % BAD_READING_EVERY == 0)
        return sim->completed_count / BAD_READING_EVERY % 3 == 0 ? METER_UNDERFLOW : METER_TOO_HIGH;
    if (rng_chance(&sim->rng, 0.03))
        return METER_MISSING;
    bool killed = state == TIMEOUT || state == CANCELLED || state == PREEMPTED || state == REQUEUED;
    return killed && rng_chance(&sim->rng, 0.8) ? METER_STEPS_ONLY : METER_GOOD;
}

/* End this attempt of a running job. */
static void stop(struct simulation *sim, struct job *job, enum job_state state)
{
    job->state = state;
    job->end = sim->now;
    job->meter = draw_meter(sim, state);
    scheduler_stop(scheduler_of(sim, job), job, sim->now);
    for (int slot = 0; slot < job->node_count; slot++)
        node_changed(sim, job->copy, job->nodes[slot]->index);
}

/* Set off what waited for a job's last attempt to end. */
static void follow_up(struct simulation *sim, const struct job *job)
{
    if (job->dependent)
        book_job(sim, EVENT_ELIGIBLE, job->dependent, 0);
    if (job->app->kind->rhythm != AT_RANDOM)
        book_submit(sim, job->app, workload_next_submit(&sim->rng, job->app, sim->now));
}

static void requeue(struct simulation *sim, const struct job *old)
{
    struct job *job = add_record(sim);
    old->app->submitted--; /* not a new submission, so a story keeps its place in the script */
    workload_describe(&sim->rng, old->app, job);
    job->qos = old->qos;
    job->raw_id = old->raw_id;
    job->group_id = old->group_id;
    job->member = old->member;
    job->in_array = old->in_array;
    job->dependent = old->dependent;
    job->reason = "BeginTime";
    book_job(sim, EVENT_ELIGIBLE, job, REQUEUE_DELAY_S);
}

static void preempt(void *context, struct job *job)
{
    struct simulation *sim = context;
    workload_note_failure(job->app);
    /* Only a first attempt is requeued, so that no job is thrown out again and again. */
    if (job->eligible == job->submit && rng_chance(&sim->rng, 0.5)) {
        stop(sim, job, REQUEUED);
        requeue(sim, job);
    } else {
        stop(sim, job, PREEMPTED);
        follow_up(sim, job);
    }
}

static void give_up(struct simulation *sim, struct job *job)
{
    scheduler_withdraw(scheduler_of(sim, job), job);
    job->state = CANCELLED;
    job->end = sim->now;
    book_pass(sim, job->copy, (int)job->partition);
    follow_up(sim, job);
}

static void fail_node(struct simulation *sim, struct node *node)
{
    node->down = true;
    while (node->job_count > 0) {
        struct job *job = node->jobs[0];
        workload_note_failure(job->app);
        stop(sim, job, NODE_FAIL);
        requeue(sim, job);
    }
}

static void run_pass(struct simulation *sim, struct copy *copy, int partition)
{
    const struct scheduler_hooks hooks = {start, preempt, sim};
    copy->pass_booked[partition] = false;
    scheduler_pass(&copy->scheduler, (enum partition_id)partition, sim->now, &hooks);
}

static void book_pass_everywhere(struct simulation *sim, enum partition_id partition)
{
    for (int copy = 0; copy < sim->options->copies; copy++)
        book_pass(sim, copy, (int)partition);
}

/* The job may have moved on since the event was booked, and then nothing happens. */
static void handle_job_event(struct simulation *sim, enum event_type type, struct job *job)
{
    job->event_count--;
    if (type == EVENT_ELIGIBLE) {
        enqueue(sim, job);
    } else if (type == EVENT_GIVE_UP && job->state == PENDING) {
        give_up(sim, job);
    } else if (type == EVENT_SECOND_STEP && job->state == RUNNING) {
        begin_second_step(sim, job);
    } else if (type == EVENT_END && job->state == RUNNING) {
        stop(sim, job, job->fate);
        follow_up(sim, job);
    }
}

static void handle(struct simulation *sim, const struct event *event)
{
    struct node *nodes = sim->copies[0].scheduler.nodes;
    switch (event->type) {
    case EVENT_SUBMIT:
        submit(sim, event->app);
        break;
    case EVENT_ELIGIBLE:
    case EVENT_GIVE_UP:
    case EVENT_SECOND_STEP:
    case EVENT_END:
        handle_job_event(sim, event->type, event->job);
        break;
    case EVENT_PASS:
        run_pass(sim, &sim->copies[event->copy], event->index);
        break;
    case EVENT_OPENING:
        book_pass_everywhere(sim, DAYTIME);
        book_other(sim, EVENT_OPENING, 0, sim->now + DAY);
        break;
    case EVENT_CAP_RAISED:
        book_pass_everywhere(sim, BATCH);
        break;
    case EVENT_NODE_DOWN:
        fail_node(sim, &nodes[event->index]);
        break;
    case EVENT_NODE_UP:
        nodes[event->index].down = false;
        node_changed(sim, 0, event->index);
        break;
    }
}

static void retire_oldest(struct simulation *sim)
{
    struct job *job = sim->oldest;
    if (job->state != HELD && sim->written_count < sim->options->jobs) {
        sacct_write_job(sim->options->log, job, sim->now);
        if (sim->options->truth && job->start > 0)
            sacct_write_truth(sim->options->truth, job);
        sim->written_count++;
    }
    sim->oldest = job->next_record;
    free(job);
}

/* Write the jobs that are left as sacct would show them at this moment. */
static void write_unfinished(struct simulation *sim)
{
    for (struct job *job = sim->oldest; job; job = job->next_record)
        if (job->state == RUNNING)
            job_leave_nodes(job, sim->now);
    while (sim->oldest)
        retire_oldest(sim);
}

static void book_fixed_events(struct simulation *sim)
{
    book_other(sim, EVENT_OPENING, 0, LOG_START + DAYTIME_OPENS_H * HOUR);
    book_other(sim, EVENT_CAP_RAISED, 0, CAP_RAISED_AT);
    for (int i = 0; i < OUTAGE_COUNT; i++) {
        book_other(sim, EVENT_NODE_DOWN, outages[i].node, outages[i].start);
        book_other(sim, EVENT_NODE_UP, outages[i].node, outages[i].end);
    }
}

static void write_power_until(struct simulation *sim, int64_t time)
{
    enum { READING_STEP_S = 600 };
    for (; sim->options->power && sim->next_reading <= time; sim->next_reading += READING_STEP_S) {
        double joules = 0;
        for (int copy = 0; copy < sim->options->copies; copy++)
            for (int i = 0; i < NODE_COUNT; i++)
                joules += node_peek_meter(&sim->copies[copy].scheduler.nodes[i], sim->next_reading);
        fprintf(sim->options->power, "%lld,%.0f\n", (long long)sim->next_reading, joules);
    }
}

int64_t simulation_run(const struct simulation_options *options)
{
    struct simulation sim = {.options = options,
                             .rng = {options->seed},
                             .noise_rng = {~options->seed},
                             .now = LOG_START,
                             .next_reading = LOG_START,
                             .next_id = FIRST_JOB_ID};
    sim.copies = alloc_zeroed((size_t)options->copies, sizeof *sim.copies);
    for (int copy = 0; copy < options->copies; copy++)
        scheduler_init(&sim.copies[copy].scheduler, copy);
    size_t app_count = 0;
    struct app *apps = apps_create(options->copies, &app_count);
    for (size_t i = 0; i < app_count; i++)
        book_submit(&sim, &apps[i], workload_first_submit(&sim.rng, &apps[i]));
    book_fixed_events(&sim);

    sacct_write_header(options->log);
    if (options->truth)
        sacct_write_truth_header(options->truth);
    if (options->power)
        fputs("time,total_j\n", options->power);
    while (sim.eligible_count < options->jobs && !ferror(options->log)) {
        struct event event = calendar_take(&sim.calendar);
        write_power_until(&sim, event.at < options->until ? event.at : options->until);
        if (event.at >= options->until) {
            sim.now = options->until;
            break;
        }
        sim.now = event.at;
        handle(&sim, &event);
        while (sim.oldest && sim.oldest->state >= COMPLETED && sim.oldest->event_count == 0)
            retire_oldest(&sim);
    }
    write_unfinished(&sim);

    calendar_release(&sim.calendar);
    free(apps);
    free(sim.copies);
    return sim.now;
}
