/* The part of a log's period in which it has all the jobs, and so shows how full the machine was.
 */
#ifndef INGEST_MERGE_COMPLETE_PERIOD_H
#define INGEST_MERGE_COMPLETE_PERIOD_H

#include "base/data/dataset.h"

/* Sets `complete_from` and `complete_to` from the settled jobs, of which the arguments are the
 * earliest stop and the latest submission. */
void find_complete_period(struct dataset *data, double first_stop, double last_submit);

#endif
