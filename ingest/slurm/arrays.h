/* The tasks of an array that share one row, as in 12_[1-19:3,25%4]. */
#ifndef INGEST_SLURM_ARRAYS_H
#define INGEST_SLURM_ARRAYS_H

#include "base/text/span.h"

/* These take the job's id. They give missing, or false, for any other kind of id, and for a list
 * that sacct cut short. */
double array_row_count(struct span id);
double array_row_last(struct span id);
bool array_row_has(struct span id, double task);

#endif
