/* The date in the name of a dump, or of its folder. */
#ifndef INGEST_SLURM_DUMP_DATE_H
#define INGEST_SLURM_DUMP_DATE_H

#include "ingest/ingest.h"

/* The last YYYY-MM-DD, with any THH:MM[:SS] after it, in the name of the input, of its folder, or
 * of any folder or archive on the way from the source that was given. A folder may also be named by
 * epoch seconds. 0 if there is none. */
double dump_date_in_name(const struct input *input);

#endif
