/* What the two methods of ranking drivers share. */
#include "model/forecast/drivers.h"
#include "model/thresholds.h"

void ranking_begin(struct ranking *ranking, const struct feature_set *set,
                   const struct examples *training, correlation_matrix correlations)
{
    const double ridge_penalty = 0.01;
    struct ridge ridge;
    ridge_fit(&ridge, &training->x, training->y, ridge_penalty);
    rank_correlations(&training->x, correlations);
    for (size_t a = 0; a < set->count; a++) {
        bool has_slope = ridge.deviations[a] > 0 && !(set->items[a]->traits & TRAIT_CATEGORICAL);
        ranking->drivers[a] =
            (struct driver){.feature = set->items[a],
                            .low = MISSING,
                            .high = MISSING,
                            .coefficient = has_slope ? ridge.coefficients[a] : MISSING};
        for (size_t b = 0; b < a; b++) {
            if (fabs(correlations[a][b]) >= NEAR_COPY_MIN_CORRELATION) {
                ranking->drivers[a].near_copy = set->items[b];
                ranking->drivers[b].near_copy = set->items[a];
            }
        }
    }
    ranking->count = set->count;
    ridge_release(&ridge);
}

void ranking_sort(struct ranking *ranking)
{
    for (size_t i = 1; i < ranking->count; i++) {
        struct driver moved = ranking->drivers[i];
        size_t k = i;
        for (; k && ranking->drivers[k - 1].importance < moved.importance; k--)
            ranking->drivers[k] = ranking->drivers[k - 1];
        ranking->drivers[k] = moved;
    }
}

void rankings_free(void *rankings)
{
    free(((struct rankings *)rankings)->ranked.items);
    free(rankings);
}
