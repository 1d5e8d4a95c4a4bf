/* Which part of a log is loaded. It is the same for logs and stores, so that both give the same
 * results. */
#ifndef INGEST_PERIOD_H
#define INGEST_PERIOD_H

#include "ingest/ingest.h"

/* Whether the options ask for less than the whole log. */
bool period_is_limited(const struct read_options *options);
/* The window, with a margin on either side; or the history before the present, or before the job
 * that is asked for. `last` is the log's latest time, and is moved back to any --now. It is an
 * error if no source has that job. */
int period_find(const struct ingest *ingest, double *last, struct window *period,
                struct error *error);
/* Drops the jobs and the GPU samples outside it. */
void period_keep(struct ingest *ingest, struct window period);

#endif
