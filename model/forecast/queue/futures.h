/* Possible futures of the queue from one moment. What the log shows later is taken as it was. The
 * rest is drawn at random: run times, new jobs, and when the nodes that are down return. */
#ifndef MODEL_FORECAST_QUEUE_FUTURES_H
#define MODEL_FORECAST_QUEUE_FUTURES_H

#include "model/forecast/queue/run_times.h"
#include "model/replay/sim/evaluate.h"
#include "model/replay/sim/start_state.h"

/* It must not move. Mark the awaited jobs in `state.workload`. */
struct futures {
    struct cluster cluster;
    struct start_state state;
    struct run_times run_times;
    bool from_log_end;
};

/* `until` is as in start_state_init. Release it either way. */
int futures_init(struct futures *futures, const struct dataset *data, double moment, double until,
                 struct error *error);
void futures_release(struct futures *futures);
/* Simulates one, on any thread. Sets the start of each awaited job, in the workload's order, or
 * INFINITY if it has none. Returns how many jobs started in all. */
size_t futures_simulate(const struct futures *futures, size_t run, double *starts);

#endif
