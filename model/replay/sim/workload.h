/* The jobs that a simulation runs, as they were submitted. It holds no recorded start, so none can
 * reach the simulator. */
#ifndef MODEL_REPLAY_SIM_WORKLOAD_H
#define MODEL_REPLAY_SIM_WORKLOAD_H

#include "cluster/request.h"

struct sim_job {
    double ready;         /* when it becomes eligible */
    float run_s, limit_s; /* the limit is never the smaller */
    float priority;       /* as recorded at submission, or 0 */
    uint32_t request, association;
    uint32_t recorded : 31; /* its index in the dataset */
    uint32_t is_repeat : 1; /* a copy of that job, made for more demand */
};

struct workload {
    ARRAY(struct sim_job) jobs; /* by `ready` */
    ARRAY(struct job_request) requests;
    const struct association *associations;
    size_t later_half;       /* the job at which it begins; see later_half_of */
    double active_users;     /* in a usual week; fair share gives each an equal part */
    struct interval period;  /* over which use and power are counted */
    bool record_allocations; /* whether a simulation lists where and when each job ran */
};

/* The cluster's jobs that were still to end at `since`, which may be missing. Release it either
 * way.
 */
int workload_build(struct workload *workload, const struct cluster *cluster, double since,
                   struct error *error);
void workload_copy(struct workload *copy, const struct workload *workload);
void workload_release(struct workload *workload);
/* Puts the jobs back in order of `ready`. */
void workload_sort(struct workload *workload);

static inline const struct job_request *sim_job_request(const struct workload *workload,
                                                        const struct sim_job *job)
{
    return &workload->requests.items[job->request];
}

#endif
