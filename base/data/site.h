/* What the sources say of the machine, apart from its jobs: nodes, partitions, outages, scheduler
 * settings and GPU telemetry. */
#ifndef BASE_DATA_SITE_H
#define BASE_DATA_SITE_H

#include "base/util/names.h"

enum { GPU_KINDS_PER_NODE = 8 };

/* Texts belong to the site (site_text) and are "" when unknown; numbers are NaN. An unknown cluster
 * matches any. `seen` is when the description held, or 0 if it bears no date: the latest wins.
 * In a dataset there is one entry for each node, partition, outage and option. */
struct site_node {
    const char *cluster, *name;
    const char *features; /* a comma list */
    double cpus;          /* as Slurm counts them: hardware threads, as a rule */
    double cores, sockets;
    double mem_bytes;
    double weight; /* lighter nodes are allocated first */
    double gpus;   /* of all kinds */
    struct gpu_kind {
        const char *type; /* "" for untyped; null ends the list */
        double count;
    } gpu_kinds[GPU_KINDS_PER_NODE];
    double seen;
};

struct site_partition {
    const char *cluster, *name;
    const char *nodes; /* a host list */
    double max_time_s, default_time_s;
    double priority_tier, priority_job_factor;
    double default_mem_per_cpu_bytes;
    bool is_default;
    bool exclusive; /* jobs get whole nodes */
    double seen;
};

/* A node down or drained over [from, to); `to` is missing while it lasts. An entry with no node is
 * a cluster event, which shows that the cluster's events were read. */
struct site_outage {
    const char *cluster, *node, *state, *reason;
    double from, to;
};

/* A scheduler setting, such as PriorityWeightAge from slurm.conf or MaxProcs from an SWF header.
 * A partition's own have keys such as partition.batch.QOS. */
struct site_option {
    const char *cluster, *key, *value;
    double seen;
};

/* One poll of one GPU. */
struct gpu_sample {
    const char *node;
    double time;
    float index;
    float util; /* 0 to 1 */
    float mem_used_bytes, mem_total_bytes;
};

/* One job's GPU use, as some other tool has summed it up. */
struct gpu_summary {
    const char *cluster, *job_id;
    double util;                            /* 0 to 1, per GPU */
    double mem_used_bytes, mem_total_bytes; /* over all its cards */
};

/* Zero it to start. */
struct site {
    ARRAY(struct site_node) nodes;
    ARRAY(struct site_partition) partitions;
    ARRAY(struct site_outage) outages;
    ARRAY(struct site_option) options;
    ARRAY(struct gpu_sample) gpu_samples;
    ARRAY(struct gpu_summary) gpu_summaries;
    struct names texts;
};

/* A copy that lives as long as the site. Equal texts give the same pointer. */
const char *site_text(struct site *site, struct span text);
/* A node or partition of which nothing is known. */
struct site_node site_node_blank(void);
extern const struct site_partition site_partition_blank;
/* The last value given for `key`, whatever its case, or null. */
const char *site_option(const struct site *site, const char *key);
/* The number of entries in all its arrays. */
size_t site_size(const struct site *site);
void site_release(struct site *site);

#endif
