#include "ingest/store/schema.h"

#include "base/data/job.h"
#include "base/text/template.h"
#include "ingest/store/rules.h"

#define SCHEMA "ingest/store/schema.sql"
#define QUOTED(word) #word
#define TEXT_OF(macro) QUOTED(macro)

static void add_column(struct store_table *table, const char *name, bool is_text)
{
    table->columns[table->count++] = (struct store_column){name, is_text};
}

struct store_table schema_of_records(uint64_t fields, bool with_key)
{
    /* In the store, `inexact` is called rough, and `inherited` borrowed. */
    static const char *const merge_columns[] = {"rough", "borrowed", "borrowed_2", "steps"};
    struct store_table table = {
        "records", with_key ? 2 : 0, {{"key", false}, {"last_time", false}}};
    for (int field = 0; field < FIELD_COUNT; field++)
        if (fields & FIELD_BIT(field))
            add_column(&table, job_fields[field].name, job_fields[field].type > TYPE_FLOAT);
    for (size_t i = 0; fields & HAS(STEPS) && i < COUNT_OF(merge_columns); i++)
        add_column(&table, merge_columns[i], !strcmp(merge_columns[i], "steps"));
    return table;
}

struct store_table schema_of_site_table(const struct site_table *table)
{
    struct store_table stored = {.name = table->name};
    for (const struct site_member *member = table->members; member->name; member++)
        add_column(&stored, member->name, member->type >= MEMBER_TEXT);
    return stored;
}

/* The columns that the file's table has, as a comma list to free, and how many they are. */
static char *columns_in_file(struct database *database, const char *table, size_t *count)
{
    sqlite3_stmt *query = QUERY(database, "columns", sql_text(table));
    bool found = database_step(database, query);
    char *names = xstrdup(found ? sql_column_text(query, 1) : "");
    *count = found ? (size_t)sqlite3_column_int(query, 0) : 0;
    sqlite3_reset(query);
    return names;
}

sqlite3_stmt *schema_prepare(struct database *database, struct store_table table, const char *part)
{
    struct strbuf columns = {0}, marks = {0};
    size_t count;
    char *present = columns_in_file(database, table.name, &count);
    for (size_t i = 0; i < table.count; i++) {
        const char *name = table.columns[i].name;
        strbuf_adds(&columns, i ? ", " : "");
        if (list_has(present, ',', span_of(name)))
            strbuf_addf(&columns, "\"%s\"", name);
        else
            strbuf_adds(&columns, "NULL");
        strbuf_join(&marks, ", ", "?");
    }
    sqlite3_stmt *statement = database_prepare(
        database, part, VALUES("table", table.name, "columns", columns.data, "marks", marks.data));
    strbuf_release(&columns);
    strbuf_release(&marks);
    free(present);
    return statement;
}

/* Creates the table, or adds the columns that it lacks. Returns whether it changed anything. */
static bool migrate_table(struct database *database, struct store_table table)
{
    size_t before;
    char *present = columns_in_file(database, table.name, &before);
    size_t count = before;
    for (const struct store_column *it = table.columns; it < table.columns + table.count; it++)
        if (!list_has(present, ',', span_of(it->name)))
            database_run(database, SCHEMA, count++ ? "add_column" : "add_table",
                         VALUES("table", table.name, "column", it->name, "type",
                                it->is_text ? "TEXT" : "NUMERIC"));
    free(present);
    if (count > table.count && !database->failed)
        database->failed = fail(database->error,
                                "%s: its table '%s' has columns that this qwatt does not know, as "
                                "if from a newer one, so it was left alone",
                                database->path, table.name);
    return count > before;
}

static void replace_options_by_rules(struct database *database)
{
    struct site site = {0};
    struct provenance unheard = {0};
    if (database->version)
        store_load_rules(database, &site);
    database_run(database, SCHEMA, "add_rules", NULL);
    store_add_rules(database, &site, MISSING, &unheard);
    provenance_release(&unheard);
    site_release(&site);
}

void schema_migrate(struct database *database)
{
    if (!database->version)
        database_run(database, SCHEMA, "create", NULL);
    bool changed = migrate_table(database, schema_of_records(EVERY_FIELD, true));
    for (size_t i = 0; i < SITE_TABLE_COUNT; i++)
        changed |= migrate_table(database, schema_of_site_table(&site_tables[i]));
    if (database->version < FIRST_VERSION_WITH_RULES)
        replace_options_by_rules(database);
    if (changed || database->version < STORE_VERSION)
        database_run(
            database, SCHEMA, "finish",
            VALUES("id", TEXT_OF(STORE_APPLICATION_ID), "version", TEXT_OF(STORE_VERSION)));
}
