/* Gradient boosting of regression trees (Friedman, 2001 and 2002), on histograms. */
#ifndef MODEL_LEARN_BOOST_H
#define MODEL_LEARN_BOOST_H

#include "base/data/matrix.h"

#include <stdint.h>

struct boost_options {
    double quantile; /* to predict: 0.5 is absolute loss. 0 for squared loss, and so the mean */
    size_t trees;
    int depth;
    uint32_t leaf_rows;  /* the fewest in a leaf */
    double rate;         /* the learning rate */
    size_t tree_rows;    /* about how many rows each tree sees, at most */
    double column_share; /* of the columns that each tree may use */
    uint64_t seed;
    /* 1 + the column with a first guess of the value, which the trees then only correct; or 0. As y
     * is ln(1 + value), so is the guess taken. */
    size_t guess_column;
};

struct boost_node {
    float threshold; /* a greater value goes right; a missing one goes left */
    float value;     /* what a leaf adds to a prediction, or the mean of the leaves below */
    uint32_t left;   /* the right child follows it; a leaf has its own index */
    uint32_t column;
};

struct boost {
    double base;         /* the prediction before any tree: the mean or quantile of y */
    size_t guess_column; /* as in the options; a guess that is known takes the place of `base` */
    int depth;
    ARRAY(uint32_t) roots;
    ARRAY(struct boost_node) nodes;
};

/* `y` has a known value for each row, of which there must be one at least. It uses one thread. */
void boost_fit(struct boost *boost, const struct matrix *x, const double *y,
               const struct boost_options *options);
void boost_predict(const struct boost *boost, const struct matrix *x, int threads, double *out);
/* Returns one row's prediction, and adds to `contributions`, for each column, how far the splits on
 * it moved that prediction (Saabas, 2014). */
double boost_explain(const struct boost *boost, const float *row, double *contributions);
void boost_release(struct boost *boost);

#endif
