/* Cores and memory taken out of proportion on GPU nodes, and the GPUs that this leaves unusable.
 * Only nodes whose size is described count. */
#ifndef FEATURES_GPU_GPU_BALANCE_H
#define FEATURES_GPU_GPU_BALANCE_H

#include "cluster/cluster.h"

/* A job's part in keeping free GPUs from use, on a node with no core or no GB of memory left. */
struct stranding {
    uint32_t job, node;
    double from, to;
    double gpus; /* the jobs there divide them by how far each is out of balance */
};

struct strandings {
    ARRAY(struct stranding) all; /* by job */
};

bool node_is_described_gpu_node(const struct node *node);
/* The greater of its shares of its nodes' cores and memory, less its share of their GPUs; missing
 * unless all of them are described GPU nodes. */
double job_balance(const struct dataset *data, const struct cluster *cluster,
                   const struct job *job);

const struct strandings *strandings_of(const struct dataset *data);
/* GPU-hours of [from, to) that a job stranded on one node, or on all for NO_INDEX. */
double job_stranded_hours(const struct strandings *strandings, size_t job, uint32_t node,
                          double from, double to);

#endif
