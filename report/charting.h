/* Turns an analysis's table into a standard chart: bars, a time series or a histogram. */
#ifndef REPORT_CHARTING_H
#define REPORT_CHARTING_H

#include "report/analysis.h"

enum { MOST_BARS = 20, MOST_SERIES = 20 };
/* A chart of durations is in hours if they go beyond this, and otherwise in minutes. */
#define HOURS_AXIS_S (3 * HOUR_S)

/* The keys of the remainder rows, for capacity that was held by jobs that are filtered out, or by
 * none. Charts put them last, in grey. */
#define FILTERED_LABEL "(filtered out)"
#define UNUSED_LABEL "(unused)"

/* A partition or a state has one colour throughout, as do the busiest accounts, users, QOS and
 * clusters. Any other label gets the nth. */
colour colour_of(const struct dataset *data, enum key key, const char *label, size_t n);
/* "partition", "user and month", or "" for no keys. */
struct words say_keys(const struct keys *keys);

/* The unit to add to the axis label, for a column whose greatest value is `top`. `scale` converts
 * the values to it. */
const char *axis_unit(enum unit unit, double top, double *scale);

/* The index of the day, week or month among the keys; their count if there is none. */
size_t keys_period(const struct keys *keys);

/* Which of a table's columns to draw, and how. */
struct table_chart {
    const char *title;     /* " by " and the keys are added */
    const char *axis;      /* what the values are, with their unit */
    const char *columns;   /* a comma list: a series each, with the table's labels */
    const char *subject;   /* a suffix for its file name, if the table has several; or null */
    double scale;          /* multiplies the values; 0 for 1 */
    bool least_first;      /* rank the bars from the lowest up */
    bool stacked;          /* the columns are parts of a whole */
    bool additive;         /* rows can be summed, so those left out make an "other" */
    const colour *colours; /* one for each of `columns`; null for the usual ones */
};

/* Draws a table whose first columns are the query's keys. Grouped into several periods it runs over
 * time, with the other keys as series; otherwise it is bars for the greatest rows. */
struct chart *chart_table(const struct query *query, const struct table *table,
                          struct charts *charts, struct table_chart how);

/* An analysis's `table_charts`: TABLE_CHARTS({.title = ...}, {.title = ...}). */
#define TABLE_CHARTS(...) ((const struct table_chart[]){__VA_ARGS__, {.title = NULL}})
/* Adds all of an analysis's charts for a table that it made. */
void analysis_add_charts(const struct analysis *analysis, const struct query *query,
                         const struct table *table, struct charts *charts);

/* A bin of a histogram. */
struct bucket {
    double below; /* its upper end, which it excludes */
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
