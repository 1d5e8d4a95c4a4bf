/* Percentile confidence intervals by the block bootstrap (Carlstein, 1986). Jobs that are close in
 * time share a queue and are not independent, so whole blocks of time are resampled, not jobs. */
#ifndef MODEL_STATS_BOOTSTRAP_H
#define MODEL_STATS_BOOTSTRAP_H

#include "base/util/random.h"

struct confidence_interval {
    double low, high;
};

struct bootstrap {
    size_t blocks;     /* in the data, and so drawn for each resample; 1 or more */
    size_t resamples;  /* how many times that is done */
    size_t statistics; /* how many values `compute` writes */
    double confidence; /* 0.9 gives the 5th and 95th percentiles */
    /* Computes the statistics of resample number `resample`, in which block i of `data` was drawn
     * `weights[i]` times. A value may be missing, and is then left out of its interval. */
    void (*compute)(const void *data, size_t resample, const double *weights, double *values);
    const void *data;
};

/* Writes an interval for each statistic. It is missing if every value was. */
void bootstrap_intervals(const struct bootstrap *bootstrap, struct random *random,
                         struct confidence_interval *intervals);
/* With few blocks a percentile interval is too narrow. This is the confidence to ask for instead,
 * so that it is as wide as Student's: the expanded percentile interval (Hesterberg, 2015). */
double expanded_confidence(double confidence, size_t blocks);

#endif
