/* The tables, notes and charts of `qwatt whatif`. */
#ifndef REPORT_WHATIF_WHATIF_H
#define REPORT_WHATIF_WHATIF_H

#include "model/replay/experiment/experiment.h"
#include "report/analysis.h"

struct whatif {
    const struct query *query;
    struct experiment experiment;
    struct wait_target target; /* of a sweep */
};

/* A row for each scenario and group; by partition, one more that pools them, with none named.
 * `by_size` divides each row by the jobs' CPUs. */
void whatif_table(const struct whatif *whatif, const struct keys *keys, bool by_size,
                  struct table *table);
/* The verdicts in words, and what the figures rest on. */
void whatif_notes(const struct whatif *whatif, struct table *table);
void whatif_chart(const struct table *table, struct charts *charts);

/* These read a sweep's table by partition. Of each scenario's rows, the sweep is about that of the
 * partition which its key names, or else the pooled one. */
bool sweep_has_row(const struct whatif *whatif, const struct table *table, size_t row);
/* Misuse if the table has no such row. */
int sweep_check(const struct whatif *whatif, const struct table *table, struct error *error);
/* Says which value first meets the target, with every job of the log still able to run. */
void sweep_answer(const struct whatif *whatif, const struct table *table, struct strbuf *out);
void sweep_chart(const struct whatif *whatif, const struct table *table, struct charts *charts);

#endif
