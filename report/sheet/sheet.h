/* A short HTML page that prints well and needs no other file: a statement, a digest, or advice. */
#ifndef REPORT_SHEET_SHEET_H
#define REPORT_SHEET_SHEET_H

#include "base/data/table.h"
#include "base/text/template.h"

/* Appends a part of sheet.html, with keys and values to fill in. */
#define SHEET_PUT(out, part, ...)                                                       \
    template_put(out, &(struct template){"report/sheet/sheet.html", escape_html}, part, \
                 VALUES(__VA_ARGS__))

void sheet_begin(struct strbuf *out, const char *title, const char *scope);
/* A table's keys and some of its other columns, of which it may lack any. Those with no value in
 * any row are left out. */
void sheet_table(struct strbuf *out, const struct table *table, const char *columns,
                 const struct zone *zone);
/* As an item of a list, without the backquotes around commands. */
void sheet_note(struct strbuf *out, const char *note);
/* Fails if the path holds a file that is not such a page. */
int sheet_check_path(const char *path, struct error *error);

#endif
