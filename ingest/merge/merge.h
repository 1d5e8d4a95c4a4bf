/* Making one job of all the records of it. Neither the order of the records nor repeats of them
 * change the result, whether they come from logs or a store. */
#ifndef INGEST_MERGE_MERGE_H
#define INGEST_MERGE_MERGE_H

#include "ingest/ingest.h"

/* Merges the ingest's jobs, and puts them in the fixed order: by submit time, then id. */
void merge_records(struct ingest *ingest);
/* Gives each orphan step to its job, or rejects it. Call it after merge_records. */
void merge_orphans(struct ingest *ingest);

/* Folds `other` into `job`. The one further on wins, and known beats missing. */
void merge_pair(struct job *job, const struct job *other, const struct names *names,
                struct arena *arena);
/* Unites `steps` with the job's own, by id, in new memory from `arena`. */
void merge_steps(struct job *job, const struct step *steps, size_t count, struct arena *arena);

#endif
