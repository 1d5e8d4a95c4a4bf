#include "ingest/store/site.h"

#include "base/text/template.h"
#include "base/util/stats.h"
#include "ingest/merge/site_merge.h"

/* One of the `site` statements. For the samples it is narrowed to those from `span.from` to
 * `span.to`, both included, and those with no time. */
static sqlite3_stmt *prepare(struct database *database, const struct site_table *table,
                             const char *part, struct window span)
{
    struct strbuf columns = {0}, marks = {0}, where = {0};
    for (const struct site_member *member = table->members; member->name; member++) {
        strbuf_addf(&columns, "%s\"%s\"", columns.length ? ", " : "", member->name);
        strbuf_join(&marks, ", ", "?");
    }
    if (table == &site_tables[SITE_GPU_SAMPLES])
        template_put(&where, &(struct template){QUERIES, NULL}, "within_span", NULL);
    sqlite3_stmt *statement =
        database_prepare(database, QUERIES, part,
                         VALUES("table", table->name, "columns", columns.data, "marks", marks.data,
                                "where", strbuf_text(&where)));
    if (statement && where.length) {
        bind_number(statement, 1, or_else(span.from, -1e18));
        bind_number(statement, 2, or_else(span.to, 1e18));
    }
    strbuf_release(&columns);
    strbuf_release(&marks);
    strbuf_release(&where);
    return statement;
}

static void read_row(sqlite3_stmt *statement, const struct site_table *table, struct site *site,
                     void *row)
{
    memset(row, 0, table->row_size);
    for (int i = 0; table->members[i].name; i++) {
        const struct site_member *member = &table->members[i];
        if (member->type != MEMBER_TEXT && member->type != MEMBER_GPU_KINDS) {
            member_set_number(member, row, column_number(statement, i));
            continue;
        }
        const char *text = (const char *)sqlite3_column_text(statement, i);
        struct site_node node;
        if (member->type == MEMBER_TEXT) {
            member_set_text(member, row, site_text(site, span_of(text ? text : "")));
        } else if (text) {
            node_set_gres(site, &node, span_of(text));
            memcpy((char *)row + member->offset, node.gpu_kinds, sizeof(node.gpu_kinds));
        }
    }
}

static void load_table(struct database *database, const struct site_table *table, struct site *site,
                       struct window span)
{
    struct site_rows rows = site_rows_get(site, table);
    sqlite3_stmt *select = prepare(database, table, "select_site", span);
    while (database_step(database, select)) {
        if (rows.count == rows.capacity)
            rows.items = array_reserve(rows.items, &rows.capacity, rows.count + 1, table->row_size);
        read_row(select, table, site, rows.items + rows.count++ * table->row_size);
    }
    sqlite3_finalize(select);
    site_rows_set(site, table, rows);
}

void store_load_site(struct database *database, struct site *site, struct window period)
{
    for (size_t i = 0; i < SITE_TABLE_COUNT; i++)
        load_table(database, &site_tables[i], site, period);
}

static void insert_table(struct database *database, const struct site_table *table,
                         struct site_rows rows)
{
    sqlite3_stmt *insert = prepare(database, table, "insert_site", (struct window){0});
    struct strbuf gres = {0};
    for (size_t at = 0; at < rows.count && !database->failed; at++) {
        const void *row = rows.items + at * table->row_size;
        for (int i = 0; table->members[i].name; i++) {
            const struct site_member *member = &table->members[i];
            if (member->type == MEMBER_TEXT) {
                bind_text(insert, i + 1, member_text(member, row));
            } else if (member->type == MEMBER_GPU_KINDS) {
                strbuf_cut(&gres, 0);
                node_add_gres(&gres, row);
                bind_text(insert, i + 1, strbuf_text(&gres));
            } else {
                bind_number(insert, i + 1, member_number(member, row));
            }
        }
        database_step(database, insert);
    }
    sqlite3_finalize(insert);
    strbuf_release(&gres);
}

/* The rows that could be repeats are taken out, and go back in with the new ones. */
void store_add_site(struct database *database, struct site *site)
{
    struct window span = {MISSING, MISSING};
    for (size_t i = 0; i < site->gpu_samples.count; i++) {
        span.from = lesser(span.from, site->gpu_samples.items[i].time);
        span.to = greater(span.to, site->gpu_samples.items[i].time);
    }
    for (const struct site_table *table = site_tables; table < site_tables + SITE_TABLE_COUNT;
         table++) {
        if (!site_rows_get(site, table).count)
            continue;
        load_table(database, table, site, span);
        sqlite3_stmt *deletion = prepare(database, table, "delete_site", span);
        database_step(database, deletion);
        sqlite3_finalize(deletion);
        site_drop_repeats(site, table);
        insert_table(database, table, site_rows_get(site, table));
    }
}
