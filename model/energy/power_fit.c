#include "model/energy/power_fit.h"

#include <gsl/gsl_linalg.h>

enum { ONE, CORES, CARDS, WATTS, TERMS };
enum { LEAST_READINGS = 30 }; /* for a slope */

void power_sums_add(struct power_sums *sums, struct node_load load, double watts, double weight)
{
    const double terms[TERMS] = {1, load.cores, load.cards, watts};
    sums->count++;
    for (int i = 0; i < WATTS; i++)
        for (int k = i; k < TERMS; k++)
            sums->of[i][k] += weight * terms[i] * terms[k];
}

void power_sums_merge(struct power_sums *sums, const struct power_sums *more)
{
    sums->count += more->count;
    for (int i = 0; i < TERMS; i++)
        for (int k = 0; k < TERMS; k++)
            sums->of[i][k] += more->of[i][k];
}

static double mean_of(const struct power_sums *sums, int term)
{
    return ratio(sums->of[ONE][term], sums->of[ONE][ONE]);
}

double power_sums_mean_w(const struct power_sums *sums)
{
    return mean_of(sums, WATTS);
}

static double covariance(const struct power_sums *sums, int first, int second)
{
    return sums->of[first][second] / sums->of[ONE][ONE] -
           mean_of(sums, first) * mean_of(sums, second);
}

/* Whether its standard deviation is over a tenth of its mean. */
static bool varies(const struct power_sums *sums, int term)
{
    double mean = mean_of(sums, term);
    return sums->count >= LEAST_READINGS && mean > 1e-6 &&
           covariance(sums, term, term) > 0.01 * mean * mean;
}

struct power_line power_line_fit(const struct power_sums *sums)
{
    struct power_line level = {mean_of(sums, WATTS), 0, 0, false}, line = level;
    bool by_cores = varies(sums, CORES), by_cards = varies(sums, CARDS);
    if (!by_cores && !by_cards)
        return level;
    double cc = covariance(sums, CORES, CORES), gg = covariance(sums, CARDS, CARDS),
           cg = covariance(sums, CORES, CARDS), cw = covariance(sums, CORES, WATTS),
           gw = covariance(sums, CARDS, WATTS), determinant = cc * gg - cg * cg;
    if (by_cores && by_cards && determinant > 1e-3 * cc * gg) {
        double slopes[] = {cw, gw};
        gsl_matrix_view matrix = gsl_matrix_view_array((double[]){cc, cg, cg, gg}, 2, 2);
        gsl_vector_view vector = gsl_vector_view_array(slopes, 2);
        gsl_linalg_HH_svx(&matrix.matrix, &vector.vector);
        line.core_w = slopes[0];
        line.card_w = slopes[1];
    }
    if (!(line.core_w > 0 && line.card_w > 0)) {
        bool cards_tell_more = by_cards && (!by_cores || gw / sqrt(gg) > cw / sqrt(cc));
        line.core_w = cards_tell_more ? 0 : fmax(cw / cc, 0);
        line.card_w = cards_tell_more ? fmax(gw / gg, 0) : 0;
    }
    line.base_w -= line.core_w * mean_of(sums, CORES) + line.card_w * mean_of(sums, CARDS);
    /* A load that never changed is hidden in the base. */
    line.shows_idle = by_cores && (by_cards || mean_of(sums, CARDS) < 1e-6);
    return line.base_w > 0 ? line : level;
}
