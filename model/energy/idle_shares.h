/* The rule that shares the energy of idle nodes among jobs: each month's, cluster by cluster, goes
 * to the jobs of that month in proportion to their own energy. */
#ifndef MODEL_ENERGY_IDLE_SHARES_H
#define MODEL_ENERGY_IDLE_SHARES_H

#include "model/energy/energy.h"

struct idle_energy {
    double joules;
    double nominal_j; /* the part of that which is from nominal watts */
    double kg;        /* of CO2e; or missing */
};

/* One cluster in one month; or in several, if no job used energy in the others. */
struct idle_month {
    name_id cluster;
    struct interval period;
    struct idle_energy idle;
    double jobs_j;
};

struct idle_shares {
    const struct dataset *data;
    const struct job_energy *energies;
    ARRAY(struct idle_month) months;
    bool joined_months;   /* a month without jobs was joined to another */
    double unknown_nodes; /* whose idle power is unknown, and so left out */
    double unshared_j;    /* of clusters on which no job used energy in the whole window */
};

/* There are no months if the log does not tell when each node was idle. */
void idle_shares_init(struct idle_shares *shares, const struct dataset *data,
                      struct interval window);
void idle_shares_release(struct idle_shares *shares);
/* Adds the share of the part of a job that ran within a period, times `weight`. */
void idle_shares_add(const struct idle_shares *shares, const struct job *job,
                     struct interval period, double weight, struct idle_energy *sum);

#endif
