/* The part of a report that goes into a paper: LaTeX tables, figures at column width, and a
 * paragraph on the methods. */
#ifndef REPORT_PAPER_PAPER_H
#define REPORT_PAPER_PAPER_H

#include "report/report.h"

/* methods.c: appends the paragraph, as plain text, from the settings and tables of this report. */
void paper_methods(const struct report *report, struct strbuf *out);

/* Whether an entry's table is in the paper, and one of its charts too. */
bool paper_has_entry(const struct report_entry *entry);
bool paper_has_chart(const struct report *report, size_t index);
/* Writes NAME.tex for each table and figure, methods.tex, and paper.tex, which has them all. The
 * figures' PDF files must be in `folder` already. */
int paper_write(const struct report *report, const char *folder, struct error *error);

#endif
