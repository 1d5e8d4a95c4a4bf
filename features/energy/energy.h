/* Each job's own energy: its part of a plausible meter reading, or else a labelled estimate. For
 * kWh in words, with money and CO2, see say_energy in cost.h. */
#ifndef FEATURES_ENERGY_ENERGY_H
#define FEATURES_ENERGY_ENERGY_H

#include "cluster/machine.h"
#include "features/energy/cost.h"
#include "features/energy/outcomes.h"

enum energy_source {
    ENERGY_NONE,     /* it never ran, or nothing can be said */
    ENERGY_METERED,  /* alone on its nodes */
    ENERGY_SHARED,   /* its part of nodes that it shared */
    ENERGY_REPORTED, /* the whole reading, as the log cannot tell who shared the nodes */
    ENERGY_PARTIAL,  /* from a reading that misses some of its nodes or time */
    ENERGY_ESTIMATED,
};

/* Ways to estimate, best first. */
enum estimator { ESTIMATOR_NODE_TYPE, ESTIMATOR_PARTITION, ESTIMATOR_NOMINAL, ESTIMATOR_COUNT };

struct job_energy {
    double joules;
    float share;       /* the time-average of its part of its nodes; missing when unknown */
    float above_idle;  /* the part of `joules` that idle nodes would not have drawn */
    uint8_t source;    /* enum energy_source */
    uint8_t estimator; /* enum estimator, if it is estimated */
    uint8_t outcome;   /* enum outcome */
    bool set_aside;    /* it had a reading, but an impossible one */
    bool idle_assumed; /* `above_idle` rests on energy.idle_share */
};

/* One for each of the dataset's jobs. */
const struct job_energy *energy_of(const struct dataset *data);
const char *energy_source_name(enum energy_source source);
/* Refuses what the site file says of idle power, excuses or carbon, if it cannot be read. */
int energy_check(const struct dataset *data, struct error *error);

/* Whether the log tells which jobs shared a node. */
static inline bool energy_can_be_divided(const struct dataset *data)
{
    return dataset_has(data, HAS(NODE_LIST) | HAS(START) | HAS(ELAPSED));
}

static inline bool energy_is_metered(const struct job_energy *energy)
{
    return energy->source != ENERGY_NONE && energy->source != ENERGY_ESTIMATED;
}

/* Whether the job's ending makes its energy waste, by waste.states. */
static inline bool energy_is_wasted(const struct job_energy *energy)
{
    return energy->outcome == OUTCOME_WASTED;
}

/* Whether it would, but that the job is excused or part of a checkpoint chain. */
static inline bool energy_is_apart(const struct job_energy *energy)
{
    return energy->outcome == OUTCOME_EXCUSED || energy->outcome == OUTCOME_CHAINED;
}

/* For a single job. In a loop use energy_is_wasted, which looks nothing up. */
bool job_is_wasted(const struct dataset *data, const struct job *job);

enum idle_basis { IDLE_GIVEN, IDLE_FITTED, IDLE_SHARE_OF_READINGS, IDLE_NOMINAL };

/* What one of machine_of's nodes draws with no job: from the site file, else from the readings,
 * else nominal. Missing only if nothing is known of it, not even its size. */
double node_idle_w(const struct dataset *data, const struct node *node);
enum idle_basis node_idle_basis(const struct dataset *data, const struct node *node);

/* Estimates against readings, each made without the stretch of the log that holds its job. */
struct estimator_trial {
    double jobs, metered_j, estimated_j;
    double missed_j; /* the sum of the absolute errors */
};

/* One for each estimator, and a last for the best that each job could have had. */
const struct estimator_trial *estimator_trials(const struct dataset *data);

#endif
