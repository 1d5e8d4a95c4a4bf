/* A report as one page. The same walk fills page.html or page.md. */
#ifndef REPORT_PAGE_PAGE_H
#define REPORT_PAGE_PAGE_H

#include "report/report.h"

enum page_form { PAGE_HTML, PAGE_MARKDOWN };

void page_render(struct strbuf *out, const struct report *report, enum page_form form);
/* Whether this HTML was rendered by some version of qwatt. */
bool page_is_ours(const char *html);

#endif
