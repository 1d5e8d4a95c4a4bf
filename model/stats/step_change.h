/* Whether a measure stepped up or down on a given day, at like job mix and load.
 *
 * The model is value = stratum's level + step * (day is after) + slope * load, by weighted least
 * squares. Its standard error is a jackknife over blocks of days, since neighbouring days are
 * alike. */
#ifndef MODEL_STATS_STEP_CHANGE_H
#define MODEL_STATS_STEP_CHANGE_H

#include "base/util/memory.h"
#include "base/util/numbering.h"

/* Observations, summed by stratum and day. Set `days` and zero the rest to start. */
struct step_data {
    int days; /* as many before the step as after it */
    struct numbering strata, cell_numbers;
    ARRAY(struct step_cell) cells;
};

struct step_cell {
    uint32_t stratum;
    int day;                    /* from 0; the step comes before day `days` */
    double weight, value, load; /* the last two are weighted sums */
};

struct step_estimate {
    double before, after; /* plain weighted means */
    double step, error;   /* missing when the data cannot give them */
    int blocks;           /* behind the error */
    int best_day;         /* where a step would fit best */
};

/* A missing value or no weight adds nothing. */
void step_data_add(struct step_data *data, uint64_t stratum, int day, double weight, double value,
                   double load);
struct step_estimate step_estimate(const struct step_data *data);
void step_data_release(struct step_data *data);

#endif
