/* A random sample of jobs with their forecasting features. All the driver and skill tables of a
 * selection share it, so the log is swept once and no matrix has a row for every job of a large
 * log. In a log of up to forecast.sample_jobs, it has every job that ran. */
#ifndef MODEL_FORECAST_JOB_SAMPLE_H
#define MODEL_FORECAST_JOB_SAMPLE_H

#include "model/forecast/targets.h"

struct job_sample {
    struct feature_cache features; /* its jobs are in order of arrival */
    double uniform_share;          /* of the selection that job_sample_is_uniform keeps */
};

/* Small partitions of the selection are sampled more densely than the rest. */
const struct job_sample *job_sample_of(const struct selection *selection);
/* Whether a job is in the part of the sample that has the same density in all partitions. */
bool job_sample_is_uniform(const struct job_sample *sample, uint32_t job);

#endif
