/* Signs that a dump was made in a way that loses something, or is read in the wrong zone. Each
 * becomes a notice that says what is lost. */
#ifndef INGEST_SIGNS_H
#define INGEST_SIGNS_H

#include "ingest/layout.h"

/* In the batch's completed draft. `ends_while_live`: the row gave a running job an end. */
void signs_in_row(struct batch *batch, bool ends_while_live);
/* sacct --units, in the first rows of the input's head. */
void signs_of_units(struct input *input, const struct layout *layout);
/* sacct -X and -T, in the jobs that the input gave: those of the intake from `first` on. */
void signs_in_jobs(struct input *input, size_t first);
/* Of the `doubtful` fields, those that the same jobs show to be in another unit, or something else
 * altogether. One that the jobs can do without is dropped. */
void signs_of_other_meanings(struct input *input, uint64_t doubtful, size_t first);
/* Some exports give all the tasks of an array one id. Where the input has ended jobs with one id
 * and submit time but different runs, that id is marked as telling them no more apart than none. */
void signs_of_shared_ids(struct input *input, size_t first);
/* The same jobs twice, a zone's offset apart, among the intake's merged ones. */
void signs_of_two_zones(struct intake *intake);

#endif
