/* --sacct: asking the cluster itself, through its own commands. */
#ifndef INGEST_CLUSTER_H
#define INGEST_CLUSTER_H

#include "ingest/intake.h"

/* Reads the cluster's configuration, nodes and partitions, and its jobs and events in the window of
 * the intake's options. With the path of a store, which need not exist yet, the window starts where
 * the last call stopped, and jobs that the store holds as pending or running are asked for again.
 */
int cluster_ask(struct intake *intake, const char *store, struct error *error);

#endif
