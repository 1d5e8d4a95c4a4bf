/* A proposed configuration: edited copies of slurm.conf and of sacctmgr's dumps. */
#ifndef CLUSTER_CHANGE_PROPOSAL_H
#define CLUSTER_CHANGE_PROPOSAL_H

#include "cluster/cluster.h"

/* Changes the cluster by all that differs between the proposal and the site's latest dumps. What
 * the proposal has no file for stays as it is. `differences` gets a line for each, and `cautions`
 * one for each that the simulator does not follow. It fails if there is nothing to compare a file
 * with. The proposal must outlive the cluster. */
int proposal_apply(const struct site *proposal, struct cluster *cluster, struct strbuf *differences,
                   struct strbuf *cautions, struct error *error);

#endif
