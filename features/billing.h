/* Slurm's billing units. */
#ifndef FEATURES_BILLING_H
#define FEATURES_BILLING_H

#include "base/data/dataset.h"

struct billing {
    /* For each job: the billing TRES of its allocation; else what TRESBillingWeights made of the
     * allocation, if a source describes its partition; else missing. */
    float *of_job;
    size_t computed; /* how many are from the weights */
};

const struct billing *billing_of(const struct dataset *data);

#endif
