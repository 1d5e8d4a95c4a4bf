/* The functions that make each kind of change. Private to cluster/change/. */
#ifndef CLUSTER_CHANGE_KINDS_H
#define CLUSTER_CHANGE_KINDS_H

#include "cluster/change/change.h"

/* A loop over the partitions that a change is about. */
#define EACH_CHANGED(partition, cluster, change) \
    EACH (partition, (cluster)->partitions)      \
        if (change_covers(cluster, change, partition))

/* Fills in `change->rule`, if `key` is one of Slurm's for the kind of subject that `form` is.
 * Returns 1 if it is not, and fails on a bad value. */
int change_parse_rule(struct change *change, unsigned form, struct span key, struct arena *arena,
                      struct error *error);

/* The variants. */
#define IN_POLICY(member) offsetof(struct policy, member)
#define LIMIT_ON(scope, resource) (SCOPE_##scope * RESOURCE_COUNT + RESOURCE_##resource)
#define IN_PARTITION(member) offsetof(struct partition_policy, member)
enum { NODES_REMOVED, NODES_TAKEN, NODES_SHARED };

change_fn change_policy, change_order, change_limit, change_partitions, change_hours, change_rule;
change_fn change_size, change_members, change_merge, change_split, change_reservation;

#endif
