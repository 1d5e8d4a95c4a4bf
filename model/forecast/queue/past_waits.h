/* How much longer the jobs that had already waited so long went on to wait. This needs no model of
 * the scheduler, and so serves where the simulated one is known to be wrong. */
#ifndef MODEL_FORECAST_QUEUE_PAST_WAITS_H
#define MODEL_FORECAST_QUEUE_PAST_WAITS_H

#include "cluster/cluster.h"

struct past_waits {
    const struct cluster *cluster;
    ARRAY(double) * sorted; /* by partition, and last of all */
};

void past_waits_init(struct past_waits *waits, const struct dataset *data);
void past_waits_release(struct past_waits *waits);
/* The `share` quantile of the further wait of the job, among those of its partition or else of all
 * that waited longer than `age_s`. Missing if too few did. */
double past_waits_left_s(const struct past_waits *waits, uint32_t job, double age_s, double share);

#endif
