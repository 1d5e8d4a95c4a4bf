/* Internal to digest/: the checks, each of which adds the changes of one kind. */
#ifndef REPORT_DIGEST_CHECKS_H
#define REPORT_DIGEST_CHECKS_H

#include "report/digest/digest.h"

/* A figure is compared with at least this many earlier weeks. */
enum { FEWEST_EARLIER_WEEKS = 3 };
/* A run of failures, or of jobs with no reading, is reported if its chance is below this. */
#define DIGEST_CHANCE 0.002

/* Whether the first of the weeks' figures is far above all the others. `usual` gets their median.
 */
bool stands_out(const struct digest *digest, const double weekly[DIGEST_WEEKS], double *usual);
/* The words after `qwatt show` for a table, with a filter if `option` is not null. */
const char *evidence(struct digest *digest, const char *table, const char *option,
                     const char *value);
/* A name from the log, short enough for a sentence. */
const char *short_name(struct digest *digest, const char *name);

/* failures.c */
void check_loops(struct digest *digest);
void check_nodes(struct digest *digest);
/* levels.c */
void check_waits(struct digest *digest);
void check_waste(struct digest *digest);
/* silence.c */
void check_meters(struct digest *digest);
void check_ingest(struct digest *digest);

#endif
