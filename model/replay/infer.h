/* What a log shows of rules and down time that nothing states. So that the recorded waits do not
 * come back as the answer, capacity is inferred by the day and caps by the week, each only on
 * evidence that the other cannot explain. */
#ifndef MODEL_REPLAY_INFER_H
#define MODEL_REPLAY_INFER_H

#include "model/replay/plan.h"

/* With more of its waiting on an empty cluster, a log does not show what its jobs waited for. */
#define MOST_EMPTY_SHARE (1.0 / 3)

/* Adds the gap between jobs, the hours in which a queue never starts a job, and the stops of whole
 * clusters. Returns the share of the recorded waiting during which the cluster was empty. */
double infer_stops(struct plan *plan);
/* After that, adds users' caps and lowered days. Returns the CPU-seconds that those days lose. */
double infer_limits(struct plan *plan);

#endif
