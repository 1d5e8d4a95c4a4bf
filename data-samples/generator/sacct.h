/* Jobs as `SLURM_TIME_FORMAT=%s sacct -a -D -P --noconvert` prints them, and their true energy. */
#ifndef GENERATOR_SACCT_H
#define GENERATOR_SACCT_H

#include "job.h"

/* Write the line of column names. */
void sacct_write_header(FILE *out);

/* Write a job's row and those of its steps. A running job's elapsed time goes up to `now`. */
void sacct_write_job(FILE *out, const struct job *job, int64_t now);

/* Write the column names of the CSV of true joules. */
void sacct_write_truth_header(FILE *out);

/* Write a started job's line of that CSV, keyed by its JobID and Submit in the log. */
void sacct_write_truth(FILE *out, const struct job *job);

#endif
