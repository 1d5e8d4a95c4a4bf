/* A connection to a store's SQLite file: opening it safely, and running the statements of
 * queries.sql. */
#ifndef INGEST_STORE_DATABASE_H
#define INGEST_STORE_DATABASE_H

#include "base/util/error.h"
#include "base/util/memory.h"
#include "base/util/stats.h"
#include "ingest/store/new_store.h"

#include <sqlite3.h>
#include <string.h>

/* A store's application_id, "QWAT", and the user_version that this program writes. Raise the
 * version when a view or the meaning of a column changes. */
#define STORE_APPLICATION_ID 0x51574154
#define STORE_VERSION 3
#define FIRST_VERSION_WITH_RULES 3

/* Once a call fails, later ones do nothing, and database_close reports the first failure. */
struct database {
    sqlite3 *sqlite;
    const char *path;
    bool writing;
    double timeout_s;                 /* how long to wait for another program's lock */
    struct new_store draft;           /* if there was no store */
    int version;                      /* the file's user_version; 0 for an empty one */
    ARRAY(sqlite3_stmt *) statements; /* all that were prepared; database_close frees them */
    bool failed;
    struct error *error;
};

/* Opens the store and begins a transaction. A writer creates the file if there is none. Any file
 * that is not a store, or is one of a newer version, is refused. Always follow it with
 * database_close. */
void database_open(struct database *database, const char *path, bool writing, double timeout_s,
                   struct error *error);
/* Commits, unless something failed: then the store is as it was, and a new one leaves no file. */
int database_close(struct database *database);

/* Runs all the statements in a part of an .sql file, filled in with VALUES(...) or null. */
void database_run(struct database *database, const char *file, const char *part,
                  const char *const *values);
/* Prepares a part of queries.sql, filled in likewise. Null after a failure. */
sqlite3_stmt *database_prepare(struct database *database, const char *part,
                               const char *const *values);
/* True while there is a row. At the end the statement is reset, ready to run again. */
bool database_step(struct database *database, sqlite3_stmt *statement);
/* The first column of the statement's first row; missing if there is none. */
double database_number(struct database *database, sqlite3_stmt *statement);

/* A parameter of a statement. It can be made on any thread. */
struct sql_value {
    int type; /* SQLITE_NULL and the like */
    int length;
    union {
        sqlite3_int64 integer;
        double real;
        const char *text; /* it must last until the statement has run */
    };
};

static inline struct sql_value sql_integer(int64_t integer)
{
    return (struct sql_value){.type = SQLITE_INTEGER, .integer = integer};
}

/* A missing number is NULL in the store, and so is an empty text. */
static inline struct sql_value sql_number(double number)
{
    if (fabs(number) < 9e18 && number == (double)(int64_t)number)
        return sql_integer((int64_t)number);
    return (struct sql_value){.type = known(number) ? SQLITE_FLOAT : SQLITE_NULL, .real = number};
}

static inline struct sql_value sql_text(const char *text)
{
    return (struct sql_value){*text ? SQLITE_TEXT : SQLITE_NULL, (int)strlen(text),
                              .text = *text ? text : NULL};
}

/* The reverse: NULL gives missing, or "". */
double sql_column_number(sqlite3_stmt *statement, int column);
const char *sql_column_text(sqlite3_stmt *statement, int column);

/* Binds the statement's parameters in order, and returns it. `previous` is null, or the values that
 * were bound last: those that have not changed are then skipped. */
sqlite3_stmt *sql_bind(sqlite3_stmt *statement, const struct sql_value *values, size_t count,
                       const struct sql_value *previous);
#define BIND(statement, ...)                               \
    sql_bind(statement, (struct sql_value[]){__VA_ARGS__}, \
             COUNT_OF(((struct sql_value[]){__VA_ARGS__})), NULL)
/* Prepares a part of queries.sql, and binds its parameters. */
#define QUERY(database, part, ...) BIND(database_prepare(database, part, NULL), __VA_ARGS__)

#define QUERIES "ingest/store/queries.sql"

#endif
