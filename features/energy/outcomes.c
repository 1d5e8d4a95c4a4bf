#include "features/energy/outcomes.h"

#include "features/energy/excuses.h"

#define LEAST_LINK_S (30 * MINUTE_S) /* nobody checkpoints shorter pieces on purpose */
#define LONGEST_PAUSE_S (7 * DAY_S)  /* after which a failure starts a new loop */

uint64_t job_family(const struct job *job)
{
    if (job_is_named(job))
        return key_pair(job->user, job->name);
    uint64_t key = key_mix(key_mix(key_pair(job->user, job->partition), job->cpus), job->nodes);
    return key_mix(key_mix(key_mix(key, job->mem_bytes), job->gpus), job->timelimit_s);
}

static void judge_states(const struct dataset *data, struct outcomes *outcomes)
{
    bool wasted[STATE_COUNT] = {0};
    struct excuses excuses;
    excuses_init(&excuses, data);
    for (struct span rest = span_of(dataset_settings(data)->wasted_states); rest.length;)
        wasted[state_parse(span_trim(span_take(&rest, ',')))] = true;
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        outcomes->of_job[i] = !job_ran(job) || !wasted[job->state] ? OUTCOME_OTHER
                              : excuses_cover(&excuses, job)       ? OUTCOME_EXCUSED
                                                                   : OUTCOME_WASTED;
        outcomes->streak_of_job[i] = NO_INDEX;
    }
    excuses_release(&excuses);
}

/* The failures of one series so far, which may yet become a streak. */
struct open_streak {
    struct streak streak;
    double attempt_end; /* when the first job of its latest attempt ended */
};

/* Walks the jobs in order of submission, following every series at once. */
struct tracker {
    const struct dataset *data;
    struct outcomes *outcomes;
    struct numbering series;
    ARRAY(struct open_streak) open;
    uint32_t *previous; /* by job: the one before it in its open streak */
};

/* Null if the series has had no failure, unless `add`. */
static struct open_streak *open_for(struct tracker *tracker, uint64_t key, bool add)
{
    uint32_t at =
        add ? numbering_add(&tracker->series, key) : numbering_find(&tracker->series, key);
    if (at == tracker->open.count)
        PUSH(tracker->open, (struct open_streak){.attempt_end = MISSING});
    return at == NO_INDEX ? NULL : &tracker->open.items[at];
}

static void extend(struct tracker *tracker, struct streak *streak, uint32_t job, bool new_attempt)
{
    tracker->previous[job] = streak->attempts ? streak->last : NO_INDEX;
    streak->first = streak->attempts ? streak->first : job;
    streak->last = job;
    streak->attempts += new_attempt;
}

/* Records the streak if it is long enough, and starts the series anew. */
static void close_streak(struct tracker *tracker, struct streak *streak, uint32_t finisher)
{
    struct outcomes *outcomes = tracker->outcomes;
    const struct settings *settings = dataset_settings(tracker->data);
    bool apart = streak->is_chain && !strcmp(settings->waste_chains, "apart");
    if (streak->attempts >= settings->loop_attempts) {
        streak->finisher = finisher;
        for (uint32_t job = streak->last; job != NO_INDEX; job = tracker->previous[job]) {
            outcomes->streak_of_job[job] = (uint32_t)outcomes->streaks.count;
            outcomes->of_job[job] = apart ? OUTCOME_CHAINED : OUTCOME_WASTED;
        }
        PUSH(outcomes->streaks, *streak);
    }
    streak->attempts = 0;
}

/* Whether a job became eligible as soon as the last had ended, as if by a script. A job that was
 * eligible long before was only queued behind it. */
static bool follows_at_once(const struct dataset *data, const struct job *last,
                            const struct job *job)
{
    double gap_s = dataset_settings(data)->chain_gap_s, pause_s = job_ready(job) - last->end;
    return job->start >= last->end - MINUTE_S && pause_s <= gap_s &&
           (pause_s >= -gap_s || !known(job->eligible));
}

static void follow_chain(struct tracker *tracker, uint32_t index)
{
    const struct job *job = &tracker->data->jobs[index];
    bool link = job->state == STATE_TIMEOUT && tracker->outcomes->of_job[index] == OUTCOME_WASTED &&
                job->elapsed_s >= LEAST_LINK_S;
    if (!link && !tracker->series.count)
        return;
    struct open_streak *open =
        open_for(tracker, key_mix(job_family(job), job_array_index(job)), link);
    if (!open)
        return;
    struct streak *chain = &open->streak;
    if (chain->attempts) {
        const struct job *last = &tracker->data->jobs[chain->last];
        bool raised = job->timelimit_s > last->timelimit_s;
        bool follows = follows_at_once(tracker->data, last, job);
        /* A user who raises the time limit after a timeout did not intend it. */
        if (follows && raised)
            chain->attempts = 0;
        if (!link || !follows)
            close_streak(tracker, chain, job->state == STATE_COMPLETED ? index : NO_INDEX);
    }
    chain->is_chain = true;
    if (link)
        extend(tracker, chain, index, true);
}

static void follow_loop(struct tracker *tracker, uint32_t index)
{
    const struct job *job = &tracker->data->jobs[index];
    bool failed = tracker->outcomes->of_job[index] == OUTCOME_WASTED &&
                  tracker->outcomes->streak_of_job[index] == NO_INDEX &&
                  (job->state == STATE_FAILED || job->state == STATE_TIMEOUT ||
                   job->state == STATE_OUT_OF_MEMORY);
    struct open_streak *open =
        failed || job->state == STATE_COMPLETED ? open_for(tracker, job_family(job), failed) : NULL;
    if (!open)
        return;
    struct streak *loop = &open->streak;
    if (loop->attempts && job->submit > tracker->data->jobs[loop->last].end + LONGEST_PAUSE_S)
        close_streak(tracker, loop, NO_INDEX);
    /* A job submitted before any of the last attempt had failed is part of that attempt. */
    bool again = !loop->attempts || job->submit >= open->attempt_end;
    if (failed) {
        open->attempt_end = again ? job->end : lesser(open->attempt_end, job->end);
        extend(tracker, loop, index, again);
    } else {
        loop->attempts -= !again;
        close_streak(tracker, loop, index);
    }
}

static void track(const struct dataset *data, struct outcomes *outcomes,
                  void (*follow)(struct tracker *, uint32_t))
{
    struct tracker tracker = {
        .data = data, .outcomes = outcomes, .previous = xmalloc(data->count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        if (job_is_named(job) && job_ran(job) && known(job->end) && !job->resized &&
            !(job->interactive > 0))
            follow(&tracker, i);
    }
    for (size_t i = 0; i < tracker.open.count; i++)
        close_streak(&tracker, &tracker.open.items[i].streak, NO_INDEX);
    free(tracker.previous);
    free(tracker.open.items);
    numbering_release(&tracker.series);
}

static void *compute_outcomes(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct outcomes *outcomes = xcalloc(1, sizeof(*outcomes));
    outcomes->of_job = xmalloc(data->count, sizeof(*outcomes->of_job));
    outcomes->streak_of_job = xmalloc(data->count, sizeof(*outcomes->streak_of_job));
    judge_states(data, outcomes);
    track(data, outcomes, follow_chain);
    track(data, outcomes, follow_loop);
    return outcomes;
}

static void free_outcomes(void *result)
{
    struct outcomes *outcomes = result;
    free(outcomes->of_job);
    free(outcomes->streak_of_job);
    free(outcomes->streaks.items);
    free(outcomes);
}

const struct outcomes *outcomes_of(const struct dataset *data)
{
    static const struct derivation derivation = {compute_outcomes, free_outcomes};
    return dataset_derived(data, &derivation, 0, NULL);
}
