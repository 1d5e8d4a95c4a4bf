/* Nodes on which many users' jobs fail more often than chance and the node's job mix explain.
 *
 * One user's burst fails or succeeds together, so the unit of evidence is a visit: the jobs of one
 * user and partition that started on one node on one day, scored by the share of them that failed.
 * A visit is expected to fail as that user's like visits to other nodes do. */
#ifndef MODEL_STATS_NODE_FAILURES_H
#define MODEL_STATS_NODE_FAILURES_H

#include "cluster/machine.h"

struct node_record {
    double jobs, failed;
    double expected; /* failed jobs, from its job mix */
    double users;    /* whose jobs failed here more than elsewhere */
    double p_value;  /* an upper bound, allowing for every node and day that was tested */
    double day;      /* if one day is stronger evidence than the whole window, an instant in it */
    bool suspect;
};

/* One for each of the machine's nodes, for the caller to free. A job that ran on a suspect counts
 * for that node alone. */
struct node_record *node_records_of(const struct selection *selection);

/* The endings that a node may cause; limits of time and memory are the user's. */
static inline bool node_may_cause(enum state state)
{
    return state == STATE_FAILED || state == STATE_NODE_FAIL || state == STATE_BOOT_FAIL;
}

#endif
