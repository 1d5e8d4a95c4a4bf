/* Groups over the period that shares of capacity cover, and the part of the machine that each has.
 */
#ifndef REPORT_POOLING_H
#define REPORT_POOLING_H

#include "features/node_pool.h"
#include "report/groups.h"

/* The query, with its window narrowed to the period of capacity; a note names that period. */
struct query steady_query(const struct query *query, struct table *table);

struct pool_use {
    struct node_pool pool;
    struct pool_hours *held; /* in each period; null until pooling_held wants it */
};

struct pooling {
    struct query query; /* steady */
    struct groups groups;
    ARRAY(double) edges; /* of the --by periods, or of the one whole period */
    struct numbering known_pools;
    ARRAY(struct pool_use *) pools;
};

/* As groups_begin. */
void pooling_begin(struct pooling *pooling, const struct query *query, struct table *table);
/* Notes what was inferred of the kinds of capacity before `kinds`, and releases everything. */
void pooling_end(struct pooling *pooling, enum hours_kind kinds, struct table *table);

/* The nodes of the group's partition, cluster or node, and otherwise those that the partition and
 * cluster filters let through, which are also what a null group gets. */
struct pool_use *pooling_pool(struct pooling *pooling, const struct group *group);
/* The index of the group's period. */
size_t pooling_period(const struct pooling *pooling, const struct group *group);
/* What all jobs held of a pool in a period, whatever the filters. */
const struct pool_hours *pooling_held(const struct pooling *pooling, struct pool_use *use,
                                      size_t period);

static inline double window_hours(const struct selection *window)
{
    return (window->to - window->from) / HOUR_S;
}

/* The hours of a group's jobs, each missing if the log cannot tell; returns how many jobs ran. */
double group_hours(const struct group *group, struct pool_hours *hours);

#endif
