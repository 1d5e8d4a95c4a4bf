/* Each job's part of the energy that its nodes' meters read. model/energy estimates the rest. */
#ifndef FEATURES_ENERGY_READINGS_H
#define FEATURES_ENERGY_READINGS_H

#include "features/energy/outcomes.h"
#include "features/energy/power.h"

enum energy_source {
    ENERGY_NONE,     /* it never ran, or nothing can be said */
    ENERGY_METERED,  /* alone on its nodes */
    ENERGY_SHARED,   /* its part of nodes that it shared */
    ENERGY_REPORTED, /* the whole reading, as the log cannot tell who shared the nodes */
    ENERGY_PARTIAL,  /* from a reading that misses some of its nodes or time */
    ENERGY_ESTIMATED,
    ENERGY_METER, /* its part of what meters outside Slurm read for each of its nodes */
};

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

/* A job on its nodes. Its part of a shared node goes by the nominal watts that it holds. */
struct node_use {
    double share;          /* the mean of that part over its run; missing when unknown */
    double node_s;         /* its time on them, times their number */
    struct node_load load; /* the mean load of one of them, from all jobs */
    float held_w;          /* on each of them: the nominal watts that it holds */
    float cores, cards;    /* and what it keeps busy */
};

/* One for each job, for the caller to free. */
struct node_use *node_uses_of(const struct dataset *data);
/* A job with no usable reading has no source and no joules. For the caller to free. */
struct job_energy *energy_readings(const struct dataset *data, const struct node_use *uses);
/* The same, kept for as long as the dataset. */
const struct job_energy *energy_readings_of(const struct dataset *data);
const char *energy_source_name(enum energy_source source);

/* Whether the log tells which jobs shared a node. */
static inline bool energy_can_be_divided(const struct dataset *data)
{
    return dataset_has(data, HAS(NODE_LIST) | HAS(START) | HAS(ELAPSED));
}

static inline bool energy_is_metered(const struct job_energy *energy)
{
    return energy->source != ENERGY_NONE && energy->source != ENERGY_ESTIMATED;
}

#endif
