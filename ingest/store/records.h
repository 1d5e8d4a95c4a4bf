/* A job as a row of `records`, both ways. */
#ifndef INGEST_STORE_RECORDS_H
#define INGEST_STORE_RECORDS_H

#include "base/text/strbuf.h"
#include "ingest/batch.h"
#include "ingest/store/database.h"

/* The first key of a second. Jobs with no submit time come after all others. */
int64_t record_first_key(double submit);
#define KEYS_PER_SECOND INT64_C(100000000)

/* The columns that hold `fields`, as a list for SQL; or as many question marks. */
char *record_columns(uint64_t fields, bool marks);

enum { RECORD_VALUES = FIELD_COUNT + 3 };

/* One column's value, made ready on any thread for the one that talks to SQLite. */
struct row_value {
    int type; /* SQLITE_NULL and the like */
    int length;
    union {
        sqlite3_int64 whole;
        double real;
        const char *text;
    };
};

/* Fills one value for each of record_columns(EVERY_FIELD). Packed steps go in `texts`. */
void record_prepare(struct row_value *values, const struct job *job, const struct names *names,
                    struct strbuf *scratch, struct arena *texts);
/* Binds them from parameter `first` on, but for those that are as in `bound`, if that is not null.
 */
void record_bind(sqlite3_stmt *statement, int first, const struct row_value *values,
                 const struct row_value *bound);
/* Adds the statement's row, of record_columns(fields), to the batch. */
void record_read(sqlite3_stmt *statement, uint64_t fields, struct batch *batch);

#endif
