/* How long users wait before they cancel a job: the Kaplan-Meier estimate, for each partition. A
 * job that started, or still waits, is censored at its wait. */
#ifndef MODEL_STATS_SURVIVAL_H
#define MODEL_STATS_SURVIVAL_H

#include "base/data/dataset.h"
#include "base/util/numbering.h"

/* Zero it to start. */
struct survival {
    struct numbering partitions;
    double *curves; /* for each, the share not yet cancelled at each step of a logarithmic scale */
    bool any;       /* some job was cancelled while it waited */
};

void survival_estimate(struct survival *survival, const struct dataset *data);
/* The share of the partition's jobs that would not have been cancelled after this wait. */
double survival_at(const struct survival *survival, name_id partition, double wait_s);
void survival_release(struct survival *survival);

#endif
