/* Every way of learning a number from a matrix, behind one interface. */
#ifndef MODEL_LEARN_LEARNER_H
#define MODEL_LEARN_LEARNER_H

#include "model/learn/boost.h"

#include <stdbool.h>

struct lesson {
    const struct matrix *x; /* a row at least; values as they are, and any may be missing */
    const double *y;        /* ln(1 + value), or with `chance` 0 or 1 */
    bool chance;
    double quantile; /* to aim at, for a learner that can: 0.5, or a bound such as 0.9 */
    int last_column; /* that holds the last known value; or -1 */
    uint64_t seed;
};

struct learner {
    const char *name;  /* for scripts, and so a contract */
    const char *label; /* for people */
    size_t most_rows;  /* that it is worth giving */
    bool quantiles;
    /* On one thread. The model keeps nothing of the lesson. */
    void *(*fit)(const struct lesson *lesson);
    void (*predict)(const void *model, const struct matrix *x, int threads, double *out);
    void (*free)(void *model);
};

enum learner_kind {
    LEARNER_MEDIAN,
    LEARNER_LAST,
    LEARNER_RIDGE,
    LEARNER_SVR,
    LEARNER_FOREST,
    LEARNER_BOOSTING,
    LEARNER_COUNT
};

extern const struct learner learners[LEARNER_COUNT];

/* What LEARNER_BOOSTING fits with. */
struct boost_options lesson_boosting(const struct lesson *lesson);

/* Some rows of a matrix, as a new one. */
struct matrix matrix_rows(const struct matrix *x, const uint32_t *rows, size_t count);

#endif
