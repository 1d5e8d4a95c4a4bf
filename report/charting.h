/* The charts that many tables have in common. */
#ifndef REPORT_CHARTING_H
#define REPORT_CHARTING_H

#include "report/analysis.h"

enum { MOST_BARS = 20, MOST_SERIES = 20 };

/* The keys of rows that stand for capacity that no job shown held. Charts put them last, in grey.
 */
#define FILTERED_LABEL "(filtered out)"
#define UNUSED_LABEL "(unused)"

/* A partition or a state has one colour throughout, as do the busiest accounts, users, QOS and
 * clusters. Any other label gets the nth. */
colour colour_of(const struct dataset *data, enum key key, const char *label, size_t n);
/* "partition", "user and month", or "" for no keys. */
struct words say_keys(const struct keys *keys);

/* Where the period is among the keys; their count if there is none. */
size_t keys_period(const struct keys *keys);

/* Which of a table's columns to draw, and how. */
struct table_chart {
    const char *title;     /* " by " and the keys are added */
    const char *axis;      /* what the values are, with their unit */
    const char *columns;   /* a comma list: a series each, with the table's labels */
    const char *subject;   /* tells it from the table's other charts; may be null */
    double scale;          /* multiplies the values; 0 for 1 */
    bool least_first;      /* the lowest rows are the ones that matter */
    bool stacked;          /* the columns are parts of a whole */
    bool additive;         /* rows can be summed, so those left out make an "other" */
    const colour *colours; /* one for each column that has any value; null for the usual ones */
};

/* Draws a table whose first columns are the query's keys. Grouped into several periods it runs over
 * time, with the other keys as series; otherwise it is bars for the greatest rows. */
struct chart *chart_table(const struct query *query, const struct table *table,
                          struct charts *charts, struct table_chart how);

/* A bin of a distribution. */
struct bucket {
    double below; /* it holds what is less than this, and not in an earlier one */
    const char *label;
};

/* Which bucket a value is in. The last one's `below` is INFINITY. */
size_t bucket_of(const struct bucket *buckets, double value);
/* Draws the sums of `column` over a table's rows, for each of the buckets that its column "bucket"
 * names, stacked by the query's keys. */
struct chart *chart_buckets(const struct query *query, const struct table *table,
                            struct charts *charts, const struct bucket *buckets, const char *column,
                            const char *title);

#endif
