/* Slurm records for how long a job was suspended, but not when. It gives up its CPUs to others
 * meanwhile, so it is taken to have been suspended while other jobs held the most of its nodes. */
#include "ingest/reconcile/hosts.h"
#include "ingest/reconcile/reconcile.h"

/* The jobs that displace it may run this much longer than its suspension, as it is stopped only
 * after they start: so many seconds, and this share of the suspension. */
#define SLACK_S MINUTE_S
#define SLACK_SHARE 0.01
/* A node that could not have held the job counts for more than any number of CPUs. */
#define OVERFLOW_SCORE 1e9
/* Bounds the time taken where many jobs are suspended and the log does not name their nodes: how
 * many other jobs are looked at in all, and how many more for each job in the log. */
enum { LEAST_BUDGET = 10000000, BUDGET_PER_JOB = 20 };

/* A change in the CPUs that other jobs hold on one of the job's hosts. */
struct change {
    size_t host; /* its place in the job's list */
    double cpus;
};

struct placer {
    struct dataset *data;
    struct hosts hosts;
    size_t budget;
    /* For the job in hand. Stretch i is from edge i to the next; its score is negated, to sort. */
    ARRAY(struct change) changes;
    ARRAY(double) times, edges, scores, loads;
};

static void add_load(struct placer *placer, const struct job *job, double from, double to,
                     struct change change)
{
    from = greater(from, job->start);
    to = lesser(to, job->stop);
    if (from >= to)
        return;
    PUSH(placer->times, from);
    PUSH(placer->changes, change);
    PUSH(placer->times, to);
    PUSH(placer->changes, (struct change){change.host, -change.cpus});
}

/* Another job whose own suspension is not yet placed holds its mean number of CPUs throughout. */
static void add_other(struct placer *placer, const struct job *job, const struct job *other,
                      size_t host)
{
    double cpus = or_else(other->cpus, 1) / (double)hosts_of_job(&placer->hosts, other).count;
    cpus *= job_unpaused_share(other);
    add_load(placer, job, other->start, other->stop, (struct change){host, cpus});
    EACH_PAUSE (pause, other)
        add_load(placer, job, pause->from, pause->to, (struct change){host, -cpus});
}

/* False if there is no other job, or the budget is spent. */
static bool gather_others(struct placer *placer, const struct job *job, struct host_list list)
{
    placer->changes.count = placer->times.count = 0;
    for (size_t k = 0; k < list.count; k++) {
        const struct host *host = &placer->hosts.all.items[list.items[k]];
        size_t end, begin = host_jobs_within(&placer->hosts, host, job->start, job->stop, &end);
        if (end - begin > placer->budget)
            return false;
        placer->budget -= end - begin;
        for (size_t i = begin; i < end; i++) {
            const struct job *other = &placer->data->jobs[host->jobs.items[i].job];
            if (other != job && other->stop > job->start)
                add_other(placer, job, other, k);
        }
    }
    return placer->changes.count;
}

/* Divides the job's time into stretches, each scored by the CPUs that others held. */
static void score_stretches(struct placer *placer, const struct job *job, struct host_list list)
{
    const double rounding = 1e-3; /* of sums of fractions */
    uint32_t *order = order_by(placer->times.items, placer->times.count);
    double *loads = memset(RESERVE(placer->loads, list.count), 0, list.count * sizeof(double));
    double own = or_else(job->cpus, 1) / (double)list.count, total = 0, overflows = 0;
    placer->edges.count = placer->scores.count = 0;
    PUSH(placer->edges, job->start);
    for (size_t i = 0; i <= placer->times.count; i++) {
        double time = i < placer->times.count ? placer->times.items[order[i]] : job->stop;
        if (time > placer->edges.items[placer->edges.count - 1]) {
            PUSH(placer->edges, time);
            PUSH(placer->scores,
                 -(round(total / rounding) * rounding + overflows * OVERFLOW_SCORE));
        }
        if (i == placer->times.count)
            break;
        struct change change = placer->changes.items[order[i]];
        double room = placer->hosts.all.items[list.items[change.host]].size.cpus - own;
        room = (room < 0 ? 0 : room) + rounding;
        overflows -= loads[change.host] > room;
        loads[change.host] += change.cpus;
        overflows += loads[change.host] > room;
        total += change.cpus;
    }
    free(order);
}

/* How many seconds at the end of each stretch are suspension, for the caller to free. */
static double *choose_stretches(const struct placer *placer, const struct job *job)
{
    const double *edges = placer->edges.items, *scores = placer->scores.items;
    size_t count = placer->scores.count;
    uint32_t *order = order_by(scores, count);
    double *taken_s = xcalloc(count, sizeof(*taken_s)), left_s = job->suspended_s;
    double slack_s = lesser(SLACK_S + SLACK_SHARE * left_s, job->elapsed_s / 2);
    for (size_t from = 0, to; from < count; from = to) {
        double equal_s = 0;
        for (to = from; to < count && scores[order[to]] == scores[order[from]]; to++)
            equal_s += edges[order[to] + 1] - edges[order[to]];
        if (scores[order[from]] < 0 && equal_s > left_s && equal_s <= left_s + slack_s &&
            left_s > 0)
            left_s = equal_s;
        for (size_t i = from; i < to; i++) {
            taken_s[order[i]] = lesser(edges[order[i] + 1] - edges[order[i]], left_s);
            left_s -= taken_s[order[i]];
        }
    }
    free(order);
    return taken_s;
}

static void place(struct placer *placer, struct job *job)
{
    struct host_list list = hosts_of_job(&placer->hosts, job);
    if (!(job->elapsed_s > 0) || !(job->stop - job->start > job->suspended_s) ||
        !gather_others(placer, job, list))
        return;
    score_stretches(placer, job, list);
    double *taken_s = choose_stretches(placer, job), paused_s = 0;
    ARRAY(struct pause) pauses = {0};
    for (size_t i = 0; i < placer->scores.count; i++) {
        struct pause pause = {placer->edges.items[i + 1] - taken_s[i], placer->edges.items[i + 1]};
        paused_s += taken_s[i];
        if (pauses.count && pauses.items[pauses.count - 1].to == pause.from)
            pauses.items[pauses.count - 1].to = pause.to;
        else if (pause.from < pause.to)
            PUSH(pauses, pause);
    }
    PUSH(pauses, (struct pause){MISSING, MISSING});
    if (paused_s < job->stop - job->start)
        job->pauses = memcpy(arena_alloc(&placer->data->texts, pauses.count * sizeof(struct pause)),
                             pauses.items, pauses.count * sizeof(struct pause));
    free(pauses.items);
    free(taken_s);
}

/* In sacct's own text, Elapsed is End - Start less Suspended, even where that column is left out.
 * In other tables the difference may be anything. A whole hour is a change of the clocks. */
static void infer_suspension(struct dataset *data)
{
    EACH (format, data->provenance.job_formats)
        if (!format_is_sacct_text(*format))
            return;
    for (struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        double unexplained_s = job->stop - job->start - job->elapsed_s;
        if (!known(job->suspended_s) && job_may_have_paused(job) && unexplained_s != HOUR_S)
            job->suspended_s = unexplained_s;
    }
}

void suspensions_place(struct dataset *data)
{
    struct placer placer = {.data = data, .budget = LEAST_BUDGET + BUDGET_PER_JOB * data->count};
    double *starts = xmalloc(data->count, sizeof(*starts));
    size_t count = 0, placed = 0;
    infer_suspension(data);
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        starts[i] = job->suspended_s > 0 && job_is_placed(job) ? job->start : MISSING;
        count += known(starts[i]);
    }
    hosts_init(&placer.hosts, data);
    if (count)
        hosts_list_jobs(&placer.hosts);
    uint32_t *order = order_by(starts, data->count);
    /* A job is displaced by later ones, which may have been suspended in their turn. */
    for (size_t i = count; i--;) {
        place(&placer, &data->jobs[order[i]]);
        placed += data->jobs[order[i]].pauses != NULL;
    }
    data->has_pauses = placed;
    if (placed)
        provenance_note(&data->provenance,
                        "The log does not say when jobs were suspended. For %s, it is taken to "
                        "be while other jobs held the most of their nodes.",
                        say_counted((double)placed, "job").text);
    hosts_release(&placer.hosts);
    free(placer.changes.items);
    free(placer.times.items);
    free(placer.edges.items);
    free(placer.scores.items);
    free(placer.loads.items);
    free(order);
    free(starts);
}
