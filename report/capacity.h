/* What the tables of capacity share: the period that they cover, the part of the cluster that each
 * row is about, and the notes on how far its size can be trusted. */
#ifndef REPORT_CAPACITY_H
#define REPORT_CAPACITY_H

#include "features/hours.h"
#include "report/groups.h"

/* The query, with its window narrowed to the period of capacity; a note names that period. */
struct query capacity_query(const struct query *query, struct table *table);
/* The part of the cluster that a group is about: its node, partition or cluster; and otherwise, or
 * for a null group, all that the partition and cluster filters admit. Other filters choose no
 * nodes.
 */
void capacity_of_group(struct capacity *capacity, const struct query *query,
                       const struct group *group);

/* Notes nodes that seem to have come or gone, and a gap in the log, within the period of capacity.
 */
void note_capacity_doubts(const struct query *query, struct table *table);
/* Whether shares of capacity may be too low for one of those reasons. */
bool capacity_is_doubtful(const struct query *query);

/* A part of the cluster, and what was allocated of it. */
struct part_use {
    struct capacity capacity;
    struct hours *allocated; /* in each period; null until it is first wanted */
};

/* Groups, with the parts of the cluster that they are about. */
struct capacity_groups {
    struct query query; /* narrowed */
    const struct cluster *cluster;
    struct groups groups;
    ARRAY(double) edges; /* of the --by periods, or of the one whole period */
    struct numbering part_numbers;
    ARRAY(struct part_use *) parts;
};

/* As groups_begin. */
void capacity_groups_begin(struct capacity_groups *all, const struct query *query,
                           struct table *table);
/* Notes which of the resources before `end` have an inferred size, and releases everything. */
void capacity_groups_end(struct capacity_groups *all, enum resource end, struct table *table);
/* As capacity_of_group, but worked out once for each part. */
struct part_use *group_part(struct capacity_groups *all, const struct group *group);
/* The index of the group's period. */
size_t group_period(const struct capacity_groups *all, const struct group *group);
/* A part's mean size in a period, with memory in GB. */
union resources part_size(const struct capacity_groups *all, const struct part_use *part,
                          size_t period);
/* What all jobs held of it then, whatever the filters. */
const struct hours *part_allocated(const struct capacity_groups *all, struct part_use *part,
                                   size_t period);

/* The period for which idle nodes are counted. */
static inline struct interval idle_window(const struct query *query)
{
    return (struct interval){greater(query->capacity_from, query->data->first),
                             lesser(query->capacity_to, query->data->last)};
}

static inline double window_hours(const struct selection *window)
{
    return (window->to - window->from) / HOUR_S;
}

/* The hours of a group's jobs, each missing if the log cannot tell; returns how many jobs ran. */
double group_hours(const struct group *group, struct hours *hours);

#endif
