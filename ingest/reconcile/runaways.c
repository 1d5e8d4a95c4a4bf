/* A runaway job has ended, but slurmdbd never heard so, and sacct shows it running for ever. Such a
 * job is counted until the latest time at which it can have ended. It keeps its state, since the
 * log does not say how it ended. A job whose End was wrong keeps its nodes until that time too. */
#include "base/time/timestamp.h"
#include "ingest/reconcile/hosts.h"
#include "ingest/reconcile/reconcile.h"

/* A job with no limit is doubted if it has run this long, and this many times as long as any that
 * ended. It is cut short only if its node was needed by others this long ago. */
#define DOUBTED_RUN_S WEEK_S
enum { TIMES_LONGER = 10 };
#define LEAST_OVERLAP_S DAY_S

#define RUNAWAY "as a runaway job is (see sacctmgr show runawayjobs), "

/* The value of a key for the job's partition when it started, or else for its cluster; or "". */
static struct span rule_for(const struct dataset *data, const struct job *job, const char *key)
{
    const char *cluster = dataset_name(data, job->cluster);
    const char *value =
        site_rule_value(site_rules_at(&data->site, cluster, "partition", job->start),
                        dataset_name(data, job->partition), key);
    if (!value)
        value = site_rule_value(site_rules_at(&data->site, cluster, "config", job->start), "", key);
    return span_of(value ? value : "");
}

/* The time by which a job may overrun its limit; infinite if that is not bounded. */
static double allowed_overrun_s(const struct dataset *data, const struct job *job)
{
    struct span value = rule_for(data, job, "OverTimeLimit");
    double seconds;
    if (span_is(value, "UNLIMITED"))
        return INFINITY;
    return duration_parse(value, MINUTE_S, &seconds) ? seconds : 0;
}

static bool may_share_cpus(const struct dataset *data, const struct job *job)
{
    struct span value = rule_for(data, job, "OverSubscribe");
    return span_starts_nocase(value, "FORCE") || span_starts_nocase(value, "YES");
}

struct finder {
    struct dataset *data;
    struct hosts hosts;
    bool listed;   /* the hosts have their jobs */
    double *peaks; /* by host: from peak_cpus, or missing until it is needed */
    ARRAY(double) times, changes;
};

/* The fewest CPUs that a job can have held on a host of this stated size, however they were spread.
 * Where sizes are not stated, they are taken to be spread evenly. */
static double cpus_on(struct finder *finder, const struct job *job, double stated_cpus)
{
    struct host_list list = hosts_of_job(&finder->hosts, job);
    return greater(
        or_else(job->cpus - (list.total.cpus - stated_cpus), floor(job->cpus / (double)list.count)),
        1);
}

/* Adds up the CPUs of the host's jobs that started within the period, leaving out those whose times
 * are in doubt. Returns their peak, and sets `first` to when they first held more than `room`. */
static double sweep_host(struct finder *finder, uint32_t index, struct window period, double room,
                         double *first)
{
    const struct host host = finder->hosts.all.items[index];
    size_t end, begin = host_jobs_within(&finder->hosts, &host, period.from, period.to, &end);
    finder->times.count = finder->changes.count = 0;
    /* Ends are listed first, so that within a second they come before starts. */
    for (int sign = -1; sign <= 1; sign += 2) {
        for (size_t i = begin; i < end; i++) {
            const struct job *other = &finder->data->jobs[host.jobs.items[i].job];
            if (other->start <= period.from || other->stop <= other->start ||
                job_may_have_paused(other))
                continue;
            /* A job that may have run away did hold its CPUs as it started. */
            double stop = job_may_have_run_away(other) ? other->start + 1 : other->stop;
            if (stop != other->stop && !isfinite(period.from))
                continue;
            PUSH(finder->times, sign < 0 ? stop : other->start);
            PUSH(finder->changes, sign * cpus_on(finder, other, host.size.cpus));
        }
    }
    uint32_t *order = order_by(finder->times.items, finder->times.count);
    double held = 0, peak = 0;
    *first = MISSING;
    for (size_t i = 0; i < finder->times.count; i++) {
        held += finder->changes.items[order[i]];
        peak = greater(peak, held);
        if (held > room)
            *first = or_else(*first, finder->times.items[order[i]]);
    }
    free(order);
    return peak;
}

static double peak_cpus(struct finder *finder, uint32_t host)
{
    double unused;
    if (!known(finder->peaks[host]))
        finder->peaks[host] =
            sweep_host(finder, host, (struct window){-INFINITY, INFINITY}, INFINITY, &unused);
    return finder->peaks[host];
}

/* Every job's hosts are numbered first, so that there is a peak for each. */
static void list_jobs(struct finder *finder)
{
    if (finder->listed)
        return;
    finder->listed = true;
    for (size_t i = 0; i < finder->data->count; i++)
        hosts_of_job(&finder->hosts, &finder->data->jobs[i]);
    hosts_list_jobs(&finder->hosts);
    finder->peaks = xmalloc(finder->hosts.all.count, sizeof(*finder->peaks));
    for (size_t i = 0; i < finder->hosts.all.count; i++)
        finder->peaks[i] = MISSING;
}

/* The first time before `until` at which one of its nodes could not have held both the job and
 * those that started after it; or missing. If the job is known to have `ended`, a node of unknown
 * size is taken to have the most that its jobs held at once. Otherwise only stated sizes are proof.
 */
static double displaced_at(struct finder *finder, const struct job *job, double until, bool ended)
{
    struct host_list list = hosts_of_job(&finder->hosts, job);
    double earliest = MISSING, first;
    if (!job->node_list || (!ended && !known(list.largest.cpus)) || job->suspended_s > 0 ||
        job->state == STATE_SUSPENDED || may_share_cpus(finder->data, job))
        return MISSING;
    list_jobs(finder);
    EACH (host, list) {
        double stated = finder->hosts.all.items[*host].size.cpus;
        double own = cpus_on(finder, job, stated), most = greater(peak_cpus(finder, *host), own);
        if (known(stated) ? most > stated : !ended)
            continue;
        sweep_host(finder, *host, (struct window){job->start, until}, or_else(stated, most) - own,
                   &first);
        earliest = lesser(earliest, first);
    }
    return earliest;
}

static void cut(struct job *job, double elapsed_s)
{
    job->elapsed_s = elapsed_s;
    job->stop = job->start + job_held_s(job);
    job->cpu_alloc_s = job->cpus * elapsed_s;
}

static double longest_ended_s(const struct dataset *data)
{
    double longest_s = MISSING;
    for (size_t i = 0; i < data->count; i++)
        if (job_is_over(&data->jobs[i]))
            longest_s = greater(longest_s, data->jobs[i].elapsed_s);
    return longest_s;
}

static double limit_s_of(const struct dataset *data, const struct job *job)
{
    return known(job->timelimit_s) ? job->timelimit_s : stated_partition(data, job)->max_time_s;
}

/* `limit_s` is missing unless it is known and enforced. */
static void check_running(struct finder *finder, struct job *job, double limit_s, double doubted_s)
{
    if (job->elapsed_s <= limit_s + OVERRUN_S)
        return;
    double displaced =
        displaced_at(finder, job, or_else(job->start + limit_s, job->stop), known(limit_s));
    if (known(limit_s)) {
        cut(job, lesser(limit_s, displaced - job->start));
        job_fault(finder->data, job, FAULT_NOTICE,
                  "it is still running long past its time limit, " RUNAWAY
                  "and counts up to that limit at most");
    } else if (job->stop - displaced > LEAST_OVERLAP_S) {
        cut(job, displaced - job->start);
        job_fault(finder->data, job, FAULT_NOTICE,
                  "it is still running on CPUs that other jobs have since held, " RUNAWAY
                  "and counts only until then");
    } else if (job->elapsed_s > doubted_s) {
        job_fault(finder->data, job, FAULT_NOTICE,
                  "it is still running after far longer than any other job, " RUNAWAY
                  "but has no known limit, and counts in full");
    }
}

void runaways_cut(struct dataset *data)
{
    struct finder finder = {.data = data};
    bool enforced = limits_are_enforced(data->jobs, data->count);
    double doubted_s = greater(DOUBTED_RUN_S, TIMES_LONGER * longest_ended_s(data));
    hosts_init(&finder.hosts, data);
    for (struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        if (!job->end_lost && !job_may_have_run_away(job))
            continue;
        double limit_s = limit_s_of(data, job) + allowed_overrun_s(data, job);
        limit_s = enforced && isfinite(limit_s) ? limit_s : MISSING;
        if (job->end_lost)
            job->stop = displaced_at(&finder, job,
                                     job->start + or_else(limit_s, INFINITY) + OVERRUN_S, true);
        else
            check_running(&finder, job, limit_s, doubted_s);
    }
    hosts_release(&finder.hosts);
    free(finder.peaks);
    free(finder.times.items);
    free(finder.changes.items);
}
