/* A random forest for regression (Breiman, 2001): bootstrapped trees that try every column. */
#ifndef MODEL_LEARN_FOREST_H
#define MODEL_LEARN_FOREST_H

#include "model/learn/tree.h"

struct forest_options {
    size_t trees;
    int depth;
    uint32_t leaf_rows;
    uint64_t seed;
    int threads;
};

struct forest {
    struct binning binning;
    tree *trees;
    size_t count;
};

/* `y` has a known value for each row, of which there must be one at least. */
void forest_fit(struct forest *forest, const struct matrix *x, const double *y,
                const struct forest_options *options);
void forest_predict(const struct forest *forest, const struct matrix *x, int threads, double *out);
/* Each column's share of the fall in squared error, averaged over the trees. They sum to 1, or are
 * all missing if no tree could split. */
void forest_importances(const struct forest *forest, double *out);
void forest_release(struct forest *forest);

#endif
