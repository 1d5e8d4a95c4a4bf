#include "model/learn/forest.h"

#include "base/util/stats.h"

#include <string.h>

/* Bagging: n of n rows are drawn with replacement, and a row drawn twice gets a weight of 2. */
static void bag_rows(struct tree_grower *grower, const int64_t *targets, uint8_t *draws,
                     struct random *random)
{
    uint32_t rows = (uint32_t)grower->x->rows;
    size_t count = 0;
    memset(draws, 0, rows);
    for (uint32_t i = 0; i < rows; i++)
        draws[random_below(random, rows)]++;
    for (uint32_t row = 0; row < rows; row++) {
        grower->samples[count] = (struct tree_sample){row, draws[row], targets[row] * draws[row]};
        count += draws[row] != 0;
    }
    grower->count = count;
}

void forest_fit(struct forest *forest, const struct matrix *x, const double *y,
                const struct forest_options *options)
{
    *forest =
        (struct forest){.trees = xcalloc(options->trees, sizeof(tree)), .count = options->trees};
    binning_init(&forest->binning, x, MAX_BINS, options->threads);
    struct binned binned = binning_apply(&forest->binning, x, options->threads);
    double largest = 0;
    for (size_t row = 0; row < x->rows; row++)
        largest = greater(largest, fabs(y[row]));
    double scale = tree_scale(largest, (double)x->rows);
    int64_t *targets = xmalloc(x->rows, sizeof(*targets));
    for (size_t row = 0; row < x->rows; row++)
        targets[row] = (int64_t)(y[row] * scale);
#pragma omp parallel num_threads(options->threads)
    {
        struct tree_grower grower;
        uint8_t *draws = xmalloc(x->rows, 1);
        grower_init(&grower, &binned, &forest->binning,
                    (struct tree_limits){options->depth, options->leaf_rows, 1, false});
        grower.scale = scale;
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < options->trees; i++) {
            struct random random = random_stream(options->seed, i);
            bag_rows(&grower, targets, draws, &random);
            tree_grow(&grower, &random, &forest->trees[i]);
        }
        grower_release(&grower);
        free(draws);
    }
    free(targets);
    free(binned.bins);
}

void forest_predict(const struct forest *forest, const struct matrix *x, int threads, double *out)
{
    enum { BLOCK_ROWS = 2048 };
    struct binned binned = binning_apply(&forest->binning, x, threads);
#pragma omp parallel for num_threads(threads)
    for (size_t from = 0; from < x->rows; from += BLOCK_ROWS) {
        size_t to = from + BLOCK_ROWS < x->rows ? from + BLOCK_ROWS : x->rows;
        memset(out + from, 0, (to - from) * sizeof(*out));
        for (size_t i = 0; i < forest->count; i++)
            for (size_t row = from; row < to; row++)
                out[row] += tree_leaf(&forest->trees[i], binned_row(&binned, row))->value /
                            (double)forest->count;
    }
    free(binned.bins);
}

void forest_importances(const struct forest *forest, double *out)
{
    double trees = 0;
    memset(out, 0, forest->binning.columns * sizeof(*out));
    for (const tree *grown = forest->trees; grown < forest->trees + forest->count; grown++) {
        double all = 0;
        for (size_t i = 0; i < grown->count; i++)
            all += grown->items[i].gain;
        for (size_t i = 0; all > 0 && i < grown->count; i++)
            if (grown->items[i].left)
                out[grown->items[i].column] += grown->items[i].gain / all;
        trees += all > 0;
    }
    for (size_t column = 0; column < forest->binning.columns; column++)
        out[column] = ratio(out[column], trees);
}

void forest_release(struct forest *forest)
{
    for (size_t i = 0; i < forest->count; i++)
        free(forest->trees[i].items);
    free(forest->trees);
    binning_release(&forest->binning);
}
