#include "report/sheet/sheet.h"

#include "base/data/context.h"
#include "base/util/files.h"
#include "base/util/stats.h"

#define GENERATOR_TAG "<meta name=\"generator\" content=\"qwatt "

void sheet_begin(struct strbuf *out, const char *title, const char *scope)
{
    SHEET_PUT(out, "head", "version", QWATT_VERSION, "style", asset_text("report/sheet/sheet.css"),
              "title", title, "scope", scope);
}

static bool is_shown(const struct table *table, size_t column, const char *columns)
{
    const char *name = table->columns.items[column].name;
    return column < table->key_count ||
           (list_has(columns, ',', span_of(name)) && known(table_sum(table, name)));
}

void sheet_table(struct strbuf *out, const struct table *table, const char *columns,
                 const struct zone *zone)
{
    struct strbuf text = {0};
    SHEET_PUT(out, "table", NULL);
    for (size_t line = 0; line <= table_rows(table); line++) {
        SHEET_PUT(out, "row", NULL);
        for (size_t column = 0; column < table->columns.count; column++) {
            if (!is_shown(table, column, columns))
                continue;
            strbuf_cut(&text, 0);
            if (line)
                table_say(table, line - 1, column, zone, &text);
            SHEET_PUT(out, line ? "cell" : "column", "class",
                      column < table->key_count ? "key" : "number", "text",
                      line ? strbuf_text(&text) : table->columns.items[column].label);
        }
        SHEET_PUT(out, line ? "row_end" : "head_end", NULL);
    }
    SHEET_PUT(out, "table_end", NULL);
    strbuf_release(&text);
}

void sheet_note(struct strbuf *out, const char *note)
{
    struct strbuf plain = {0};
    for (const char *at = note; *at; at++)
        strbuf_add(&plain, at, *at != '`');
    SHEET_PUT(out, "note", "text", strbuf_text(&plain));
    strbuf_release(&plain);
}

int sheet_check_path(const char *path, struct error *error)
{
    struct strbuf bytes = {0};
    int status = file_exists(path) ? file_read(path, &bytes, error) : 0;
    if (!status && file_exists(path) && !strstr(strbuf_text(&bytes), GENERATOR_TAG))
        status =
            fail(error, "'%s' is not qwatt's, and would be replaced; choose another folder with -o",
                 path);
    strbuf_release(&bytes);
    return status;
}
