/* The tasks of an array, and the jobs of a burst, share their fate. As evidence they are one
 * submission, however many they are. */
#ifndef MODEL_FORECAST_SUBMISSIONS_H
#define MODEL_FORECAST_SUBMISSIONS_H

#include "base/data/dataset.h"
#include "model/stats/bootstrap.h"

/* For each of the dataset's jobs, the number of its submission. A burst is one user's jobs of as
 * many CPUs in one partition, each submitted within a minute of the last. */
const uint32_t *submissions_of(const struct dataset *data);

enum { MAX_TIME_BLOCKS = 20 };

/* Jobs divided for the block bootstrap: each block has as many consecutive submissions, whole. */
struct time_blocks {
    size_t count, submissions;
    uint8_t *of_job; /* for each job that was given, its block */
    /* For each job, 1 / sqrt(the jobs of its submission). An array then counts for more than one
     * job, as its tasks differ somewhat, but no large one decides a test alone. */
    double *weights;
    bool *firsts; /* whether each job is the first of its submission */
};

/* `jobs` are in order of time. */
void time_blocks_init(struct time_blocks *blocks, const struct dataset *data, const uint32_t *jobs,
                      size_t count);
void time_blocks_release(struct time_blocks *blocks);

/* The interval of the mean of `values`, one for each of the blocks' `count` jobs, at
 * DRIVERS_CONFIDENCE. Missing values are left out. It is missing if the others are in few blocks.
 */
struct confidence_interval time_blocks_mean_interval(const struct time_blocks *blocks,
                                                     const double *values, size_t count,
                                                     uint64_t seed);

#endif
