/* Wrong dates. One job in 1970 or 2099 would stretch the log's period, and with it every share of
 * capacity. A date is wrong if it lies far from all others, or contradicts the job's other times.
 */
#include "ingest/merge/finalize.h"
#include "ingest/reconcile/reconcile.h"

enum { DAYS = 47482 }; /* from 1970 to LAST_INSTANT */
enum { TIMES_PER_JOB = 3 };
/* In a smaller log a job may well stand alone; but not by ABSURD_GAP_S, given two others. */
enum { FEWEST_JOBS = 20, FEWEST_JOBS_IF_ABSURD = 3 };
/* A gap counts only if it is this many times the mean time between jobs. */
enum { TIMES_WIDER = 20 };

/* How many of the jobs' times fall on each day. */
struct calendar {
    uint32_t days[DAYS];
    size_t jobs;           /* that have any time */
    size_t contradictions; /* jobs whose own times disagree, or that ran far past their limit */
};

static size_t day_of(double time)
{
    return (size_t)lesser(greater(time / DAY_S, 0), DAYS - 1);
}

static double ran_s(const struct job *job)
{
    return or_else(job->elapsed_s, job->end - job->start - or_else(job->suspended_s, 0));
}

/* No scheduler that enforces limits lets a job run on so long. */
static bool ran_far_past_limit(const struct job *job)
{
    return job_is_over(job) && ran_s(job) > 2 * job->timelimit_s + WEEK_S;
}

/* Which of a job's times contradict its others, by more than a time zone or a suspension that the
 * log leaves out could explain. */
static uint64_t contradicted_times(const struct job *job)
{
    double span_s = job->end - job->start;
    uint64_t wrong =
        job->eligible < job->submit - WEEK_S || job->eligible > job->start + WRONG_GAP_S
            ? HAS(ELIGIBLE)
            : 0;
    if (span_s - job_held_s(job) > (known(job->suspended_s) ? DAY_S : WEEK_S))
        return wrong | (job->start < job->submit - DAY_S ? HAS(START) : HAS(END));
    if (span_s < -DAY_S)
        return wrong | (job->end >= job->submit ? HAS(START) : HAS(END));
    if (job->elapsed_s > span_s + DAY_S)
        return wrong | (job->elapsed_s <= job->timelimit_s ? HAS(END) : HAS(ELAPSED));
    return wrong;
}

static void fill_calendar(struct calendar *calendar, const struct ingest *ingest)
{
    uint32_t *days = calendar->days;
    size_t jobs = 0, contradictions = 0;
#pragma omp parallel for num_threads(ingest->data->context->threads) \
    reduction(+ : jobs, contradictions, days[ : DAYS])
    for (size_t i = 0; i < ingest->jobs.count; i++) {
        const struct job *job = &ingest->jobs.items[i];
        double last = or_else(job->end, record_last_time(job));
        contradictions += contradicted_times(job) || ran_far_past_limit(job);
        if (!known(last))
            continue;
        jobs++;
        days[day_of(or_else(job->submit, last))]++;
        days[day_of(or_else(job->start, last))]++;
        days[day_of(last)]++;
    }
    calendar->jobs = jobs;
    calendar->contradictions = contradictions;
}

/* The day reached from one end of the calendar, by `step`, once `times` times have been passed. */
static long day_after(const struct calendar *calendar, int step, size_t times)
{
    long day = step > 0 ? 0 : DAYS - 1;
    for (size_t passed = calendar->days[day]; passed <= times; passed += calendar->days[day])
        day += step;
    return day;
}

/* Walks in from one end, past at most `strays` jobs. Returns the edge of the log just after the
 * last gap of `gap_s` on the way; infinite if there is none. */
static double find_edge(const struct calendar *calendar, int step, size_t strays, double gap_s)
{
    long previous = day_after(calendar, step, 0);
    long inner = day_after(calendar, step, strays * TIMES_PER_JOB);
    long far = day_after(calendar, -step, strays * TIMES_PER_JOB);
    double usual_s = (double)labs(far - inner) * DAY_S / (double)calendar->jobs;
    double edge = step > 0 ? -INFINITY : INFINITY;
    for (long day = previous; day != inner + step; day += step) {
        if (!calendar->days[day])
            continue;
        if ((double)(labs(day - previous) - 1) * DAY_S >= greater(gap_s, TIMES_WIDER * usual_s))
            edge = (double)(day + (step < 0)) * DAY_S;
        previous = day;
    }
    return edge;
}

/* Leaves out of `period` up to `strays` jobs at either end that lie beyond such a gap. */
static struct window narrowed(struct window period, const struct calendar *calendar, size_t strays,
                              double gap_s)
{
    return (struct window){greater(period.from, find_edge(calendar, 1, strays, gap_s)),
                           lesser(period.to, find_edge(calendar, -1, strays, gap_s))};
}

static bool is_outside(double time, struct window period)
{
    return !time_within(time, period.from, period.to);
}

/* Ids rise with submission, so a job with one of these was submitted in the log's own period. Each
 * is missing if the log's ids do not tell. */
struct usual_ids {
    double least, most;
    name_id cluster;
};

static double id_number(const struct job *job)
{
    return job->id && is_digit(*job->id) ? (double)strtoll(job->id, NULL, 10) : MISSING;
}

static struct usual_ids find_usual_ids(const job_list *jobs)
{
    /* Requeued jobs break the order now and then. */
    const double least_rising_share = 0.9, margin = 0.02;
    struct usual_ids usual = {MISSING, MISSING, jobs->items[jobs->count / 2].cluster};
    double *ids = xmalloc(jobs->count, sizeof(*ids)), rising = 0;
    size_t count = 0;
    EACH (job, *jobs) {
        if (job->cluster != usual.cluster)
            continue;
        ids[count] = id_number(job);
        rising += count && ids[count] >= ids[count - 1];
        count++;
    }
    if (rising >= least_rising_share * (double)count) {
        usual.least = percentile_of(ids, count, margin);
        usual.most = percentile_of(ids, count, 1 - margin);
    }
    free(ids);
    return usual;
}

/* The tasks of an old array may have new ids, but they share their submit time. */
static bool id_is_out_of_order(const job_list *jobs, const struct job *job, struct usual_ids usual)
{
    return job->cluster == usual.cluster && id_number(job) > usual.least &&
           id_number(job) < usual.most && !(job > jobs->items && job[-1].submit == job->submit) &&
           !(job + 1 < jobs->items + jobs->count && job[1].submit == job->submit);
}

/* Whether it reaches out of the period only because it ran so long, as its limit allowed. */
static bool is_just_long(const struct job *job, struct window period)
{
    double stop = job->start + ran_s(job) + or_else(job->suspended_s, 0);
    return ran_s(job) <= job->timelimit_s && !contradicted_times(job) && job->start < period.to &&
           stop >= period.from && !(job->submit > stop) &&
           !(job->submit < job->start - WRONG_GAP_S) &&
           (job->start < period.from || !(job->submit < period.from));
}

static uint64_t stray_times(const struct job *job, struct window period)
{
    return (is_outside(job->submit, period) ? HAS(SUBMIT) : 0) |
           (job->eligible < period.from || (job_ran(job) && job->eligible >= period.to)
                ? HAS(ELIGIBLE)
                : 0) |
           (is_outside(job->start, period) ? HAS(START) : 0) |
           (is_outside(job->end, period) ? HAS(END) : 0);
}

static void forget(struct job *job, uint64_t fields)
{
    fields |= fields & HAS(ELAPSED) ? HAS(SUSPENDED) | HAS(CPU_ALLOC) : 0;
    for (; fields; fields &= fields - 1)
        job_copy_field(job, &job_blank, __builtin_ctzll(fields));
}

/* Forgets its times outside the period, and the durations that would bring them back. */
static bool forget_strays(struct job *job, struct window period)
{
    uint64_t wrong = stray_times(job, period);
    if ((!wrong && (known(job->end) || !is_outside(record_last_time(job), period))) ||
        is_just_long(job, period))
        return false;
    forget(job, wrong);
    if (is_outside(job_ready(job) + job->wait_s, period))
        forget(job, HAS(WAIT));
    if ((!known(job->end) && is_outside(record_last_time(job), period)) ||
        (!known(job->start) && is_outside(job->end - job_held_s(job), period)))
        forget(job, HAS(ELAPSED));
    return true;
}

struct date_check {
    struct ingest *ingest;
    struct window valid; /* any time outside this is wrong */
    struct usual_ids usual_ids;
    bool limits_enforced, whole_log, changed;
};

/* False if nothing is left of the job's times. */
static bool check_job(struct date_check *check, struct job *job, bool out_of_order)
{
    struct dataset *data = check->ingest->data;
    struct window dense = check->ingest->dense_period;
    /* A runaway job's Elapsed runs on to the day of the dump. This leaves enough of it for
     * runaways_cut to find. */
    if (check->limits_enforced && job_may_have_run_away(job) && known(job->timelimit_s) &&
        record_last_time(job) >= dense.to) {
        job->elapsed_s = lesser(job->elapsed_s, job->timelimit_s + 2 * OVERRUN_S);
        check->changed = true;
    }
    if (forget_strays(job, out_of_order ? dense : check->valid)) {
        bool dated = known(job->submit) || known(job->start) || known(job->end);
        job_fault(data, job, dated ? FAULT_VALUE : FAULT_REJECTED,
                  dated              ? "a date lies far outside the period of the other jobs"
                  : job_is_over(job) ? "its dates lie far outside the period of the other jobs"
                                     : "it is unfinished since long before the other jobs, as a "
                                       "runaway job is, or its dates are wrong");
        check->changed = true;
        if (!dated)
            return false;
    }
    if (contradicted_times(job)) {
        forget(job, contradicted_times(job));
        job_fault(data, job, FAULT_VALUE, "one of its times contradicts the others by days");
        check->changed = true;
    }
    if (check->limits_enforced && ran_far_past_limit(job)) {
        forget(job, HAS(ELAPSED) | (job->start < job->submit - DAY_S ? HAS(START) : HAS(END)));
        job_fault(data, job, FAULT_VALUE,
                  "its run time is over a week past twice its limit, so a date must be wrong");
        check->changed = true;
    }
    if (check->whole_log && job_is_over(job) &&
        (record_last_time(job) < dense.from || job->submit >= dense.to))
        job_fault(data, job, FAULT_NOTICE,
                  "its dates lie over a week outside the period of the other jobs; check them");
    return true;
}

/* Puts back among the first `kept` jobs those whose submit time changed. */
static void insert_in_order(job_list *jobs, size_t kept, const job_list *moved)
{
    double *submits = xmalloc(moved->count, sizeof(*submits));
    for (size_t i = 0; i < moved->count; i++)
        submits[i] = moved->items[i].submit;
    uint32_t *order = order_by(submits, moved->count);
    jobs->count = kept + moved->count;
    for (size_t left = moved->count; left; left--) {
        const struct job *job = &moved->items[order[left - 1]];
        for (; kept && known(job->submit) && !(jobs->items[kept - 1].submit <= job->submit); kept--)
            jobs->items[kept - 1 + left] = jobs->items[kept - 1];
        jobs->items[kept - 1 + left] = *job;
    }
    free(order);
    free(submits);
}

static void check_jobs(struct date_check *check)
{
    job_list *jobs = &check->ingest->jobs, moved = {0};
    struct window dense = check->ingest->dense_period;
    bool *out_of_order = xcalloc(jobs->count, sizeof(*out_of_order));
    size_t kept = 0;
    for (size_t i = 0; i < jobs->count; i++)
        out_of_order[i] = is_outside(jobs->items[i].submit, dense) &&
                          id_is_out_of_order(jobs, &jobs->items[i], check->usual_ids);
    EACH (job, *jobs) {
        bool had_submit = known(job->submit), had_end = known(job->end) || known(job->elapsed_s);
        if (!check_job(check, job, out_of_order[job - jobs->items]))
            continue;
        job->end_lost = had_end && job_ran(job) && job_is_over(job) && known(job->start) &&
                        !known(job->end) && !known(job->elapsed_s);
        job->submit_lost = had_submit && !known(job->submit);
        if (job->submit_lost) {
            job->submit = or_else(job->eligible, job->start);
            PUSH(moved, *job);
        } else {
            jobs->items[kept++] = *job;
        }
    }
    insert_in_order(jobs, kept, &moved);
    free(moved.items);
    free(out_of_order);
}

bool limits_are_enforced(const struct job *jobs, size_t count)
{
    size_t overruns = 0;
    for (size_t i = 0; i < count; i++)
        overruns += job_is_over(&jobs[i]) && ran_s(&jobs[i]) > jobs[i].timelimit_s + OVERRUN_S;
    return overruns <= few_jobs(count);
}

bool dates_check(struct ingest *ingest, bool whole_log)
{
    struct calendar *calendar = xcalloc(1, sizeof(*calendar));
    struct date_check check = {
        ingest, {-INFINITY, INFINITY}, {MISSING, MISSING, 0}, .whole_log = whole_log};
    fill_calendar(calendar, ingest);
    size_t count = calendar->jobs;
    if (count >= FEWEST_JOBS_IF_ABSURD)
        check.valid = narrowed(check.valid, calendar, count < 10 ? 1 : count / 10, ABSURD_GAP_S);
    struct window dense = check.valid;
    if (count >= FEWEST_JOBS) {
        check.valid = narrowed(check.valid, calendar, few_jobs(count), WRONG_GAP_S);
        dense = narrowed(check.valid, calendar, few_jobs(count), DOUBTFUL_GAP_S);
    }
    ingest->dense_period = dense;
    if (isfinite(dense.from) || isfinite(dense.to) || calendar->contradictions) {
        if (count >= FEWEST_JOBS)
            check.usual_ids = find_usual_ids(&ingest->jobs);
        check.limits_enforced = limits_are_enforced(ingest->jobs.items, ingest->jobs.count);
        check_jobs(&check);
    }
    free(calendar);
    return check.changed;
}
