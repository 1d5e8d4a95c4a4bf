/* The steps that build a cluster's description, in their order. Private to cluster/. */
#ifndef CLUSTER_BUILD_H
#define CLUSTER_BUILD_H

#include "cluster/cluster.h"

void cluster_add_nodes(struct cluster *cluster);
void cluster_add_partitions(struct cluster *cluster);
void cluster_add_pools(struct cluster *cluster);
void cluster_read_rules(struct cluster *cluster);
void cluster_set_backfill_steps(struct cluster *cluster);

/* Gives a node the hardware that a source states. */
void node_describe(struct node *node, const struct site_node *stated);
/* With one cluster in the log, every job is of it, whether or not the job names it. */
name_id cluster_of_job(const struct cluster *cluster, const struct job *job);
/* The index of the node that a source means by these names, or NO_INDEX. */
uint32_t cluster_described_node(const struct cluster *cluster, const char *cluster_name,
                                struct span node);

#endif
