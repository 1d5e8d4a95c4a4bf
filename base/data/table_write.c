/* Writing a table as CSV, JSON, Markdown or LaTeX. */
#include "base/data/table.h"

#include "base/text/json_write.h"
#include "base/text/text.h"
#include "base/util/output.h"
#include "base/util/stats.h"

enum { FLUSH_BYTES = 1 << 16 };

struct writer {
    const struct table *table;
    escape_fn *escape; /* for the formats that people read */
    const struct zone *zone;
    FILE *file;
    struct strbuf out;     /* not yet written */
    struct strbuf scratch; /* one cell before escaping */
};

/* The row number that stands for the line of column names. */
#define HEADING SIZE_MAX

static void readable_cell(struct writer *writer, size_t row, size_t column)
{
    strbuf_cut(&writer->scratch, 0);
    if (row == HEADING)
        strbuf_adds(&writer->scratch, writer->table->columns.items[column].label);
    else
        table_say(writer->table, row, column, writer->zone, &writer->scratch);
    writer->escape(&writer->out, strbuf_text(&writer->scratch));
}

static void csv_cell(struct writer *writer, size_t row, size_t column)
{
    const struct column *heading = &writer->table->columns.items[column];
    if (row == HEADING) {
        escape_csv(&writer->out, heading->name);
        return;
    }
    union cell cell = table_cell(writer->table, row, column);
    if (heading->unit == UNIT_TEXT)
        escape_csv(&writer->out, cell.text);
    else if (!known(cell.number))
        return;
    else if (heading->unit == UNIT_TIME)
        escape_csv(&writer->out, say_iso(cell.number).text);
    else if (heading->unit == UNIT_FLAG)
        strbuf_adds(&writer->out, cell.number != 0 ? "true" : "false");
    else
        strbuf_add_number(&writer->out, cell.number, SCRIPT_DIGITS);
}

static bool is_text(const struct writer *writer, size_t column)
{
    return writer->table->columns.items[column].unit == UNIT_TEXT;
}

static const struct style {
    const char *name;
    void (*cell)(struct writer *writer, size_t row, size_t column);
    escape_fn *escape;
    const char *before, *between, *after; /* a row's cells */
} styles[] = {
    [FORMAT_TEXT] = {.name = "text"},
    [FORMAT_CSV] = {"csv", csv_cell, NULL, "", ",", "\n"},
    [FORMAT_JSON] = {.name = "json"},
    [FORMAT_MARKDOWN] = {"markdown", readable_cell, escape_markdown, "| ", " | ", " |\n"},
    [FORMAT_LATEX] = {"latex", readable_cell, escape_latex, "", " & ", " \\\\\n"},
};

static void flush(struct writer *writer)
{
    fwrite(strbuf_text(&writer->out), 1, writer->out.length, writer->file);
    strbuf_cut(&writer->out, 0);
}

static void add_row(struct writer *writer, const struct style *style, size_t row)
{
    for (size_t column = 0; column < writer->table->columns.count; column++) {
        strbuf_adds(&writer->out, column ? style->between : style->before);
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

static void add_opening(struct writer *writer, enum format format)
{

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

static json_object *json_cell(enum unit unit, union cell cell)
{
    if (unit == UNIT_TEXT ? !*cell.text : !known(cell.number))
        return NULL;
    if (unit == UNIT_TEXT || unit == UNIT_TIME)
        return json_of_text(unit == UNIT_TEXT ? cell.text : say_iso(cell.number).text);
    return unit == UNIT_FLAG ? json_object_new_boolean(cell.number != 0)
                             : json_of_number(cell.number);
}

json_object *table_row_json(const struct table *table, size_t row, json_object *object)
{
    for (size_t i = 0; i < table->columns.count; i++)
        JSON_SET(object, {table->columns.items[i].name,
                          json_cell(table->columns.items[i].unit, table_cell(table, row, i))});
    return object;
}

json_object *table_notes_json(const struct table *table)
{
    json_object *notes = json_object_new_array();
    EACH (note, table->notes)
        json_object_array_add(notes, json_of_text(*note));
    return notes;
}

/* json-c cannot stream, and a million rows would take gigabytes, so it gets one row at a time. */
static void write_json(const struct table *table, FILE *out)
{
    json_object *object = json_object_new_object(), *notes = table_notes_json(table);
    fputs("{\"rows\": [", out);
    for (size_t row = 0; row < table_rows(table) && !ferror(out); row++)
        fprintf(out, "%s\n  %s", row ? "," : "", json_format(table_row_json(table, row, object)));
    fprintf(out, "\n], \"notes\": %s}\n", json_format(notes));
    json_object_put(object);
    json_object_put(notes);
}

void table_write(const struct table *table, enum format format, const struct zone *zone, FILE *out)
{
    if (format == FORMAT_JSON) {
        write_json(table, out);
        return;
    }
    if (format == FORMAT_TEXT) {
        table_write_text(table, SIZE_MAX, zone, out, NULL);
        return;
    }
    struct writer writer = {
        .table = table, .escape = styles[format].escape, .zone = zone, .file = out};

    add_opening(&writer, format);
    for (size_t row = 0; row < table_rows(table) && !ferror(out); row++)
        add_row(&writer, &styles[format], row);
    if (format == FORMAT_LATEX)
        strbuf_adds(&writer.out, "\\hline\n\\end{tabular}\n");
    flush(&writer);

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
    struct output output;
    if (output_open(&output, path, error))
        return -1;
    table_write(table, FORMAT_CSV, &zone_utc, output.file);
    return output_close(&output, error);
}
