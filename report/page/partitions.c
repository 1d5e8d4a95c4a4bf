/* A section for each partition: its rows of the tables keyed by partition, and its charts. */
#include "report/page/parts.h"

/* The busiest partitions get every table; the others only a line from each main table. */
enum { FULL_SECTIONS = 16, MOST_SECTIONS = 200, MOST_ROWS = 8 };

static bool is_keyed_by_partition(const struct report_entry *entry)
{
    return !entry->failure && !entry->extra_grouping && entry->table.key_count &&
           !strcmp(entry->table.columns.items[0].name, "partition") &&
           !(entry->analysis->flags & ANALYSIS_PER_JOB) && entry->analysis->section != SECTION_LOG;
}

static void put_partition_rows(struct page *page, const struct report_entry *entry,
                               const char *name, bool full)
{
    const struct table *table = &entry->table;
    size_t end = entry->first_chart + entry->chart_count, charts = 0;
    ARRAY(uint32_t) rows = {0};
    bool one_line = table->key_count == 1 && !(entry->analysis->flags & ANALYSIS_DETAIL);
    if (is_keyed_by_partition(entry) && (full || one_line))
        for (uint32_t row = 0; row < table_rows(table); row++)
            if (!strcmp(table_cell(table, row, 0).text, name))
                PUSH(rows, row);
    rows.count = full || rows.count == 1 ? rows.count : 0;
    for (size_t i = entry->first_chart; i < end; i++)
        charts += chart_belongs(page, i, name);
    if (rows.count || charts)
        PUT(page, "partition_table", "title", entry->title, "name", entry->name);
    for (size_t i = entry->first_chart; i < end; i++)
        if (chart_belongs(page, i, name))
            put_chart(page, i);
    struct excerpt excerpt = {table, rows.items, rows.count, .first_column = 1};
    if (rows.count == 1)
        put_row_as_list(page, excerpt);
    else if (rows.count > MOST_ROWS)
        put_top_rows(page, entry, excerpt, MOST_ROWS);
    else if (rows.count)
        put_rows(page, excerpt);
    free(rows.items);
}

void put_partitions(struct page *page)
{
    size_t count = page->partition_count;
    put(page, "partitions");
    for (size_t n = 0; n < count && n < MOST_SECTIONS; n++) {
        const struct group *group = nth_partition(page, n);
        if (n == FULL_SECTIONS)
            PUT(page, "smaller_partitions", "count",
                say_counted((double)(count - n), "smaller partition").text);
        PUT(page, "partition", "title", group->labels[0], "jobs",
            say_counted((double)group->selection.count, "job").text);
        EACH (entry, page->report->entries)
            put_partition_rows(page, entry, group->labels[0], n < FULL_SECTIONS);
        put(page, "detail_end");
    }
    if (count > MOST_SECTIONS)
        PUT(page, "partitions_cut", "count", say_count((double)(count - MOST_SECTIONS)).text);
    if (count > FULL_SECTIONS)
        put(page, "detail_end");
    put(page, "section_end");
}
