/* Turns merged records into a dataset's jobs. The definitions of wait, elapsed time and usage are
 * applied here, and values that the log lacks are filled in from those that it has. */
#ifndef INGEST_MERGE_FINALIZE_H
#define INGEST_MERGE_FINALIZE_H

#include "ingest/ingest.h"

/* The latest time in a record, or in any of the ingest's; missing if there are no times. */
double record_last_time(const struct job *job);
double records_last_time(const struct ingest *ingest);

/* Moves the ingest's jobs to its dataset. Sums up each one's steps and drops them, sorts the names,
 * reconciles the jobs, and finds the period and the fields that the log covers. `last` is the
 * latest time in the whole log, which may not all be loaded. */
void finalize_dataset(struct ingest *ingest, double last);

#endif
