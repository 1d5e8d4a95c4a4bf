/* Sums of jobs' energy. Every table adds energy up through these, so that they all agree. */
#ifndef REPORT_ANALYSES_ENERGY_ENERGY_SUMS_H
#define REPORT_ANALYSES_ENERGY_ENERGY_SUMS_H

#include "model/energy/energy.h"
#include "report/groups.h"
#include "report/thresholds.h"

/* Energy in kWh, clipped to a group's window and node. Zero it to start. */
struct energy_sums {
    bool any;                                 /* some job ran or ended there */
    double jobs, metered_jobs, wasted_jobs;   /* counted where they end, so that periods add up */
    double running_jobs, running_wasted_jobs; /* all whose energy is in the sums */
    double set_aside_readings, partial_readings; /* impossible ones, and those of part of a job */
    struct total reported, corrected, completed;
    struct total wasted, wasted_reported, avoidable;
    double estimated, wasted_estimated; /* the parts of `corrected` and `wasted` with no reading */
    struct nominal_parts {
        double corrected, wasted, avoidable, chained, excused, kg, wasted_kg;
    } nominal; /* the parts of those sums that are from nominal watts */
    float wasted_by_state[STATE_COUNT];
    double chained, excused;    /* failures that are not in `wasted`; together, apart_kwh */
    double idle_assumed;        /* the part of `wasted` for which idle power is only assumed */
    struct total kg, wasted_kg; /* of CO2e */
    double cpu_s, metered_cpu_s, estimated_cpu_s, set_aside_cpu_s; /* allocated */
};

/* The inputs of energy_sums_add, so that they are not looked up again for each job. */
struct energy_adder {
    const struct job_energy *energies;
    const struct tariff *tariff;
};

/* Fails as energy_check does. */
int energy_adder_init(struct energy_adder *adder, const struct dataset *data, struct error *error);
void energy_sums_add(struct energy_sums *sums, const struct energy_adder *adder,
                     const struct group *group, const struct job *job);
struct energy_sums energy_sums_of(const struct energy_adder *adder, const struct group *group);
/* Of everything that the query selects; worked out once. */
const struct energy_sums *energy_sums_in_all(const struct query *query);

static inline double energy_sums_apart(const struct energy_sums *sums)
{
    return sums->chained + sums->excused;
}

/* Returns `kwh`, some part of the corrected energy; or missing if that whole is missing. */
static inline double energy_sums_part(const struct energy_sums *sums, double kwh)
{
    return known(total_sum(sums->corrected)) ? kwh : MISSING;
}

static inline struct energy_figure energy_sums_corrected(const struct energy_sums *sums)
{
    return (struct energy_figure){total_sum(sums->corrected),
                                  energy_sums_part(sums, sums->estimated),
                                  energy_sums_part(sums, sums->nominal.corrected)};
}

static inline struct energy_figure energy_sums_wasted(const struct energy_sums *sums)
{
    return (struct energy_figure){energy_sums_part(sums, total_sum(sums->wasted)),
                                  energy_sums_part(sums, sums->wasted_estimated),
                                  energy_sums_part(sums, sums->nominal.wasted)};
}

/* `kwh` as a share of all that the query selects: a finding's weight. */
double share_of_energy(const struct query *query, double kwh);

/* A copy of the query that selects only failures: wasted, chained or excused. It lasts
 * as long as the dataset, and is not to be released. */
struct query query_of_failures(const struct query *query);

#define APART_COLUMN                                \
    {                                               \
        "apart_kwh", "Chains and excused", UNIT_KWH \
    }

/* A row counts all the jobs that `ran`, whose energy it has. By period it counts those that
 * `ended`, so that periods add up, and the others are in a column running_jobs. */
void count_columns(const struct query *query, const char *name, const char *label,
                   struct table *table);
void count_cells(struct table *table, double ended, double ran);

/* Whether any of the energy that the query selects is from nominal watts. Its tables then have more
 * columns, for the range. */
bool uses_nominal_watts(const struct query *query);

/* The column nominal_kwh, in such a table. The functions for cells know by it that a table has
 * ranges. */
void nominal_column(bool nominal, struct table *table);
void nominal_cell(struct table *table, double kwh);

/* The columns and cells of a figure: `name`, which is wasted_kwh or energy_kwh, then estimated_kwh,
 * and any for its range. */
void figure_columns(const struct query *query, const char *name, struct table *table);
void figure_cells(struct table *table, const struct query *query, struct energy_figure figure);
/* The figure in the column `name` of some rows, added up. */
struct energy_figure figure_of_rows(const struct table *table, const char *name, size_t from,
                                    size_t to);

/* A column, and then if some is `nominal` its range: wasted_low_kwh and wasted_high_kwh for
 * wasted_kwh, or cost_low and cost_high for cost. */
void ranged_column(bool nominal, struct column column, struct table *table);
void ranged_cell(struct table *table, const struct query *query, double amount, double nominal);

/* Columns and cells for the money and CO2 of the waste, and with `of_all` of all energy too; only
 * those that the site file allows. The first also notes the assumptions. */
void cost_columns(const struct query *query, bool of_all, struct table *table);
void cost_cells(const struct query *query, const struct energy_sums *sums, bool of_all,
                struct table *table);
/* Adds notes on the limits of any sum of energy: estimates, and undivided shared nodes. */
void note_energy_basis(const struct query *query, struct table *table);
/* The note of those that says what nominal watts are, and how far off they may be. */
void note_nominal_watts(const struct settings *settings, struct table *table);
/* The label of an axis of kWh. */
const char *kwh_axis(const struct query *query);

#endif
