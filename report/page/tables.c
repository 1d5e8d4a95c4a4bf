/* Tables on a page. */
#include "report/page/parts.h"

static bool is_blank_column(struct excerpt excerpt, size_t column)
{
    bool is_text = excerpt.table->columns.items[column].unit == UNIT_TEXT;
    for (size_t i = 0; column >= excerpt.first_column && i < excerpt.count; i++) {
        union cell cell = table_cell(excerpt.table, excerpt.rows[i], column);
        if (is_text ? *cell.text : known(cell.number))
            return false;
    }
    return true;
}

static const char *say_cell(struct page *page, const struct table *table, size_t row, size_t column)
{
    strbuf_cut(&page->scratch, 0);
    table_say(table, row, column, &page->data->context->zone, &page->scratch);
    return strbuf_text(&page->scratch);
}

static void put_cell(struct page *page, const struct table *table, size_t row, size_t column)
{
    struct strbuf value = {0};
    bool is_text = table->columns.items[column].unit == UNIT_TEXT;
    if (!is_text && known(table_cell(table, row, column).number))
        strbuf_add_number(&value, table_cell(table, row, column).number, 6);
    PUT(page, is_text ? "text_cell" : "number_cell", "text", say_cell(page, table, row, column),
        "value", strbuf_text(&value));
    strbuf_release(&value);
}

void put_rows(struct page *page, struct excerpt excerpt)
{
    const struct table *table = excerpt.table;
    bool *blank = xmalloc(table->columns.count, sizeof(*blank));
    for (size_t column = 0; column < table->columns.count; column++)
        blank[column] = is_blank_column(excerpt, column);
    put(page, "table");
    for (int rule = 0; rule < 2; rule++) {
        for (size_t column = 0; column < table->columns.count; column++) {
            const struct column *about = &table->columns.items[column];
            if (!blank[column])
                PUT(page, rule ? "rule" : "heading", "label", about->label, "name", about->name,
                    "kind", about->unit == UNIT_TEXT ? "text" : "number", "align",
                    about->unit == UNIT_TEXT ? "-" : ":");
        }
        put(page, rule ? "rule_end" : "heading_end");
    }
    for (size_t i = 0; i < excerpt.count; i++) {
        bool untrusted = table_has_column(table, "trusted") &&
                         table_number_at(table, excerpt.rows[i], "trusted") == 0;
        put(page, untrusted ? "untrusted_row" : "row");
        for (size_t column = 0; column < table->columns.count; column++)
            if (!blank[column])
                put_cell(page, table, excerpt.rows[i], column);
        put(page, "row_end");
    }
    put(page, "table_end");
    free(blank);
}

void put_row_as_list(struct page *page, struct excerpt excerpt)
{
    put(page, "list");
    for (size_t column = 0; column < excerpt.table->columns.count; column++)
        if (!is_blank_column(excerpt, column))
            PUT(page, "list_item", "label", excerpt.table->columns.items[column].label, "text",
                say_cell(page, excerpt.table, excerpt.rows[0], column));
    put(page, "list_end");
}

void put_top_rows(struct page *page, const struct report_entry *entry, struct excerpt excerpt,
                  size_t most)
{
    const struct table *table = excerpt.table;
    size_t all = excerpt.count;
    const char *order_name = all > most ? entry->analysis->order : NULL;
    double *keys = xcalloc(all, sizeof(*keys));
    bool ranked = false;
    for (size_t i = 0; order_name && i < all; i++) {
        keys[i] = -table_number_at(table, excerpt.rows[i], order_name);
        ranked |= known(keys[i]);
    }
    uint32_t *order = order_by(keys, all);
    for (size_t i = 0; i < all; i++)
        order[i] = excerpt.rows[order[i]];
    excerpt.rows = order;
    excerpt.count = all < most ? all : most;
    put_rows(page, excerpt);
    PUT(page,
        ranked       ? "table_ranked"
        : all > most ? "table_cut"
                     : "table_whole",
        "name", entry->name, "shown", say_count((double)most).text, "rows",
        say_count((double)all).text, "column",
        ranked ? table_column(table, order_name)->label : "");
    free(order);
    free(keys);
}
