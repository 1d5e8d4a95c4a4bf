/* When nothing could start: in a partition's closed hours, and in downtimes of a whole cluster. */
#include "cluster/infer/infer.h"
#include "cluster/request.h"

enum { HOURS = 24 };
/* An hour is closed if jobs waited through it on this many days, and none of at least this many
 * jobs started in it. */
enum { CLOSED_DAYS = 10, CLOSED_STARTS = 200 };
/* The scheduler may take this long to start a job, so a shorter wait is no evidence. */
#define GRACE_S (5 * MINUTE_S)

struct hour_counts {
    double starts[HOURS];
    double waited_days[HOURS]; /* on how many days a job waited until the hour's end */
    double counted_to;
};

static void infer_closed_hours(struct cluster *cluster, struct index_list jobs)
{
    struct hour_counts *all = xcalloc(cluster->partitions.count, sizeof(*all));
    for (size_t i = 0, half = later_half_of(cluster->data, jobs); i < half; i++) {
        const struct job *job = &cluster->data->jobs[jobs.items[i]];
        struct hour_counts *counts = &all[cluster->record.partition_of_job[jobs.items[i]]];
        int hour = cluster_hour(cluster, job->start);
        /* A start in the first minute may belong to the hour before. */
        counts->starts[hour] += cluster_hour(cluster, job->start - MINUTE_S) == hour;
        for (double time = greater(counts->counted_to, job_ready(job)), next;
             (next = cluster_next_hour(cluster, time)) <= job->start;
             time = counts->counted_to = next)
            counts->waited_days[cluster_hour(cluster, time)] += next - time >= GRACE_S;
    }
    EACH (partition, cluster->partitions) {
        const struct hour_counts *counts = &all[partition->original];
        double starts = 0;
        uint32_t closed = 0;
        for (int hour = 0; hour < HOURS; hour++) {
            starts += counts->starts[hour];
            if (counts->starts[hour] == 0 && counts->waited_days[hour] >= CLOSED_DAYS)
                closed |= 1u << hour;
        }
        if (starts >= CLOSED_STARTS && partition->hours_basis == BASIS_UNKNOWN) {
            partition->closed_hours = closed;
            partition->hours_basis = BASIS_INFERRED;
        }
    }
    free(all);
}

/* One job's recorded times. */
struct job_times {
    double ready, start, end, expected_end;
    uint32_t user; /* NO_INDEX if the log does not say */
};

/* The drain began after the last start of a job whose limit outlasted the downtime. Its deadline is
 * the latest limit of the jobs that started during it. */
static void find_drain(const struct job_times *jobs, size_t before, double earliest,
                       struct downtime *downtime)
{
    downtime->drain_from = greater(earliest, downtime->from - 2 * WEEK_S);
    downtime->deadline = downtime->from;
    while (before-- && jobs[before].start > downtime->drain_from) {
        if (jobs[before].expected_end > downtime->to)
            downtime->drain_from = jobs[before].start;
        else
            downtime->deadline = greater(downtime->deadline, jobs[before].expected_end);
    }
}

/* A downtime is an hour or more with no job running or starting, although two users waited: one
 * alone may have held their own job. `jobs` are in order of start. */
static void find_downtimes(struct cluster *cluster, name_id cluster_id,
                           const struct job_times *jobs, size_t count)
{
    /* Among the jobs from each one on: since when two different users had been waiting. */
    double *two_waiting_from = xmalloc(count, sizeof(*two_waiting_from));
    double one_from = INFINITY, two_from = INFINITY, busy_to = jobs[0].end, after = -INFINITY;
    uint32_t first_user = NO_INDEX;
    for (size_t i = count; i--;) {
        if (jobs[i].user != first_user || jobs[i].user == NO_INDEX)
            two_from = lesser(two_from, greater(one_from, jobs[i].ready));
        first_user = jobs[i].ready < one_from ? jobs[i].user : first_user;
        one_from = lesser(one_from, jobs[i].ready);
        two_waiting_from[i] = two_from;
    }
    for (size_t i = 1; i < count; i++) {
        if (jobs[i].start - greater(busy_to, two_waiting_from[i]) >= HOUR_S) {
            struct downtime downtime = {
                .from = busy_to, .to = jobs[i].start, .cluster = cluster_id};
            find_drain(jobs, i, after, &downtime);
            after = downtime.to;
            PUSH(cluster->downtimes, downtime);
        }
        busy_to = greater(busy_to, jobs[i].end);
    }
    free(two_waiting_from);
}

/* Of the time that jobs waited, the part in which no job had been running for some minutes. */
static struct fraction waited_while_empty(const struct job_times *jobs, size_t count)
{
    double *starts = xmalloc(count, sizeof(*starts)), *empty_s = xmalloc(count, sizeof(*empty_s));
    double busy_to = jobs[0].start;
    struct fraction waited = {0};
    for (size_t i = 0; i < count; i++) {
        starts[i] = jobs[i].start;
        empty_s[i] = (i ? empty_s[i - 1] : 0) + greater(jobs[i].start - busy_to - GRACE_S, 0);
        busy_to = greater(busy_to, jobs[i].end);
        if (!(jobs[i].ready < jobs[i].start))
            continue;
        size_t next = count_below(starts, i + 1, jobs[i].ready);
        double gap_s = empty_s[next] - (next ? empty_s[next - 1] : 0);
        double first_s = lesser(gap_s, starts[next] - jobs[i].ready - GRACE_S);
        fraction_add(&waited, greater(first_s, 0) + empty_s[i] - empty_s[next],
                     jobs[i].start - jobs[i].ready);
    }
    free(empty_s);
    free(starts);
    return waited;
}

static struct job_times times_of(const struct cluster *cluster, const struct request_set *set,
                                 uint32_t index)
{
    const struct job *job = &cluster->data->jobs[index];
    const struct association *association =
        &set->associations.items[set->association_of_job[index]];
    /* Waiting for a partition to open is no sign of a downtime. */
    bool has_hours = cluster_job_partition(cluster, index)->closed_hours;
    return (struct job_times){has_hours ? job->start : job_ready(job), job->start,
                              job->start + job_run_s(job), job->start + job_limit_s(cluster, index),
                              association->unknown_user ? NO_INDEX : association->counter};
}

void infer_downtime(struct cluster *cluster)
{
    const struct request_set *set = request_set_of(cluster);
    size_t count = set->started.count;
    infer_closed_hours(cluster, INDEX_LIST(set->started));
    double *starts = xmalloc(count, sizeof(*starts));
    for (size_t i = 0; i < count; i++)
        starts[i] = cluster->data->jobs[set->started.items[i]].start;
    uint32_t *order = order_by(starts, count);
    struct job_times *jobs = xmalloc(count, sizeof(*jobs));
    struct numbering seen = {0};
    struct fraction all = {0};
    EACH (partition, cluster->partitions) {
        uint32_t unseen = seen.count;
        size_t used = 0;
        if (numbering_add(&seen, partition->cluster) != unseen)
            continue;
        for (size_t i = 0; i < count; i++) {
            uint32_t job = set->started.items[order[i]];
            if (cluster_job_partition(cluster, job)->cluster == partition->cluster)
                jobs[used++] = times_of(cluster, set, job);
        }
        if (!used)
            continue;
        /* Downtimes keep their exact times. If they accounted for much of the waiting, a replay
         * would only copy that waiting, and no scenario could change it. */
        struct fraction empty = waited_while_empty(jobs, used);
        if (!(fraction_value(empty) > MOST_EMPTY_SHARE))
            find_downtimes(cluster, partition->cluster, jobs, used);
        fraction_add(&all, empty.above, empty.below);
    }
    cluster->empty_share = fraction_value(all);
    numbering_release(&seen);
    free(jobs);
    free(order);
    free(starts);
}
