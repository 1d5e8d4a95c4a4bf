/* What the analyses of GPUs share: a query narrowed to the jobs that had or wanted one. */
#ifndef REPORT_ANALYSES_GPU_GPU_QUERY_H
#define REPORT_ANALYSES_GPU_GPU_QUERY_H

#include "features/gpu/gpu.h"
#include "report/charting.h"

#define NOT_A_VERDICT "Low use does not mean low scientific value."

/* Fails, in the same words for every table, if the log has no GPU job; and on a bad card size. */
int gpu_check_log(const struct dataset *data, struct error *error);
/* If a recent window (--since 7d) has no such job, takes the latest of that length that has, and
 * says so in `table`, which may be null. Release it either way. */
int gpu_query_init(struct query *narrowed, const struct query *query, struct table *table,
                   struct error *error);

/* Calls `fill` with the narrowed query. */
int gpu_query_fill(const struct query *query, void (*fill)(const struct query *, struct table *),
                   struct table *table, struct error *error);

/* Whether a job is counted among a group's: it is booked to its end, so that periods add up. */
static inline bool group_counts(const struct group *group, const struct job *job)
{
    return selection_holds(&group->selection, job_booked_end(job));
}

/* Whether the job, or some of its hours, are the group's. */
static inline bool group_touches(const struct group *group, const struct job *job)
{
    return group_counts(group, job) || selection_part(&group->selection, job) > 0;
}

/* A job's GPU-hours in a group. */
static inline double group_gpu_hours(const struct group *group, const struct job *job)
{
    return job->gpus * job_held_s(job) / HOUR_S * selection_part(&group->selection, job) *
           group_weight(group, job);
}

/* Of all the cluster's jobs in the query's window, whatever the filters. */
double cluster_gpu_hours(const struct query *query);

#endif
