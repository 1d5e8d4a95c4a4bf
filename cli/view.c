#include "cli/view.h"

#include "cli/console.h"

static void copy_cell(struct table *to, const struct table *from, size_t row, size_t column)
{
    union cell cell = table_cell(from, row, column);
    if (from->columns.items[column].unit != UNIT_TEXT)
        TABLE_NUMBERS(to, cell.number);
    else
        table_text(to, *cell.text || column >= from->key_count ? cell.text : "(all)");
}

void view_print(const struct run *run, const struct table *table, const struct view *view,
                size_t first_key, const bool *shown)
{
    struct table part = {.key_count = table->key_count - first_key};
    index_array columns = {0};
    for (uint32_t i = (uint32_t)first_key; i < table->key_count; i++) {
        PUSH(columns, i);
        table_columns(&part, &table->columns.items[i], 1);
    }
    for (struct span rest = span_of(view->columns); rest.length;) {
        struct span label = span_take(&rest, ','), name = span_take(&label, ':');
        uint32_t at =
            (uint32_t)table_column_index(table, arena_text(&part.texts, name.at, name.length));
        struct column column = table->columns.items[at];
        column.label =
            label.length ? arena_text(&part.texts, label.at, label.length) : column.label;
        PUSH(columns, at);
        table_columns(&part, &column, 1);
    }
    for (size_t row = 0; row < table_rows(table); row++)
        for (size_t i = 0; (!shown || shown[row]) && i < columns.count; i++)
            copy_cell(&part, table, row, columns.items[i]);
    if (table_rows(&part)) {
        if (view->title)
            printf(run->format == FORMAT_LATEX ? "%% %s\n" : "%s\n\n", view->title);
        if (run->format == FORMAT_TEXT)
            table_write_text(&part, console_width(), &run->context.zone, stdout, NULL);
        else
            table_write(&part, run->format, &run->context.zone, stdout);
        putchar('\n');
    }
    table_release(&part);
    free(columns.items);
}
