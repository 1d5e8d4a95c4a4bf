#include "model/learn/bins.h"

#include "base/util/random.h"
#include "base/util/stats.h"

#include <string.h>

enum { SAMPLE_ROWS = 50000, QUANTILE_SAMPLE_ROWS = 4000 };

/* Marks the `wanted` gaps between distinct values at which to cut; `below[i]` counts the values
 * under `distinct[i]`. Half are at quantiles. The rest are the widest gaps, since squared error
 * depends most on a long tail, which quantiles would put in one bin. */
static void choose_gaps(const double *distinct, const size_t *below, size_t gaps, size_t wanted,
                        bool *cut)
{
    size_t chosen = 0, by_rank = wanted / 2;
    for (size_t gap = 0, next = 1; gap < gaps && chosen < by_rank; gap++) {
        if (below[gap + 1] * (by_rank + 1) < next * below[gaps + 1])
            continue;
        cut[gap] = true;
        chosen++;
        next = below[gap + 1] * (by_rank + 1) / below[gaps + 1] + 1;
    }
    double *narrowness = xmalloc(gaps, sizeof(*narrowness));
    for (size_t gap = 0; gap < gaps; gap++)
        narrowness[gap] = distinct[gap] - distinct[gap + 1];
    uint32_t *order = order_by(narrowness, gaps);
    /* Where gaps are all alike, as between counts, take them spread out and not from the start. */
    for (size_t spacing = gaps / wanted / 2; chosen < wanted && chosen < gaps; spacing /= 2) {
        for (size_t i = 0; i < gaps && chosen < wanted; i++) {
            bool crowded = cut[order[i]];
            bool ordinary = narrowness[order[i]] >= 4 * narrowness[order[gaps / 2]];
            for (size_t k = 1; ordinary && k <= spacing && !crowded; k++)
                crowded = (order[i] >= k && cut[order[i] - k]) ||
                          (order[i] + k < gaps && cut[order[i] + k]);
            cut[order[i]] |= !crowded;
            chosen += !crowded;
        }
    }
    free(order);
    free(narrowness);
}

/* Midway between two neighbouring values, unless that rounds up to the greater. */
static float edge_between(double low, double high)
{
    float middle = (float)((low + high) / 2);
    return middle < high ? middle : (float)low;
}

/* Returns the number of bins. */
static uint16_t choose_edges(const float *column, size_t rows, int max_bins, float *edges)
{
    size_t sampled = rows < SAMPLE_ROWS ? rows : SAMPLE_ROWS, distinct = 0;
    double *values = xmalloc(sampled, sizeof(*values));
    size_t *below = xcalloc(sampled + 1, sizeof(*below));
    bool *cut = xcalloc(sampled, sizeof(*cut));
    uint16_t count = 0;
    for (size_t i = 0; i < sampled; i++)
        values[i] = column[i * rows / sampled];
    size_t known_count = sort_values(values, sampled);
    for (size_t i = 0; i < known_count; i++) {
        if (!distinct || values[i] != values[distinct - 1])
            values[distinct++] = values[i];
        below[distinct] = i + 1;
    }
    if (known_count && known_count < sampled)
        edges[count++] = -INFINITY;
    if (distinct > 1)
        choose_gaps(values, below, distinct - 1, (size_t)max_bins - 1 - count, cut);
    for (size_t gap = 0; gap + 1 < distinct; gap++)
        if (cut[gap])
            edges[count++] = edge_between(values[gap], values[gap + 1]);
    free(cut);
    free(below);
    free(values);
    return count + 1;
}

/* Each bin takes an even share of the rows that are left, so that a common value, such as 0, does
 * not use up the bins of the others. */
static uint16_t choose_quantile_edges(double *values, size_t sampled, int max_bins, float *edges)
{
    size_t known_count = sort_values(values, sampled), begun = 0;
    uint16_t count = 0;
    if (known_count && known_count < sampled)
        edges[count++] = -INFINITY;
    for (size_t at = 0, run_end; at < known_count && count + 1 < max_bins; at = run_end) {
        for (run_end = at + 1; run_end < known_count && values[run_end] == values[at];)
            run_end++;
        size_t share = (known_count - begun) / (size_t)(max_bins - count);
        if (at > begun && (at - begun >= share || run_end - at >= share)) {
            edges[count++] = edge_between(values[at - 1], values[at]);
            begun = at;
        }
    }
    return count + 1;
}

/* Every edge is infinite to begin with. */
static struct binning binning_make(size_t columns)
{
    struct binning binning = {columns, xmalloc(columns, sizeof(uint16_t)),
                              xmalloc(columns, sizeof(*binning.edges))};
    for (size_t i = 0; i < columns * MAX_BINS; i++)
        binning.edges[i / MAX_BINS][i % MAX_BINS] = INFINITY;
    return binning;
}

void binning_init(struct binning *binning, const struct matrix *matrix, int max_bins, int threads)
{
    *binning = binning_make(matrix->columns);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t column = 0; column < matrix->columns; column++)
        binning->counts[column] = choose_edges(matrix_column(matrix, column), matrix->rows,
                                               max_bins, binning->edges[column]);
}

void binning_init_quantiles(struct binning *binning, const struct matrix *matrix, int max_bins)
{
    size_t sampled = matrix->rows < QUANTILE_SAMPLE_ROWS ? matrix->rows : QUANTILE_SAMPLE_ROWS;
    double *values = xmalloc(sampled, sizeof(*values));
    *binning = binning_make(matrix->columns);
    /* One row from each stretch, at an irregular offset in case the rows are periodic. */
    size_t *rows = xmalloc(sampled, sizeof(*rows));
    for (size_t i = 0; i < sampled; i++) {
        size_t from = i * matrix->rows / sampled, to = (i + 1) * matrix->rows / sampled;
        rows[i] = from + scramble(i) % (to - from);
    }
    for (size_t column = 0; column < matrix->columns; column++) {
        for (size_t i = 0; i < sampled; i++)
            values[i] = matrix_column(matrix, column)[rows[i]];
        binning->counts[column] =
            choose_quantile_edges(values, sampled, max_bins, binning->edges[column]);
    }
    free(rows);
    free(values);
}

void binning_release(struct binning *binning)
{
    free(binning->counts);
    free(binning->edges);
}

/* A binary search for each value. They advance together, so that their loads overlap. */
static void find_bins(const float *edges, unsigned count, const float *values, size_t rows,
                      uint8_t *bins)
{
    memset(bins, 0, rows);
    for (unsigned step = MAX_BINS / 2; step; step /= 2)
        for (size_t row = 0; step < count && row < rows; row++)
            bins[row] += (uint8_t)((values[row] > edges[bins[row] + step - 1]) * step);
}

struct binned binning_apply(const struct binning *binning, const struct matrix *matrix, int threads)
{
    enum { BLOCK_ROWS = 256 };
    struct binned binned = {matrix->rows, matrix->columns, xmalloc(matrix->rows, matrix->columns)};
#pragma omp parallel for num_threads(threads)
    for (size_t from = 0; from < matrix->rows; from += BLOCK_ROWS) {
        size_t to = from + BLOCK_ROWS < matrix->rows ? from + BLOCK_ROWS : matrix->rows;
        uint8_t bins[BLOCK_ROWS];
        for (size_t column = 0; column < matrix->columns; column++) {
            find_bins(binning->edges[column], binning->counts[column],
                      matrix_column(matrix, column) + from, to - from, bins);
            for (size_t row = from; row < to; row++)
                binned.bins[row * binned.columns + column] = bins[row - from];
        }
    }
    return binned;
}
