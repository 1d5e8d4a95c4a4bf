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

/* A longer text is a sentence, which needs a wide column. */
static void put_cell(struct page *page, const struct table *table, size_t row, size_t column)
{
    enum { LONGEST_NAME = 28 };
    const char *text = say_cell(page, table, row, column);
    PUT(page,
        table->columns.items[column].unit != UNIT_TEXT ? "number_cell"
        : strlen(text) > LONGEST_NAME                  ? "prose_cell"
                                                       : "text_cell",
        "text", text);
}

/* The rows that a page holds: those that show at first, and then those that some order brings up.
 */
struct page_rows {
    index_array all;
    uint32_t *numbers; /* for each of the table's rows, 1 + its place in `all`; or 0 */
    bool *allowed;     /* whether it is in the excerpt */
};

static uint32_t number_row(struct page_rows *rows, uint32_t row)
{
    if (!rows->numbers[row]) {
        PUSH(rows->all, row);
        rows->numbers[row] = (uint32_t)rows->all.count;
    }
    return rows->numbers[row] - 1;
}

/* A comma list of the rows that come first in the order of a column. */
static const char *first_rows(struct page *page, struct excerpt excerpt, const char *column,
                              bool falling, struct page_rows *rows)
{
    struct strbuf list = {0};
    uint32_t *order = table_order(excerpt.table, column, falling);
    for (size_t i = 0, count = 0; count < excerpt.shown; i++)
        if (rows->allowed[order[i]])
            strbuf_addf(&list, "%s%u", count++ ? "," : "", number_row(rows, order[i]));
    free(order);
    return strbuf_move(&list, &page->texts).at;
}

static void put_headings(struct page *page, struct excerpt excerpt, const bool *blank,
                         struct page_rows *rows)
{
    const struct table *table = excerpt.table;
    bool sorts = page->embedded && excerpt.count > 1;
    for (int rule = 0; rule < 2; rule++) {
        for (size_t column = 0; column < table->columns.count; column++) {
            const struct column *about = &table->columns.items[column];
            if (blank[column])
                continue;
            const char *rising =
                sorts && !rule ? first_rows(page, excerpt, about->name, false, rows) : "";
            const char *falling =
                sorts && !rule ? first_rows(page, excerpt, about->name, true, rows) : "";
            PUT(page,
                rule    ? "rule"
                : sorts ? "sorting_heading"
                        : "heading",
                "label", about->label, "name", about->name, "kind",
                about->unit == UNIT_TEXT ? "text" : "number", "align",
                about->unit == UNIT_TEXT ? "-" : ":", "rising", rising, "falling", falling);
        }
        put(page, rule ? "rule_end" : "heading_end");
    }
}

void put_rows(struct page *page, struct excerpt excerpt)
{
    const struct table *table = excerpt.table;
    bool *blank = xmalloc(table->columns.count, sizeof(*blank));
    struct page_rows rows = {.numbers = xcalloc(table_rows(table), sizeof(uint32_t)),
                             .allowed = xcalloc(table_rows(table), sizeof(bool))};
    excerpt.shown = excerpt.shown && excerpt.shown < excerpt.count ? excerpt.shown : excerpt.count;
    for (size_t column = 0; column < table->columns.count; column++)
        blank[column] = is_blank_column(excerpt, column) ||
                        (excerpt.main_only && !table_column_is_main(table, column));
    for (size_t i = 0; i < excerpt.count; i++) {
        rows.allowed[excerpt.rows[i]] = true;
        if (i < excerpt.shown)
            number_row(&rows, excerpt.rows[i]);
    }
    put(page, "table");
    put_headings(page, excerpt, blank, &rows);
    for (size_t i = 0; i < rows.all.count; i++) {
        uint32_t row = rows.all.items[i];
        if (i == excerpt.shown)
            put(page, "spare_rows");
        put(page, table_has_column(table, "trusted") && table_number_at(table, row, "trusted") == 0
                      ? "untrusted_row"
                      : "row");
        for (size_t column = 0; column < table->columns.count; column++)
            if (!blank[column])
                put_cell(page, table, row, column);
        put(page, "row_end");
    }
    put(page, rows.all.count > excerpt.shown ? "spare_rows_end" : "table_end");
    free(rows.all.items);
    free(rows.numbers);
    free(rows.allowed);
    free(blank);
}

void put_first_rows(struct page *page, const struct report_entry *entry, size_t most)
{
    struct excerpt all = whole_table(&entry->table);
    all.main_only = true;
    put_top_rows(page, entry, all, most);
    free(all.rows);
}

struct excerpt whole_table(const struct table *table)
{
    struct excerpt all = {table, xmalloc(table_rows(table), sizeof(uint32_t)),
                          .count = table_rows(table)};
    for (uint32_t row = 0; row < all.count; row++)
        all.rows[row] = row;
    return all;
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
    excerpt.shown = most;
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
