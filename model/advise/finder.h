/* What the files that find remedies share. Private to model/advise/. */
#ifndef MODEL_ADVISE_FINDER_H
#define MODEL_ADVISE_FINDER_H

#include "model/advise/remedy.h"

/* A bottleneck with less of its partition's waiting than this gets no remedy. */
#define NOTABLE_SHARE 0.03

struct finder {
    struct remedies *remedies;
    const struct cluster *cluster; /* today's */
    const struct bottlenecks *bottlenecks;
    double *bottleneck_s;   /* of waiting */
    double *partition_s;    /* likewise */
    index_array partitions; /* that get remedies, the most waited in first */
};

/* Null if that kind is not wanted, or there are too many. It lasts until the next is added. */
struct remedy *remedy_add(struct finder *finder, enum remedy_kind kind, uint64_t subject);
void remedy_add_step(struct remedy *remedy, const char *changes, const char *words);

#define REMEDY_TEXT(finder, ...) arena_format(&(finder)->remedies->texts, __VA_ARGS__)

static inline const char *partition_name(const struct cluster *cluster, uint32_t partition)
{
    return dataset_name(cluster->data, cluster->partitions.items[partition].name);
}

/* "partition.NAME.", or "" if it has no name. */
void add_partition_prefix(const struct cluster *cluster, uint32_t partition, struct strbuf *out);

/* node_remedies.c: buying, sharing, moving and retiring nodes. */
void find_purchases(struct finder *finder);
void find_sharing(struct finder *finder);
void find_retirements(struct finder *finder);
/* Appends a change that adds a little of what a bottleneck of nodes lacks. */
void add_purchase(const struct cluster *cluster, const struct bottleneck *bottleneck,
                  struct strbuf *out);

#endif
