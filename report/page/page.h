/* Lays a report out as one page. The same code fills the templates page.md and page.html. */
#ifndef REPORT_PAGE_PAGE_H
#define REPORT_PAGE_PAGE_H

#include "report/report.h"

void page_render(const struct report *report, struct strbuf *markdown, struct strbuf *html);
/* Whether this HTML was rendered by some version of qwatt. */
bool page_is_from_qwatt(const char *html);

#endif
