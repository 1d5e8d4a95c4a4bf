#include "model/forecast/queue/run_times.h"

#include "base/util/random.h"
#include "model/forecast/submissions.h"

/* How alike jobs are, the most alike first. */
enum likeness {
    SAME_SUBMISSION,
    SAME_REQUEST,
    SAME_USER_AND_LIMIT,
    SAME_USER,
    SAME_LIMIT,
    ANY_JOB,
    LIKENESSES
};

/* A group keeps its latest jobs, and few from one submission. */
enum { MOST_RUNS = 64, MOST_OF_SUBMISSION = 8 };
/* A group of so many jobs is passed over for a wider one half of the time. */
#define PRIOR_JOBS 2.0
/* The chance that a job takes the random numbers of its submission, as tasks end alike. */
#define SHARED_FATE 0.5

struct like_runs {
    struct like_run {
        float share;   /* of its time limit; of an hour if it had none */
        bool censored; /* it is still running */
    } runs[MOST_RUNS]; /* rising */
    uint32_t count, last_submission, of_submission;
};

static bool has_limit(const struct job *job)
{
    return job->timelimit_s > 0 && isfinite(job->timelimit_s);
}

static double scale_s(const struct job *job)
{
    return has_limit(job) ? job->timelimit_s : HOUR_S;
}

static uint64_t key_of(const struct job *job, uint32_t submission, enum likeness likeness)
{
    uint64_t key = key_mix(key_mix(likeness + 1, has_limit(job)), job->cluster);
    if (likeness <= SAME_USER)
        key = key_mix(key, job->user);
    if (likeness != SAME_USER && likeness != ANY_JOB)
        key = key_mix(key, job->timelimit_s);
    if (likeness == SAME_SUBMISSION)
        key = key_mix(key, submission);
    if (likeness == SAME_REQUEST)
        key = key_mix(key_mix(key, job->name), or_else(job->cpus_req, job->cpus));
    return key;
}

static void add_run(struct like_runs *group, struct like_run run, uint32_t submission, bool mixed)
{
    group->of_submission = submission == group->last_submission ? group->of_submission + 1 : 1;
    group->last_submission = submission;
    if (group->count == MOST_RUNS || (mixed && group->of_submission > MOST_OF_SUBMISSION))
        return;
    uint32_t at = group->count++;
    for (; at && group->runs[at - 1].share > run.share; at--)
        group->runs[at] = group->runs[at - 1];
    group->runs[at] = run;
}

void run_times_init(struct run_times *times, const struct dataset *data)
{
    const uint32_t *submissions = submissions_of(data);
    *times = (struct run_times){.data = data};
    for (size_t i = 0; i < data->count; i++)
        for (int likeness = 0; likeness < LIKENESSES && !job_is_over(&data->jobs[i]); likeness++)
            if (numbering_add(&times->keys, key_of(&data->jobs[i], submissions[i], likeness)) ==
                times->groups.count)
                PUSH(times->groups, (struct like_runs){.count = 0});
    for (size_t i = data->count; times->groups.count && i--;) {
        const struct job *job = &data->jobs[i];
        /* The simulator does its own preempting. */
        if (!job_ran(job) || !known(job->elapsed_s) || job->state == STATE_PREEMPTED ||
            job->state == STATE_REQUEUED)
            continue;
        struct like_run run = {(float)(job->elapsed_s / scale_s(job)), !job_is_over(job)};
        for (int likeness = 0; likeness < LIKENESSES; likeness++) {
            uint32_t at = numbering_find(&times->keys, key_of(job, submissions[i], likeness));
            if (at < times->groups.count)
                add_run(&times->groups.items[at], run, submissions[i], likeness != SAME_SUBMISSION);
        }
    }
}

void run_times_release(struct run_times *times)
{
    numbering_release(&times->keys);
    free(times->groups.items);
}

/* Draws among the runs that are longer than `share`. One that is censored raises `share`, and the
 * draw is repeated, which gives the Kaplan-Meier distribution (Efron, 1967). Returns whether it
 * came to a job that had ended. */
static bool draw_longer(const struct like_runs *group, struct random *random, double *share)
{
    for (uint32_t first = 0;;) {
        while (first < group->count && !(group->runs[first].share > *share))
            first++;
        double at = random_unit(random) * (group->count - first + PRIOR_JOBS);
        if (at >= group->count - first)
            return false;
        const struct like_run *run = &group->runs[first + (uint32_t)at];
        *share = run->share;
        if (!run->censored)
            return true;
    }
}

double run_times_draw(const struct run_times *times, uint32_t index, uint32_t task, uint64_t seed)
{
    const double spread = 0.05; /* so that jobs which draw the same run do not end at once */
    const struct job *job = &times->data->jobs[index];
    uint32_t submission = submissions_of(times->data)[index];
    struct random own = random_stream(seed, key_pair(task + 1, index));
    struct random random = random_unit(&own) < SHARED_FATE ? random_stream(seed, submission) : own;
    double so_far_s = job_ran(job) ? or_else(job->elapsed_s, 0) : -1,
           share = so_far_s / scale_s(job);
    bool found = false;
    for (int likeness = 0; likeness < LIKENESSES && !found; likeness++)
        found = draw_longer(
            &times->groups.items[numbering_find(&times->keys, key_of(job, submission, likeness))],
            &random, &share);
    if (!found)
        share = has_limit(job) ? share + (1 - share) * random_unit(&random)
                               : greater(share, 1) / (1 - random_unit(&random));
    if (share < 1 || !has_limit(job))
        share *= 1 + spread * (2 * random_unit(&own) - 1);
    return greater(round(lesser(share, has_limit(job) ? 1 : INFINITY) * scale_s(job)),
                   so_far_s + 1);
}
