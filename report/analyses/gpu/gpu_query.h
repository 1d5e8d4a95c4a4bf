/* What the analyses of GPUs share: a query narrowed to the jobs that had or wanted one. */
#ifndef REPORT_ANALYSES_GPU_GPU_QUERY_H
#define REPORT_ANALYSES_GPU_GPU_QUERY_H

#include "features/gpu/gpu.h"
#include "report/charting.h"

/* Goes with every table and finding that names people for low use. */
#define LOW_USE_CAVEAT "Low use does not mean low scientific value."

/* Fails if the log has no GPU job, or a size under [gpu_memory] is not a number. */
int gpu_check_log(const struct dataset *data, struct error *error);
/* An analysis's `narrow`: keeps only GPU jobs. If a window such as --since 7d has none, it takes
 * the latest window of that length that has one, and notes that in `table` unless that is null. */
int gpu_query_init(struct query *narrowed, const struct query *query, struct table *table,
                   struct error *error);

/* Whether the job ended in the group's window. A job counts only there, so that periods add up. */
static inline bool group_counts_job(const struct group *group, const struct job *job)
{
    return selection_holds(&group->selection, job_booked_end(job));
}

/* Whether it ended or ran in the group's window. */
static inline bool group_overlaps_job(const struct group *group, const struct job *job)
{
    return group_counts_job(group, job) || selection_held_part(&group->selection, job) > 0;
}

/* A job's GPU-hours in a group. */
static inline double group_gpu_hours(const struct group *group, const struct job *job)
{
    return job->gpus * job_held_s(job) / HOUR_S * selection_held_part(&group->selection, job) *
           group_weight(group, job);
}

/* The GPU-hours of all the cluster's jobs in the query's window, whatever the filters. */
double cluster_gpu_hours(const struct query *query);

#endif
