#include "ingest/store/database.h"

#include "base/text/template.h"

/* Records SQLite's last error as the failure. */
static void record_failure(struct database *database)
{
    if (database->failed)
        return;
    int code = sqlite3_errcode(database->sqlite);
    database->failed = true;
    if (code == SQLITE_BUSY)
        error_set(database->error, false, STORE_IS_BUSY, database->path, database->timeout_s);
    else if (code == SQLITE_READONLY && database->writing)
        error_set(database->error, false, "%s: " STORE_IS_READ_ONLY, database->path);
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

void database_run(struct database *database, const char *file, const char *part,
                  const char *const *values)
{
    struct strbuf sql = {0};
    template_fill(&sql, asset_part(file, part), NULL, values);
    if (!database->failed && sqlite3_exec(database->sqlite, sql.data, NULL, NULL, NULL))
        record_failure(database);
    strbuf_release(&sql);
}

sqlite3_stmt *database_prepare(struct database *database, const char *part,
                               const char *const *values)
{
    struct strbuf sql = {0};
    sqlite3_stmt *statement = NULL;
    template_fill(&sql, asset_part(QUERIES, part), NULL, values);
    if (!database->failed && sqlite3_prepare_v2(database->sqlite, sql.data, -1, &statement, NULL))
        record_failure(database);
    PUSH(database->statements, statement);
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
        record_failure(database);
    sqlite3_reset(statement);
    return false;
}

double database_number(struct database *database, sqlite3_stmt *statement)
{
    double number = database_step(database, statement) ? sql_column_number(statement, 0) : MISSING;
    sqlite3_reset(statement);
    return number;
}

static void check_identity(struct database *database)
{
    sqlite3_stmt *identity = database_prepare(database, "identity", NULL);
    if (!database_step(database, identity))
        return;
    int id = sqlite3_column_int(identity, 0), version = sqlite3_column_int(identity, 1);
    bool ours = id == STORE_APPLICATION_ID && version > 0;
    bool empty = !id && !version && !sqlite3_column_int(identity, 2);
    sqlite3_reset(identity);
    database->version = version;
    if (ours && version > STORE_VERSION)
        database->failed =
            fail(database->error,
                 "%s: a store of version %d, from a newer qwatt; this one reads up to version %d",
                 database->path, version, STORE_VERSION);
    else if (!ours && !(empty && database->writing))
        database->failed =
            fail(database->error, "%s: an SQLite file, but not a qwatt store, so it was left alone",
                 database->path);
}

/* A reader also opens the file for writing if it may, so that SQLite can roll back an ingest that
 * was killed. It changes nothing else. */
void database_open(struct database *database, const char *path, bool writing, double timeout_s,
                   struct error *error)
{
    *database =
        (struct database){.path = path, .writing = writing, .timeout_s = timeout_s, .error = error};
    if (writing && new_store_begin(&database->draft, path, timeout_s, error)) {
        database->failed = true;
        return;
    }
    path = database->draft.path ? database->draft.path : path;
    /* SQLite gives ":memory:" and "file:" meanings of their own. */
    char *plain = xformat("%s%s", path[0] == '/' ? "" : "./", path);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (writing ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(plain, &database->sqlite, flags, NULL))
        record_failure(database);
    else
        sqlite3_busy_timeout(database->sqlite, (int)(or_else(timeout_s, 0) * 1000));
    free(plain);
    database_run(database, QUERIES, writing ? "begin_writing" : "begin_reading", NULL);
    check_identity(database);
}

int database_close(struct database *database)
{
    EACH (statement, database->statements)
        sqlite3_finalize(*statement);
    free(database->statements.items);
    database_run(database, QUERIES, "commit", NULL);
    sqlite3_close(database->sqlite);
    if (new_store_end(&database->draft, database->failed ? NULL : database->path, database->error))
        database->failed = true;
    return database->failed ? -1 : 0;
}

sqlite3_stmt *sql_bind(sqlite3_stmt *statement, const struct sql_value *values, size_t count,
                       const struct sql_value *previous)
{
    for (int i = 0; statement && i < (int)count; i++) {
        const struct sql_value *value = &values[i];
        if (previous && value->type == previous[i].type && value->integer == previous[i].integer)
            continue;
        if (value->type == SQLITE_INTEGER)
            sqlite3_bind_int64(statement, i + 1, value->integer);
        else if (value->type == SQLITE_TEXT)
            sqlite3_bind_text(statement, i + 1, value->text, value->length, SQLITE_STATIC);
        else if (value->type == SQLITE_FLOAT)
            sqlite3_bind_double(statement, i + 1, value->real);
        else
            sqlite3_bind_null(statement, i + 1);
    }
    return statement;
}

double sql_column_number(sqlite3_stmt *statement, int column)
{
    sqlite3_value *value = sqlite3_column_value(statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? MISSING : sqlite3_value_double(value);
}

const char *sql_column_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? text : "";
}
