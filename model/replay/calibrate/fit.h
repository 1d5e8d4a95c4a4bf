/* The few settings of the scheduler that are fitted, on the earlier half of the jobs alone. */
#ifndef MODEL_REPLAY_CALIBRATE_FIT_H
#define MODEL_REPLAY_CALIBRATE_FIT_H

#include "model/replay/sim/workload.h"

/* Sets the time between jobs, the order of the queue, how many reservations backfill makes, the
 * usable share of a pool, and whether soft caps hold. Returns the order in words. */
const char *fit_policy(struct cluster *cluster, const struct workload *workload);

#endif
