/* The log replayed under the rules that it had, and how near that comes to what was recorded. */
#ifndef MODEL_REPLAY_CALIBRATE_REPLAY_H
#define MODEL_REPLAY_CALIBRATE_REPLAY_H

#include "model/replay/sim/evaluate.h"

#define REPLAY_BLOCK_S (2 * WEEK_S)

/* What a replay reads. */
#define REPLAY_FIELDS                                                                              \
    (HAS(ID) | HAS(USER) | HAS(ACCOUNT) | HAS(QOS) | HAS(PRIORITY) | HAS(TIMELIMIT) | HAS(NODES) | \
     HAS(NODES_REQ) | HAS(CPUS) | HAS(CPUS_REQ) | HAS(GPUS) | HAS(GPUS_REQ) | HAS(GPU_TYPE) |      \
     HAS(MEM) | HAS(MEM_REQ) | HAS(NODE_LIST) | HAS(RESERVATION) | HAS(CONSTRAINTS) |              \
     HAS(DEPENDENCY) | HAS(ARRAY_THROTTLE) | HAS(PARTITIONS_REQ) | HAS(NICE) | HAS(EXCLUSIVE) |    \
     HAS(REQUEUE) | HAS(GPU_TYPE_REQ) | HAS(HAS_SUBMIT_LINE) | HAS(INTERACTIVE) | HAS(REASON))

struct replay {
    struct error error; /* why there is none, if `failed` */
    bool failed;
    bool partial; /* only the latest jobs */
    struct workload workload;
    struct cluster cluster; /* as calibrated, with only the partitions in which jobs started */
    float *waits_s;    /* by job, counted as its recorded wait is; missing if it was not replayed */
    size_t replayed;   /* how many have one */
    size_t cannot_run; /* how many fit no nodes or limits as they are described */
    /* When the later half of the jobs begins. The policy is fitted without them, but caps, outages
     * and downtimes are inferred from the whole log, so they are not a fully independent test. */
    double later_from;
    const char *order; /* of the queue, in words */
};

/* The replay of at most about `most_jobs` of the latest jobs; it lasts as long as the dataset. */
const struct replay *replay_of(const struct dataset *data, double most_jobs, struct error *error);

/* The cluster as a replay would calibrate it, with the rules of `moment` for all time. Release it
 * either way. */
int cluster_calibrated_at(struct cluster *cluster, const struct dataset *data, double moment,
                          struct error *error);

/* An evaluation's waits by job of the dataset, counted as recorded waits are: from submission, if
 * the site file says so. They are missing for a job that is not in the workload, and `cannot_run`
 * for one that could not run. Of a job that was preempted and requeued, the first recorded attempt
 * has its first wait, and the last has all its later ones. For the caller to free. */
float *waits_by_job(const struct dataset *data, const struct workload *workload,
                    const struct evaluation *evaluation, float cannot_run);
/* The share of the CPUs' time that inferred outages take away, and that in CPU-seconds. */
double replay_inferred_outages(const struct replay *replay, double *cpu_s);

/* How near a replay comes to the record. */
struct fidelity {
    double jobs;                   /* of the later half */
    double recorded_s, replayed_s; /* their mean waits */
    double error; /* the sum over 14-day blocks of |replayed - recorded|, over all that recorded */
    double whole_error; /* the same over both halves; the verdict goes by the greater */
    bool trusted;
    bool refuted;  /* there are enough jobs to judge by, and the replay misses their waits */
    bool no_queue; /* there are enough, and neither the record nor the replay has them wait */
    const char *verdict;
};

/* Over the selection's jobs in the later half; over all of them if it has few there. */
struct fidelity replay_fidelity(const struct replay *replay, const struct selection *selection);

#endif
