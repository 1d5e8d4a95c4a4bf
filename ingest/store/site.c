#include "ingest/store/site.h"

#include "base/util/stats.h"
#include "ingest/merge/site_merge.h"
#include "ingest/store/schema.h"

/* Prepares the query `for_all` on a table; but on samples, which are many, `for_samples`,
 * which covers `period` with both its ends, and samples with no time. */
static sqlite3_stmt *prepare(struct database *database, const struct site_table *table,
                             const char *for_all, const char *for_samples, struct window period)
{
    if (!table->time_offset)
        return schema_prepare(database, schema_of_site_table(table), for_all);
    return BIND(schema_prepare(database, schema_of_site_table(table), for_samples),
                sql_number(or_else(period.from, -1e18)), sql_number(or_else(period.to, 1e18)));
}

static void read_row(sqlite3_stmt *statement, const struct site_table *table, struct site *site,
                     void *row)
{
    memset(row, 0, table->row_size);
    for (int i = 0; table->members[i].name; i++) {
        const struct site_member *member = &table->members[i];
        if (member->type == MEMBER_TEXT)
            member_set_text(member, row, site_text(site, span_of(sql_column_text(statement, i))));
        else if (member->type == MEMBER_GPU_KINDS)
            gpu_kinds_parse(((struct site_node *)row)->gpu_kinds,
                            span_of(sql_column_text(statement, i)), site);
        else
            member_set_number(member, row, sql_column_number(statement, i));
    }
    /* A store that lacks this column holds no FUTURE nodes. */
    if (table == &site_tables[SITE_NODES]) {
        struct site_node *node = row;
        node->exists = or_else(node->exists, 1);
    }
}

static void load_table(struct database *database, const struct site_table *table, struct site *site,
                       struct window period)
{
    /* An older store may not have the table. */
    if (!(database_number(database, QUERY(database, "columns", sql_text(table->name))) > 0))
        return;
    struct site_rows rows = site_rows_get(site, table);
    sqlite3_stmt *select = prepare(database, table, "select_all", "select_samples", period);
    while (database_step(database, select)) {
        if (rows.count == rows.capacity)
            rows.items = array_reserve(rows.items, &rows.capacity, rows.count + 1, table->row_size);
        read_row(select, table, site, rows.items + rows.count++ * table->row_size);
    }
    site_rows_set(site, table, rows);
}

void store_load_site(struct database *database, struct site *site, struct window period,
                     bool with_power)
{
    for (size_t i = 0; i < SITE_TABLE_COUNT; i++)
        if (with_power || i != SITE_POWER_SAMPLES)
            load_table(database, &site_tables[i], site, period);
}

static void insert_table(struct database *database, const struct site_table *table,
                         struct site_rows rows)
{
    struct store_table stored = schema_of_site_table(table);
    sqlite3_stmt *insert = schema_prepare(database, stored, "insert");
    struct sql_value values[MOST_STORE_COLUMNS];
    struct strbuf gres = {0};
    for (size_t at = 0; at < rows.count && !database->failed; at++) {
        const void *row = rows.items + at * table->row_size;
        for (size_t i = 0; i < stored.count; i++) {
            const struct site_member *member = &table->members[i];
            if (member->type == MEMBER_TEXT)
                values[i] = sql_text(member_text(member, row));
            else if (member->type == MEMBER_GPU_KINDS)
                values[i] =
                    sql_text(gpu_kinds_format(((const struct site_node *)row)->gpu_kinds, &gres));
            else
                values[i] = sql_number(member_number(member, row));
        }
        database_step(database, sql_bind(insert, values, stored.count, NULL));
    }
    strbuf_release(&gres);
}

/* Stored rows that the new ones could repeat are loaded and deleted, and then inserted again with
 * the new ones, once each. */
void store_add_site(struct database *database, struct site *site)
{
    for (const struct site_table *table = site_tables; table < site_tables + SITE_TABLE_COUNT;
         table++) {
        struct site_rows rows = site_rows_get(site, table);
        struct window period = {MISSING, MISSING};
        if (!rows.count)
            continue;
        for (size_t i = 0; table->time_offset && i < rows.count; i++) {
            period.from = lesser(period.from, sample_time(table, rows, i));
            period.to = greater(period.to, sample_time(table, rows, i));
        }
        load_table(database, table, site, period);
        database_step(database, prepare(database, table, "delete_all", "delete_samples", period));
        site_drop_repeats(site, table);
        insert_table(database, table, site_rows_get(site, table));
    }
}
