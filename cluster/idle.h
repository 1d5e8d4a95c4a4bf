/* When nodes had no job on them. */
#ifndef CLUSTER_IDLE_H
#define CLUSTER_IDLE_H

#include "cluster/cluster.h"

typedef void node_gap_fn(void *context, const struct node *node, struct interval gap);

/* Calls `visit` for each stretch of the window in which the node was in the cluster and had no job,
 * whether it was down or not. A draining node that still runs jobs counts as in service. */
void node_each_gap(const struct cluster *cluster, const struct node *node, struct interval window,
                   node_gap_fn *visit, void *context);

/* Seconds of a period in which the node was neither down nor powered down. */
double node_awake_s(const struct node *node, struct interval period);
/* Seconds of a window in which the node had no job, and was neither down nor powered down. */
double node_idle_awake_s(const struct cluster *cluster, const struct node *node,
                         struct interval window);

/* The idle time of some nodes while in service, as a cumulative function of time. */
struct idle_time {
    index_array nodes;
    ARRAY(double) times; /* rising: when the number of idle nodes changed */
    double *totals_s;    /* idle node-seconds up to each */
};

/* Fills in the rest, once `nodes` is set. */
void idle_time_measure(struct idle_time *idle, const struct cluster *cluster);
void idle_time_release(struct idle_time *idle);
/* Idle node-seconds within a period. */
double idle_time_s(const struct idle_time *idle, struct interval period);

/* The idle time of each set of nodes that are in exactly the same partitions. No node is in two
 * sets, however the partitions overlap. */
struct idle_sets {
    ARRAY(struct idle_time) sets;
    ARRAY(index_array) of_partition; /* the sets that make up each partition */
};

const struct idle_sets *idle_sets_of(const struct dataset *data);

#endif
