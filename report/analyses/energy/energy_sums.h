/* Sums of jobs' energy. Every table adds energy up through these, so that they all agree. */
#ifndef REPORT_ANALYSES_ENERGY_ENERGY_SUMS_H
#define REPORT_ANALYSES_ENERGY_ENERGY_SUMS_H

#include "model/energy/energy.h"
#include "report/groups.h"
#include "report/thresholds.h"

/* Energy in kWh, clipped to a group's window and node. Zero it to start. */
struct energy_sums {
    bool any;                               /* some job ran or ended there */
    double jobs, metered_jobs, wasted_jobs; /* counted where they end, so that periods add up */
    double set_aside_readings, partial_readings; /* impossible ones, and those of part of a job */
    struct total reported, corrected, completed;
    struct total wasted, wasted_reported, avoidable;
    double estimated, wasted_estimated; /* the parts of `corrected` and `wasted` with no reading */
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

/* `kwh` as a share of all that the query selects: a finding's weight. */
double share_of_energy(const struct query *query, double kwh);

/* A copy of the query that selects only failures: wasted, chained or excused. It lasts
 * as long as the dataset, and is not to be released. */
struct query query_of_failures(const struct query *query);

#define APART_COLUMN                                \
    {                                               \
        "apart_kwh", "Chains and excused", UNIT_KWH \
    }
#define ESTIMATED_COLUMN                                \
    {                                                   \
        "estimated_kwh", "Of that, estimated", UNIT_KWH \
    }

/* Columns and cells for the money and CO2 of the waste, and with `of_all` of all energy too; only
 * those that the site file allows. The first also notes the assumptions. */
void cost_columns(const struct dataset *data, bool of_all, struct table *table);
void cost_cells(const struct tariff *tariff, const struct energy_sums *sums, bool of_all,
                struct table *table);
/* Adds notes on the limits of any sum of energy: estimates, and undivided shared nodes. */
void note_energy_basis(const struct query *query, struct table *table);

#endif
