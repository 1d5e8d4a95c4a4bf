/* One table under one request, computed once and then shared by its pages, sort orders and charts.
 */
#ifndef CLI_SERVER_VIEW_H
#define CLI_SERVER_VIEW_H

#include "cli/server/edition.h"
#include "report/analysis.h"

struct picture {
    const char *name; /* of its chart, with the format as its ending */
    struct strbuf bytes;
};

struct view {
    struct edition *edition;
    const struct analysis *analysis;
    struct request request; /* its texts are the view's own */
    struct arena texts;

    /* Set by view_compute, and fixed from then on. */
    pthread_mutex_t computing;
    bool computed;
    int status;
    struct error error; /* if `status` is not 0 */
    struct query query;
    struct table table;
    struct charts charts; /* the analysis's own */
    bool *drawable;       /* by column: whether it can be chosen as the metric of a chart */

    pthread_mutex_t sorting; /* guards these three */
    uint32_t *order;         /* the rows as they were last sorted, or null */
    size_t order_column;
    bool order_descending;

    pthread_mutex_t drawing; /* guards the pictures */
    ARRAY(struct picture) pictures;

    size_t readers, bytes; /* the shelf's business */
};

struct view *view_new(struct edition *edition, const struct analysis *analysis,
                      const struct request *request);
void view_free(struct view *view);
bool view_is(const struct view *view, const struct analysis *analysis,
             const struct request *request);

/* The first call runs the analysis; others wait for that, and get the same outcome. */
int view_compute(struct view *view, struct error *error);
/* Roughly, the memory that a computed view takes. */
size_t view_bytes(const struct view *view);

struct paging {
    int column; /* to sort by, or -1 for the table's own order */
    bool descending;
    size_t offset, limit;
};

/* Fills an empty table with some of the view's rows, whose texts it borrows, and its notes. */
void view_page(struct view *view, struct paging paging, struct table *page);
/* Adds the chart of one column, which must be drawable. */
const struct chart *view_metric_chart(const struct view *view, size_t column,
                                      struct charts *charts);
/* Appends a chart of this view as gnuplot draws it, which it does only the first time. */
int view_draw(struct view *view, const struct chart *chart, const char *format, struct strbuf *out,
              struct error *error);

#endif
