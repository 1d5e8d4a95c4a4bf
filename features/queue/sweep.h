/* Replays a dataset's events into a queue's state, to tell what each job saw when it arrived. */
#ifndef FEATURES_QUEUE_SWEEP_H
#define FEATURES_QUEUE_SWEEP_H

#include "features/energy/energy.h"
#include "features/queue/queue.h"

/* When it joined the queue: as its wait is counted. Missing in a log with no such times. */
double job_arrival(const struct dataset *data, const struct job *job);

/* When its wait became known. */
static inline double job_wait_known(const struct job *job)
{
    return or_else(job->start, job_ready(job) + job->wait_s);
}

/* When its ending was surely known: its end, or where the log has none, its time limit. */
static inline double job_ending_known(const struct job *job)
{
    return or_else(job->stop, job_wait_known(job) + job->timelimit_s);
}

/* Only a whole meter reading gives joules and watts; `energy` may be null. A job failed if it
 * ended FAILED, TIMEOUT or OUT_OF_MEMORY, and did not if it COMPLETED. */
struct ending job_ending(const struct job *job, const struct job_energy *energy);
struct ask job_ask(const struct dataset *data, const struct job *job);

struct arrivals {
    uint32_t *order; /* all jobs by arrival; those with none come last */
    uint32_t *place; /* each job's in that order */
};

const struct arrivals *arrivals_of(const struct dataset *data);

struct sweep {
    const struct dataset *data;
    const struct arrivals *arrivals;
    const struct job_energy *energies; /* or null */
    struct queue queue;
    size_t arrived;
    ARRAY(struct sweep_event) events; /* a heap, with one for each job that is queued or running */
    ARRAY(struct ticket) tickets;
    ARRAY(uint32_t) spare_tickets;
};

/* Without `with_energy`, the sights of earlier jobs' energy stay missing. */
void sweep_init(struct sweep *sweep, const struct dataset *data, bool with_energy);
void sweep_release(struct sweep *sweep);
/* Takes in all that happened before `time`. */
void sweep_until(struct sweep *sweep, double time);
/* Writes a job's SIGHT_COUNT sights. Jobs must be asked for in order of arrival. Starts and ends in
 * its own second are unknown to it, and the earlier arrivals of that second are queued. */
void sweep_observe(struct sweep *sweep, uint32_t job, float *sights);

#endif
