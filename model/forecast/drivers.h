/* Rankings of what goes with a job's wait, energy or failure, one for each partition. */
#ifndef MODEL_FORECAST_DRIVERS_H
#define MODEL_FORECAST_DRIVERS_H

#include "model/forecast/targets.h"

enum ranking_verdict {
    RANKING_TRUSTED,
    RANKING_NO_SKILL, /* its model does not beat the baseline on later jobs */
    RANKING_NO_QUEUE, /* too few jobs waited for there to be anything to explain */
};

enum { MOST_DRIVERS = 32, MOST_EFFECTS = 3, EFFECT_POINTS = 24, RULE_DEPTH = 3 };

struct driver {
    const struct feature *feature;
    double importance;               /* a share of the ranking's total */
    double low, high;                /* its interval, where the method gives one */
    double coefficient;              /* standardised, by ridge regression */
    const struct feature *near_copy; /* another feature that says nearly the same, or null */
    const struct feature *leader;    /* the weightiest of those it was permuted with, or null */
};

/* An accumulated local effect (Apley and Zhu, 2020): how the model's answer moves with one feature,
 * among jobs that are otherwise alike. */
struct effect {
    const struct feature *feature;
    size_t count;
    double values[EFFECT_POINTS];  /* rising */
    double effects[EFFECT_POINTS]; /* on the models' scale; 0 for the average job */
};

/* A leaf of a small tree. */
struct rule {
    struct condition {
        const struct feature *feature;
        double least, most; /* either may be missing; values that jobs had, and inclusive */
        bool or_missing;    /* jobs with no value meet it; with neither bound, they alone do */
    } conditions[RULE_DEPTH];
    size_t count;
    size_t jobs, later_jobs; /* among those that it was grown on, and among the others */
    double median, p90, later_median;
};

struct ranking {
    name_id partition;
    size_t jobs, sampled; /* usable, and used */
    size_t long_waits;    /* of over a minute */
    size_t array_tasks;
    /* On later jobs. The baseline is the earlier median. */
    double r2, log_error, baseline_log_error;
    enum ranking_verdict verdict;
    struct driver drivers[MOST_DRIVERS]; /* most important first */
    size_t count;
    /* The holdout method's, where it is trusted; rules only for the wait. */
    struct effect effects[MOST_EFFECTS];
    struct rule rules[1 << RULE_DEPTH];
    size_t effect_count, rule_count;
};

struct rankings {
    ARRAY(struct ranking) ranked; /* by partition */
    size_t too_small;             /* partitions with some usable jobs, but not enough */
};

/* Whether the paper method has a figure for this job. */
bool paper_uses(const struct selection *selection, enum target target, const struct job *job);
/* The paper method: impurity importances of a forest fitted to a partition's usable jobs, or to
 * `most` of them. */
const struct rankings *paper_rankings(const struct selection *selection, enum target target,
                                      size_t most);
/* The holdout method: how much worse later jobs are predicted when a feature is shuffled. */
const struct rankings *holdout_rankings(const struct selection *selection, enum target target);

/* The rest is what the methods share. */

/* Spearman's correlation of each pair of columns, on a sample. */
void rank_correlations(const struct matrix *x, double (*out)[MOST_DRIVERS]);
/* Starts a driver for each feature, in the set's order, with its coefficient and near copy. */
void ranking_begin(struct ranking *ranking, const struct feature_set *set, const struct matrix *x,
                   const double *y, double (*correlations)[MOST_DRIVERS]);
void ranking_sort(struct ranking *ranking);
void rankings_free(void *rankings);

/* A partition's jobs, split in time. */
struct split {
    const struct feature_set *set;
    struct matrix earlier, later;
    double *earlier_y, *later_y; /* on the models' scale */
};

struct effect effect_of(const struct boost *model, const struct split *split, size_t column);
/* Returns how many there are, in the tree's order. */
size_t rules_of(const struct split *split, struct rule *rules);

#endif
