/* Meters outside Slurm: which nodes each is behind, and the energy that it read, period by period.
 */
#ifndef FEATURES_ENERGY_METERS_H
#define FEATURES_ENERGY_METERS_H

#include "features/energy/readings.h"

/* Readings are joined into periods of at least this long, where they have no gap. */
#define METER_PERIOD_S (15 * MINUTE_S)

struct meter_period {
    double from, to, joules;
};

struct meter {
    const char *name;
    index_array nodes;
    /* Rising and disjoint, and within the time for which the log has every job. What lies between
     * them is missing. There are none if the meter has a `problem`, or no node. */
    ARRAY(struct meter_period) periods;
    double last_reading; /* that showed any power; or missing */
    const char *problem; /* why its readings cannot be right; or null */
};

struct meters {
    ARRAY(struct meter) all; /* those with fewer nodes first */
    size_t usable;           /* how many have periods */
    struct arena texts;
};

/* There are none if the log does not tell where jobs ran. */
const struct meters *meters_of(const struct dataset *data);
/* Fails for the first meter that has a problem, if readings came straight from a file. Those of a
 * store are only left out, as they would otherwise stop every later command. */
int meters_check(const struct dataset *data, struct error *error);

/* The first of a meter's periods that ends after `time`, or the end of them. */
const struct meter_period *meter_period_after(const struct meter *meter, double time);

static inline struct interval meter_period_within(const struct meter_period *period,
                                                  struct interval within)
{
    return (struct interval){greater(period->from, within.from), lesser(period->to, within.to)};
}

/* A loop over the periods that overlap [start, end). */
#define EACH_METER_PERIOD(period, meter, start, end)                           \
    for (const struct meter_period *period = meter_period_after(meter, start); \
         period && period < (meter)->periods.items + (meter)->periods.count && \
         period->from < (end);                                                 \
         period++)

/* meter_clock.c: by how many seconds the readings follow the jobs, if they clearly fit the jobs of
 * another time better than their own; else 0. */
double meter_clock_error_s(const struct cluster *cluster, const struct node_use *uses,
                           const struct meter *meter);

#endif
