/* A connection to a store: opening it safely, and running the statements of queries.sql. */
#ifndef INGEST_STORE_DATABASE_H
#define INGEST_STORE_DATABASE_H

#include "base/util/error.h"

#include <sqlite3.h>

/* Once a call fails, later ones do nothing, and database_close reports the first failure. */
struct database {
    sqlite3 *sqlite;
    const char *path;
    bool writing;
    double patience_s; /* with another program's lock */
    bool is_new;       /* there was no file */
    bool failed;
    struct error *error;
};

/* Opens the store inside one transaction. Writing makes a new store if there is no file, and
 * refuses any file that is not one of ours. Always follow it with database_close. */
void database_open(struct database *database, const char *path, bool writing, double patience_s,
                   struct error *error);
/* Commits unless something failed; then a new store leaves no file. */
int database_close(struct database *database);

/* A part of an .sql file, filled with `values`, which may be null. Null after a failure. */
sqlite3_stmt *database_prepare(struct database *database, const char *file, const char *part,
                               const char *const *values);
/* True while there is a row. At the end the statement is reset, ready to run again. */
bool database_step(struct database *database, sqlite3_stmt *statement);
/* Records SQLite's last error as the failure. */
void database_fail(struct database *database);

/* Missing is NULL, both ways. Parameters count from 1 and columns from 0, as in SQLite. */
void bind_number(sqlite3_stmt *statement, int parameter, double value);
/* The text must last until the statement is stepped. */
void bind_text(sqlite3_stmt *statement, int parameter, const char *text);
double column_number(sqlite3_stmt *statement, int column);

#define QUERIES "ingest/store/queries.sql"

#endif
