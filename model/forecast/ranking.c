/* What the two methods of ranking drivers share. */
#include "model/forecast/drivers.h"
#include "model/learn/ridge.h"

enum { COPY_ROWS = 5000 };

static const double ridge_penalty = 0.01, near_copy = 0.95;

void rank_correlations(const struct matrix *x, double (*out)[MOST_DRIVERS])
{
    size_t count = x->rows < COPY_ROWS ? x->rows : COPY_ROWS;
    double *ranks = xmalloc(count * x->columns, sizeof(*ranks));
    for (size_t a = 0; a < x->columns; a++) {
        for (size_t i = 0; i < count; i++)
            ranks[a * count + i] = matrix_column(x, a)[i * x->rows / count];
        rank_values(ranks + a * count, count);
        for (size_t b = 0; b <= a; b++)
            out[a][b] = out[b][a] = correlation(ranks + a * count, ranks + b * count, count);
    }
    free(ranks);
}

void ranking_begin(struct ranking *ranking, const struct feature_set *set, const struct matrix *x,
                   const double *y, double (*correlations)[MOST_DRIVERS])
{
    struct ridge ridge;
    ridge_fit(&ridge, x, y, ridge_penalty);
    for (size_t a = 0; a < set->count; a++) {
        bool sloped = ridge.deviations[a] > 0 && !feature_is_code(set->items[a]);
        ranking->drivers[a] =
            (struct driver){.feature = set->items[a],
                            .low = MISSING,
                            .high = MISSING,
                            .coefficient = sloped ? ridge.coefficients[a] : MISSING};
        for (size_t b = 0; b < a; b++) {
            if (fabs(correlations[a][b]) >= near_copy) {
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
        struct driver held = ranking->drivers[i];
        size_t k = i;
        for (; k && ranking->drivers[k - 1].importance < held.importance; k--)
            ranking->drivers[k] = ranking->drivers[k - 1];
        ranking->drivers[k] = held;
    }
}

void rankings_free(void *rankings)
{
    free(((struct rankings *)rankings)->ranked.items);
    free(rankings);
}
