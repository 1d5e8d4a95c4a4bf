/* Internal to page/: the state of a page being written, and the functions that write its parts. */
#ifndef REPORT_PAGE_PARTS_H
#define REPORT_PAGE_PARTS_H

#include "base/text/template.h"
#include "report/overview.h"
#include "report/report.h"

struct page {
    struct strbuf *out;
    const struct report *report;
    const struct dataset *data;
    struct template template;
    struct groups partitions;
    uint32_t *busiest;       /* indices into `partitions`, the busiest first */
    size_t partition_count;  /* of those with a name, which come first in `busiest` */
    struct strbuf *embedded; /* for each chart, its SVG in base64, or empty; null for Markdown */
    struct overview overview;
    struct strbuf scratch;
    struct arena texts;
};

/* Appends a part of the template, with keys and values to fill in; `put` is for one with none. */
#define PUT(page, part, ...) template_put((page)->out, &(page)->template, part, VALUES(__VA_ARGS__))

static inline void put(struct page *page, const char *part)
{
    template_put(page->out, &page->template, part, NULL);
}

static inline const struct group *nth_partition(const struct page *page, size_t n)
{
    return &page->partitions.all.items[page->busiest[n]];
}

/* A single partition needs no section, as the whole report is about it. */
static inline bool has_partition_sections(const struct page *page)
{
    return page->partition_count > 1;
}

/* The text, escaped, with each command in backquotes as code. It lasts as long as the page. */
const char *markup(struct page *page, const char *text);

/* chapters.c */

void put_actions(struct page *page);
void put_chapters(struct page *page);
/* Whether a chapter shows it. */
bool is_exhibit(const struct report_entry *entry);

/* tables.c */

/* Some of a table's rows and columns. */
struct excerpt {
    const struct table *table;
    uint32_t *rows;
    size_t count;
    size_t first_column;
    bool main_only; /* of its columns */
    size_t shown;   /* if not 0, only this many rows show at a time, however they are sorted */
};

/* Free its `rows`. */
struct excerpt whole_table(const struct table *table);
/* Columns that are blank in all of its rows are left out. */
void put_rows(struct page *page, struct excerpt excerpt);
/* Its one row, as labels and values. */
void put_row_as_list(struct page *page, struct excerpt excerpt);
/* Up to `most` of an entry's rows, ranked by the analysis's `order`, and a link to the CSV. */
void put_top_rows(struct page *page, const struct report_entry *entry, struct excerpt excerpt,
                  size_t most);

/* The main columns of its first rows. */
void put_first_rows(struct page *page, const struct report_entry *entry, size_t most);

/* images.c */

/* Sets `embedded`, for as many charts as leave the page small enough to mail. */
void embed_images(struct page *page);
/* Whether the chart was drawn, and belongs in this partition's section, or with null in none. */
bool chart_belongs(const struct page *page, size_t index, const char *partition);
void put_chart(struct page *page, size_t index);

/* summary.c */

/* The key figures of the first screen, or the others. */
void put_figures(struct page *page, bool leading);
/* The same for the busiest partitions. */
void put_partition_summary(struct page *page);

/* missing_tables.c */

/* How many tables could not be made. */
size_t count_missing_tables(const struct report *report);
/* Lists them under each reason, such as a sacct column that the log lacks. */
void put_missing_tables(struct page *page);

/* partitions.c */

void put_partitions(struct page *page);

#endif
