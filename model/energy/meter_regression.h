/* Bayesian linear regression with no coefficient below zero, on observations that come in groups,
 * each with its own unknown noise. */
#ifndef MODEL_ENERGY_METER_REGRESSION_H
#define MODEL_ENERGY_METER_REGRESSION_H

#include "base/util/memory.h"

/* The sufficient statistics of a group. Set `terms`, and zero the rest, to start. */
struct observations {
    index_array terms; /* the coefficients that it depends on */
    double *products;  /* the upper triangle of the weighted products of those terms, and then y */
    double weight, y_sum;
};

struct coefficient {
    double prior, deviation; /* of a normal distribution */
    double value;            /* the result */
};

/* `row` has a value for each of the group's terms, and then y. */
void observations_add(struct observations *group, const double *row, double weight);
void observations_release(struct observations *group);
void regression_solve(const struct observations *groups, size_t group_count,
                      struct coefficient *coefficients, size_t count);

#endif
