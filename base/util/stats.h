/* Arithmetic in which missing, spelled NaN, is never taken for zero. */
#ifndef BASE_UTIL_STATS_H
#define BASE_UTIL_STATS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MISSING ((double)NAN)
#define BYTES_PER_GB 1073741824.0
#define JOULES_PER_KWH 3.6e6
#define MINUTE_S 60.0
#define HOUR_S 3600.0
#define DAY_S 86400.0
#define WEEK_S (7 * DAY_S)

static inline bool known(double value)
{
    return !isnan(value);
}

static inline double or_else(double value, double fallback)
{
    return known(value) ? value : fallback;
}

/* As fmax and fmin, which are calls into libm: missing only if both are. */
static inline double greater(double a, double b)
{
    return b > a || !known(a) ? b : a;
}

static inline double lesser(double a, double b)
{
    return b < a || !known(a) ? b : a;
}

/* A sum that stays missing until something known is added. */
static inline double add_known(double sum, double value)
{
    return known(value) ? or_else(sum, 0) + value : sum;
}

/* Missing unless the denominator is positive. */
static inline double ratio(double numerator, double denominator)
{
    return denominator > 0 ? numerator / denominator : MISSING;
}

/* The length that two half-open intervals share. */
static inline double overlap(double from, double to, double other_from, double other_to)
{
    double length = (to < other_to ? to : other_to) - (from > other_from ? from : other_from);
    return length > 0 ? length : 0;
}

/* A sum over values of which some may be missing. Zero it to start. */
struct total {
    double sum;
    size_t count;   /* of known values */
    size_t missing; /* of the others */
};

static inline void total_add(struct total *total, double value)
{
    if (known(value)) {
        total->sum += value;
        total->count++;
    } else {
        total->missing++;
    }
}

/* The sum of what is known: missing when every value was, and 0 when there were none. */
static inline double total_sum(struct total total)
{
    return total.count || !total.missing ? total.sum : MISSING;
}

static inline double total_mean(struct total total)
{
    return ratio(total.sum, (double)total.count);
}

/* A ratio of sums, over the pairs in which both parts are known. Zero it to start. */
struct fraction {
    double above, below;
    size_t count;
};

static inline void fraction_add(struct fraction *fraction, double above, double below)
{
    if (known(above) && below > 0)
        *fraction = (struct fraction){fraction->above + above, fraction->below + below,
                                      fraction->count + 1};
}

static inline double fraction_value(struct fraction fraction)
{
    return ratio(fraction.above, fraction.below);
}

/* The indices of `keys` in rising order, for the caller to free. Stable and linear; missing keys
 * come last. */
uint32_t *order_by(const double *keys, size_t count);
/* Sorts rising, and returns how many values are known; those come first. */
size_t sort_values(double *values, size_t count);
/* The exact `share` (0 to 1) percentile of sorted values, by linear interpolation. */
double percentile(const double *sorted, size_t count, double share);
/* The same of the known ones among values in any order, which it leaves as they are. */
double percentile_of(const double *values, size_t count, double share);
/* How many of the sorted values are less than `value`. */
size_t count_below(const double *sorted, size_t count, double value);
/* Replaces known values by their ranks from 1, with ties sharing the mean rank. */
void rank_values(double *values, size_t count);
/* Pearson's r over the pairs in which both are known; missing when either never varies. */
double correlation(const double *x, const double *y, size_t count);

#endif
