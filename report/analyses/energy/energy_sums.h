/* The one way in which tables add up energy, so that they all agree. */
#ifndef REPORT_ANALYSES_ENERGY_ENERGY_SUMS_H
#define REPORT_ANALYSES_ENERGY_ENERGY_SUMS_H

#include "features/energy/energy.h"
#include "report/groups.h"

/* Less than this share of the energy is not worth a finding. */
#define ENERGY_THAT_MATTERS 0.002

/* Energy in kWh, clipped to a group's window and node. Zero it to start. */
struct energy_sums {
    bool any;                               /* some job ran or ended there */
    double jobs, metered_jobs, wasted_jobs; /* booked to their end, so that periods add up */
    double set_aside_readings, partial_readings;
    struct total reported, corrected, completed;
    struct total wasted, wasted_reported, avoidable;
    double estimated, wasted_estimated; /* the parts of `corrected` and `wasted` with no reading */
    float wasted_by_state[STATE_COUNT];
    double chained, excused; /* these are shown apart, and are not in `wasted` */
    double idle_assumed;     /* the part of `wasted` for which idle power is only assumed */
    struct total kg, wasted_kg;
    double cpu_s, metered_cpu_s, estimated_cpu_s, set_aside_cpu_s; /* allocated */
};

/* What adding needs, looked up once. */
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

/* A part of the corrected energy, which is missing if that is. */
static inline double energy_sums_part(const struct energy_sums *sums, double kwh)
{
    return known(total_sum(sums->corrected)) ? kwh : MISSING;
}

/* `kwh` as a share of all that the query selects: a finding's weight. */
double share_of_energy(const struct query *query, double kwh);

/* A copy of the query that selects only wasted jobs and those shown apart, which are few. It lasts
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
/* Notes what every sum of energy rests on: estimates, and nodes that cannot be divided. */
void note_energy_basis(const struct query *query, struct table *table);

#endif
