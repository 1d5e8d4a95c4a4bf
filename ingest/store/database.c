#include "ingest/store/database.h"

#include "base/text/template.h"
#include "base/util/stats.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* "QWAT", and the version of schema.sql. */
enum { APPLICATION_ID = 0x51574154, SCHEMA_VERSION = 1 };

void database_fail(struct database *database)
{
    if (database->failed)
        return;
    int code = sqlite3_errcode(database->sqlite);
    database->failed = true;
    if (code == SQLITE_BUSY)
        error_set(database->error, false,
                  "%s: another program has held the store for over %g s; try again when it is "
                  "done, or raise store.patience_s",
                  database->path, database->patience_s);
    else if (code == SQLITE_READONLY && database->writing)
        error_set(database->error, false, "%s: no permission to write to the store or its folder",
                  database->path);
    else if (code == SQLITE_READONLY)
        error_set(database->error, false,
                  "%s: an ingest was cut short, and undoing it needs permission to write; run any "
                  "command on the store as its owner",
                  database->path);
    else if (code == SQLITE_NOTADB)
        error_set(database->error, false, "%s: not a qwatt store, so it was left alone",
                  database->path);
    else
        error_set(database->error, false, "%s: %s%s", database->path,
                  sqlite3_errmsg(database->sqlite),
                  database->writing ? "; the store is as it was" : "");
}

static void run_script(struct database *database, struct span script)
{
    char *terminated = xformat("%.*s", (int)script.length, script.at);
    if (!database->failed && sqlite3_exec(database->sqlite, terminated, NULL, NULL, NULL))
        database_fail(database);
    free(terminated);
}

sqlite3_stmt *database_prepare(struct database *database, const char *file, const char *part,
                               const char *const *values)
{
    struct strbuf sql = {0};
    sqlite3_stmt *statement = NULL;
    template_put(&sql, &(struct template){file, NULL}, part, values);
    if (!database->failed &&
        sqlite3_prepare_v2(database->sqlite, strbuf_text(&sql), -1, &statement, NULL))
        database_fail(database);
    strbuf_release(&sql);
    return statement;
}

bool database_step(struct database *database, sqlite3_stmt *statement)
{
    if (database->failed)
        return false;
    int outcome = sqlite3_step(statement);
    if (outcome == SQLITE_ROW)
        return true;
    if (outcome != SQLITE_DONE)
        database_fail(database);
    sqlite3_reset(statement);
    return false;
}

static void check_identity(struct database *database)
{
    sqlite3_stmt *identity = database_prepare(database, QUERIES, "identity", NULL);
    bool answered = database_step(database, identity);
    int id = answered ? sqlite3_column_int(identity, 0) : 0;
    int version = answered ? sqlite3_column_int(identity, 1) : 0;
    bool blank = answered && !id && !version && !sqlite3_column_int(identity, 2);
    sqlite3_finalize(identity);
    if (!answered || (id == APPLICATION_ID && version == SCHEMA_VERSION))
        return;
    if (blank && database->writing) {
        run_script(database, span_of(asset_text("ingest/store/schema.sql")));
        return;
    }
    database->failed = true;
    if (id == APPLICATION_ID && version > SCHEMA_VERSION)
        error_set(database->error, false,
                  "%s: a store of version %d, from a newer qwatt; this one "
                  "reads version %d",
                  database->path, version, SCHEMA_VERSION);
    else
        error_set(database->error, false,
                  "%s: an SQLite file, but not a qwatt store, so it was "
                  "left alone",
                  database->path);
}

/* A reader also opens it for writing where it may, so as to roll back an ingest that was killed. */
void database_open(struct database *database, const char *path, bool writing, double patience_s,
                   struct error *error)
{
    *database = (struct database){
        .path = path, .writing = writing, .patience_s = patience_s, .error = error};
    database->is_new = writing && access(path, F_OK);
    /* SQLite gives ":memory:" and "file:" meanings of their own. */
    char *plain = xformat("%s%s", path[0] == '/' ? "" : "./", path);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (writing ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(plain, &database->sqlite, flags, NULL))
        database_fail(database);
    else
        sqlite3_busy_timeout(database->sqlite, (int)(patience_s * 1000));
    free(plain);
    run_script(database, asset_part(QUERIES, writing ? "begin_writing" : "begin_reading"));
    check_identity(database);
}

int database_close(struct database *database)
{
    run_script(database, asset_part(QUERIES, "commit"));
    sqlite3_close(database->sqlite);
    struct stat about;
    if (database->failed && database->is_new && !stat(database->path, &about) && !about.st_size)
        unlink(database->path);
    return database->failed ? -1 : 0;
}

void bind_number(sqlite3_stmt *statement, int parameter, double value)
{
    if (!known(value))
        sqlite3_bind_null(statement, parameter);
    else if (fabs(value) < 9e18 && value == (double)(sqlite3_int64)value)
        sqlite3_bind_int64(statement, parameter, (sqlite3_int64)value);
    else
        sqlite3_bind_double(statement, parameter, value);
}

void bind_text(sqlite3_stmt *statement, int parameter, const char *text)
{
    sqlite3_bind_text(statement, parameter, *text ? text : NULL, -1, SQLITE_STATIC);
}

double column_number(sqlite3_stmt *statement, int column)
{
    sqlite3_value *value = sqlite3_column_value(statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? MISSING : sqlite3_value_double(value);
}
