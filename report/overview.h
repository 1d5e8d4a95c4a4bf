/* How the cluster is doing: a few sentences, and the key figures. A report and the dashboard open
 * with it. Each figure is a cell of some table, over all the selected jobs. */
#ifndef REPORT_OVERVIEW_H
#define REPORT_OVERVIEW_H

#include "report/analysis.h"

struct key_figure {
    const struct analysis *analysis;
    const char *column, *label;
    const char *remark;
    bool by_partition; /* it is also a column of the table of partitions */
    bool leading;      /* it is on the first screen */
    double value;
    const char *text; /* the value as people read it */
};

struct overview {
    const char *verdict;              /* or "" */
    ARRAY(struct key_figure) figures; /* those that are known */
    struct arena texts;
};

void overview_init(struct overview *overview, const struct query *query);
void overview_release(struct overview *overview);
/* A share of an inferred capacity would mislead without its table's notes, so it is missing. */
double figure_at(const struct table *table, size_t row, const char *column);

#endif
