/* A regression tree grown on histograms, for the forest and for boosting.
 *
 * Targets are scaled to whole numbers, so subtracting one histogram from another is exact, and the
 * tree does not depend on the order of any sum. */
#ifndef MODEL_LEARN_TREE_H
#define MODEL_LEARN_TREE_H

#include "base/util/random.h"
#include "model/learn/bins.h"

#include <stdbool.h>

struct tree_node {
    int32_t left; /* the right child follows it; 0 in a leaf */
    uint16_t column;
    uint8_t last_left_bin;
    uint32_t from, to; /* its range of the grower's samples, until the next tree is grown */
    double value;      /* the weighted mean of its targets */
    double gain;       /* the fall in weighted squared error that its split gave */
};

/* The root is first. Free `items` to finish. */
typedef ARRAY(struct tree_node) tree;

struct tree_sample {
    uint32_t row;
    uint32_t weight; /* all of a tree's must sum to under 2^31 */
    int64_t target;  /* times the weight and the scale */
};

struct tree_limits {
    int depth;
    uint32_t leaf_rows;  /* the fewest distinct rows in a leaf */
    double column_share; /* of the columns, drawn anew for each tree; 1 for all */
    bool keep_ranges;    /* the leaves' ranges of samples will be used */
};

/* One thread's workspace, for any number of trees on one matrix. */
struct tree_grower {
    const struct binned *x;
    const struct binning *binning;
    struct tree_limits limits;
    /* The caller fills these by rising row before each tree. There is room for every row. */
    struct tree_sample *samples;
    size_t count;
    double scale; /* by which their targets were multiplied: see tree_scale */

    struct tree_sample *spare;
    struct histogram *histograms; /* one for each level, and one more */
    struct random *random;
};

void grower_init(struct tree_grower *grower, const struct binned *x, const struct binning *binning,
                 struct tree_limits limits);
void grower_release(struct tree_grower *grower);
/* The scale at which targets of up to `largest` in size cannot overflow, at that total weight. */
double tree_scale(double largest, double total_weight);
/* Replaces `out`. `random` draws the columns and breaks ties between them. */
void tree_grow(struct tree_grower *grower, struct random *random, tree *out);

static inline const struct tree_node *tree_leaf(const tree *grown, const uint8_t *row)
{
    const struct tree_node *node = grown->items;
    while (node->left)
        node = &grown->items[node->left + (row[node->column] > node->last_left_bin)];
    return node;
}

#endif
