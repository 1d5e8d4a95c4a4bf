/* The small types in which a cluster is described. */
#ifndef CLUSTER_RESOURCES_H
#define CLUSTER_RESOURCES_H

#include "base/data/dataset.h"
#include "base/util/numbering.h"

/* Where a fact about the cluster comes from. */
enum basis {
    BASIS_UNKNOWN,
    BASIS_INFERRED,  /* from the jobs in the log */
    BASIS_STATED,    /* by a source such as slurm.conf or sinfo */
    BASIS_SITE_FILE, /* stated by the site file or a scenario, which overrides the sources */
};

enum resource {
    RESOURCE_CPUS,
    RESOURCE_GPUS,
    RESOURCE_MEM,
    RESOURCE_NODES,
    RESOURCE_JOBS,
    RESOURCE_COUNT,
    TRES_COUNT = RESOURCE_JOBS, /* those that Slurm calls trackable resources come first */
    /* A limit may also be on these two, which have no amount of their own. */
    RESOURCE_BILLING = RESOURCE_COUNT,
    RESOURCE_OTHER
};

/* An amount of each resource, by name or by index. */
union resources {
    double of[RESOURCE_COUNT];
    struct {
        double cpus, gpus, mem_bytes, nodes, jobs;
    };
};

static inline void resources_add(union resources *sum, const union resources *more, double factor)
{
    for (int r = 0; r < RESOURCE_COUNT; r++)
        sum->of[r] += more->of[r] * factor;
}

/* Indices into the cluster's nodes or the dataset's jobs: borrowed, and owned. */
struct index_list {
    const uint32_t *items;
    size_t count;
};

#define INDEX_LIST(array) ((struct index_list){(array).items, (array).count})

/* The time from `from` up to, but not including, `to`. */
struct interval {
    double from, to;
};

#endif
