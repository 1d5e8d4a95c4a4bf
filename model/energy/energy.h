/* Each job's own energy: its part of a plausible meter reading, or else a labelled estimate. For
 * kWh in words, with money and CO2, see say_energy in cost.h. */
#ifndef MODEL_ENERGY_ENERGY_H
#define MODEL_ENERGY_ENERGY_H

#include "features/energy/cost.h"
#include "features/energy/readings.h"
#include "model/energy/power_fit.h"

/* Ways to estimate, best first. */
enum estimator {
    ESTIMATOR_NODE_TYPE,
    ESTIMATOR_METERS,
    ESTIMATOR_PARTITION,
    ESTIMATOR_NOMINAL,
    ESTIMATOR_COUNT
};

/* One for each of the dataset's jobs. */
const struct job_energy *energy_of(const struct dataset *data);
/* Refuses what the site file says of idle power, excuses or carbon, if it cannot be read, and
 * readings of meters that cannot be right. */
int energy_check(const struct dataset *data, struct error *error);

/* Whether the job's ending makes its energy waste, by waste.states. */
static inline bool energy_is_wasted(const struct job_energy *energy)
{
    return energy->outcome == OUTCOME_WASTED;
}

/* Whether it would be waste, had the job not been excused or part of a checkpoint chain. */
static inline bool energy_is_excused(const struct job_energy *energy)
{
    return energy->outcome == OUTCOME_EXCUSED || energy->outcome == OUTCOME_CHAINED;
}

static inline bool energy_is_nominal(const struct job_energy *energy)
{
    return energy->source == ENERGY_ESTIMATED && energy->estimator == ESTIMATOR_NOMINAL;
}

/* For a single job. In a loop use energy_is_wasted, which looks nothing up. */
bool job_is_wasted(const struct dataset *data, const struct job *job);

enum idle_basis { IDLE_GIVEN, IDLE_FITTED, IDLE_METERS, IDLE_SHARE_OF_READINGS, IDLE_NOMINAL };

/* What a node draws with no job: from the site file, else from the readings,
 * else nominal. Missing only if nothing is known of it, not even its size. */
double node_idle_w(const struct dataset *data, const struct node *node);
enum idle_basis node_idle_basis(const struct dataset *data, const struct node *node);
/* The watts that were fitted for its type, from Slurm's readings or else from outside meters. */
struct power_line node_power_line(const struct dataset *data, const struct node *node);
/* Whether meters give only the idle power of several node types together. */
bool energy_guesses_idle_split(const struct dataset *data);
/* Whether Slurm or a meter outside it read any energy. */
bool energy_has_readings(const struct dataset *data);

/* Estimates against readings, by two-fold cross-validation over stretches of the log. */
struct estimator_error {
    double jobs, metered_j, estimated_j;
    double missed_j; /* the sum of the absolute errors */
};

/* One for each estimator, and a last for the best that each job could have had. */
const struct estimator_error *estimator_errors(const struct dataset *data);

#endif
