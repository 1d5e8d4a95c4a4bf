/* The rate at which a series grows: a straight line through its logarithms. */
#ifndef MODEL_STATS_TREND_H
#define MODEL_STATS_TREND_H

#include "model/stats/bootstrap.h"

enum { FEWEST_TREND_VALUES = 6 };

struct trend {
    double rate;                         /* of the logarithm, for each step of the series */
    struct confidence_interval interval; /* 90% */
};

/* Over values at equal steps. It is missing if there are too few, or any is not above 0. */
struct trend trend_of(const double *values, size_t count);

#endif
