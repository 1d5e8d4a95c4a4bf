/* Polled GPU samples, joined to nodes by name and to jobs by time. */
#ifndef FEATURES_GPU_GPU_POLLS_H
#define FEATURES_GPU_GPU_POLLS_H

#include "cluster/cluster.h"
#include "features/gpu/gpu.h"

enum { MOST_CARDS = 64 };

struct poll {
    double time;
    const struct gpu_sample *sample;
    float stands_for_s; /* the time to its card's nearest other sample */
    uint8_t card;       /* from 0, on its node */
    uint8_t holders;    /* jobs that held GPUs on the node then: 0, 1, or 2 for more */
};

typedef ARRAY(struct poll) poll_list;

struct gpu_polls {
    poll_list *by_node; /* parallel to the cluster's nodes; by time, without repeats */
    const struct cluster *cluster;
    size_t node_count;
    struct names unknown_hosts; /* hosts that are not one node of the cluster */
};

const struct gpu_polls *gpu_polls_of(const struct dataset *data);
/* What the samples say of a job that ran on GPUs: nothing, or a gap, unless they are surely its. */
struct gpu_use gpu_polls_measure(const struct dataset *data, const struct gpu_polls *polls,
                                 const struct job *job);

/* Counts of rounds, in which each of a node's cards is polled once. */
struct poll_rounds {
    double all, idle;       /* idle: every card that answered was at zero */
    double held, held_idle; /* the same, while some job held a GPU there */
};

struct poll_rounds gpu_polls_rounds(const struct gpu_polls *polls, size_t node, double from,
                                    double to);

/* A sample's use. It was a percentage, and this undoes the error of keeping it in a float. */
static inline double sample_util(const struct gpu_sample *sample)
{
    return round(sample->util * 1e6) / 1e6;
}

#endif
