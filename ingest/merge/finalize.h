/* From merged records to a dataset's jobs: the definitions of wait, elapsed time and usage. */
#ifndef INGEST_MERGE_FINALIZE_H
#define INGEST_MERGE_FINALIZE_H

#include "base/data/dataset.h"

/* The latest moment that a record tells of; missing if it has no times. */
double record_last_time(const struct job *job);

/* Settles every job, drops its steps, sorts the names, and finds the period and the fields that
 * the log covers. `last` is the latest moment in the whole log, which may not all be loaded. */
void finalize_dataset(struct dataset *data, double last);

#endif
