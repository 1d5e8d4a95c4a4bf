/* Finds the part of a log's period in which it has every job, and so shows how full the machine
 * was. */
#ifndef INGEST_MERGE_COMPLETE_PERIOD_H
#define INGEST_MERGE_COMPLETE_PERIOD_H

#include "base/data/dataset.h"

/* Sets the dataset's `complete_from` and `complete_to`. The arguments are the earliest `stop` and
 * the latest `submit` of its jobs. */
void find_complete_period(struct dataset *data, double first_stop, double last_submit);

#endif
