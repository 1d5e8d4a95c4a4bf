/* How the jobs on a partition's other nodes fared at the time when a job on one node started or
 * ended. This tells a fault of the node from one of the cluster, such as a file system's. */
#ifndef MODEL_STATS_CONCURRENT_JOBS_H
#define MODEL_STATS_CONCURRENT_JOBS_H

#include "base/util/memory.h"
#include "base/util/numbering.h"

#include <stdbool.h>

/* The start or the end of a job. */
struct job_outcome {
    uint32_t partition, user; /* small numbers that stand for them */
    double time;
    bool failed; /* the job, in the end */
};

/* Events in order, for counting. */
struct timeline {
    size_t count;
    double *positions;
    struct event_sums *sums; /* of the events before each position, and last of all */
    struct numbering bursts; /* a user's events in one partition and stretch of time */
    double *burst_sizes;
};

void timeline_init(struct timeline *timeline, const struct job_outcome *events, size_t count);
/* Leaves it empty. */
void timeline_release(struct timeline *timeline);

struct concurrent_jobs {
    double users, failed; /* on other nodes at about that time; each user's jobs add up to one */
    /* From 0 to 1. While no job succeeds elsewhere, the whole cluster may be failing, and one node
     * with a free slot then fails job after job. So all the users who fail on it until the next
     * such success share the weight of a few. */
    double weight;
};

/* Fills in `out` for each of one node's `events`. `cluster` has those and all other nodes'. */
void concurrent_jobs_of(const struct timeline *cluster, const struct job_outcome *events,
                        size_t count, struct concurrent_jobs *out);

#endif
