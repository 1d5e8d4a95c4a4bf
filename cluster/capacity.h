/* How large a part of the cluster was: a node, some partitions, some clusters, or all of it. */
#ifndef CLUSTER_CAPACITY_H
#define CLUSTER_CAPACITY_H

#include "cluster/cluster.h"

/* Which part is meant. */
struct cluster_part {
    const bool *partitions, *clusters; /* by name id; null for all */
    uint32_t node;                     /* just this one, or NO_INDEX */
};

struct capacity {
    index_array nodes;
    index_array jobs_without_nodes; /* of its partitions: those that ran on nodes unknown */
    union resources size;           /* with every node present; missing where unknown */
    enum basis basis[TRES_COUNT];   /* inferred if any of it is, and so a lower bound */
};

void capacity_init(struct capacity *capacity, const struct cluster *cluster,
                   struct cluster_part part);
void capacity_release(struct capacity *capacity);
/* Its mean size over a period, in which nodes may have been added or retired. */
union resources capacity_within(const struct capacity *capacity, const struct cluster *cluster,
                                struct interval period);
/* The share of a period for which a node was in the cluster. */
double node_present_share(const struct node *node, struct interval period);

/* Marks the nodes that the site file means by a comma list of hosts, wildcards and partition:NAME.
 */
void mark_named_nodes(const struct cluster *cluster, const char *list, bool *marks);
/* From a section of the site file whose keys are such lists: each node's number, from the first
 * line that names it, or missing. For the caller to free. */
double *node_numbers(const struct cluster *cluster, const setting_map *map);
/* Fails, naming the line, unless each value in a section is a number and not negative. */
int map_check_numbers(const setting_map *map, const char *section, struct error *error);

#endif
