/*
 * A node at run time: the jobs on it, what is free, and its energy.
 *
 * Power is idle watts, plus watts for each busy core, plus watts for each GPU by its use. At every
 * moment the jobs on the node share all of it in proportion to their nominal watts, 10 a CPU and
 * 250 a GPU, which on a node without GPUs is in proportion to their CPUs.
 */
#ifndef GENERATOR_NODE_H
#define GENERATOR_NODE_H

#include "job.h"

struct node {
    const struct node_type *type;    /* its hardware */
    int index;                       /* within its copy */
    int number;                      /* in its name */
    bool down;                       /* during an outage */
    struct resources free;           /* not held by any job */
    struct job *jobs[MAX_NODE_CPUS]; /* running here, earliest time limit first */
    int job_count;                   /* in `jobs` */
    double busy_w;                   /* power above idle */
    int nominal_w;                   /* summed over `jobs` */
    int64_t metered_at;              /* the moment that the next two are valid for */
    double meter_j;                  /* all energy since the log began */
    double j_per_nominal_w;          /* what a job of one nominal watt would have been charged */
};

/* Set up an empty node. */
void node_init(struct node *node, int copy, int index);

/* Whether the node is up and could run its part of the job if it were empty. */
bool node_suits(const struct node *node, const struct job *job);

/* Whether the job's part fits in `room`. */
static inline bool job_fits(const struct job *job, const struct resources *room)
{
    return job->each.cpus <= room->cpus && job->each.mem_mib <= room->mem_mib &&
           job->each.gpus <= room->gpus;
}

/* When a node that suits the job will have room for it, going by time limits; `now` at best. */
int64_t node_room_at(const struct node *node, const struct job *job, int64_t now);

/* The node's energy counter at `now`, which must never go back. */
double node_read_meter(struct node *node, int64_t now);

/* The same, without moving the counter on, whose rounding would then differ. */
double node_peek_meter(const struct node *node, int64_t now);

/* Put a job on job->nodes at job->start. */
void job_occupy_nodes(struct job *job);

/* Take it off them at `now`, which settles its node_j and true_j. */
void job_leave_nodes(struct job *job, int64_t now);

#endif
