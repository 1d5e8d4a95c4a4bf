/* The store's tables, and migration from older versions. The columns of `records` come from
 * fields.def and those of the site's tables from site_tables.c; schema.sql has the rest. A reader
 * takes a column that the file lacks as NULL, and a writer adds it, so a new field needs no
 * migration of its own. */
#ifndef INGEST_STORE_SCHEMA_H
#define INGEST_STORE_SCHEMA_H

#include "ingest/merge/site_tables.h"
#include "ingest/store/database.h"

/* Room for 63 fields, and the columns of `records` that are not fields. */
enum { MOST_STORE_COLUMNS = 72 };

/* A table, or some of its columns, as this program knows it. */
struct store_table {
    const char *name;
    size_t count;
    struct store_column {
        const char *name;
        bool is_text;
    } columns[MOST_STORE_COLUMNS];
};

/* The columns of `records`: `key` and `last_time` if `with_key`; then `fields`, by number; then, if
 * HAS(STEPS) is among them, the merge's three sets of bits and the steps. */
struct store_table schema_of_records(uint64_t fields, bool with_key);
struct store_table schema_of_site_table(const struct site_table *table);

/* Prepares a part of queries.sql, filling in {{table}}, its {{columns}}, and as many {{marks}}. */
sqlite3_stmt *schema_prepare(struct database *database, struct store_table table, const char *part);
/* Brings a new or older store up to date, within the writer's transaction. Fails if the store has
 * columns that this program does not know, as writing would lose their values. */
void schema_migrate(struct database *database);

#endif
