/* Each job's GPU use. No GPU, not measured and measured at zero are never confused. */
#ifndef FEATURES_GPU_H
#define FEATURES_GPU_H

#include "base/dataset.h"

/* 0 to 1 for each allocated GPU; missing with no GPU or no measurement. gres/gpuutil is a sum of
 * peaks, so this is an upper bound. */
static inline double job_gpu_util(const struct dataset *data, const struct job *job)
{
    (void)data;
    double util = ratio(job->gpu_peak_util, 100.0 * job->gpus);
    return util > 1 ? 1 : util;
}

#endif
