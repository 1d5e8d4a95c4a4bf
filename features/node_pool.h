/* A part of the machine: how much it has, and how much of that jobs held. */
#ifndef FEATURES_NODE_POOL_H
#define FEATURES_NODE_POOL_H

#include "features/hours.h"

/* Which part. */
struct pool_scope {
    const bool *partitions, *clusters; /* by name id; null for all */
    uint32_t node;                     /* just this one, or NO_INDEX */
};

struct node_pool {
    ARRAY(uint32_t) nodes;
    ARRAY(uint32_t) unplaced;   /* its partitions' jobs that ran on nodes unknown */
    double size[HOURS_KINDS];   /* CPUs, GPUs, GB and nodes; missing if there is no telling */
    bool inferred[HOURS_KINDS]; /* some of the size is a peak of use, and so a lower bound */
};

/* The hours of each kind in one period. */
struct pool_hours {
    double of[HOURS_KINDS];
};

void node_pool_init(struct node_pool *pool, const struct dataset *data, struct pool_scope scope);
void node_pool_release(struct node_pool *pool);
/* What every job held of it, whatever its partition, in each of the periods that `edges` bound. For
 * the caller to free. */
struct pool_hours *node_pool_held(const struct node_pool *pool, const struct dataset *data,
                                  const double *edges, size_t periods);

/* Marks the nodes of a partition, or of each of those that a pending job lists. */
void mark_partition_nodes(const struct dataset *data, struct span partitions, bool *marks);
/* Marks the nodes that the site file means by a comma list of hosts, wildcards and partition:NAME.
 */
void mark_named_nodes(const struct dataset *data, const char *list, bool *marks);
/* Fails, naming the line, unless each value in a section is a number and not negative. */
int map_check_numbers(const setting_map *map, const char *section, struct error *error);
/* Each node's number from the first line that names it, or missing. For the caller to free. */
double *node_numbers(const struct dataset *data, const setting_map *map);

#endif
