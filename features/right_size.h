/* The request that would have served most of a set of jobs, checked on its later ones. */
#ifndef FEATURES_RIGHT_SIZE_H
#define FEATURES_RIGHT_SIZE_H

#include "base/data/dataset.h"

/* The later jobs are a sample, so a suggestion holds if it serves this much less than the target.
 */
#define SERVED_SLACK 0.05

enum request_kind { SIZE_MEM_PER_NODE, SIZE_MEM_PER_CPU, SIZE_TIME };

/* All is missing, and `later_jobs` is 0, if there are too few jobs. */
struct right_size {
    double later_jobs;
    double requested;    /* the later jobs' median */
    double suggested;    /* from the earlier two thirds alone; missing if too many were killed */
    double served_share; /* of the later jobs */
    double holds;        /* 1 if that is within SERVED_SLACK of right_size.share, or 0 */
    /* GB-hours, or CPU-hours of limit, that the later jobs would have asked for less. Those that it
     * would not have served, or that asked for less already, keep their request. */
    double saved;
};

/* Of the jobs that ended in the window. One killed for want of memory or time needed more than
 * anyone knows, so no request serves it. */
struct right_size right_size_of(const struct selection *selection, enum request_kind kind);
/* What one job's next run should ask for: enough for its own tasks, and for right_size.share of the
 * like jobs. If a task was killed for want of it, that is twice its request, or more if like jobs
 * needed more. Missing if the tasks do not tell. */
double right_size_next(const struct selection *own, const struct selection *like,
                       enum request_kind kind);
/* With headroom, and rounded up to a figure that a person would ask for. */
double right_size_round(const struct settings *settings, enum request_kind kind, double used);

#endif
