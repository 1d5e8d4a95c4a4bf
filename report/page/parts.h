/* What the files that write a page's parts share. */
#ifndef REPORT_PAGE_PARTS_H
#define REPORT_PAGE_PARTS_H

#include "base/text/template.h"
#include "report/report.h"

struct page {
    struct strbuf *out;
    const struct report *report;
    const struct dataset *data;
    struct template template;
    struct groups partitions;
    uint32_t *busiest;       /* their indices, the busiest first */
    size_t partition_count;  /* of those with a name, which come first in `busiest` */
    struct strbuf *embedded; /* by chart: its picture in base64, or empty; null in Markdown */
    struct strbuf scratch;
};

#define PUT(page, part, ...) template_put((page)->out, &(page)->template, part, VALUES(__VA_ARGS__))

static inline void put(struct page *page, const char *part)
{
    template_put(page->out, &page->template, part, NULL);
}

static inline const struct group *nth_partition(const struct page *page, size_t n)
{
    return &page->partitions.all.items[page->busiest[n]];
}

/* With only one, the whole report is its section. */
static inline bool has_partition_sections(const struct page *page)
{
    return page->partition_count > 1;
}

/* rows.c */

/* Some of a table's rows and columns. */
struct excerpt {
    const struct table *table;
    uint32_t *rows;
    size_t count;
    size_t first_column;
};

/* Columns that are blank in all of its rows are left out. */
void put_rows(struct page *page, struct excerpt excerpt);
/* Its one row, as labels and values. */
void put_facts(struct page *page, struct excerpt excerpt);
/* At most `most` of the rows, which are an exhibit's, and where to find them all. */
void put_cut_rows(struct page *page, const struct exhibit *exhibit, struct excerpt excerpt,
                  size_t most);

/* pictures.c */

/* Sets `embedded`, for as many charts as leave the page small enough to mail. `open` tells for each
 * exhibit whether it is unfolded. */
void embed_pictures(struct page *page, const bool *open);
/* Whether the chart was drawn, and belongs in this partition's section, or with null in none. */
bool chart_belongs(const struct page *page, size_t index, const char *partition);
void put_chart(struct page *page, size_t index);

/* summary.c */

/* The main figures, in all and for the busiest partitions. */
void put_summary(struct page *page);

/* absences.c */

/* How many tables could not be made. */
size_t count_absent(const struct report *report);
/* Each sacct column that they need, or other reason, once. */
void put_absent(struct page *page);

/* partitions.c */

void put_partitions(struct page *page);

#endif
