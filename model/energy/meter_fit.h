/* Divides what meters outside Slurm read among jobs and idle nodes. A node's watts are fitted, for
 * each node type, as a linear function of its load. Where the readings cannot tell two types or
 * terms apart, they stay in the ratio of their nominal watts. */
#ifndef MODEL_ENERGY_METER_FIT_H
#define MODEL_ENERGY_METER_FIT_H

#include "features/energy/meters.h"
#include "model/energy/power_fit.h"

struct meter_fit {
    /* For each node, with its cores and cards fully busy; `base_w` is missing if no meter is behind
     * its type. */
    struct power_line *lines;
    double *joules;          /* for each job; missing unless all its nodes have a line */
    bool *is_read;           /* for each job: meters of single nodes read nearly all of its run */
    bool guesses_idle_split; /* several node types have neither known idle watts nor a meter of
                                their own */
};

/* There must be a usable meter. `idle_w` has each node's idle power where that is known already,
 * and is otherwise missing. */
void meter_fit_init(struct meter_fit *fit, const struct dataset *data, const struct node_use *uses,
                    const double *idle_w);
void meter_fit_release(struct meter_fit *fit);

#endif
