/* Feeds a log's arrivals, starts and ends to a queue_state in order of time, so that the queue can
 * be read as it was when each job arrived. */
#ifndef FEATURES_QUEUE_SWEEP_H
#define FEATURES_QUEUE_SWEEP_H

#include "base/util/heap.h"
#include "features/energy/readings.h"
#include "features/queue/queue_state.h"

/* When it joined the queue: the moment from which its wait is counted. May be missing. */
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

/* Only a complete meter reading gives joules and watts; `energy` may be null. A job failed if it
 * ended FAILED, TIMEOUT or OUT_OF_MEMORY, and did not if it COMPLETED. */
struct job_ending job_ending_of(const struct job *job, const struct job_energy *energy);
struct queue_request queue_request_of(const struct dataset *data, const struct job *job);

struct arrival_order {
    uint32_t *jobs; /* all jobs by arrival; those with none come last */
    uint32_t *rank; /* each job's index in `jobs` */
};

const struct arrival_order *arrival_order_of(const struct dataset *data);

struct queue_sweep {
    const struct dataset *data;
    const struct arrival_order *arrivals;
    const struct job_energy *energies; /* or null */
    struct queue_state queue;
    size_t arrived;    /* how many of `arrivals` have been fed */
    event_heap events; /* the next of each queued or running job; its value indexes `entries` */
    ARRAY(struct queue_entry) entries;
    ARRAY(uint32_t) free_entries;
};

/* Without `with_energy`, the features of earlier jobs' energy stay missing. */
void sweep_init(struct queue_sweep *sweep, const struct dataset *data, bool with_energy);
void sweep_release(struct queue_sweep *sweep);
/* Feeds all that happened before `time`. */
void sweep_until(struct queue_sweep *sweep, double time);
/* Feeds all that happened before the job arrived, and returns its request. Of its own second, that
 * is the earlier arrivals, but no start or end. Jobs must be given in order of arrival. */
struct queue_request sweep_to_job(struct queue_sweep *sweep, uint32_t job);

#endif
