/*
 * The queues of one copy of the cluster, and the choice of what starts where.
 *
 * Each partition's queue is ordered by QOS, then by the time a job became eligible. A job that does
 * not fit reserves the nodes that will have room first; a later job may use a reserved node only if
 * its time limit ends by then.
 */
#ifndef GENERATOR_SCHEDULER_H
#define GENERATOR_SCHEDULER_H

#include "node.h"

/* How a scheduling pass tells its caller what it decided. */
struct scheduler_hooks {
    /* A job has left the queue with its nodes chosen. Must call scheduler_start(). */
    void (*start)(void *context, struct job *job);
    /* A running job must make way. Must call scheduler_stop(), and leave the queues alone. */
    void (*preempt)(void *context, struct job *job);
    void *context; /* passed to both */
};

struct scheduler {
    struct node nodes[NODE_COUNT];       /* of this copy */
    struct job *queues[PARTITION_COUNT]; /* first in line, linked by next_queued */
    int batch_cpus[USER_COUNT];          /* what each user has running in `batch` */
};

/* Set up empty nodes and queues. */
void scheduler_init(struct scheduler *scheduler, int copy);

/* Put an eligible job in line. A heterogeneous job queues as its first component. */
void scheduler_enqueue(struct scheduler *scheduler, struct job *job);

/* Take a queued job out of line. */
void scheduler_withdraw(struct scheduler *scheduler, struct job *job);

/* Start every job of the partition that may start now, and note why others may not. */
void scheduler_pass(struct scheduler *scheduler, enum partition_id partition, int64_t now,
                    const struct scheduler_hooks *hooks);

/* Give a job the nodes chosen for it. */
void scheduler_start(struct scheduler *scheduler, struct job *job, int64_t now);

/* Take them back. */
void scheduler_stop(struct scheduler *scheduler, struct job *job, int64_t now);

#endif
