/* The table of actions: what to do about the cluster, ranked by what each would gain. Most come
 * with the findings of other analyses, and those on waits from a search like that of `qwatt
 * advise`. */
#ifndef REPORT_ACTIONS_ACTIONS_H
#define REPORT_ACTIONS_ACTIONS_H

#include "report/analysis.h"

/* simulated.c: an action for each change that clearly shortens the waits of the latest jobs. */
struct simulated_actions {
    bool trusted; /* false, with no actions, if those jobs have no replay that can be trusted */
    struct findings findings; /* for the caller to release */
};

struct simulated_actions simulate_actions(const struct query *query);

/* Fills an empty table from findings that are already made. */
void actions_table(const struct query *query, const struct findings *findings,
                   const struct simulated_actions *simulated, struct table *table);

#endif
