/* The jobs that a simulation runs, as they were submitted. It holds no recorded start but for
 * those before the simulation begins, so no other can reach the simulator. */
#ifndef MODEL_REPLAY_SIM_WORKLOAD_H
#define MODEL_REPLAY_SIM_WORKLOAD_H

#include "cluster/request.h"

struct sim_job {
    double ready;         /* when it becomes eligible, unless it waits for a dependency */
    float run_s, limit_s; /* the limit is never the smaller */
    float priority;       /* as recorded at submission, or 0 */
    float nice;
    uint32_t request, association;
    uint32_t dependency;    /* that it waits for, or NO_INDEX */
    uint32_t throttle;      /* that it shares with its array's other tasks, or NO_INDEX */
    uint32_t recorded : 27; /* its index in the dataset; of its first attempt, if it had several */
    uint32_t is_repeat : 1; /* a copy of that job, made for more demand */
    uint32_t is_task : 1;   /* of an array */
    uint32_t ignores_drains : 1; /* no drain before an inferred downtime holds it */
    /* These two only with initial conditions. */
    uint32_t is_running : 1; /* since `ready`, on the nodes that the log gives it */
    uint32_t is_awaited : 1; /* the simulation stops once all such jobs have started */
};

/* For a simulation that starts at a moment of the log. A job that is ready before then has waited
 * since. */
struct initial_conditions {
    double time;
    double *usages; /* that count toward fair share, by association */
};

/* What the log says of how its jobs are related. Copies of a workload share it. */
struct relations {
    /* By job of the dataset. A job that the stated rules preempted is one job to the simulator,
     * which preempts it afresh. This is its next recorded attempt, or NO_INDEX. */
    uint32_t *next_attempt;
    /* A dependency is met when some jobs have all ended. Job i of the dataset is one of those for
     * the dependencies from `awaited[first_awaited[i]]` up to the next job's first. */
    uint32_t *first_awaited, *awaited;
    uint32_t dependencies;
    size_t stated, inferred; /* how many jobs wait for one, by its source */
    ARRAY(float) throttles;  /* the most tasks of each array that run at once */
    double requeue_delay_s;  /* as the log shows it; or missing */
};

struct workload {
    ARRAY(struct sim_job) jobs; /* by `ready` */
    /* Jobs that never ran. Each holds its place in the queue for its `run_s`, and never starts. */
    ARRAY(struct sim_job) unstarted;
    ARRAY(struct job_request) requests;
    /* By request: the next of the other partitions that it may run in, or NO_INDEX. */
    index_array alternatives;
    const struct association *associations;
    const struct relations *relations;
    const struct initial_conditions *initial; /* null to start on an empty cluster */
    size_t later_half;                        /* the job at which it begins; see later_half_of */
    double active_users;                      /* in a usual week */
    struct interval period;                   /* over which use and power are counted */
    bool record_allocations; /* whether a simulation lists where and when each job ran */
};

/* The cluster's jobs that were still to end at `since`, which may be missing. Release it either
 * way.
 */
int workload_build(struct workload *workload, const struct cluster *cluster, double since,
                   struct error *error);
void workload_copy(struct workload *copy, const struct workload *workload);
void workload_release(struct workload *workload);
/* How many users it has in a usual week. */
double workload_active_users(const struct workload *workload, const struct cluster *cluster);
/* Puts the jobs back in order of `ready`. */
void workload_sort(struct workload *workload);
/* Adds a request that has no alternative, and returns its index. */
uint32_t workload_add_request(struct workload *workload, struct job_request request);

static inline const struct job_request *sim_job_request(const struct workload *workload,
                                                        const struct sim_job *job)
{
    return &workload->requests.items[job->request];
}

/* A loop over the indices in the dataset of a job's recorded attempts. */
#define EACH_ATTEMPT(attempt, workload, job)                      \
    for (uint32_t attempt = (job)->recorded; attempt != NO_INDEX; \
         attempt = (workload)->relations->next_attempt[attempt])

#endif
