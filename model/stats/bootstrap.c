#include "model/stats/bootstrap.h"

#include "base/util/memory.h"
#include "base/util/stats.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

void bootstrap_intervals(const struct bootstrap *bootstrap, struct random *random,
                         struct confidence_interval *intervals)
{
    size_t blocks = bootstrap->blocks, resamples = bootstrap->resamples;
    double *weights = xmalloc(blocks, sizeof(*weights));
    double *values = xmalloc(resamples * bootstrap->statistics, sizeof(*values));
    double *sorted = xmalloc(resamples, sizeof(*sorted)), tail = (1 - bootstrap->confidence) / 2;
    gsl_rng generator = random_for_gsl(random);
    for (size_t i = 0; i < resamples; i++) {
        memset(weights, 0, blocks * sizeof(*weights));
        for (size_t draw = 0; draw < blocks; draw++)
            weights[gsl_rng_uniform_int(&generator, blocks)]++;
        bootstrap->compute(bootstrap->data, i, weights, values + i * bootstrap->statistics);
    }
    for (size_t k = 0; k < bootstrap->statistics; k++) {
        for (size_t i = 0; i < resamples; i++)
            sorted[i] = values[i * bootstrap->statistics + k];
        size_t count = sort_values(sorted, resamples);
        intervals[k] = (struct confidence_interval){percentile(sorted, count, tail),
                                                    percentile(sorted, count, 1 - tail)};
    }
    free(sorted);
    free(values);
    free(weights);
}

double expanded_confidence(double confidence, size_t blocks)
{
    double n = (double)blocks;
    if (blocks < 2)
        return confidence;
    return 1 - 2 * gsl_cdf_ugaussian_Q(sqrt(n / (n - 1)) *
                                       gsl_cdf_tdist_Qinv((1 - confidence) / 2, n - 1));
}
