/* The pending jobs as slurmctld has them. sacct lacks those that are not yet eligible, and does not
 * follow a job's reason, priority or dependency while it waits. */
#ifndef INGEST_SLURM_SQUEUE_H
#define INGEST_SLURM_SQUEUE_H

#include "ingest/slurm/commands.h"

/* Runs squeue, and adds a record for each row, to the ingest's `jobs` and to its `listed`. */
int squeue_fetch(struct command_runner *runner, const char *cluster, struct error *error);
/* After the merge, gives each job that still waits what squeue said of it. */
void squeue_override(struct ingest *ingest);

#endif
