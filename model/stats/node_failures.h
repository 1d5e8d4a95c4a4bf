/* Nodes on which many users' jobs fail more often than chance and the node's job mix explain.
 *
 * The jobs of one user's burst fail or succeed together, so they count as one observation: the jobs
 * of one user and partition that started on one node on one day, scored by the share that failed.
 * Its expected score is that of the user's observations on the partition's other nodes, or of
 * the jobs that started or ended there at the same time, if more of those failed. */
#ifndef MODEL_STATS_NODE_FAILURES_H
#define MODEL_STATS_NODE_FAILURES_H

#include "cluster/cluster.h"

struct node_failures {
    double jobs, failed;
    double expected; /* failed jobs, from its job mix */
    double users;    /* whose jobs failed here more than elsewhere */
    double p_value;  /* an upper bound, allowing for every node and day that was tested */
    double day;      /* if one day is stronger evidence than the whole window, an instant in it */
    bool suspect;
};

/* One for each of the cluster's nodes, for the caller to free. A job that ran on a suspect counts
 * for that node alone. */
struct node_failures *node_failures_of(const struct selection *selection);

/* The endings that a node may cause; limits of time and memory are the user's. */
static inline bool node_may_cause(enum state state)
{
    return state == STATE_FAILED || state == STATE_NODE_FAIL || state == STATE_BOOT_FAIL;
}

#endif
