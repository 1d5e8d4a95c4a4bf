/* Scenarios replayed beside the log's own rules, and the tables that compare them. */
#ifndef REPORT_WHATIF_WHATIF_H
#define REPORT_WHATIF_WHATIF_H

#include "model/replay/replay.h"
#include "model/replay/scenario.h"
#include "report/analysis.h"
#include "report/whatif/budget.h"
#include "report/whatif/patience.h"

/* One scenario, or none, over all its runs. */
struct side {
    /* By run, then job: missing for a job that is not there, INFINITY for one that cannot run. */
    float **waits_s;
    struct budget *budgets; /* by the log's queues, and a last for all */
    struct strbuf cautions; /* on its changes, a line each */
};

struct whatif {
    const struct query *query;
    const struct replay *replay;
    struct plan plan; /* the replay's, narrowed to the window */
    const scenario_list *scenarios;
    int runs;
    struct budget *recorded;
    struct side *sides; /* the replay, then each scenario */
    struct patience patience;
};

/* Runs every scenario. Release it either way. */
int whatif_run(struct whatif *whatif, const struct query *query, const scenario_list *scenarios,
               struct error *error);
void whatif_release(struct whatif *whatif);

/* A row for each scenario and group; by partition, one more that pools them, with none named.
 * `by_size` divides each row by the jobs' CPUs. */
void whatif_table(const struct whatif *whatif, const struct keys *keys, bool by_size,
                  struct table *table);
/* How many of all the log's jobs run in the replay but not in the scenario. */
double whatif_cannot_run(const struct whatif *whatif, size_t scenario);
/* The verdicts in words, and what the figures rest on. */
void whatif_notes(const struct whatif *whatif, struct table *table);

void whatif_chart(const struct table *table, struct charts *charts);

/* One key at many values. */
struct curve {
    const char *key;
    const char *partition; /* that the key names, or null */
    ARRAY(double) xs;      /* each value as a number, or missing */
    const char *measure;   /* mean, p50, p90 or p99 */
    double target_s;       /* or missing */
    struct arena texts;
};

/* Reads KEY=A,B,C or KEY=FROM..TO[:STEP], and a target such as p90=4h or null. Replaces the one
 * scenario in the list, if there is one, by a copy of it for each value. */
int curve_expand(struct curve *curve, const char *text, const char *target,
                 scenario_list *scenarios, struct error *error);
/* These read a table by partition. The curve has each scenario's row for the swept partition, or
 * else for the whole. */
bool curve_has_row(const struct curve *curve, const struct table *table, size_t row);
/* Misuse if it has none. */
int curve_check(const struct curve *curve, const struct table *table, struct error *error);
/* Says which value meets the target, with every job of the log still able to run. */
void curve_answer(const struct curve *curve, const struct whatif *whatif, const struct table *table,
                  struct strbuf *out);
void curve_chart(const struct curve *curve, const struct table *table, struct charts *charts);
void curve_release(struct curve *curve);

#endif
