/* Rankings of what goes with a job's wait or energy, one for each partition. */
#ifndef MODEL_FORECAST_DRIVERS_H
#define MODEL_FORECAST_DRIVERS_H

#include "model/forecast/targets.h"

enum ranking_verdict {
    RANKING_TRUSTED,
    RANKING_NO_SKILL, /* its model does not beat the baseline on later jobs */
    RANKING_NO_QUEUE, /* too few jobs waited for there to be anything to explain */
};

struct driver {
    const struct feature *feature;
    double importance;               /* a share of the ranking's total */
    double low, high;                /* its interval, where the method gives one */
    double coefficient;              /* standardised, by ridge regression */
    const struct feature *near_copy; /* another feature that says nearly the same, or null */
};

struct ranking {
    name_id partition;
    size_t jobs;
    size_t long_waits; /* of over a minute */
    double r2, log_error,
        baseline_log_error; /* on later jobs; the baseline is the earlier median */
    enum ranking_verdict verdict;
    struct driver drivers[MOST_FEATURES]; /* most important first */
    size_t count;
};

struct rankings {
    ARRAY(struct ranking) ranked; /* by partition */
    size_t too_small;             /* partitions with some usable jobs, but not enough */
};

/* Whether the paper method has a figure for this job. */
bool paper_uses(const struct selection *selection, enum target target, const struct job *job);
/* The paper method: impurity importances of a forest fitted to all usable jobs. */
const struct rankings *paper_rankings(const struct selection *selection, enum target target);

#endif
