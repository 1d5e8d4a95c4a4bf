/* How the log's jobs are related: by requeues, dependencies and array throttles. Private to the
 * workload. */
#ifndef MODEL_REPLAY_SIM_RELATIONS_H
#define MODEL_REPLAY_SIM_RELATIONS_H

#include "model/replay/sim/workload.h"

struct job_relations {
    struct relations shared;
    /* By job of the dataset. */
    bool *is_later_attempt;
    double *ready; /* as in struct sim_job */
    uint32_t *dependency, *throttle;
};

/* It lasts as long as the dataset. Textbook policies have no relations. */
const struct job_relations *relations_of(const struct cluster *cluster);

#endif
