#include "model/stats/trend.h"

#include "base/util/memory.h"
#include "base/util/stats.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fit.h>

/* A busy month tends to follow a busy month, so the values count as fewer independent ones (Santer
 * and others, 2000). In a short series that correlation is found too low, by about 4 / count. */
struct trend trend_of(const double *values, size_t count)
{
    const double most_correlation = 0.8;
    struct trend trend = {MISSING, {MISSING, MISSING}};
    double *steps = xmalloc(count, sizeof(*steps)), *logs = xmalloc(count, sizeof(*logs));
    bool usable = count >= FEWEST_TREND_VALUES;
    for (size_t i = 0; i < count; i++) {
        steps[i] = (double)i;
        logs[i] = log(values[i]);
        usable &= values[i] > 0;
    }
    if (usable) {
        double level, unused[2], variance, squares, products = 0, n = (double)count;
        gsl_fit_linear(steps, 1, logs, 1, count, &level, &trend.rate, &unused[0], &unused[1],
                       &variance, &squares);
        for (size_t i = 1; i < count; i++)
            products += (logs[i] - level - trend.rate * steps[i]) *
                        (logs[i - 1] - level - trend.rate * steps[i - 1]);
        double correlation =
            lesser(greater(or_else(ratio(products, squares), 0) + 4 / n, 0), most_correlation);
        double half = gsl_cdf_tdist_Pinv(0.95, n - 2) *
                      sqrt(variance * (1 + correlation) / (1 - correlation));
        trend.interval = (struct confidence_interval){trend.rate - half, trend.rate + half};
    }
    free(steps);
    free(logs);
    return trend;
}
