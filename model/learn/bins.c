#include "model/learn/bins.h"

#include "base/util/random.h"
#include "base/util/stats.h"

#include <string.h>

enum { SAMPLE_ROWS = 50000, EVEN_SAMPLE_ROWS = 4000 };

/* Marks the gaps between distinct values at which to cut. Half go by rank. The rest are the widest
 * gaps, since squared error cares most for a long tail that quantiles would put in one bin. */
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
    for (size_t reach = gaps / wanted / 2; chosen < wanted && chosen < gaps; reach /= 2) {
        for (size_t i = 0; i < gaps && chosen < wanted; i++) {
            bool crowded = cut[order[i]];
            bool ordinary = narrowness[order[i]] >= 4 * narrowness[order[gaps / 2]];
            for (size_t k = 1; ordinary && k <= reach && !crowded; k++)
                crowded = (order[i] >= k && cut[order[i] - k]) ||
                          (order[i] + k < gaps && cut[order[i] + k]);
            cut[order[i]] |= !crowded;
            chosen += !crowded;
        }
    }
    free(order);
    free(narrowness);
}

static uint16_t choose_edges(const float *column, size_t rows, int most_bins, float *edges)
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
        choose_gaps(values, below, distinct - 1, (size_t)most_bins - 1 - count, cut);
    for (size_t gap = 0; gap + 1 < distinct; gap++) {
        float middle = (float)((values[gap] + values[gap + 1]) / 2);
        if (cut[gap])
            edges[count++] = middle < values[gap + 1] ? middle : (float)values[gap];
    }
    for (int bin = count; bin < MOST_BINS; bin++)
        edges[bin] = INFINITY;
    free(cut);
    free(below);
    free(values);
    return count + 1;
}

void binning_init(struct binning *binning, const struct matrix *matrix, int most_bins, int threads)
{
    *binning = (struct binning){matrix->columns, xmalloc(matrix->columns, sizeof(uint16_t)),
                                xmalloc(matrix->columns, sizeof(*binning->edges))};
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t column = 0; column < matrix->columns; column++)
        binning->counts[column] = choose_edges(matrix_column(matrix, column), matrix->rows,
                                               most_bins, binning->edges[column]);
}

/* Each bin takes an even share of the rows that are left, so that a common value, such as 0, does
 * not use up the bins of the others. */
static uint16_t choose_even_edges(double *values, size_t sampled, int most_bins, float *edges)
{
    size_t known_count = sort_values(values, sampled), begun = 0;
    uint16_t count = 0;
    if (known_count && known_count < sampled)
        edges[count++] = -INFINITY;
    for (size_t at = 0, run_end; at < known_count && count + 1 < most_bins; at = run_end) {
        for (run_end = at + 1; run_end < known_count && values[run_end] == values[at];)
            run_end++;
        size_t share = (known_count - begun) / (size_t)(most_bins - count);
        if (at > begun && (at - begun >= share || run_end - at >= share)) {
            float middle = (float)((values[at - 1] + values[at]) / 2);
            edges[count++] = middle < values[at] ? middle : (float)values[at - 1];
            begun = at;
        }
    }
    for (int bin = count; bin < MOST_BINS; bin++)
        edges[bin] = INFINITY;
    return count + 1;
}

void binning_init_even(struct binning *binning, const struct matrix *matrix, int most_bins)
{
    size_t sampled = matrix->rows < EVEN_SAMPLE_ROWS ? matrix->rows : EVEN_SAMPLE_ROWS;
    double *values = xmalloc(sampled, sizeof(*values));
    *binning = (struct binning){matrix->columns, xmalloc(matrix->columns, sizeof(uint16_t)),
                                xmalloc(matrix->columns, sizeof(*binning->edges))};
    /* One row from each stretch, but not at even steps, which a rhythm in the rows could match. */
    size_t *rows = xmalloc(sampled, sizeof(*rows));
    for (size_t i = 0; i < sampled; i++) {
        size_t from = i * matrix->rows / sampled, to = (i + 1) * matrix->rows / sampled;
        rows[i] = from + scramble(i) % (to - from);
    }
    for (size_t column = 0; column < matrix->columns; column++) {
        for (size_t i = 0; i < sampled; i++)
            values[i] = matrix_column(matrix, column)[rows[i]];
        binning->counts[column] =
            choose_even_edges(values, sampled, most_bins, binning->edges[column]);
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
    for (unsigned step = MOST_BINS / 2; step; step /= 2)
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
