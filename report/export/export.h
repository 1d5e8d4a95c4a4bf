/* Jobs and figures in other tools' formats. `notes` takes what the reader must be told; the caller
 * checks `out`. */
#ifndef REPORT_EXPORT_EXPORT_H
#define REPORT_EXPORT_EXPORT_H

#include "base/data/table.h"
#include "report/query.h"

/* The wait in seconds, or a metered job's corrected joules, on the features known at submission. */
int export_libsvm(const struct query *query, bool energy, FILE *out, struct table *notes,
                  struct error *error);
/* The Standard Workload Format, version 2.2. */
int export_swf(const struct query *query, FILE *out, struct table *notes, struct error *error);

/* Gauges for the query's window. The age of the data is counted up to `now`. */
void export_prometheus(const struct query *query, double now, FILE *out);

#endif
