/* A job id as people type it, and the records that it names. */
#ifndef INGEST_SLURM_JOB_ID_H
#define INGEST_SLURM_JOB_ID_H

#include "base/data/job.h"
#include "base/util/error.h"

struct job_id {
    double number; /* of a job, an array, a heterogeneous job, or one task by its raw id */
    double part;   /* the task of 12_3 or the component of 12+1; or missing */
};

/* Takes 12, 12_3, 12+1 and PBS's 12[3]. A step or a server after a dot, and a list of tasks as in
 * 12_[1-9], are ignored. Anything else is misuse. */
int job_id_parse(struct job_id *id, const char *text, struct error *error);
bool job_id_names(struct job_id id, const struct job *job);

#endif
