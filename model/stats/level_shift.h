/* Whether a daily measure shifted up or down on a given day, allowing for job mix and load.
 *
 * The model is value = stratum's level + shift * (day is after) + slope * load, by weighted least
 * squares. Its standard error is a jackknife over blocks of days, since neighbouring days are
 * correlated. */
#ifndef MODEL_STATS_LEVEL_SHIFT_H
#define MODEL_STATS_LEVEL_SHIFT_H

#include "base/util/memory.h"
#include "base/util/numbering.h"

/* Observations, summed by stratum and day. Set `days` and zero the rest to start. */
struct shift_data {
    int days; /* on each side: days count from 0, and day `days` is the first after the change */
    struct numbering strata, cell_numbers;
    ARRAY(struct shift_cell) cells;
};

struct shift_estimate {
    double before, after; /* plain weighted means */
    double shift, margin; /* the interval is shift ± margin; missing if the data cannot give it */
    int best_day;         /* for SHIFT_ON_OTHER_DAY, on which it fits best */
    enum shift_verdict {
        SHIFT_UNKNOWN,
        SHIFT_NONE,
        SHIFT_UP,
        SHIFT_DOWN,
        SHIFT_ON_OTHER_DAY
    } verdict;
};

/* A missing value or no weight adds nothing. */
void shift_data_add(struct shift_data *data, uint64_t stratum, int day, double weight, double value,
                    double load);
/* The margin is widened (Bonferroni) so that the intervals of so many `tests` hold together. */
struct shift_estimate shift_estimate_of(const struct shift_data *data, size_t tests);
void shift_data_release(struct shift_data *data);

#endif
