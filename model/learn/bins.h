/* A matrix with each value replaced by the number of its bin, which is all that a tree needs. */
#ifndef MODEL_LEARN_BINS_H
#define MODEL_LEARN_BINS_H

#include "base/data/matrix.h"

#include <stdint.h>

enum { MOST_BINS = 256 };

struct binning {
    size_t columns;
    uint16_t *counts; /* of each column's bins */
    /* A value is in the first bin whose edge it does not exceed. Missing values go in bin 0, which
     * is theirs alone if any were seen. */
    float (*edges)[MOST_BINS];
};

struct binned {
    size_t rows, columns;
    uint8_t *bins; /* row after row; free it to finish */
};

/* Chooses up to `most_bins` bins for each column. */
void binning_init(struct binning *binning, const struct matrix *matrix, int most_bins, int threads);
/* The same by rank alone, from a small sample: quicker, and apt for a loss that tails do not rule.
 */
void binning_init_even(struct binning *binning, const struct matrix *matrix, int most_bins);
void binning_release(struct binning *binning);
struct binned binning_apply(const struct binning *binning, const struct matrix *matrix,
                            int threads);

static inline const uint8_t *binned_row(const struct binned *binned, size_t row)
{
    return binned->bins + row * binned->columns;
}

#endif
