/* --sacct: runs scontrol, sacct, sacctmgr and sshare on this machine, and reads their output. */
#ifndef INGEST_SLURM_FETCH_H
#define INGEST_SLURM_FETCH_H

#include "ingest/ingest.h"

/* Reads the cluster's nodes and policy, and its jobs, events and reservations in the window of
 * the ingest's options. With the path of a store, which need not exist yet, the window starts where
 * the last fetch stopped, and jobs that the store holds as pending or running are fetched again. */
int slurm_fetch(struct ingest *ingest, const char *store, struct error *error);

#endif
