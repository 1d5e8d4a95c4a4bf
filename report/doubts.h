/* Reasons to doubt a share of capacity, which takes the machine as constant and the log as whole.
 */
#ifndef REPORT_DOUBTS_H
#define REPORT_DOUBTS_H

#include "base/data/table.h"
#include "report/query.h"

/* Notes nodes that seem to have come or gone, and a hole in the log, within the query's period of
 * capacity. */
void note_doubts(const struct query *query, struct table *table);
/* Whether there would be such a note. */
bool has_doubts(const struct query *query);

#endif
