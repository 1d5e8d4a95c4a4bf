/* Signs that a dump was made in a way that loses something, or is read in the wrong zone. Each
 * becomes a notice that says what is lost. */
#ifndef INGEST_CHECKS_H
#define INGEST_CHECKS_H

#include "ingest/table/layout.h"

/* In the batch's completed row. `ends_while_live`: the row gave a running job an end. */
void check_row(struct batch *batch, bool ends_while_live);
/* sacct --units, in the first rows of the input's head. */
void check_sacct_units(struct input *input, const struct table_layout *layout);
/* sacct -X and -T, in the jobs that the input gave: those of the ingest from `first` on. */
void check_sacct_options(struct input *input, size_t first);
/* Of the `ambiguous` fields, those that the same jobs show to be in another unit, or something else
 * altogether. One that the jobs can do without is dropped. */
void check_ambiguous_columns(struct input *input, uint64_t ambiguous, size_t first);
/* Some exports give all the tasks of an array one id. Where the input has ended jobs with one id
 * and submit time but different runs, that id is marked as telling them no more apart than none. */
void check_shared_ids(struct input *input, size_t first);
/* The same jobs twice, a zone's offset apart, among the ingest's merged ones. */
void check_time_zones(struct ingest *ingest);

#endif
