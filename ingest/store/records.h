/* Converts between a job and its row in the store's table `records`. */
#ifndef INGEST_STORE_RECORDS_H
#define INGEST_STORE_RECORDS_H

#include "ingest/batch.h"
#include "ingest/store/schema.h"

/* Rows are keyed by submit time. This is the first key of that second; jobs with no submit time
 * come after all others. */
int64_t record_first_key(double submit);
#define KEYS_PER_SECOND INT64_C(100000000)

enum { RECORD_VALUES = 2 + FIELD_COUNT + 4 };

/* Fills one value for each column of schema_of_records(EVERY_FIELD, true). The key is the first of
 * the job's second, for the caller to make unique. The text of the steps goes in `texts`. */
void record_prepare(struct sql_value *values, const struct job *job, const struct names *names,
                    struct strbuf *scratch, struct arena *texts);
/* Adds the statement's current row, of schema_of_records(fields, false), to the batch. */
void record_read(sqlite3_stmt *statement, uint64_t fields, struct batch *batch);

#endif
