/* Random run times for the jobs that have not ended, from how long like jobs ran. */
#ifndef MODEL_FORECAST_QUEUE_RUN_TIMES_H
#define MODEL_FORECAST_QUEUE_RUN_TIMES_H

#include "base/data/dataset.h"
#include "base/util/numbering.h"

struct run_times {
    const struct dataset *data;
    struct numbering keys;
    ARRAY(struct like_runs) groups;
};

void run_times_init(struct run_times *times, const struct dataset *data);
void run_times_release(struct run_times *times);
/* A run time for one task of an unfinished job: longer than it has run so far, and within its time
 * limit. The same seed gives the same time. */
double run_times_draw(const struct run_times *times, uint32_t job, uint32_t task, uint64_t seed);

#endif
