/* The few settings that are chosen by trying them, on the earlier half of the jobs alone. */
#ifndef MODEL_REPLAY_FIT_H
#define MODEL_REPLAY_FIT_H

#include "model/replay/plan.h"

/* Sets the queue's order, how many places backfill keeps, and the usable share of a pool. Returns
 * the order in words. */
const char *fit_policy(struct plan *plan);

#endif
