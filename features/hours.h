/* A job's resource-hours within a window, and its time in the queue. */
#ifndef FEATURES_HOURS_H
#define FEATURES_HOURS_H

#include "cluster/capacity.h"

/* By name, or by enum resource. Each is 0 for a job that never ran. */
struct hours {
    union {
        struct {
            double cpu; /* allocated, not used; without suspension, as in sreport */
            double gpu; /* these two go on during suspension */
            double mem_gb;
            double node; /* by job_node_share, without suspension */
        };
        double of[TRES_COUNT];
    };
};

struct hours job_hours(const struct selection *window, const struct job *job);
/* Its share of its nodes' CPUs: 1 on an exclusive partition, or where their size is unknown. */
double job_node_share(const struct dataset *data, const struct job *job);

/* The hours that every job held of a part of the cluster, whatever the job's partition, in each of
 * the periods that `edges` bound. For the caller to free. */
struct hours *allocated_hours(const struct cluster *cluster, const struct capacity *capacity,
                              const double *edges, size_t periods);

/* The fields that job_hours reads, besides times. */
#define HOURS_FIELDS                                                                       \
    (HAS(CPUS) | HAS(CPUS_REQ) | HAS(NODES) | HAS(NODES_REQ) | HAS(GPUS) | HAS(GPUS_REQ) | \
     HAS(MEM) | HAS(MEM_REQ) | HAS(CPU_ALLOC) | HAS(NODE_LIST))

/* Whether it is over, and booked to the window. */
static inline bool job_ended_within(const struct selection *window, const struct job *job)
{
    return job_is_over(job) && selection_holds(window, job_booked_end(job));
}

/* Of a job that ran in the window: false for a part of a resized job whose previous part did too.
 */
static inline bool job_counts_as_running(const struct selection *window, const struct job *job)
{
    return !job_is_later_part(job) || job->start <= window->from;
}

/* As job_ended_within, but true for every part of a resized job that ended in the window. */
static inline bool job_part_ended_within(const struct selection *window, const struct job *job)
{
    return job->resized ? selection_holds(window, job->stop) : job_ended_within(window, job);
}

/* The part of [from, to) for which it could have started and had not; empty if that is unknown. */
struct interval job_waiting_within(const struct dataset *data, const struct job *job, double from,
                                   double to);

/* Seconds of [from, to) for which it was in the queue, held or not. */
static inline double job_queued_s(const struct job *job, double from, double to)
{
    return job_dequeued(job) > job->submit ? overlap(job->submit, job_dequeued(job), from, to) : 0;
}

#endif
