/* The cluster's nodes: those described and those that jobs ran on, with which jobs ran where. */
#ifndef CLUSTER_MACHINE_H
#define CLUSTER_MACHINE_H

#include "base/data/dataset.h"
#include "base/util/numbering.h"

/* Indices into the machine's nodes or the dataset's jobs. */
struct index_list {
    const uint32_t *items;
    size_t count;
};

struct interval {
    double from, to;
};

struct node {
    const char *name;
    name_id cluster;
    const struct site_node *described; /* or null */
    /* As described; otherwise the peak that jobs held at once, which is a lower bound. */
    double cpus, gpus, mem_bytes;
    bool inferred;                  /* `cpus` is such a peak */
    double first_job, last_job;     /* the first start and the last stop; missing if it ran none */
    struct index_list jobs;         /* by start; only jobs that are placed in time */
    ARRAY(struct interval) outages; /* rising and disjoint */
};

struct machine {
    struct node *nodes; /* by cluster, then name */
    size_t count;
    bool has_events; /* down time is known, so idle time can be told from it */

    uint32_t *list_of_job;           /* each job's entry in `lists`, or NO_INDEX */
    ARRAY(struct index_list) lists;  /* the distinct node lists */
    struct index_list *by_partition; /* by the partition's name id */
    struct names node_names;
    struct arena arena;
};

const struct machine *machine_of(const struct dataset *data);
/* Empty for a job with no node list. */
struct index_list machine_job_nodes(const struct machine *machine, size_t job);
/* Its nodes as described, and any others that its jobs ran on. Partitions may overlap. */
struct index_list machine_partition_nodes(const struct machine *machine, name_id partition);

/* A job's arrival on a node, or its departure. */
struct node_event {
    double time;
    uint32_t job;
    int sign; /* 1 or -1 */
};

typedef ARRAY(struct node_event) node_events;

/* Replaces `events` by the node's, in order of time and with departures first. Jobs that lasted no
 * time have none. */
void node_events_of(const struct dataset *data, const struct node *node, node_events *events);
/* Seconds of [from, to) for which the node was down or drained. */
double node_down_s(const struct node *node, double from, double to);

/* sacct gives no split over nodes, so a job's resources are taken to be spread evenly. */
static inline double per_node(const struct machine *machine, size_t job, double amount)
{
    return amount / (double)machine_job_nodes(machine, job).count;
}

#endif
