/* A selection divided by --by keys. Each group is a selection of its own, so an analysis is one
 * loop over groups and one over each group's jobs. */
#ifndef REPORT_GROUPS_H
#define REPORT_GROUPS_H

#include "base/data/table.h"
#include "report/query.h"

struct group {
    /* A job is in every period that its life touches, whose window is then this selection's: book
     * it with selection_holds and selection_part. It is also in the group of each of its nodes. */
    struct selection selection;
    const char *labels[MOST_KEYS];
    name_id partition; /* if that is among the keys */
    uint32_t node;     /* its index in the cluster, if that is among the keys */
    bool by_node;
};

struct groups {
    struct keys keys;
    ARRAY(struct group) all; /* in the natural order of their labels */
    uint32_t *members;
    struct arena texts;
};

/* With no keys there is always one group; otherwise none is empty. */
void groups_init(struct groups *groups, const struct selection *selection, const struct keys *keys);
void groups_release(struct groups *groups);

/* groups_init by the query's keys, which become the table's first columns. */
void groups_begin(struct groups *groups, const struct query *query, struct table *table);
/* Starts a row with the group's keys. */
void group_row(const struct groups *groups, const struct group *group, struct table *table);

/* Beside a count of the jobs that ended in the window: all whose hours or energy are in the row. */
#define RUNNING_COLUMN                              \
    {                                               \
        "running_jobs", "Jobs that ran", UNIT_COUNT \
    }

#define EACH_GROUP(group, groups)                         \
    for (const struct group *group = (groups)->all.items; \
         group && group < (groups)->all.items + (groups)->all.count; group++)

/* How much of a job's hours and energy is the group's, apart from time: 1, or one node's part. */
static inline double group_weight(const struct group *group, const struct job *job)
{
    return group->by_node && job->node_list && job->nodes > 1 ? 1.0 / job->nodes : 1;
}

#endif
