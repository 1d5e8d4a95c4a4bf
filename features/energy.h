/* Each job's own energy: its part of a plausible meter reading, or else a labelled estimate. */
#ifndef FEATURES_ENERGY_H
#define FEATURES_ENERGY_H

#include "base/dataset.h"

enum energy_source {
    ENERGY_NONE,     /* it never ran, or nothing can be said */
    ENERGY_METERED,  /* alone on its nodes */
    ENERGY_SHARED,   /* its part of nodes that it shared */
    ENERGY_REPORTED, /* the whole reading, as the log cannot tell who shared the nodes */
    ENERGY_PARTIAL,  /* from a reading that misses some of its nodes or time */
    ENERGY_ESTIMATED,
};

struct job_energy {
    double joules;
    float share;    /* the time-average of its part of its nodes; missing when unknown */
    uint8_t source; /* enum energy_source */
    bool set_aside; /* it had a reading, but an impossible one */
};

/* One for each of the dataset's jobs. */
const struct job_energy *energy_of(const struct dataset *data);
const char *energy_source_name(enum energy_source source);

static inline bool energy_is_metered(const struct job_energy *energy)
{
    return energy->source != ENERGY_NONE && energy->source != ENERGY_ESTIMATED;
}

/* Whether a job's ending makes its energy waste, by waste.states. */
bool job_is_wasted(const struct dataset *data, const struct job *job);

#endif
