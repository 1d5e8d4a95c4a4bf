/* The overview on a page, and its figures for each of the busiest partitions. */
#include "report/page/parts.h"

enum { MOST_PARTITIONS = 12 };

void put_figures(struct page *page, bool leading)
{
    size_t count = 0;
    EACH (figure, page->overview.figures) {
        if (figure->leading != leading)
            continue;
        if (!count++)
            put(page, "figures");
        PUT(page, "figure", "label", figure->label, "value", figure->text, "name",
            figure->analysis->name, "remark", figure->remark);
    }
    if (count)
        put(page, "figures_end");
}

static double partition_value(const struct table *table, const char *partition, const char *column)
{
    for (size_t row = 0; row < table_rows(table); row++)
        if (!strcmp(table_text_at(table, row, "partition"), partition))
            return figure_at(table, row, column);
    return MISSING;
}

void put_partition_summary(struct page *page)
{
    ARRAY(const struct table *) sources = {0}; /* of the columns after the first two */
    struct table summary = {0};
    TABLE_COLUMNS(&summary, {"partition", "Partition", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT});
    EACH (figure, page->overview.figures) {
        const struct report_entry *entry = report_entry_named(page->report, figure->analysis->name);
        if (!figure->by_partition || entry->failure)
            continue;
        enum unit unit = table_column(&entry->table, figure->column)->unit;
        if (unit == UNIT_KWH && table_has_column(&entry->table, "energy_low_kwh"))
            TABLE_COLUMNS(&summary, {"energy_low_kwh", "Energy of jobs, from", UNIT_KWH},
                          {"energy_high_kwh", "to", UNIT_KWH});
        else
            TABLE_COLUMNS(&summary, {figure->column, figure->label, unit});
        while (sources.count + 2 < summary.columns.count)
            PUSH(sources, &entry->table);
    }
    for (size_t n = 0; n < page->partition_count && n < MOST_PARTITIONS; n++) {
        const struct group *group = nth_partition(page, n);
        table_text(&summary, group->labels[0]);
        TABLE_NUMBERS(&summary, (double)group->selection.count);
        for (size_t i = 0; i < sources.count; i++)
            TABLE_NUMBERS(&summary, partition_value(sources.items[i], group->labels[0],
                                                    summary.columns.items[i + 2].name));
    }
    struct excerpt all = whole_table(&summary);
    put_rows(page, all);
    if (all.count < page->partition_count)
        PUT(page, "summary_cut", "shown", say_count((double)all.count).text, "count",
            say_count((double)page->partition_count).text);
    free(all.rows);
    free((void *)sources.items);
    table_release(&summary);
}
