/* The hardware that draws power, in physical cores and whole GPU cards, and its nominal watts. */
#ifndef FEATURES_ENERGY_POWER_H
#define FEATURES_ENERGY_POWER_H

#include "cluster/cluster.h"
#include "cluster/gpu_type.h"
#include "features/gpu/gpu.h"

/* How busy a node is, or what a job holds: physical cores and whole GPUs. */
struct node_load {
    double cores, cards;
};

/* The cards that a job holds, and the physical cores that each of its CPUs is. */
double job_cards(const struct gpu_uses *gpus, const struct job *job, size_t index);
double job_cores_per_cpu(const struct cluster *cluster, size_t job);
/* Its GPUs, with a MIG slice as its part of a card. */
double node_cards(const struct node *node);
/* With everything in use. Missing if its size is unknown. */
double node_nominal_w(const struct settings *settings, const struct node *node);
/* The same for nodes whose names differ only in digits and whose descriptions agree. */
uint64_t node_type_key(const struct node *node);

#endif
