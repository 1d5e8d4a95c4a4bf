/* The small changes to a request that would start it much sooner. */
#ifndef REPORT_PREDICTION_HINTS_H
#define REPORT_PREDICTION_HINTS_H

#include "model/forecast/predictor.h"

/* One request in one partition, and all else that its forecast depends on. */
struct placed_request {
    const struct predictor *predictor;
    const struct predictor_partition *partition;
    struct queue_request request;
    const char *gpu_type; /* "" for any */
    bool any_user;
    const struct zone *zone;
    double at;
};

/* It works out which nodes fit the request first. */
struct job_forecast placed_forecast(struct placed_request placed);
/* Appends them as "2 GPUs (10 s); a time limit of 4 h (5 min)", each with its median wait. */
void say_sooner_requests(const struct placed_request *placed, const struct job_forecast *forecast,
                         struct strbuf *out);

#endif
