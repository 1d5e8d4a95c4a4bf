/* The table of actions: what to do about the cluster, ranked by what each would gain. Most come
 * with the findings of other analyses, and those on waits from a search like that of `qwatt
 * advise`. */
#ifndef REPORT_ACTIONS_ACTIONS_H
#define REPORT_ACTIONS_ACTIONS_H

#include "report/analysis.h"

/* Fills an empty table from findings that are already made. */
void actions_table(const struct query *query, const struct findings *findings, struct table *table);

/* simulated.c: adds an action for each change that clearly shortens the waits of the latest jobs.
 * Returns false, and adds none, if those jobs have no replay that can be trusted. */
bool add_simulated_actions(const struct query *query, struct findings *findings);

#endif
