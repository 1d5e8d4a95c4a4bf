/* Rankings of drivers, one for each partition: the features by how strongly they go with a job's
 * wait, energy or failure. docs/models.md compares the two methods of ranking. */
#ifndef MODEL_FORECAST_DRIVERS_H
#define MODEL_FORECAST_DRIVERS_H

#include "model/forecast/targets.h"
#include "model/stats/bootstrap.h"

/* Both methods judge skill by training on this share of the jobs, and testing on the later rest. */
#define DRIVERS_TRAINING_SHARE 0.7

enum ranking_verdict {
    RANKING_TRUSTED,
    RANKING_NO_SKILL, /* its model does not beat the baseline on later jobs */
    RANKING_NO_QUEUE, /* too few jobs waited for there to be anything to explain */
};

enum { MAX_DRIVERS = 32, MAX_EFFECTS = 3, EFFECT_POINTS = 24, RULE_DEPTH = 3 };

struct driver {
    const struct feature *feature;
    double importance;               /* a share of the ranking's total */
    double low, high;                /* its interval, if there are enough submissions */
    double coefficient;              /* standardised, by ridge regression */
    const struct feature *near_copy; /* another feature that says nearly the same, or null */
    const struct feature *leader;    /* the most important of those it was shuffled with, or null */
};

/* An accumulated local effect (Apley and Zhu, 2020): how the model's prediction moves with one
 * feature, among jobs that are otherwise alike. */
struct feature_effect {
    const struct feature *feature;
    size_t count;
    double values[EFFECT_POINTS];  /* rising */
    double effects[EFFECT_POINTS]; /* on the models' scale; 0 for the average job */
    /* The effects that the later jobs near each value allow; missing where those are few. */
    struct confidence_interval intervals[EFFECT_POINTS];
};

/* A leaf of a small regression tree of the wait: the conditions that lead to it, and its waits. */
struct wait_rule {
    struct rule_condition {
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
    struct driver drivers[MAX_DRIVERS]; /* most important first */
    size_t count;
    /* The holdout method's, where it is trusted; rules only for the wait. */
    struct feature_effect effects[MAX_EFFECTS];
    struct wait_rule rules[1 << RULE_DEPTH];
    size_t effect_count, rule_count;
};

struct rankings {
    ARRAY(struct ranking) ranked; /* by partition */
    size_t too_small;             /* partitions with some usable jobs, but not enough */
};

#define EACH_RANKING(each, rankings)                            \
    for (const struct ranking *each = (rankings)->ranked.items; \
         each && each < (rankings)->ranked.items + (rankings)->ranked.count; each++)

/* The features that the paper method ranks. */
struct feature_set paper_features(const struct dataset *data, enum target_kind target);
/* Whether the paper method has a figure for this job. */
bool paper_uses(const struct selection *selection, enum target_kind target, const struct job *job);
/* The paper method: impurity importances of a forest fitted to a partition's usable jobs, or to
 * `most` of them. */
const struct rankings *paper_rankings(const struct selection *selection, enum target_kind target,
                                      size_t most);
/* The holdout method: how much worse later jobs are predicted when a feature is shuffled. */
const struct rankings *holdout_rankings(const struct selection *selection, enum target_kind target);

typedef double correlation_matrix[MAX_DRIVERS][MAX_DRIVERS];

struct correlation_intervals {
    struct confidence_interval pearson[MAX_DRIVERS], spearman[MAX_DRIVERS];
};

/* Correlations among the wait's paper_features and, last, the wait itself, over up to `most` evenly
 * spaced jobs. Returns how many that was. If `spearman` is null, it gives Pearson's r for all
 * pairs; otherwise both measures, for the pairs with the wait alone, and their intervals. */
size_t wait_correlations(const struct selection *selection, size_t most, correlation_matrix pearson,
                         correlation_matrix spearman, struct correlation_intervals *intervals);
/* `columns` has the jobs' values of each feature, and then those that each is correlated with. An
 * interval is missing if the jobs are of too few submissions. */
void correlation_intervals(const struct dataset *data, const job_indices *jobs,
                           const double *columns, size_t features,
                           struct confidence_interval *intervals);

/* The rest is for the methods themselves. */

/* Spearman's correlation of each pair of columns, on a sample. */
void rank_correlations(const struct matrix *x, correlation_matrix out);
/* Starts a driver for each feature, in the set's order, with its coefficient and near copy. It
 * leaves the features' rank correlations in `correlations`. */
void ranking_begin(struct ranking *ranking, const struct feature_set *set,
                   const struct examples *training, correlation_matrix correlations);
void ranking_sort(struct ranking *ranking);
/* These finish a ranking of a partition's usable `members`, and may raise RANKING_NO_SKILL to
 * RANKING_TRUSTED. */
void rank_by_paper(struct ranking *ranking, const struct target *target, const job_indices *members,
                   size_t most);
void rank_by_holdout(struct ranking *ranking, const struct target *target,
                     const job_indices *members, const struct feature_cache *sample);

/* A partition's jobs, as a training set and a test set. */
struct time_split {
    struct feature_set set;
    struct examples earlier, later;
    job_indices later_jobs;
};

/* Divides jobs that are in order of time. No submission is on both sides, since a model could then
 * recognise its jobs. */
void divide_in_time(const struct dataset *data, const job_indices *jobs, job_indices *earlier,
                    job_indices *later);

struct feature_effect effect_of(const struct dataset *data, const struct boost *model,
                                const struct time_split *split, size_t column);
/* Returns how many there are, in the tree's order. */
size_t rules_of(const struct time_split *split, struct wait_rule *rules);

#endif
