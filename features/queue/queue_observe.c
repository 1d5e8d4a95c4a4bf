/* What a job sees in the queue's state. Each function fills one of the runs of sights.def. */
#include "features/queue/queue.h"

static double from_log(float value)
{
    return expm1f(value);
}

static void put(float *to, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (float)values[i];
}

#define PUT(to, ...) \
    put(to, (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

static void see_circle(const struct circle *circle, double now, float *sights)
{
    PUT(sights, circle->queued.jobs,
        or_else(round(now) - ratio(circle->queued_times, circle->queued.jobs), 0),
        circle->running.jobs, from_log(circle->last_wait), from_log(circle->recent_wait),
        now - circle->last_start, now - circle->last_arrival);
}

/* No description of the nodes is needed: the recent peak stands for the capacity. */
static double free_cpus(const struct circle *circle)
{
    return greater(circle->peak_cpus[0], circle->peak_cpus[1]) - circle->running.cpus;
}

static void see_wide_circle(const struct circle *circle, const struct ticket *job, float *sights)
{
    const struct load *queued = &circle->queued, *running = &circle->running;
    double spare = free_cpus(circle) - job->likely_cpus;
    double free_gpus = greater(circle->peak_gpus[0], circle->peak_gpus[1]) - running->gpus;
    see_circle(circle, job->time, sights);
    PUT(sights + SIGHT_USER_QUEUED_CPUS - SIGHT_USER_QUEUED, queued->cpus, queued->gpus,
        queued->mem_bytes, circle->queued_work,
        ratio(circle->likely_work, greater(running->cpus + free_cpus(circle), job->likely_cpus)),
        running->cpus, running->gpus, running->mem_bytes, spare, free_gpus - job->load.gpus,
        circle->delayed_cpus - running->cpus - job->likely_cpus, spare - circle->likely_cpus,
        from_log(circle->usual_wait),
        circle->start_rate * exp(-or_else(job->time - circle->last_start, 0) / HOUR_S));
}

/* Seconds until running jobs have freed so many CPUs; the ring's whole span if they never do. */
static double time_to_free(const struct releases *releases, double now, double cpus)
{
    if (!(cpus > 0))
        return 0;
    int64_t step = (int64_t)greater(now / RELEASE_STEP_S, (double)releases->first_step);
    for (; step < releases->first_step + RELEASE_STEPS - RELEASE_BLOCK; step++) {
        size_t at = (size_t)step % RELEASE_STEPS;
        bool whole_block = at % RELEASE_BLOCK == 0 && releases->blocks[at / RELEASE_BLOCK] < cpus;
        cpus -= whole_block ? releases->blocks[at / RELEASE_BLOCK] : releases->steps[at];
        if (cpus <= 0)
            return (double)(step + 1) * RELEASE_STEP_S - now;
        step += whole_block ? RELEASE_BLOCK - 1 : 0;
    }
    return RELEASE_STEPS * RELEASE_STEP_S;
}

static void see_floor(const struct queue *queue, const struct circle *circle,
                      const struct ticket *job, float *sights)
{
    if (circle->floor == NO_INDEX) {
        PUT(sights, 0, 0, MISSING, 0, MISSING, MISSING, MISSING);
        return;
    }
    const struct floor *floor = &queue->floors.items[circle->floor];
    double smaller = 0, times = 0, prompt = 0, ahead = 0, now = job->time;
    for (int size = 0; size <= job->size; size++) {
        for (int length = 0; length <= job->length; length++) {
            smaller += floor->cells[size][length].queued;
            times += floor->cells[size][length].queued_times;
        }
    }
    for (int size = job->size; size < SIZE_CLASSES; size++)
        for (int length = job->length; length < LENGTH_CLASSES; length++)
            prompt = greater(prompt, floor->cells[size][length].last_prompt_start);
    for (int at = job->priority; at; at -= at & -at)
        ahead += floor->cpus_by_priority[at];
    double lacking = job->likely_cpus - free_cpus(circle);
    PUT(sights, smaller, or_else(round(now) - ratio(times, smaller), 0),
        prompt > 0 ? now - prompt : MISSING, ahead, time_to_free(&floor->by_limit, now, lacking),
        time_to_free(&floor->likely, now, lacking),
        time_to_free(&floor->by_limit, now, lacking + circle->likely_cpus));
}

static void see_history(const struct circle *circle, float *sights)
{
    PUT(sights, from_log(circle->last_energy), from_log(circle->energy), from_log(circle->watts),
        circle->last_failed, circle->failures);
}

static double code_of(const struct circle *circle)
{
    return circle->code == NO_INDEX ? MISSING : circle->code;
}

void queue_observe(const struct queue *queue, const struct ask *ask, const struct zone *zone,
                   float *sights)
{
    const struct circle *circles[CIRCLE_KINDS];
    for (int kind = 0; kind < CIRCLE_KINDS; kind++) {
        circles[kind] = queue_circle(queue, ask, kind);
        circles[kind] = circles[kind] ? circles[kind] : &circle_blank;
    }
    const struct circle *twins = circles[CIRCLE_TWIN], *account = circles[CIRCLE_ACCOUNT];
    struct ticket job = ticket_for(ask, circles);
    double days = zone_local(zone, ask->time) / DAY_S;
    bool burst = continues_burst(twins, ask->time);
    /* 1970 began on a Thursday. */
    PUT(sights, MISSING, ask->mem_bytes, ask->gpus, ask->cpus, ask->nodes, ask->timelimit_s,
        ask->cpus * ask->timelimit_s, ratio(ask->mem_bytes, ask->nodes),
        code_of(circles[CIRCLE_PARTITION]), code_of(circles[CIRCLE_QOS]), code_of(account),
        24 * (days - floor(days)), fmod(floor(days) + 3, 7), ask->held_s, ask->array_index,
        burst ? twins->burst_place : 0, burst ? ask->time - twins->burst_began : 0,
        priority_for(ask, circles), from_log(circles[CIRCLE_QOS]->usual_wait),
        from_log(account->usual_wait), account->running.cpus);
    see_wide_circle(circles[CIRCLE_CLUSTER], &job, sights + SIGHT_CLUSTER_QUEUED);
    see_wide_circle(circles[CIRCLE_PARTITION], &job, sights + SIGHT_PARTITION_QUEUED);
    see_wide_circle(circles[CIRCLE_USER], &job, sights + SIGHT_USER_QUEUED);
    see_circle(circles[CIRCLE_SIZE], ask->time, sights + SIGHT_SIZE_QUEUED);
    see_circle(circles[CIRCLE_CARDS], ask->time, sights + SIGHT_CARDS_QUEUED);
    see_circle(circles[CIRCLE_MEMORY], ask->time, sights + SIGHT_MEMORY_QUEUED);
    see_circle(twins, ask->time, sights + SIGHT_TWIN_QUEUED);
    see_floor(queue, circles[CIRCLE_CLUSTER], &job, sights + SIGHT_CLUSTER_SMALLER);
    see_floor(queue, circles[CIRCLE_PARTITION], &job, sights + SIGHT_PARTITION_SMALLER);
    sights[SIGHT_LIKELY_RUN] = (float)job.likely_s;
    see_history(circles[CIRCLE_USER], sights + SIGHT_USER_LAST_ENERGY);
    see_history(circles[CIRCLE_NAME], sights + SIGHT_NAME_LAST_ENERGY);
    see_history(circles[CIRCLE_SIZE], sights + SIGHT_SIZE_LAST_ENERGY);
    see_history(twins, sights + SIGHT_TWIN_LAST_ENERGY);
}
