/* Records that cannot be taken as they stand, since they contradict the other jobs or the machine.
 * These steps run on every load, after merging, so a store keeps only what was observed. Each lists
 * what it changes among the faults or the notes. */
#ifndef INGEST_RECONCILE_RECONCILE_H
#define INGEST_RECONCILE_RECONCILE_H

#include "base/time/window.h"
#include "ingest/ingest.h"

/* On the ingest's merged records. */

/* Leaves one record of each job that was offered to several clusters of a federation. */
void federation_drop_copies(struct ingest *ingest);

/* A few dates that lie this far from all others may be wrong; this far, they are; and this far,
 * even if they are many. The second is under a year, so that it shows a mistyped year. */
#define DOUBTFUL_GAP_S WEEK_S
#define WRONG_GAP_S (300 * DAY_S)
#define ABSURD_GAP_S (3650 * DAY_S)

/* How many of so many jobs are "a few". */
static inline size_t few_jobs(size_t count)
{
    return count < 200 ? 1 : count / 100;
}

/* Makes missing the dates that cannot be right, and drops a job that has no others. Sets the
 * ingest's `dense_period`. `whole_log`: no window was applied. Returns whether it changed a job. */
bool dates_check(struct ingest *ingest, bool whole_log);

/* On the dataset's jobs, in this order. Each takes several passes, so finalize_dataset calls it
 * only if some job passes the test beside it. */

/* Links the records of each job that changed size, and gives each its own part of the run. */
void resizes_link(struct dataset *data);

/* Makes missing the values that no machine, or not the job's stated nodes, could have. */
void possible_check(struct dataset *data);
bool job_exceeds_any_machine(const struct job *job, const struct settings *settings);

/* Cuts short the jobs that the log shows as running after they must have ended. */
void runaways_cut(struct dataset *data);

/* Slurm ends a job within minutes of its limit. This leaves room for a controller that was down. */
#define OVERRUN_S HOUR_S

static inline bool job_may_have_run_away(const struct job *job)
{
    return job_ran(job) && !job_is_over(job) &&
           job->elapsed_s > or_else(job->timelimit_s, 0) + OVERRUN_S;
}

/* Works out when each suspended job was suspended. */
void suspensions_place(struct dataset *data);

/* Less than this between Elapsed and End - Start is rounding, or the time taken to clean up. */
#define LEAST_UNEXPLAINED_S MINUTE_S

static inline bool job_may_have_paused(const struct job *job)
{
    return job->suspended_s > 0 || job->stop - job->start - job->elapsed_s > LEAST_UNEXPLAINED_S;
}

/* False if more than a few ended jobs overran their limits by OVERRUN_S. */
bool limits_are_enforced(const struct job *jobs, size_t count);

#endif
