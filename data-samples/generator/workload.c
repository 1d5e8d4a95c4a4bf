/* Arrivals, requests and failures. Waits are not drawn here or anywhere: they come of queueing. */
#include "workload.h"

#include "node.h"

#include <math.h>

enum {
    MEM_STEPS = 16,
    SIGNAL_ABORT = 6,
    SIGNAL_BUS = 7,
    SIGNAL_SEGV = 11,
    /* Chance alone would line up failures now and then, and fake the planted loops. */
    JOBS_SPARED = 2,
    TASKS_SPARED = 24, /* more, as an array's tasks end in any order */
};

static const double bad_node_failure_rate = 0.8;

/* How busy users are, from 0 to 1. */
static double activity(int64_t at)
{
    int64_t hour = at % DAY / HOUR;
    bool weekend = (at - LOG_START) / DAY % 7 >= 5;
    double level = 0.25;
    if (hour >= 8 && hour < 18)
        level = 1;
    else if (hour >= 18 && hour < 23)
        level = 0.5;
    return weekend ? level * 0.6 : level;
}

/* The next arrival of a Poisson process whose rate follows activity(), by thinning. */
static int64_t next_arrival(struct rng *rng, const struct kind *kind, int64_t now)
{
    const double mean_activity = (10 * 1 + 5 * 0.5 + 9 * 0.25) / 24 * (5 + 2 * 0.6) / 7;
    double peak_gap_s = (double)DAY * kind->app_count / kind->per_day * mean_activity;
    do
        now += 1 + (int64_t)rng_exponential(rng, peak_gap_s);
    while (!rng_chance(rng, activity(now)));
    return now;
}

int64_t workload_first_submit(struct rng *rng, const struct app *app)
{
    const struct story *story = app->kind->story;
    if (story)
        return LOG_START + story->first_day * DAY + 9 * HOUR;
    return workload_next_submit(rng, app, LOG_START);
}

int64_t workload_next_submit(struct rng *rng, const struct app *app, int64_t now)
{
    const struct kind *kind = app->kind;
    if (kind->rhythm == AT_RANDOM)
        return next_arrival(rng, kind, now);
    if (kind->rhythm == CAMPAIGN)
        return now + (int64_t)((double)kind->pause_s * rng_uniform(rng, 0.1, 1.9));
    if (!kind->story || app->submitted > kind->story->failure_count)
        return NEVER;
    return now + (int64_t)rng_around(rng, (double)kind->story->pause_s, 0.3);
}

static void fail_with(struct rng *rng, struct job *job, enum job_state fate)
{
    job->fate = fate;
    if (fate == TIMEOUT) /* Slurm checks limits twice a minute */
        job->run_s = job->limit_min * MINUTE + rng_int(rng, 0, 29);
    else if (fate == OUT_OF_MEMORY)
        job->rss_mib = job->each.mem_mib;
}

static void follow_story(struct rng *rng, const struct app *app, struct job *job)
{
    const struct story *story = app->kind->story;
    /* A chain resubmits itself as it ends, and must outrank the queue to get its node back. */
    if (story->pause_s == 0)
        job->qos = QOS_HIGH;
    if (app->submitted <= story->failure_count) {
        fail_with(rng, job, story->failure);
        return;
    }
    job->each.mem_mib = story->last_mem_gib * 1024;
    job->limit_min = story->last_limit_min;
    job->run_s = story->last_run_min * MINUTE;
    if (story->failure == OUT_OF_MEMORY)
        job->rss_mib = job->each.mem_mib / 8 * 5;
}

static void describe_gpu_use(struct rng *rng, const struct app *app, struct job *job)
{
    job->gpu_percent = (int)fmin(rng_around(rng, app->gpu_percent, 0.1), 99);
    job->gpu_mem_percent = app->gpu_mem_percent;
    if (app->gpu == MIG_SLICE) /* the driver reports nothing for a slice */
        return;
    job->has_gpu_tres = app->kind->always_measured || rng_chance(rng, 0.85);
    job->has_jobstats = rng_chance(rng, 0.15);
}

void workload_describe(struct rng *rng, struct app *app, struct job *job)
{
    const struct kind *kind = app->kind;
    app->submitted++;
    job->app = app;
    job->name = app->name;
    job->copy = app->copy;
    job->user = app->user;
    job->partition = kind->partition;
    job->qos = QOS_NORMAL;
    job->node_count = app->node_count;
    job->each = app->each;
    job->gpu = app->gpu;
    job->limit_min = app->limit_min;
    job->srun_count = app->srun_count;
    job->interactive = kind->shape == INTERACTIVE;

    job->fate = COMPLETED;
    job->run_s = 1 + (int64_t)fmin(rng_around(rng, app->run_s, 0.25), app->limit_min * 58.0);
    job->cpu_use = fmin(rng_around(rng, app->cpu_use, 0.03), 0.995);
    /* Coarse steps of memory keep the compressed sample small. */
    double mem_use = kind->shape == ARRAY ? app->mem_use : rng_around(rng, app->mem_use, 0.1);
    int mem_steps = 1 + (int)(MEM_STEPS * fmin(mem_use, 0.9));
    job->rss_mib = app->each.mem_mib / MEM_STEPS * mem_steps;
    if (job->each.gpus > 0)
        describe_gpu_use(rng, app, job);

    if (kind->story) {
        follow_story(rng, app, job);
        return;
    }
    if (kind->shape == SINGLE && rng_chance(rng, 0.08))
        job->patience_s = (int64_t)rng_around(rng, 2.0 * HOUR, 0.8);
    if (kind->partition == LONG && job->node_count == 1 && app->spared == 0 && rng_chance(rng, 0.3))
        job->qos = QOS_SCAVENGER;
}

void workload_note_failure(struct app *app)
{
    app->spared = app->kind->shape == ARRAY ? TASKS_SPARED : JOBS_SPARED;
}

static void stop_part_way(struct rng *rng, struct job *job)
{
    job->run_s = 1 + (int64_t)((double)job->run_s * rng_uniform(rng, 0.05, 0.95));
}

static void fail_by_itself(struct rng *rng, struct job *job)
{
    static const int exit_codes[] = {1, 1, 1, 1, 2, 127};
    double which = rng_uniform(rng, 0, 1);
    double timeout_share = job->partition == LONG ? 0.4 : 0.15;
    if (which < timeout_share) {
        fail_with(rng, job, TIMEOUT);
        return;
    }
    stop_part_way(rng, job);
    if (which > 0.85) {
        fail_with(rng, job, OUT_OF_MEMORY);
        return;
    }
    job->fate = FAILED;
    if (rng_chance(rng, 0.2)) {
        job->signal = rng_chance(rng, 0.6) ? SIGNAL_SEGV : SIGNAL_ABORT;
        return;
    }
    job->exit_code = exit_codes[rng_int(rng, 0, 5)];
    if (rng_chance(rng, 0.5)) /* a mistake in the script shows at once */
        job->run_s = rng_int(rng, 1, 60);
}

static bool is_on_bad_node(const struct job *job)
{
    for (int slot = 0; slot < job->node_count; slot++)
        if (job->copy == 0 && job->nodes[slot]->index == BAD_NODE)
            return true;
    return false;
}

void workload_decide_fate(struct rng *rng, struct job *job)
{
    struct app *app = job->app;
    if (app->kind->failure_rate <= 0)
        return;
    if (app->spared > 0) {
        app->spared--;
    } else if (is_on_bad_node(job) && rng_chance(rng, bad_node_failure_rate)) {
        stop_part_way(rng, job);
        job->fate = FAILED;
        job->signal = SIGNAL_BUS;
        workload_note_failure(app);
    } else if (rng_chance(rng, app->kind->failure_rate)) {
        fail_by_itself(rng, job);
        workload_note_failure(app);
    } else if (rng_chance(rng, 0.02)) {
        stop_part_way(rng, job);
        job->fate = CANCELLED;
    }
}
