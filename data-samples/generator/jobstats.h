/* The summary that Jobstats leaves in a job's AdminComment. */
#ifndef GENERATOR_JOBSTATS_H
#define GENERATOR_JOBSTATS_H

#include "job.h"
#include "text.h"

/* Append "JS1:" and the base64 of gzipped JSON, for a finished GPU job on one node. */
void jobstats_write(struct text *out, const struct job *job);

#endif
