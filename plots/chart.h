/* A chart as data: rows of values, one for each series, with a title, labels and scales. */
#ifndef PLOTS_CHART_H
#define PLOTS_CHART_H

#include "base/text/strbuf.h"
#include "base/util/memory.h"

#include <stdint.h>

enum chart_kind {
    CHART_BARS,      /* a horizontal bar for each row and series, first row on top */
    CHART_INTERVALS, /* the same for three series: a value, and its low and high ends */
    CHART_COLUMNS,   /* stacked upright bars, at each row's x if `time_x` and else by its label */
    CHART_LINES,     /* a line for each series, over x; a missing value is a gap */
    CHART_POINTS,    /* likewise, unjoined */
    CHART_HEAT,      /* a coloured cell for each row and series, with its value written in */
    CHART_TIMELINE,  /* a band for each row; the series are equal steps from x_from to x_to */
};

/* 0xRRGGBB. */
typedef uint32_t colour;

enum {
    COLOUR_BLUE = 0x0072b2,
    COLOUR_ORANGE = 0xe69f00,
    COLOUR_GREEN = 0x009e73,
    COLOUR_RED = 0xd55e00,
    COLOUR_SKY = 0x56b4e9,
    COLOUR_PINK = 0xcc79a7,
    COLOUR_GREY = 0xb0b4b8
};

/* The first twelve are colours that people with colour blindness can tell apart, and the next eight
 * differ from them in lightness. Then they repeat. */
colour colour_nth(size_t n);

struct chart_series {
    const char *label;
    colour colour;
};

struct chart_row {
    const char *label;
    const char *note; /* written beside its bars */
    double x;
};

/* The x axis is always the horizontal one. Texts may come from logs; any may be null. */
struct chart {
    enum chart_kind kind;
    const char *name; /* of its files: safe, and unique among a report's */
    const char *title;
    const char *caption; /* how to read it; printed under it */
    const char *x_label, *y_label;
    const char *partition; /* if it is about only one */
    bool stacked;          /* bars */
    bool large_points;     /* the series after the first stand out, and x keeps to its range */
    bool band; /* of lines: the second and third series are the ends of the first's interval */
    bool log_x, log_y;
    bool time_x;         /* x is a local time (zone_local) */
    bool percent;        /* the values are shares, to be shown as percentages */
    bool signed_scale;   /* a heat map runs from -1 to 1 */
    double x_from, x_to; /* the range of x; missing to fit the data */
    double value_to;     /* the top of the values' axis or scale; missing to fit the data */
    double mark;         /* a value to draw a line at, such as the capacity; or missing */
    double step;         /* the width of a column, with `time_x` */

    ARRAY(struct chart_series) series;
    ARRAY(struct chart_row) rows;
    ARRAY(double) values; /* row after row */
    struct arena texts;
};

/* A list of charts. Zero it to start. */
struct charts {
    ARRAY(struct chart *) all;
    const char *prefix; /* starts the name of each chart that is added */
};

/* A new chart, named by the prefix and `subject` (or null). Add all its series, then its rows. */
struct chart *charts_add(struct charts *charts, enum chart_kind kind, const char *subject,
                         const char *title_format, ...) PRINTF_LIKE(4);
void charts_release(struct charts *charts);

/* A text that lasts as long as the chart. */
#define chart_text(chart, ...) arena_format(&(chart)->texts, __VA_ARGS__)
/* These two copy their texts. */
void chart_add_series(struct chart *chart, const char *label, colour shade);
/* `values` has one for each series. */
void chart_add_row(struct chart *chart, struct chart_row row, const double *values);
/* Whether it would show nothing. Such charts are never drawn. */
bool chart_is_empty(const struct chart *chart);

#endif
