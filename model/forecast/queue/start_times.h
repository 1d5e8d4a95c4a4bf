/* When the waiting jobs will start, and when a job would have started had it asked for less. */
#ifndef MODEL_FORECAST_QUEUE_START_TIMES_H
#define MODEL_FORECAST_QUEUE_START_TIMES_H

#include "model/replay/sim/start_state.h"

/* What a forecast rests on. */
enum start_basis { START_UNKNOWN, START_SIMULATED, START_BLENDED, START_FROM_PAST_WAITS };

struct start_forecast {
    uint32_t job;
    uint32_t task; /* its place among the tasks of the job's record */
    enum readiness readiness;
    uint32_t waits_for; /* as in struct start_state */
    enum start_basis basis;
    double median, bound; /* times; missing if it did not start in enough of the runs */
};

struct queue_forecast {
    double moment; /* the log's end */
    size_t runs;
    double
        agreement; /* the share of the lasting waits that the replay has about right; or missing */
    /* In the order of the dataset: one for each task, or one for a record that was not simulated.
     */
    ARRAY(struct start_forecast) starts;
};

/* For the selected jobs that are waiting at the log's end. The caller frees `starts`. */
int queue_forecast_init(struct queue_forecast *forecast, const struct selection *selection,
                        struct error *error);

/* What is missing stays as it was. */
struct other_request {
    double timelimit_s, mem_bytes_per_node, cpus;
};

/* Mean waits of some jobs. */
struct other_waits {
    double recorded_s, simulated_s; /* with their own requests */
    double changed_s;               /* simulated with the other one */
    bool reproduced; /* the first two are near enough for the third to mean something */
};

/* Simulates the selected jobs that ran from when the first became eligible, among the other jobs as
 * they came. All is missing if they cannot be simulated. */
struct other_waits waits_with_request(const struct selection *selection,
                                      struct other_request request);

#endif
