/* When nodes had no job on them. */
#ifndef FEATURES_IDLENESS_H
#define FEATURES_IDLENESS_H

#include "cluster/machine.h"

typedef void node_gap_fn(void *context, const struct node *node, struct interval gap);

/* Calls `visit` for each stretch of the window in which the node had no job, down or not. */
void node_each_gap(const struct dataset *data, const struct node *node, struct interval window,
                   node_gap_fn *visit, void *context);

/* The idle time of some nodes while in service, summed up as time goes by. */
struct idle_ledger {
    size_t node_count;
    name_id cluster;
    ARRAY(double) times; /* rising: when the number of idle nodes changed */
    double *totals_s;    /* idle node-seconds up to each */
};

void idle_ledger_init(struct idle_ledger *ledger, const struct dataset *data,
                      struct index_list nodes);
void idle_ledger_release(struct idle_ledger *ledger);
/* Idle node-seconds within a stretch of time. */
double idle_ledger_s(const struct idle_ledger *ledger, struct interval within);

/* A ledger for each set of a cluster's nodes that are in exactly the same partitions. So no node is
 * in two, however the partitions overlap. */
struct idleness {
    ARRAY(struct idle_ledger) ledgers;
    struct index_list *by_partition; /* by a job's partition: its ledgers */
    struct arena arena;
};

const struct idleness *idleness_of(const struct dataset *data);

#endif
