/* The log as it stood at an earlier moment, for --now. */
#ifndef INGEST_REWIND_H
#define INGEST_REWIND_H

#include "ingest/ingest.h"

/* Removes from the merged records and the site all that became known after `moment`. A job that
 * ended later is left running, and one that started later is left pending. The rules are kept,
 * since a dump of them often bears the date on which the log was taken. */
void rewind_to(struct ingest *ingest, double moment);

#endif
