#include "model/learn/boost.h"

#include "base/util/stats.h"
#include "model/learn/tree.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

enum { BOOST_BINS = 64, LEAF_SAMPLE = 255, LANES = 8 };

/* The quantile loss is smoothed near zero, as Huber's is, so that rows that are already fitted stop
 * steering the splits: within this distance, or this share of the mean residual if that is less. */
static const double most_smoothing = 0.5, smoothing_share = 0.5;
static const double max_row_share = 0.7;

/* A node of the latest tree, for walking it by bins. A leaf has its own index as `left`. */
struct binned_node {
    uint32_t left;
    uint16_t column;
    uint8_t last_left_bin;
};

struct fitting {
    const struct boost_options *options;
    struct binning binning;
    struct binned x;
    double *residuals, smoothing; /* The rows and columns drawn for a tree are copied together, to
                                     fit the processor's cache. */
    struct binned subsample;
    struct binning subsample_binning;
    uint32_t *subsample_rows;
    uint16_t *columns; /* those that vary, with the subsample's first */
    size_t column_count;
    struct tree_grower grower;
    ARRAY(struct binned_node) walk;
};

/* The negative gradient of the loss. */
static double gradient_of(const struct fitting *fitting, double residual)
{
    const struct boost_options *options = fitting->options;
    if (options->quantile == 0)
        return residual;
    /* Without branches, since signs are as good as random. */
    double size = fabs(residual) / fitting->smoothing;
    return (options->quantile - (residual < 0)) * (size < 1 ? size : 1);
}

static void draw_rows(struct fitting *fitting, struct random *random)
{
    struct tree_grower *grower = &fitting->grower;
    size_t rows = fitting->x.rows, count = 0;
    double share = lesser((double)fitting->options->tree_rows / (double)rows, max_row_share);
    uint32_t limit = (uint32_t)(share * UINT32_MAX);
    for (uint32_t row = 0; row < rows; row++) {
        fitting->subsample_rows[count] = row;
        count += random_next(random) >> 32 < limit;
    }
    count += !count;
    double largest = 1;
    for (size_t i = 0; fitting->options->quantile == 0 && i < count; i++)
        largest = greater(largest, fabs(fitting->residuals[fitting->subsample_rows[i]]));
    grower->scale = tree_scale(largest, (double)rows);
    grower->count = count;
    for (uint32_t i = 0; i < count; i++) {
        double gradient = gradient_of(fitting, fitting->residuals[fitting->subsample_rows[i]]);
        grower->samples[i] = (struct tree_sample){i, 1, (int64_t)(gradient * grower->scale)};
    }
}

/* Shuffles only as many columns as the tree may use, and copies out the subsample. */
static void draw_columns(struct fitting *fitting, struct random *random)
{
    enum { AHEAD = 12, LINE_BYTES = 64 };
    uint16_t *columns = fitting->columns;
    size_t width = fitting->subsample.columns, count = fitting->grower.count;
    for (size_t k = 0; k < width; k++) {
        size_t other = k + random_below(random, (uint32_t)(fitting->column_count - k));
        uint16_t column = columns[other];
        columns[other] = columns[k];
        columns[k] = column;
        fitting->subsample_binning.counts[k] = fitting->binning.counts[column];
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t *from = binned_row(&fitting->x, fitting->subsample_rows[i]);
        uint8_t *restrict to = fitting->subsample.bins + i * width;
        for (size_t byte = 0; i + AHEAD < count && byte < fitting->x.columns; byte += LINE_BYTES)
            __builtin_prefetch(binned_row(&fitting->x, fitting->subsample_rows[i + AHEAD]) + byte);
#pragma GCC unroll 4
        for (size_t k = 0; k < width; k++)
            to[k] = from[columns[k]];
    }
}

/* The mean or the quantile of a leaf's residuals. */
static double leaf_value(const struct fitting *fitting, const struct tree_node *leaf)
{
    double values[LEAF_SAMPLE] = {0};
    size_t all = leaf->to - leaf->from, count = all < LEAF_SAMPLE ? all : LEAF_SAMPLE;
    if (fitting->options->quantile == 0 || !count)
        return leaf->value;
    const struct tree_sample *samples = fitting->grower.samples + leaf->from;
    double step = (double)all / (double)count;
    for (size_t i = 0; i < count; i++)
        values[i] =
            fitting->residuals[fitting->subsample_rows[samples[(size_t)((double)i * step)].row]];
    return gsl_stats_select(values, 1, count,
                            (size_t)(fitting->options->quantile * (double)(count - 1) + 0.5));
}

/* Appends the tree with its bins turned back into values, and returns its first node. */
static const struct boost_node *append_tree(struct boost *boost, struct fitting *fitting,
                                            const tree *grown)
{
    uint32_t first = (uint32_t)boost->nodes.count;
    PUSH(boost->roots, first);
    RESERVE(boost->nodes, first + grown->count);
    RESERVE(fitting->walk, grown->count);
    boost->nodes.count += grown->count;
    struct boost_node *kept = boost->nodes.items + first;
    for (uint32_t i = (uint32_t)grown->count; i--;) {
        const struct tree_node *node = &grown->items[i], *left = &grown->items[node->left];
        if (!node->left) {
            double step = fitting->options->rate * leaf_value(fitting, node);
            kept[i] = (struct boost_node){INFINITY, (float)step, first + i, 0};
            fitting->walk.items[i] = (struct binned_node){i, 0, UINT8_MAX};
            continue;
        }
        uint16_t column = fitting->columns[node->column];
        double share = (double)(left->to - left->from) / (node->to - node->from);
        double mean = share * kept[node->left].value + (1 - share) * kept[node->left + 1].value;
        kept[i] = (struct boost_node){fitting->binning.edges[column][node->last_left_bin],
                                      (float)mean, first + node->left, column};
        fitting->walk.items[i] = (struct binned_node){node->left, column, node->last_left_bin};
    }
    return kept;
}

/* LANES rows walk the tree together and without branches, so that their memory reads overlap. */
static void update_residuals(struct fitting *fitting, const struct boost_node *kept)
{
    const struct binned_node *walk = fitting->walk.items;
    size_t rows = fitting->x.rows;
    for (size_t from = 0; from < rows; from += LANES) {
        const uint8_t *lanes[LANES];
        uint32_t at[LANES] = {0};
        for (size_t i = 0; i < LANES; i++)
            lanes[i] = binned_row(&fitting->x, from + i < rows ? from + i : from);
        for (int level = 0; level < fitting->options->depth; level++)
#pragma GCC unroll 8
            for (size_t i = 0; i < LANES; i++)
                at[i] =
                    walk[at[i]].left + (lanes[i][walk[at[i]].column] > walk[at[i]].last_left_bin);
        for (size_t i = 0; i < LANES && from + i < rows; i++)
            fitting->residuals[from + i] -= kept[at[i]].value;
    }
}

static void fitting_init(struct fitting *fitting, const struct matrix *x,
                         const struct boost_options *options)
{
    *fitting = (struct fitting){.options = options,
                                .residuals = xmalloc(x->rows, sizeof(double)),
                                .subsample_rows = xmalloc(x->rows + 1, sizeof(uint32_t)),
                                .columns = xmalloc(x->columns, sizeof(uint16_t))};
    binning_init_quantiles(&fitting->binning, x, BOOST_BINS);
    fitting->x = binning_apply(&fitting->binning, x, 1);
    for (size_t column = 0; column < x->columns; column++)
        if (fitting->binning.counts[column] > 1)
            fitting->columns[fitting->column_count++] = (uint16_t)column;
    size_t width = (size_t)ceil(options->column_share * (double)fitting->column_count);
    fitting->subsample = (struct binned){x->rows, width, xmalloc(x->rows, width)};
    fitting->subsample_binning = (struct binning){width, xmalloc(width, sizeof(uint16_t)), NULL};
    grower_init(&fitting->grower, &fitting->subsample, &fitting->subsample_binning,
                (struct tree_limits){options->depth, options->leaf_rows, 1, true});
}

static void fitting_release(struct fitting *fitting)
{
    grower_release(&fitting->grower);
    binning_release(&fitting->binning);
    binning_release(&fitting->subsample_binning);
    free(fitting->x.bins);
    free(fitting->subsample.bins);
    free(fitting->subsample_rows);
    free(fitting->columns);
    free(fitting->residuals);
    free(fitting->walk.items);
}

static double first_guess(const struct boost *boost, const float *values, size_t stride)
{
    return boost->guess_column
               ? or_else(log1p((double)values[(boost->guess_column - 1) * stride]), boost->base)
               : boost->base;
}

void boost_fit(struct boost *boost, const struct matrix *x, const double *y,
               const struct boost_options *options)
{
    struct fitting fitting;
    tree grown = {0};
    fitting_init(&fitting, x, options);
    struct total sum = {0};
    for (size_t row = 0; row < x->rows; row++)
        total_add(&sum, y[row]);
    *boost = (struct boost){.base = options->quantile == 0
                                        ? total_mean(sum)
                                        : percentile_of(y, x->rows, options->quantile),
                            .guess_column = options->guess_column,
                            .depth = options->depth};
    double size = 0;
    for (size_t row = 0; row < x->rows; row++)
        size +=
            fabs(fitting.residuals[row] = y[row] - first_guess(boost, x->values + row, x->rows));
    fitting.smoothing =
        greater(lesser(smoothing_share * size / (double)x->rows, most_smoothing), 1e-6);
    for (size_t i = 0; i < options->trees && fitting.column_count; i++) {
        struct random random = random_stream(options->seed, i);
        draw_rows(&fitting, &random);
        draw_columns(&fitting, &random);
        tree_grow(&fitting.grower, &random, &grown);
        update_residuals(&fitting, append_tree(boost, &fitting, &grown));
    }
    free(grown.items);
    fitting_release(&fitting);
}

enum { BLOCK_ROWS = 128 };

/* `block` has BLOCK_ROWS values for each column. */
static void predict_block(const struct boost *boost, const float *block, double *sums)
{
    const struct boost_node *nodes = boost->nodes.items;
    EACH (root, boost->roots) {
        for (size_t from = 0; from < BLOCK_ROWS; from += LANES) {
            uint32_t at[LANES];
            for (size_t i = 0; i < LANES; i++)
                at[i] = *root;
            for (int level = 0; level < boost->depth; level++)
#pragma GCC unroll 8
                for (size_t i = 0; i < LANES; i++)
                    at[i] =
                        nodes[at[i]].left + (block[nodes[at[i]].column * BLOCK_ROWS + from + i] >
                                             nodes[at[i]].threshold);
            for (size_t i = 0; i < LANES; i++)
                sums[from + i] += nodes[at[i]].value;
        }
    }
}

void boost_predict(const struct boost *boost, const struct matrix *x, int threads, double *out)
{
#pragma omp parallel num_threads(threads)
    {
        float *block = xcalloc(x->columns * BLOCK_ROWS, sizeof(*block));
#pragma omp for schedule(dynamic)
        for (size_t from = 0; from < x->rows; from += BLOCK_ROWS) {
            size_t rows = x->rows - from < BLOCK_ROWS ? x->rows - from : BLOCK_ROWS;
            double sums[BLOCK_ROWS] = {0};
            for (size_t column = 0; column < x->columns; column++)
                memcpy(block + column * BLOCK_ROWS, matrix_column(x, column) + from,
                       rows * sizeof(*block));
            predict_block(boost, block, sums);
            for (size_t i = 0; i < rows; i++)
                out[from + i] = first_guess(boost, block + i, BLOCK_ROWS) + sums[i];
        }
        free(block);
    }
}

double boost_explain(const struct boost *boost, const float *row, double *contributions)
{
    const struct boost_node *nodes = boost->nodes.items;
    double sum = 0;
    EACH (root, boost->roots) {
        const struct boost_node *node = &nodes[*root];
        while (&nodes[node->left] != node) {
            const struct boost_node *next =
                &nodes[node->left + (row[node->column] > node->threshold)];
            contributions[node->column] += next->value - node->value;
            node = next;
        }
        sum += node->value;
    }
    return first_guess(boost, row, 1) + sum;
}

void boost_release(struct boost *boost)
{
    free(boost->roots.items);
    free(boost->nodes.items);
}
