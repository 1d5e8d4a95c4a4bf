/* The recorded starts and ends of jobs in order of time, and the peak use that they add up to. */
#ifndef CLUSTER_EVENTS_H
#define CLUSTER_EVENTS_H

#include "cluster/cluster.h"

struct job_event {
    double time;
    uint32_t job;
    int16_t sign;    /* 1 for its start, -1 for its end; 0 as it is suspended or resumed */
    int16_t running; /* 1 as it takes its CPUs, -1 as it gives them up; else 0 */
};

typedef ARRAY(struct job_event) job_events;

/* Replaces `events` by those of `jobs`. Within a second, ends come first. A job that lasted no time
 * has none. */
void job_events_of(const struct dataset *data, struct index_list jobs, job_events *events);
/* The same with their suspensions, in which they keep their memory and GPUs. */
void job_events_with_pauses(const struct dataset *data, struct index_list jobs, job_events *events);

/* The most CPUs, GPUs and memory that the jobs held at once; each is missing if no job tells. This
 * is how a size is inferred wherever none is stated. `on_one_node` counts only each job's part of
 * one of its nodes. */
union resources peak_use(const struct cluster *cluster, struct index_list jobs, bool on_one_node);

#endif
