/* A matrix with each value replaced by the number of its bin, which is all that a tree needs. */
#ifndef MODEL_LEARN_BINS_H
#define MODEL_LEARN_BINS_H

#include "base/data/matrix.h"

#include <stdint.h>

enum { MAX_BINS = 256 };

struct binning {
    size_t columns;
    uint16_t *counts; /* of each column's bins */
    /* A value is in the first bin whose edge it does not exceed. Missing values go in bin 0, which
     * is theirs alone if any were seen. */
    float (*edges)[MAX_BINS];
};

struct binned {
    size_t rows, columns;
    uint8_t *bins; /* row after row; free it to finish */
};

/* Chooses up to `max_bins` bins for each column, some at quantiles and some in its long tails. */
void binning_init(struct binning *binning, const struct matrix *matrix, int max_bins, int threads);
/* At quantiles alone, from a small sample: quicker, and enough for targets on a log scale. */
void binning_init_quantiles(struct binning *binning, const struct matrix *matrix, int max_bins);
void binning_release(struct binning *binning);
struct binned binning_apply(const struct binning *binning, const struct matrix *matrix,
                            int threads);

static inline const uint8_t *binned_row(const struct binned *binned, size_t row)
{
    return binned->bins + row * binned->columns;
}

#endif
