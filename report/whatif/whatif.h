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
/* For each scenario: one sentence on what happens, to whom and how surely; and perhaps one on why.
 * A line each. */
void whatif_summary(const struct whatif *whatif, const struct keys *keys, struct strbuf *out);
/* Whether the idle power of some node is a guess. */
bool rests_on_nominal_watts(const struct cluster *cluster);
/* What energy is taken to cost, or how to say so. */
void note_energy_price(const struct dataset *data, struct table *table);
/* For a single scenario, a line on how many jobs gain and lose, and on the energy. */
void whatif_side_effects(const struct whatif *whatif, struct strbuf *out);
/* The verdicts in words, and what the figures rest on; or if `brief`, only what bears on trusting
 * them. */
void whatif_notes(const struct whatif *whatif, bool brief, struct table *table);
void whatif_chart(const struct table *table, struct charts *charts);

/* These read a sweep's table by partition. Of each scenario's rows, the sweep is about that of the
 * partition which its key names, or else the pooled one. */
bool sweep_has_row(const struct whatif *whatif, const struct table *table, size_t row);
/* Misuse if the table has no such row. */
int sweep_check(const struct whatif *whatif, const struct table *table, struct error *error);
/* Says which value meets the target, with every job of the log still able to run: the greatest
 * demand, the fewest nodes, and otherwise the first. In a grid, a line for each of the other keys'
 * values. Returns whether any meets it. */
bool sweep_answer(const struct whatif *whatif, const struct table *table, struct strbuf *out);
void sweep_chart(const struct whatif *whatif, const struct table *table, struct charts *charts);

#endif
