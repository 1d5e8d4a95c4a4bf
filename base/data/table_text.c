/* Writing a table as aligned text that fits a width. */
#include "base/data/table.h"

#include "base/text/text.h"
#include "base/util/stats.h"

/* The gap between columns, and the width to which a column of text can be wrapped. */
enum { GAP = 2, NARROWEST_TEXT = 22 };

/* The row number that stands for the line of column names. */
#define HEADING SIZE_MAX

struct text_column {
    size_t index;
    size_t cells, heading, word; /* the widest cell, the heading, and its longest word */
    size_t width;
    bool is_text, is_blank;
    struct strbuf lines; /* of the cell in hand */
    struct span rest;    /* those that are yet to be written */
};

struct layout {
    const struct table *table;
    const struct zone *zone;
    ARRAY(struct text_column) columns;
    struct strbuf raw, clean;
};

static const char *cell_text(struct layout *layout, size_t row, size_t column)
{
    strbuf_cut(&layout->raw, 0);
    strbuf_cut(&layout->clean, 0);
    if (row == HEADING)
        strbuf_adds(&layout->raw, layout->table->columns.items[column].label);
    else
        table_say(layout->table, row, column, layout->zone, &layout->raw);
    escape_terminal(&layout->clean, strbuf_text(&layout->raw));
    return strbuf_text(&layout->clean);
}

static size_t wider(size_t a, size_t b)
{
    return a > b ? a : b;
}

static struct text_column measure(struct layout *layout, size_t index)
{
    const struct table *table = layout->table;
    struct text_column column = {index, .is_text = table->columns.items[index].unit == UNIT_TEXT,
                                 .is_blank = table_rows(table) > 0};
    column.heading = text_width(cell_text(layout, HEADING, index));
    for (struct span rest = strbuf_span(&layout->clean); rest.length;)
        column.word = wider(column.word, span_take_word(&rest).length);
    for (size_t row = 0; row < table_rows(table); row++) {
        union cell cell = table_cell(table, row, index);
        column.cells = wider(column.cells, text_width(cell_text(layout, row, index)));
        column.is_blank &= column.is_text ? !*cell.text : !known(cell.number);
    }
    column.width = wider(column.cells, column.heading);
    return column;
}

static size_t total_width(const struct layout *layout)
{
    size_t total = 0;
    EACH (column, layout->columns)
        total += column->width + (total ? GAP : 0);
    return total;
}

/* Breaks the headings, the widest first, and then the texts, until it fits or nothing more can be.
 */
static void narrow(struct layout *layout, size_t width)
{
    for (int of_texts = 0; of_texts < 2; of_texts++) {
        while (total_width(layout) > width) {
            struct text_column *widest = NULL;
            EACH (column, layout->columns) {
                bool wraps = of_texts && column->is_text && column->cells > NARROWEST_TEXT;
                if (column->width > wider(column->word, wraps ? NARROWEST_TEXT : column->cells) &&
                    (!widest || column->width > widest->width))
                    widest = column;
            }
            if (!widest)
                break;
            widest->width--;
        }
    }
}

/* Leaves out the blank columns, then all but the keys and the main ones, and then the last ones. */
static void choose_columns(struct layout *layout, size_t width, struct strbuf *left_out)
{
    const struct table *table = layout->table;
    bool *shown = xcalloc(table->columns.count, sizeof(*shown));
    /* Nothing is lost with a blank column, so it is not listed. */
    EACH (column, layout->columns)
        shown[column->index] = column->is_blank;
    for (int step = 0; step < 2 && total_width(layout) > width; step++) {
        size_t kept = 0;
        EACH (column, layout->columns)
            if (step ? table_column_is_main(table, column->index) : !column->is_blank)
                layout->columns.items[kept++] = *column;
        layout->columns.count = kept ? kept : 1;
    }
    for (narrow(layout, width); total_width(layout) > width && layout->columns.count > 2;
         narrow(layout, width)) {
        layout->columns.count--;
        EACH (column, layout->columns)
            column->width = wider(column->cells, column->heading);
    }
    EACH (column, layout->columns)
        shown[column->index] = true;
    for (size_t i = 0; i < table->columns.count; i++)
        if (!shown[i])
            strbuf_join(left_out, ", ", table->columns.items[i].name);
    free(shown);
}

static size_t count_lines(struct span text)
{
    size_t count = 1;
    for (size_t i = 0; i < text.length; i++)
        count += text.at[i] == '\n';
    return count;
}

/* A heading's lines end together, and a cell's begin together. */
static void add_row(struct layout *layout, size_t row, struct strbuf *out)
{
    size_t height = 1;
    EACH (column, layout->columns) {
        const char *text = cell_text(layout, row, column->index);
        strbuf_cut(&column->lines, 0);
        if (text_width(text) <= column->width)
            strbuf_adds(&column->lines, text);
        else
            text_wrap(&column->lines, span_of(text), 0, column->width);
        column->rest = strbuf_span(&column->lines);
        height = wider(height, count_lines(column->rest));
    }
    for (; height; height--) {
        size_t start = out->length;
        EACH (column, layout->columns) {
            struct span line = row == HEADING && count_lines(column->rest) < height
                                   ? span_of("")
                                   : span_take(&column->rest, '\n');
            strbuf_cut(&layout->raw, 0);
            strbuf_cut(&layout->clean, 0);
            strbuf_add(&layout->raw, line.at, line.length);
            text_shorten(&layout->clean, strbuf_text(&layout->raw), column->width);
            int padding = (int)(column->width - text_width(strbuf_text(&layout->clean)));
            strbuf_addf(out, "%*s%s%*s", column->is_text ? 0 : padding, "",
                        strbuf_text(&layout->clean), GAP + (column->is_text ? padding : 0), "");
        }
        while (out->length > start && out->data[out->length - 1] == ' ')
            strbuf_cut(out, out->length - 1);
        strbuf_addc(out, '\n');
    }
}

void table_write_text(const struct table *table, size_t width, const struct zone *zone, FILE *out,
                      struct strbuf *left_out)
{
    struct layout layout = {table, .zone = zone};
    struct strbuf text = {0};
    for (size_t i = 0; i < table->columns.count; i++)
        PUSH(layout.columns, measure(&layout, i));
    if (left_out)
        choose_columns(&layout, width, left_out);
    narrow(&layout, width);
    for (size_t row = HEADING; row == HEADING || (row < table_rows(table) && !ferror(out)); row++) {
        strbuf_cut(&text, 0);
        add_row(&layout, row, &text);
        fwrite(strbuf_text(&text), 1, text.length, out);
    }
    EACH (column, layout.columns)
        strbuf_release(&column->lines);
    free(layout.columns.items);
    strbuf_release(&layout.raw);
    strbuf_release(&layout.clean);
    strbuf_release(&text);
}
