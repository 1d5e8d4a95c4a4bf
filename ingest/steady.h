/* The part of a log's period in which it has all the jobs, and so shows how full the machine was.
 */
#ifndef INGEST_STEADY_H
#define INGEST_STEADY_H

#include "base/data/dataset.h"

/* Sets `complete_from` and `complete_to` from the settled jobs, of which the arguments are the
 * earliest stop and the latest submission. */
void steady_find(struct dataset *data, double first_stop, double last_submit);

#endif
