#include "model/learn/tree.h"

#include <math.h>
#include <string.h>

/* Element 0 is the sum of targets. Element 1 has the weight in its high half and the count of rows
 * in its low half, so that one vector addition updates a bin. */
typedef int64_t bin_sums __attribute__((vector_size(16)));

/* At a power of two, the same bins of all columns would compete for the same lines of the cache. */
enum { BIN_STRIDE = MAX_BINS + 68 };

/* A column that can still be split, and the bins that the node's rows lie in. */
struct open_column {
    uint16_t column;
    uint8_t low, high;
};

struct histogram {
    bin_sums (*bins)[BIN_STRIDE]; /* by column; only open ranges are meaningful */
    struct open_column *open;
    size_t open_count;
};

struct split {
    double score; /* the sum over both sides of target squared over weight */
    size_t open;  /* which of the open columns */
    int last_left_bin, first_right_bin;
    bin_sums left;
};

static double weight_of(bin_sums sum)
{
    return (double)(sum[1] >> 32);
}

static uint32_t rows_of(bin_sums sum)
{
    return (uint32_t)sum[1];
}

static bin_sums sums_of(const struct tree_sample *sample)
{
    return (bin_sums){sample->target, (int64_t)sample->weight << 32 | 1};
}

void grower_init(struct tree_grower *grower, const struct binned *x, const struct binning *binning,
                 struct tree_limits limits)
{
    *grower = (struct tree_grower){.x = x, .binning = binning, .limits = limits};
    grower->samples = xmalloc(x->rows + 1, sizeof(*grower->samples));
    grower->spare = xmalloc(x->rows + 1, sizeof(*grower->spare));
    grower->histograms = xmalloc(limits.depth + 1, sizeof(*grower->histograms));
    for (int level = 0; level <= limits.depth; level++)
        grower->histograms[level] =
            (struct histogram){xmalloc(x->columns, sizeof(bin_sums[BIN_STRIDE])),
                               xmalloc(x->columns, sizeof(struct open_column)), 0};
}

void grower_release(struct tree_grower *grower)
{
    for (int level = 0; level <= grower->limits.depth; level++) {
        free(grower->histograms[level].bins);
        free(grower->histograms[level].open);
    }
    free(grower->histograms);
    free(grower->spare);
    free(grower->samples);
}

double tree_scale(double largest, double total_weight)
{
    return largest > 0 ? exp2(floor(log2(0x1p61 / (largest * fmax(total_weight, 1024))))) : 1;
}

static void count_rows(const struct tree_grower *grower, struct histogram *histogram, size_t from,
                       size_t to)
{
    enum { AHEAD = 16 };
    const struct open_column *open = histogram->open;
    size_t count = histogram->open_count, i = from;
    bin_sums(*bins)[BIN_STRIDE] = histogram->bins;
    for (size_t k = 0; k < count; k++)
        memset(&bins[open[k].column][open[k].low], 0,
               (open[k].high - open[k].low + 1u) * sizeof(bin_sums));
    /* Four rows at a time, so that the loop over columns is paid for once. */
    for (; i + 4 <= to; i += 4) {
        const struct tree_sample *s = &grower->samples[i];
        const uint8_t *a = binned_row(grower->x, s[0].row), *b = binned_row(grower->x, s[1].row);
        const uint8_t *c = binned_row(grower->x, s[2].row), *d = binned_row(grower->x, s[3].row);
        bin_sums ta = sums_of(s), tb = sums_of(s + 1), tc = sums_of(s + 2), td = sums_of(s + 3);
        for (size_t ahead = AHEAD; ahead < AHEAD + 4 && i + ahead < to; ahead++)
            __builtin_prefetch(binned_row(grower->x, s[ahead].row));
        for (size_t k = 0; k < count; k++) {
            size_t column = open[k].column;
            uint8_t in_a = a[column], in_b = b[column], in_c = c[column], in_d = d[column];
            bins[column][in_a] += ta;
            bins[column][in_b] += tb;
            bins[column][in_c] += tc;
            bins[column][in_d] += td;
        }
    }
    for (; i < to; i++) {
        const uint8_t *row = binned_row(grower->x, grower->samples[i].row);
        for (size_t k = 0; k < count; k++)
            bins[open[k].column][row[open[k].column]] += sums_of(&grower->samples[i]);
    }
}

static void subtract(struct histogram *whole, const struct histogram *part)
{
    for (size_t k = 0; k < whole->open_count; k++) {
        struct open_column open = whole->open[k];
        for (int bin = open.low; bin <= open.high; bin++)
            whole->bins[open.column][bin] -= part->bins[open.column][bin];
    }
}

/* Narrows each column to the bins in use, and closes those with only one. */
static void narrow(struct histogram *histogram)
{
    size_t kept = 0;
    for (size_t k = 0; k < histogram->open_count; k++) {
        struct open_column open = histogram->open[k];
        const bin_sums *bins = histogram->bins[open.column];
        while (open.low < open.high && !bins[open.low][1])
            open.low++;
        while (open.low < open.high && !bins[open.high][1])
            open.high--;
        histogram->open[kept] = open;
        kept += open.low < open.high;
    }
    histogram->open_count = kept;
}

static void scan_column(const struct histogram *histogram, size_t k, bin_sums all,
                        uint32_t leaf_rows, struct split *best)
{
    struct open_column open = histogram->open[k];
    const bin_sums *bins = histogram->bins[open.column];
    uint8_t used[MAX_BINS + 1] = {0};
    size_t count = 0;
    /* Deep in a tree most bins are empty, and a branch on each would be mispredicted. */
    for (int bin = open.low; bin <= open.high; bin++) {
        used[count] = (uint8_t)bin;
        count += bins[bin][1] != 0;
    }
    bin_sums left = {0};
    for (size_t i = 0; i + 1 < count; i++) {
        left += bins[used[i]];
        bin_sums right = all - left;
        if (rows_of(left) < leaf_rows)
            continue;
        if (rows_of(right) < leaf_rows)
            break;
        double sum_left = (double)left[0], sum_right = (double)right[0];
        double above =
            sum_left * sum_left * weight_of(right) + sum_right * sum_right * weight_of(left);
        double below = weight_of(left) * weight_of(right);
        if (above > best->score * below * (1 + 1e-13))
            *best = (struct split){above / below, k, used[i], used[i + 1], left};
    }
}

/* Columns often split equally well, and the first one tried wins. So that none is favoured, the
 * search starts at a random column and goes in a random direction. */
static struct split best_split(const struct tree_grower *grower, const struct histogram *histogram,
                               bin_sums all)
{
    size_t count = histogram->open_count;
    struct split best = {.score = (double)all[0] * (double)all[0] / weight_of(all), .open = count};
    size_t first = random_below(grower->random, (uint32_t)count);
    size_t stride = random_next(grower->random) & 1 ? 1 : count - 1;
    for (size_t i = 0; i < count; i++)
        scan_column(histogram, (first + i * stride) % count, all, grower->limits.leaf_rows, &best);
    return best;
}

/* Stable, so that rows stay in rising order and are read from memory in that order. */
static void partition(struct tree_grower *grower, const struct tree_node *node)
{
    struct tree_sample *left = grower->samples + node->from, *right = grower->spare;
    const struct tree_sample *end = grower->samples + node->to;
    const uint8_t *column = grower->x->bins + node->column;
    size_t width = grower->x->columns;
    uint8_t last = node->last_left_bin;
    for (const struct tree_sample *at = left; at < end; at++) {
        struct tree_sample sample = *at;
        size_t goes_left = column[sample.row * width] <= last;
        *left = *right = sample;
        left += goes_left;
        right += 1 - goes_left;
    }
    memcpy(left, grower->spare, (right - grower->spare) * sizeof(*right));
}

static struct tree_node leaf_of(const struct tree_grower *grower, bin_sums sum, uint32_t from)
{
    return (struct tree_node){.from = from,
                              .to = from + rows_of(sum),
                              .value = (double)sum[0] / weight_of(sum) / grower->scale};
}

static bool may_split(const struct tree_grower *grower, bin_sums sum, int depth)
{
    return depth < grower->limits.depth && rows_of(sum) >= 2 * grower->limits.leaf_rows;
}

/* `histogram` is the node's. Only the smaller child's rows are counted, into the next histogram;
 * subtracting that from this one gives the larger child's. */
static void grow_node(struct tree_grower *grower, tree *out, size_t index,
                      struct histogram *histogram, bin_sums all, int depth)
{
    narrow(histogram);
    struct split split = best_split(grower, histogram, all);
    if (split.open == histogram->open_count)
        return;
    const bin_sums sides[] = {split.left, all - split.left};
    struct tree_node node = out->items[index];
    node.left = (int32_t)out->count;
    node.column = histogram->open[split.open].column;
    node.last_left_bin = (uint8_t)((split.last_left_bin + split.first_right_bin - 1) / 2);
    node.gain = (split.score - (double)all[0] * (double)all[0] / weight_of(all)) / grower->scale /
                grower->scale;
    out->items[index] = node;
    PUSH(*out, leaf_of(grower, sides[0], node.from));
    PUSH(*out, leaf_of(grower, sides[1], node.from + rows_of(sides[0])));
    int small = rows_of(sides[1]) < rows_of(sides[0]), large = !small;
    bool deeper = may_split(grower, sides[large], depth + 1);
    if (deeper || grower->limits.keep_ranges)
        partition(grower, &node);
    if (!deeper)
        return;
    struct histogram *next = histogram + 1;
    next->open_count = histogram->open_count;
    memcpy(next->open, histogram->open, histogram->open_count * sizeof(*next->open));
    count_rows(grower, next, out->items[node.left + small].from, out->items[node.left + small].to);
    subtract(histogram, next);
    if (may_split(grower, sides[small], depth + 1))
        grow_node(grower, out, (size_t)node.left + small, next, sides[small], depth + 1);
    grow_node(grower, out, (size_t)node.left + large, histogram, sides[large], depth + 1);
}

void tree_grow(struct tree_grower *grower, struct random *random, tree *out)
{
    struct histogram *root = grower->histograms;
    bin_sums all = {0};
    grower->random = random;
    root->open_count = 0;
    for (size_t column = 0; column < grower->x->columns; column++)
        if (grower->binning->counts[column] > 1 &&
            random_unit(random) < grower->limits.column_share)
            root->open[root->open_count++] = (struct open_column){
                (uint16_t)column, 0, (uint8_t)(grower->binning->counts[column] - 1)};
    for (size_t i = 0; i < grower->count; i++)
        all += sums_of(&grower->samples[i]);
    out->count = 0;
    PUSH(*out, leaf_of(grower, all, 0));
    if (!may_split(grower, all, 0))
        return;
    count_rows(grower, root, 0, grower->count);
    grow_node(grower, out, 0, root, all, 0);
}
