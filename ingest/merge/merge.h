/* Merging records. A record is what one dump says of a job, and overlapping dumps give a job
 * several. Neither their order nor repeats change the result, whether they come from logs or a
 * store. docs/store.md lists the rules. */
#ifndef INGEST_MERGE_MERGE_H
#define INGEST_MERGE_MERGE_H

#include "ingest/ingest.h"

/* Leaves one record for each of the ingest's jobs, sorted by submit time and then id. */
void merge_records(struct ingest *ingest);
/* Gives each orphan step to its job, or rejects it. Call it after merge_records. */
void merge_orphans(struct ingest *ingest);

/* Merges `other` into `job`. The record made later in the job's life wins, and a known value beats
 * a missing one. */
void merge_pair(struct job *job, const struct job *other, const struct names *names,
                struct arena *arena);
/* Merges `steps` with the job's own by id, in new memory from `arena` if there are new ones. */
void merge_steps(struct job *job, const struct step *steps, size_t count, struct arena *arena);

#endif
