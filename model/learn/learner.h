/* The baselines and the learners that predict a number from a matrix, behind one interface. */
#ifndef MODEL_LEARN_LEARNER_H
#define MODEL_LEARN_LEARNER_H

#include "model/learn/boost.h"
#include "model/learn/forest.h"
#include "model/learn/ridge.h"
#include "model/learn/svr.h"

enum learner_kind {
    LEARNER_MEDIAN,
    LEARNER_LAST,
    LEARNER_RIDGE,
    LEARNER_SVR,
    LEARNER_FOREST,
    LEARNER_BOOSTING, /* the only one that can fit a quantile of choice */
    LEARNER_COUNT
};

struct learner {
    const char *name;  /* for scripts, and so a contract */
    const char *label; /* for people */
    size_t max_rows;   /* more are not worth their time */
};

extern const struct learner learners[LEARNER_COUNT];

/* A training set or a test set. */
struct examples {
    struct matrix x; /* unscaled, and any value may be missing */
    double *y;       /* ln(1 + value), or if `binary` 0 or 1 */
    bool binary;
    int last_column;     /* that has the last known value of the target, for LEARNER_LAST; or -1 */
    size_t guess_column; /* as in struct boost_options */
};

/* A fitted model. It uses only the members of its kind, and keeps nothing of the training set. */
struct regressor {
    enum learner_kind kind;
    bool binary;
    int last_column;
    double constant;            /* the median of y, or if `binary` its mean */
    double *means, *deviations; /* of the columns' logarithms, for ridge and the SVR */
    struct ridge ridge;
    struct svr svr;
    struct forest forest;
    struct boost boost;
};

/* On one thread, to one row at least. `quantile` is for boosting: 0.5, or an upper bound such as
 * 0.9. */
void regressor_fit(struct regressor *model, enum learner_kind kind, const struct examples *set,
                   double quantile, uint64_t seed);
void regressor_predict(const struct regressor *model, const struct matrix *x, int threads,
                       double *out);
/* Also safe for one that is all zeros. */
void regressor_release(struct regressor *model);

/* The hyper-parameters of LEARNER_BOOSTING. */
struct boost_options default_boosting(const struct examples *set, double quantile, uint64_t seed);

/* Some rows of a matrix, as a new one. */
struct matrix matrix_rows(const struct matrix *x, const uint32_t *rows, size_t count);

static inline void examples_release(struct examples *set)
{
    free(set->x.values);
    free(set->y);
}

#endif
