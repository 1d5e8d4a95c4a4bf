/* The one way in which tables add up energy, so that they all agree. */
#ifndef REPORT_ENERGY_SUMS_H
#define REPORT_ENERGY_SUMS_H

#include "features/energy.h"
#include "report/groups.h"

/* Less than this share of the energy is not worth a finding. */
#define ENERGY_THAT_MATTERS 0.002

/* Energy in kWh, clipped to a group's window and node. Zero it to start. */
struct energy_sums {
    double jobs, metered_jobs, set_aside_jobs, wasted_jobs, apart_jobs;
    struct total reported, corrected, completed;
    struct total wasted, wasted_reported, avoidable;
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

/* `kwh` as a share of all that the query selects: a finding's weight. */
double share_of_energy(const struct query *query, double kwh);

/* A copy of the query that selects only wasted jobs and those shown apart, which are few. It lasts
 * as long as the dataset, and is not to be released. */
struct query query_of_failures(const struct query *query);

#define APART_COLUMN                                \
    {                                               \
        "apart_kwh", "Chains and excused", UNIT_KWH \
    }

/* Columns and cells for the money and CO2 of the waste, and with `of_all` of all energy too; only
 * those that the site file allows. The first also notes the assumptions. */
void cost_columns(const struct dataset *data, bool of_all, struct table *table);
void cost_cells(const struct tariff *tariff, const struct energy_sums *sums, bool of_all,
                struct table *table);
/* Notes how much of the waste is estimated, and what is shown apart from it. */
void note_waste(const struct query *query, struct table *table);
/* Notes how few rows hold 80% of a column, whose rows are `what`: "user". Returns how many. */
size_t note_concentration(struct table *table, const char *column, const char *what);

#endif
