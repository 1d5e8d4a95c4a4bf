/*
 * The made-up cluster: nodes, partitions, policy and outages.
 *
 * A large log runs several copies of the cluster side by side. They share the partition names and
 * the job numbers; each has its own nodes, users and queues. Times are seconds since the epoch.
 */
#ifndef GENERATOR_CLUSTER_H
#define GENERATOR_CLUSTER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define CLUSTER_NAME "synthetic"
#define LOG_START INT64_C(1736121600) /* Monday 2025-01-06, 00:00 UTC */
#define MINUTE INT64_C(60)
#define HOUR INT64_C(3600)
#define DAY INT64_C(86400)
#define CAP_RAISED_AT (LOG_START + 70 * DAY)

enum {
    NODE_COUNT = 47,    /* in one copy */
    USER_COUNT = 64,    /* in one copy */
    MAX_NODE_CPUS = 64, /* of the largest node, and so the most jobs a node can hold */
    BAD_NODE = 4,       /* c05 */
    OUTAGE_COUNT = 3,
    DAYTIME_OPENS_H = 8,
    DAYTIME_CLOSES_H = 18,
};

enum partition_id { BATCH, DEBUG_PARTITION, LONG, BIGMEM, GPU, DAYTIME, PARTITION_COUNT };
enum gpu_id { NO_GPU, A100, V100, MIG_SLICE, GPU_TYPE_COUNT };

/* What a job holds on one node, or what a node has. */
struct resources {
    int cpus;    /* physical cores */
    int mem_mib; /* memory */
    int gpus;    /* cards or MIG slices */
};

struct gpu_type {
    const char *name; /* as in gres/gpu:NAME */
    int mem_mib;      /* of one card */
    double busy_w;    /* drawn above idle at 100% use */
};

/* Like nodes with consecutive numbers. */
struct node_type {
    char prefix;           /* the letter that starts their names */
    int first;             /* the number of the first, in the first copy */
    int count;             /* in one copy */
    int stride;            /* nodes with this prefix in one copy */
    struct resources size; /* of each */
    enum gpu_id gpu;       /* the type of their cards */
    double idle_w;         /* with no job running */
    double core_w;         /* added by each fully used core */
};

struct partition {
    const char *name; /* as in the log */
    int first_node;   /* index within a copy; nodes are tried in this order */
    int node_count;   /* in one copy */
    int max_min;      /* the longest time limit */
};

struct outage {
    int node;           /* index within the first copy */
    int64_t start, end; /* down during [start, end) */
    const char *reason; /* as the administrator gave it */
};

extern const struct gpu_type gpu_types[GPU_TYPE_COUNT];
extern const struct partition partitions[PARTITION_COUNT];
extern const struct outage outages[OUTAGE_COUNT];

/* The type of the node with this index in its copy. */
const struct node_type *cluster_node_type(int index);

/* The number in that node's name, which is printed with at least two digits. */
int cluster_node_number(int copy, int index);

/* The account of a user, given as an index within a copy. */
const char *cluster_account(int user);

/* How many CPUs one user may have running in `batch` at that moment. */
int cluster_batch_cap(int64_t now);

/* Whether the partition starts jobs at that moment. Running jobs go on when it closes. */
bool cluster_is_open(enum partition_id partition, int64_t now);

/* Write the cluster as a slurm.conf. */
void cluster_write_conf(FILE *out, int copies);

/* Write the events up to `now` as `sacctmgr -P show event` would. */
void cluster_write_events(FILE *out, int copies, int64_t now);

#endif
