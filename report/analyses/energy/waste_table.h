/* What the tables of waste share: the failed jobs in groups, common columns and notes, and words
 * for each cause. */
#ifndef REPORT_ANALYSES_ENERGY_WASTE_TABLE_H
#define REPORT_ANALYSES_ENERGY_WASTE_TABLE_H

#include "report/analyses/energy/energy_sums.h"
#include "report/charting.h"

/* A query's failed jobs, in groups. */
struct failures {
    const struct query *query;
    struct energy_adder adder;
    struct groups groups;
    double wasted_kwh; /* of them all */
};

/* Starts a table whose first columns are the keys `by`. Fails as energy_check does. */
int failures_begin(struct failures *failures, const struct query *query, struct keys by,
                   struct table *table, struct error *error);
/* Releases them, and adds note_waste's notes. */
void failures_end(struct failures *failures, struct table *table);

/* Wasted kWh, the part of that which is estimated, its share of the waste, and apart_kwh. */
void waste_columns(const struct query *query, struct table *table);
void waste_cells(const struct failures *failures, const struct energy_sums *sums,
                 struct table *table);
/* Call it once all rows are added. Explains reported_wasted_kwh, and labels it "at least" unless it
 * exceeds wasted_kwh in some row. */
void note_reported_waste(struct table *table);
/* Adds notes on how much of the waste is estimated, and on failures not counted as waste. */
void note_waste(const struct query *query, struct table *table);
/* Bars of the column wasted_kwh. */
void chart_waste(const struct query *query, const struct table *table, struct charts *charts,
                 const char *title);
/* A row's wasted kWh in words, with how much of it is estimated. */
struct energy_words say_row_waste(const struct query *query, const struct table *table, size_t row);

/* How to speak of jobs that ended in some state. */
struct waste_cause {
    const char *label;  /* "Timeout" */
    const char *what;   /* after "jobs that": "ran out of time" */
    const char *advice; /* or null */
    bool by_user;       /* the user caused it, and not the scheduler or a node */
};

struct waste_cause cause_of(enum state state);
/* The state that wasted the most; unknown if none wasted any. */
enum state main_cause(const struct energy_sums *sums);

/* Adds a cause as the next cell: Slurm's name for scripts, and words for people. */
static inline void table_cause(struct table *table, enum state state)
{
    table_term(table, state_name(state), cause_of(state).label);
}

/* The state that a row's column "cause" names. */
static inline enum state row_cause(const struct table *table, size_t row)
{
    return state_parse(span_of(table_text_at(table, row, "cause")));
}

#endif
