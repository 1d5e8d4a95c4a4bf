/* Whether a daily measure shifted up or down on a given day, allowing for job mix and load.
 *
 * The model is value = stratum's level + shift * (day is after) + slope * load, by weighted least
 * squares. Its standard error is a jackknife over blocks of days, since neighbouring days are
 * correlated. */
#ifndef MODEL_STATS_LEVEL_SHIFT_H
#define MODEL_STATS_LEVEL_SHIFT_H

#include "base/util/memory.h"
#include "base/util/numbering.h"

/* Observations, summed by stratum and day. Zero it to start. */
struct shift_data {
    struct numbering strata, cell_numbers;
    ARRAY(struct shift_cell) cells;
};

/* The days that are compared. */
struct shift_window {
    int day;  /* the first after the change */
    int days; /* on each side */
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
struct shift_estimate shift_estimate_of(const struct shift_data *data, struct shift_window window,
                                        size_t tests);
/* Only |shift| / margin of that estimate; missing if it has no margin, or one of 0. */
double shift_size_of(const struct shift_data *data, struct shift_window window, size_t tests);
/* Multiplies the margin, and takes back a verdict that then no longer holds. */
void shift_estimate_widen(struct shift_estimate *estimate, double factor);
void shift_data_release(struct shift_data *data);

#endif
