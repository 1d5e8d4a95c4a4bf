/* Why each job was not running, through each stretch of its wait. */
#ifndef FEATURES_QUEUE_WAIT_CAUSES_H
#define FEATURES_QUEUE_WAIT_CAUSES_H

#include "features/queue/bottleneck.h"

enum wait_cause {
    CAUSE_HELD,   /* not yet eligible */
    CAUSE_LIMIT,  /* on a user, account or QOS */
    CAUSE_OUTAGE, /* or a reservation */
    CAUSE_FULL,
    CAUSE_NO_FIT, /* there was room, but not for this job */
    CAUSE_UNKNOWN,
    CAUSE_COUNT
};

struct wait_causes;

const struct wait_causes *wait_causes_of(const struct dataset *data);
/* All that any job waited for. */
const struct bottlenecks *wait_causes_bottlenecks(const struct wait_causes *causes);

/* A job's time in the queue is cut into equal slices, each with one cause. */
struct wait_slice {
    double from, to;
    const struct bottleneck *bottleneck;
};

size_t wait_slice_count(const struct wait_causes *causes, const struct job *job);
struct wait_slice wait_slice_at(const struct wait_causes *causes, const struct job *job, size_t at);

/* One that has no eligible time, in a log that has them, was held for as long as it queued. */
static inline bool job_was_never_eligible(const struct dataset *data, const struct job *job)
{
    return !job_ran(job) && !known(job->eligible) && dataset_has(data, HAS(ELIGIBLE));
}

/* Seconds in the queue. Zero it to start. */
struct waiting {
    double cause_s[CAUSE_COUNT];
    double inferred_s[CAUSE_COUNT]; /* the part of each that rests on an inferred rule or outage */
    double *bottleneck_s;           /* null, or one for each; time on hold is in none */
};

/* Adds the time that the job spent queued within [from, to). */
void wait_causes_add(const struct wait_causes *causes, const struct job *job, double from,
                     double to, struct waiting *waiting);
/* The selection's seconds of waiting for each bottleneck, for the caller to free. */
double *waiting_by_bottleneck(const struct selection *selection);
/* Whether what the selection's jobs waited for most, in the partition of this name, was a lack of
 * nodes of any kind: not a limit, a few special nodes, or something unknown. */
bool partition_lacks_capacity(const struct selection *selection, const char *partition);

#endif
