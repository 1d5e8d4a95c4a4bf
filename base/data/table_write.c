/* The five formats of a table. */
#include "base/data/table.h"

#include "base/text/text.h"
#include "base/util/stats.h"

#include <errno.h>

enum { DIGITS = 9, FLUSH_BYTES = 1 << 16 };

struct writer {
    const struct table *table;
    const struct zone *zone;
    FILE *file;
    struct strbuf out;     /* not yet written */
    struct strbuf scratch; /* one cell before escaping */
    size_t *widths;        /* of each column, in text */
};

/* `row` is this for the line of column names. */
#define HEADING SIZE_MAX

static void add_exact(struct writer *writer, size_t row, size_t column, escape_fn *escape,
                      const char *missing)
{
    enum unit unit = writer->table->columns.items[column].unit;
    union cell cell = table_cell(writer->table, row, column);
    if (unit == UNIT_TEXT ? !*cell.text : !known(cell.number))
        strbuf_adds(&writer->out, missing);
    else if (unit == UNIT_TEXT || unit == UNIT_TIME)
        escape(&writer->out, unit == UNIT_TEXT ? cell.text : say_iso(cell.number).text);
    else if (unit == UNIT_FLAG)
        strbuf_adds(&writer->out, cell.number != 0 ? "true" : "false");
    else
        strbuf_add_number(&writer->out, cell.number, DIGITS);
}

static void add_for_people(struct writer *writer, size_t row, size_t column, escape_fn *escape)
{
    strbuf_cut(&writer->scratch, 0);
    if (row == HEADING)
        strbuf_adds(&writer->scratch, writer->table->columns.items[column].label);
    else
        table_say(writer->table, row, column, writer->zone, &writer->scratch);
    escape(&writer->out, strbuf_text(&writer->scratch));
}

static void csv_cell(struct writer *writer, size_t row, size_t column)
{
    if (row == HEADING)
        escape_csv(&writer->out, writer->table->columns.items[column].name);
    else
        add_exact(writer, row, column, escape_csv, "");
}

static void json_cell(struct writer *writer, size_t row, size_t column)
{
    if (!column)
        strbuf_adds(&writer->out, row ? ",\n  {" : "\n  {");
    escape_json(&writer->out, writer->table->columns.items[column].name);
    strbuf_adds(&writer->out, ": ");
    add_exact(writer, row, column, escape_json, "null");
}

static void markdown_cell(struct writer *writer, size_t row, size_t column)
{
    if (!column)
        strbuf_adds(&writer->out, "| ");
    add_for_people(writer, row, column, escape_markdown);
}

static void latex_cell(struct writer *writer, size_t row, size_t column)
{
    add_for_people(writer, row, column, escape_latex);
}

static bool is_text(const struct writer *writer, size_t column)
{
    return writer->table->columns.items[column].unit == UNIT_TEXT;
}

static size_t cell_width(struct writer *writer, size_t row, size_t column)
{
    size_t before = writer->out.length;
    add_for_people(writer, row, column, escape_terminal);
    size_t width = text_width(strbuf_text(&writer->out) + before);
    strbuf_cut(&writer->out, before);
    return width;
}

static void text_cell(struct writer *writer, size_t row, size_t column)
{
    int padding = (int)(writer->widths[column] - cell_width(writer, row, column));
    if (!is_text(writer, column))
        strbuf_addf(&writer->out, "%*s", padding, "");
    add_for_people(writer, row, column, escape_terminal);
    if (is_text(writer, column) && column + 1 < writer->table->columns.count)
        strbuf_addf(&writer->out, "%*s", padding, "");
}

static const struct style {
    const char *name;
    void (*cell)(struct writer *writer, size_t row, size_t column);
    const char *between, *after;
} styles[] = {
    [FORMAT_TEXT] = {"text", text_cell, "  ", "\n"},
    [FORMAT_CSV] = {"csv", csv_cell, ",", "\n"},
    [FORMAT_JSON] = {"json", json_cell, ", ", "}"},
    [FORMAT_MARKDOWN] = {"markdown", markdown_cell, " | ", " |\n"},
    [FORMAT_LATEX] = {"latex", latex_cell, " & ", " \\\\\n"},
};

static void flush(struct writer *writer)
{
    fwrite(strbuf_text(&writer->out), 1, writer->out.length, writer->file);
    strbuf_cut(&writer->out, 0);
}

static void add_row(struct writer *writer, const struct style *style, size_t row)
{
    for (size_t column = 0; column < writer->table->columns.count; column++) {
        if (column)
            strbuf_adds(&writer->out, style->between);
        style->cell(writer, row, column);
    }
    strbuf_adds(&writer->out, style->after);
    if (writer->out.length > FLUSH_BYTES)
        flush(writer);
}

static void add_alignments(struct writer *writer, const char *left, const char *right,
                           const char *after)
{
    for (size_t column = 0; column < writer->table->columns.count; column++)
        strbuf_adds(&writer->out, is_text(writer, column) ? left : right);
    strbuf_adds(&writer->out, after);
}

static void measure(struct writer *writer)
{
    for (size_t column = 0; column < writer->table->columns.count; column++) {
        size_t widest = cell_width(writer, HEADING, column);
        for (size_t row = 0; row < table_rows(writer->table); row++) {
            size_t width = cell_width(writer, row, column);
            widest = width > widest ? width : widest;
        }
        writer->widths[column] = widest;
    }
}

static void add_opening(struct writer *writer, enum format format)
{
    if (format == FORMAT_JSON) {
        strbuf_adds(&writer->out, "{\"rows\": [");
        return;
    }
    if (format == FORMAT_TEXT)
        measure(writer);
    if (format == FORMAT_LATEX) {
        strbuf_adds(&writer->out, "\\begin{tabular}{");
        add_alignments(writer, "l", "r", "}\n\\hline\n");
    }
    add_row(writer, &styles[format], HEADING);
    if (format == FORMAT_LATEX)
        strbuf_adds(&writer->out, "\\hline\n");
    if (format == FORMAT_MARKDOWN)
        add_alignments(writer, "|---", "|--:", "|\n");
}

static void add_closing(struct writer *writer, enum format format)
{
    if (format == FORMAT_LATEX)
        strbuf_adds(&writer->out, "\\hline\n\\end{tabular}\n");
    if (format != FORMAT_JSON)
        return;
    strbuf_adds(&writer->out, "\n], \"notes\": [");
    for (size_t i = 0; i < writer->table->notes.count; i++) {
        strbuf_adds(&writer->out, i ? ",\n  " : "\n  ");
        escape_json(&writer->out, writer->table->notes.items[i]);
    }
    strbuf_adds(&writer->out, "\n]}\n");
}

void table_write(const struct table *table, enum format format, const struct zone *zone, FILE *out)
{
    struct writer writer = {.table = table, .zone = zone, .file = out};
    writer.widths = xcalloc(table->columns.count, sizeof(*writer.widths));
    add_opening(&writer, format);
    for (size_t row = 0; row < table_rows(table) && !ferror(out); row++)
        add_row(&writer, &styles[format], row);
    add_closing(&writer, format);
    flush(&writer);
    free(writer.widths);
    strbuf_release(&writer.out);
    strbuf_release(&writer.scratch);
}

int format_parse(const char *name, enum format *format, struct error *error)
{
    struct suggestion suggestion = {.typed = span_of(name)};
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        if (!strcmp(name, styles[i].name)) {
            *format = (enum format)i;
            return 0;
        }
        suggestion_consider(&suggestion, styles[i].name);
    }
    return suggestion_refuse(&suggestion, "format", error);
}

int table_save(const struct table *table, const char *path, struct error *error)
{
    FILE *file = fopen(path, "we");
    if (file)
        table_write(table, FORMAT_CSV, &zone_utc, file);
    bool written = file && !ferror(file);
    if ((file && fclose(file)) || !written)
        return fail(error, "cannot write '%s': %s", path, strerror(errno));
    return 0;
}
