/* A partition's nodes by type, as a source states them, in a form that can be saved. Nothing in it
 * is inferred from jobs, so a forecast may use it. */
#ifndef CLUSTER_NODE_TYPES_H
#define CLUSTER_NODE_TYPES_H

#include "cluster/cluster.h"

enum { MOST_NODE_TYPES = 32 };

struct node_types {
    struct stated_node_type {
        union resources size; /* INFINITY where it is not stated; `nodes` is how many there are */
        struct {
            char type[32];
            double count;
        } gpus[GPU_KINDS_PER_NODE];
    } all[MOST_NODE_TYPES]; /* the last stands for all further ones, at the largest of their sizes
                             */
    size_t count;           /* 0 if the partition's nodes are not stated */
};

/* One for each of the cluster's partitions; null if no source describes nodes. It lasts as long as
 * the dataset. */
const struct node_types *node_types_of(const struct dataset *data);

/* The nodes that could, when empty, hold their part of a request. */
struct node_fit {
    uint32_t types;                      /* a bit for each */
    double nodes, cpus, gpus, mem_bytes; /* in all; missing if there are no types */
};

/* `gpu_type` is "" for any whole GPU or, if no node has enough of those, any slice. */
struct node_fit node_types_fit(const struct node_types *types, union resources amount,
                               const char *gpu_type);

#endif
