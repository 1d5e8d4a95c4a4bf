#include "base/util/stats.h"

#include "base/util/memory.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

/* Bits that sort, as unsigned numbers, in the order of the doubles. */
static uint64_t sortable(double value)
{
    uint64_t bits;
    if (!known(value))
        return UINT64_MAX;
    value += 0.0;
    memcpy(&bits, &value, sizeof(bits));
    return bits >> 63 ? ~bits : bits | 1ull << 63;
}

static void insertion_order(const uint64_t *bits, uint32_t *order, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        size_t k = i;
        for (; k && bits[order[k - 1]] > bits[i]; k--)
            order[k] = order[k - 1];
        order[k] = (uint32_t)i;
    }
}

/* Least significant digit first, over only the bits that vary: three passes for times. */
static void radix_order(uint64_t **bits, uint32_t **order, size_t count, uint64_t varying)
{
    uint64_t *other_bits = xmalloc(count, sizeof(**bits));
    uint32_t *other_order = xmalloc(count, sizeof(**order));
    while (varying) {
        int shift = __builtin_ctzll(varying);
        uint32_t next[DIGITS + 1] = {0};
        uint64_t *from_bits = *bits;
        uint32_t *from_order = *order;
        for (size_t i = 0; i < count; i++)
            next[(from_bits[i] >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            next[digit + 1] += next[digit];
        for (size_t i = 0; i < count; i++) {
            uint32_t to = next[(from_bits[i] >> shift) % DIGITS]++;
            other_bits[to] = from_bits[i];
            other_order[to] = from_order[i];
        }
        *bits = other_bits;
        *order = other_order;
        other_bits = from_bits;
        other_order = from_order;
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
    free(other_bits);
    free(other_order);
}

uint32_t *order_by(const double *keys, size_t count)
{
    uint64_t *bits = xmalloc(count, sizeof(*bits)), varying = 0;
    uint32_t *order = xmalloc(count, sizeof(*order));
    bool rising = true;
    for (size_t i = 0; i < count; i++) {
        bits[i] = sortable(keys[i]);
        order[i] = (uint32_t)i;
        varying |= bits[i] ^ bits[0];
        rising &= !i || bits[i - 1] <= bits[i];
    }
    if (count <= FEW)
        insertion_order(bits, order, count);
    else if (!rising)
        radix_order(&bits, &order, count, varying);
    free(bits);
    return order;
}

size_t sort_values(double *values, size_t count)
{
    if (!count)
        return 0;
    uint32_t *order = order_by(values, count);
    double *unsorted = memcpy(xmalloc(count, sizeof(*values)), values, count * sizeof(*values));
    size_t known_count = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = unsorted[order[i]];
        known_count += known(values[i]);
    }
    free(unsorted);
    free(order);
    return known_count;
}

/* GSL interpolates as (1 - d) * a + d * b, which is not exactly a where b equals a. */
double percentile(const double *sorted, size_t count, double share)
{
    if (!count)
        return MISSING;
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (place - (double)below) * (sorted[below + 1] - sorted[below]);
}

double percentile_of(const double *values, size_t count, double share)
{
    if (!count)
        return MISSING;
    double *sorted = memcpy(xmalloc(count, sizeof(*values)), values, count * sizeof(*values));
    double value = percentile(sorted, sort_values(sorted, count), share);
    free(sorted);
    return value;
}

size_t count_below(const double *sorted, size_t count, double value)
{
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        bool beyond = sorted[low + half] < value;
        low += beyond ? count - half : 0;
        count = half;
    }
    return low;
}

void rank_values(double *values, size_t count)
{
    uint32_t *order = order_by(values, count);
    for (size_t from = 0, to; from < count && known(values[order[from]]); from = to) {
        for (to = from + 1; to < count && values[order[to]] == values[order[from]];)
            to++;
        for (size_t i = from; i < to; i++)
            values[order[i]] = (double)(from + to + 1) / 2;
    }
    free(order);
}

double correlation(const double *x, const double *y, size_t count)
{
    double(*pairs)[2] = xmalloc(count, sizeof(*pairs));
    size_t complete = 0;
    for (size_t i = 0; i < count; i++) {
        pairs[complete][0] = x[i];
        pairs[complete][1] = y[i];
        complete += known(x[i]) && known(y[i]);
    }
    double r = complete ? gsl_stats_correlation(*pairs, 2, *pairs + 1, 2, complete) : MISSING;
    free(pairs);
    return fabs(r) < 1e-12 ? 0 : r; /* so that rounding error is not printed */
}
