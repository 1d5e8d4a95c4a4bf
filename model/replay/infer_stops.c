/* When nothing could start: after each job, in closed hours, and in stops of a whole cluster. */
#include "model/replay/infer.h"

enum { HOURS = 24 };

struct hour_tally {
    double starts[HOURS];
    double waited_days[HOURS]; /* on how many days a job waited until the hour's end */
    double counted_to;
};

/* An hour is closed if jobs waited it out on many days and none ever started in it. */
static void infer_hours(struct plan *plan)
{
    enum { FEWEST_DAYS = 10, FEWEST_STARTS = 200 };
    struct hour_tally *tallies = xcalloc(plan->queues.count, sizeof(*tallies));
    for (size_t i = 0; i < plan->half; i++) {
        const struct task *task = &plan->tasks.items[i];
        struct hour_tally *tally = &tallies[plan->shapes.items[task->shape].queue];
        double start = plan->data->jobs[task->job].start;
        /* A start on the stroke of closing does not open the hour. */
        tally->starts[plan_hour(plan, start)] +=
            plan_hour(plan, start - MINUTE_S) == plan_hour(plan, start);
        for (double time = greater(tally->counted_to, task->ready), next;
             (next = plan_next_hour(plan, time)) <= start; time = tally->counted_to = next)
            tally->waited_days[plan_hour(plan, time)] += next - time >= 5 * MINUTE_S;
    }
    for (size_t i = 0; i < plan->queues.count; i++) {
        double starts = 0;
        uint32_t closed = 0;
        for (int hour = 0; hour < HOURS; hour++) {
            starts += tallies[i].starts[hour];
            if (tallies[i].starts[hour] == 0 && tallies[i].waited_days[hour] >= FEWEST_DAYS)
                closed |= 1u << hour;
        }
        if (starts >= FEWEST_STARTS && !plan->queues.items[i].hours_given)
            plan->queues.items[i].closed_hours = closed;
    }
    free(tallies);
}

struct run {
    double ready, start, end, expected_end;
    uint32_t user; /* NO_INDEX for one of many whom the log does not tell apart */
};

/* The drain began after the last start of a job that could have outlasted the stop, and let no job
 * run for longer than those that started in it might have. */
static void find_drain(const struct run *runs, size_t before, double earliest, struct stop *stop)
{
    stop->notice = greater(earliest, stop->from - 2 * WEEK_S);
    stop->deadline = stop->from;
    while (before-- && runs[before].start > stop->notice) {
        if (runs[before].expected_end > stop->to)
            stop->notice = runs[before].start;
        else
            stop->deadline = greater(stop->deadline, runs[before].expected_end);
    }
}

/* The earliest moment from which some job was waiting, and from which two users were. */
struct waiters {
    double first, second;
    uint32_t user; /* of the first */
};

static struct waiters join(struct waiters waiters, const struct run *run)
{
    bool other = run->user != waiters.user || run->user == NO_INDEX;
    if (other)
        waiters.second = lesser(waiters.second, greater(waiters.first, run->ready));
    if (run->ready < waiters.first)
        return (struct waiters){run->ready, waiters.second, run->user};
    return waiters;
}

/* A stop is an hour or more with the cluster empty and nothing starting, though two users waited:
 * one alone may have held their own job. `runs` are in order of start. */
static void find_stops(struct plan *plan, name_id cluster, const struct run *runs, size_t count)
{
    double *waiting_from = xmalloc(count, sizeof(*waiting_from)), busy_to = runs[0].end;
    struct waiters waiters = {INFINITY, INFINITY, NO_INDEX};
    for (size_t i = count; i--;) {
        waiters = join(waiters, &runs[i]);
        waiting_from[i] = waiters.second;
    }
    double after = -INFINITY;
    for (size_t i = 1; i < count; i++) {
        if (runs[i].start - greater(busy_to, waiting_from[i]) >= HOUR_S) {
            struct stop stop = {.from = busy_to, .to = runs[i].start, .cluster = cluster};
            find_drain(runs, i, after, &stop);
            after = stop.to;
            PUSH(plan->stops, stop);
        }
        busy_to = greater(busy_to, runs[i].end);
    }
    free(waiting_from);
}

/* Of the time that jobs waited, the part in which the cluster had been empty for minutes. */
static struct fraction waited_while_empty(const struct run *runs, size_t count)
{
    const double grace_s = 5 * MINUTE_S;
    double *starts = xmalloc(count, sizeof(*starts)), *empty_s = xmalloc(count, sizeof(*empty_s));
    double busy_to = runs[0].start;
    struct fraction waited = {0};
    for (size_t i = 0; i < count; i++) {
        starts[i] = runs[i].start;
        empty_s[i] = (i ? empty_s[i - 1] : 0) + greater(runs[i].start - busy_to - grace_s, 0);
        busy_to = greater(busy_to, runs[i].end);
        if (!(runs[i].ready < runs[i].start))
            continue;
        size_t next = count_below(starts, i + 1, runs[i].ready);
        double gap_s = empty_s[next] - (next ? empty_s[next - 1] : 0);
        double first_s = lesser(gap_s, starts[next] - runs[i].ready - grace_s);
        fraction_add(&waited, greater(first_s, 0) + empty_s[i] - empty_s[next],
                     runs[i].start - runs[i].ready);
    }
    free(empty_s);
    free(starts);
    return waited;
}

/* How long a job that had been waiting started after the latest end, in the earlier half. The
 * slowest quarter is left out: those waited for something else. */
static void infer_gap(struct plan *plan)
{
    enum { FEWEST_JOBS = 10, MOST_JOBS = 50000 };
    size_t half = plan->half, count = half < MOST_JOBS ? half : MOST_JOBS, found = 0;
    const struct task *tasks = plan->tasks.items + half - count;
    double *ends = xmalloc(count, sizeof(*ends)), *gaps = xmalloc(count, sizeof(*gaps));
    for (size_t i = 0; i < count; i++)
        ends[i] = plan->data->jobs[tasks[i].job].start + greater(tasks[i].run_s, 1);
    sort_values(ends, count);
    for (size_t i = 0; i < count; i++) {
        double start = plan->data->jobs[tasks[i].job].start;
        size_t before = count_below(ends, count, start + 0.5);
        if (before && ends[before - 1] > tasks[i].ready && start < tasks[count - 1].ready)
            gaps[found++] = start - ends[before - 1];
    }
    struct total total = {0};
    for (size_t i = 0, sorted = sort_values(gaps, found); i < sorted * 3 / 4; i++)
        total_add(&total, gaps[i]);
    if (found >= FEWEST_JOBS)
        plan->policy.gap_s = round(lesser(total_mean(total), MINUTE_S) * 4) / 4;
    free(gaps);
    free(ends);
}

double infer_stops(struct plan *plan)
{
    struct fraction all = {0};
    infer_gap(plan);
    infer_hours(plan);
    size_t count = plan->tasks.count;
    double *starts = xmalloc(count, sizeof(*starts));
    for (size_t i = 0; i < count; i++)
        starts[i] = plan->data->jobs[plan->tasks.items[i].job].start;
    uint32_t *order = order_by(starts, count);
    struct run *runs = xmalloc(count, sizeof(*runs));
    struct numbering clusters = {0};
    for (size_t q = 0; q < plan->queues.count; q++) {
        name_id cluster = plan->queues.items[q].cluster;
        uint32_t seen = clusters.count;
        size_t used = 0;
        if (numbering_add(&clusters, cluster) != seen)
            continue;
        for (size_t i = 0; i < count; i++) {
            const struct task *task = &plan->tasks.items[order[i]];
            const struct shape *shape = &plan->shapes.items[task->shape];
            const struct queue *queue = &plan->queues.items[shape->queue];
            double start = starts[order[i]];
            const struct owner *owner = &plan->owners.items[task->owner];
            /* Waiting for a queue to open is no sign of a stop. */
            if (queue->cluster == cluster)
                runs[used++] = (struct run){
                    queue->closed_hours ? start : task->ready, start, start + task->run_s,
                    start + task->limit_s, owner->nameless ? NO_INDEX : owner->overall[SCOPE_USER]};
        }
        if (!used)
            continue;
        /* Stops keep their exact times. Where they would account for much of the waiting, they
         * would only copy it, and no scenario could move it. */
        struct fraction empty = waited_while_empty(runs, used);
        if (!(fraction_value(empty) > MOST_EMPTY_SHARE))
            find_stops(plan, cluster, runs, used);
        fraction_add(&all, empty.above, empty.below);
    }
    numbering_release(&clusters);
    free(runs);
    free(order);
    free(starts);
    return fraction_value(all);
}
