/* Checks for a log that was dumped with options that lose information, or that is being misread: in
 * the wrong unit, column or time zone. Each adds a notice that says what is wrong. */
#ifndef INGEST_CHECKS_H
#define INGEST_CHECKS_H

#include "ingest/table/layout.h"

/* Looks at the batch's row, after row_infer. `running_with_end`: it gave a running job an end. */
void check_row(struct batch *batch, bool running_with_end);
/* Looks for numbers such as 3.600 between semicolons, at the start of an input of any format. */
void check_thousands_points(const struct input *input);
/* Looks for the effects of sacct --units in the input's first rows. */
void check_sacct_units(struct input *input, const struct table_layout *layout);
/* Looks for the effects of sacct -X and -T in the input's jobs. */
void check_sacct_options(struct input *input);
/* Tests whether the `ambiguous` fields of the input's jobs were in another unit than was assumed,
 * or were something else. A misread field is dropped if the jobs can do without it. */
void check_ambiguous_columns(struct input *input, uint64_t ambiguous);
/* Some exports give all the tasks of an array one id. Where ended jobs share an id and a submit
 * time but ran at different times, this marks the id as unusable, so that they are not merged. */
void check_shared_ids(struct input *input);
/* Looks in the merged jobs for one that is there twice, a time zone's offset apart. */
void check_time_zones(struct ingest *ingest);

#endif
