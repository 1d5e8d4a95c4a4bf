/* The table and charts that one analysis gives for one request. They are computed once, and then
 * serve every page, sort order and image that is asked for. Safe from any thread. */
#ifndef CLI_SERVER_RESULT_H
#define CLI_SERVER_RESULT_H

#include "cli/server/snapshot.h"
#include "report/analysis.h"

struct chart_image {
    const char *name; /* its chart's name, a dot and the format */
    struct strbuf bytes;
};

struct table_result {
    struct snapshot *snapshot;
    const struct analysis *analysis;
    struct request request; /* its strings are copies, in `texts` */
    struct arena texts;

    /* Set by result_compute, and constant from then on. */
    pthread_mutex_t computing;
    atomic_bool computed;
    int status;
    struct error error; /* if `status` is not 0 */
    struct query query;
    struct table table;
    struct findings findings;
    struct charts charts; /* the analysis's standard ones */
    bool *drawable;       /* for each column, whether result_metric_chart can draw it */

    pthread_mutex_t sorting; /* guards these two */
    uint32_t *order;         /* the row indices in the order last asked for, or null */
    char *sort;              /* that order: COLUMN or -COLUMN */

    pthread_mutex_t drawing; /* guards the images */
    ARRAY(struct chart_image) images;

    size_t readers, bytes; /* kept by the cache, under its lock */
};

struct table_result *result_new(struct snapshot *snapshot, const struct analysis *analysis,
                                const struct request *request);
void result_free(struct table_result *result);
bool result_matches(const struct table_result *result, const struct analysis *analysis,
                    const struct request *request);

/* The first call runs the analysis; others wait for that, and get the same outcome. */
int result_compute(struct table_result *result, struct error *error);
/* Roughly, the memory that a computed result takes. */
size_t result_bytes(const struct table_result *result);

/* The indices of `count` rows, from row `offset` of the sorted table, for the caller to free.
 * `sort` is an existing column, with '-' before it for falling order; or null for the table's own
 * order. */
uint32_t *result_page(struct table_result *result, const char *sort, size_t offset, size_t count);
/* Adds to `charts` a chart of one column, which must be drawable. */
const struct chart *result_metric_chart(const struct table_result *result, const char *column,
                                        struct charts *charts);
/* Appends the image of one of this result's charts. gnuplot runs only the first time. */
int result_draw(struct table_result *result, const struct chart *chart, const char *format,
                struct strbuf *out, struct error *error);

#endif
