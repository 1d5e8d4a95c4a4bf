/* A job as a row of `records`, both ways. */
#ifndef INGEST_STORE_ROWS_H
#define INGEST_STORE_ROWS_H

#include "base/strbuf.h"
#include "ingest/batch.h"
#include "ingest/store/database.h"

/* The first key of a second. Jobs with no submit time come after all others. */
int64_t row_first_key(double submit);
#define KEYS_PER_SECOND INT64_C(100000000)

/* The columns that hold `fields`, as a list for SQL; or as many question marks. */
char *row_columns(uint64_t fields, bool marks);
/* Binds every field from parameter `first` on. `scratch` must last until the statement is stepped.
 */
void row_bind(sqlite3_stmt *statement, int first, const struct job *job, const struct names *names,
              struct strbuf *scratch);
/* Adds the statement's row, of row_columns(fields), to the batch. */
void row_read(sqlite3_stmt *statement, uint64_t fields, struct batch *batch);

#endif
