/* The event loop: it runs the workload on the cluster and writes each job once it is over. */
#ifndef GENERATOR_SIMULATION_H
#define GENERATOR_SIMULATION_H

#include <stdint.h>
#include <stdio.h>

struct simulation_options {
    uint64_t seed; /* decides every draw */
    int copies;    /* of the cluster */
    uint64_t jobs; /* stop after exactly this many job rows */
    int64_t until; /* or at this moment, whichever comes first */
    FILE *log;     /* receives the sacct text */
    FILE *truth;   /* receives the true joules; may be NULL */
    FILE *power;   /* receives the energy counter of all nodes together; may be NULL */
};

/*
 * Write a log, in the order of submission, and return the moment at which it ends. Only the jobs
 * submitted since the oldest unfinished one are kept in memory. A write error stops the run early,
 * and is left in the stream for the caller to find.
 */
int64_t simulation_run(const struct simulation_options *options);

#endif
