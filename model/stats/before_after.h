/* How waits, use and waste differ between the days before a change and as many days after it.
 *
 * A real cluster drifts by itself, more than a test within those days can see. So the same test is
 * made at placebo dates, on which nothing is known to have changed, and a change must stand out
 * from what it finds there. */
#ifndef MODEL_STATS_BEFORE_AFTER_H
#define MODEL_STATS_BEFORE_AFTER_H

#include "base/data/dataset.h"
#include "model/stats/level_shift.h"

enum compared_measure {
    COMPARED_WAIT_HOURS,
    COMPARED_LONG_WAITS, /* the share of waits over a minute */
    COMPARED_GAVE_UP,    /* the share of jobs cancelled in the queue */
    COMPARED_CPU_HOURS,  /* in a day */
    COMPARED_WASTE,      /* as a share of energy */
    COMPARED_COUNT
};

enum { MAX_PLACEBOS = 60 };

/* One measure of one group of jobs. */
struct period_comparison {
    struct shift_estimate estimate;
    double placebo_sizes[MAX_PLACEBOS]; /* |shift| / margin at each placebo date, or missing */
    double placebo_share;               /* of those that are over 1 */
};

struct before_after {
    double from; /* the start of day 0 */
    int length;  /* whole days in the log */
    size_t groups;
    struct shift_window change;
    struct shift_window placebos[MAX_PLACEBOS]; /* none reaches across the change */
    size_t placebo_count;
    struct numbering partition_days; /* indices of `demand` */
    ARRAY(double) demand;            /* CPU-hours submitted there and then, by all jobs */
    ARRAY(struct period_comparison) comparisons; /* COMPARED_COUNT for each group so far */
    /* From before_after_judge. */
    size_t placebos_tested, placebos_fired; /* the dates with any estimate, and with any shift */
    size_t placebos_still_firing;           /* with the wider margins */
    int strongest_placebo_day;
    double widening; /* the factor on the margins, 1 or more */
};

/* For so many `groups` of jobs, in a log that is complete in [from, to), which must hold `days` on
 * each side of `at`. */
void before_after_init(struct before_after *study, const struct dataset *data, double from,
                       double to, double at, int days, size_t groups);
void before_after_release(struct before_after *study);
/* `shares` has, for each of the selection's jobs, the part of its CPU-hours that counts. */
void before_after_add_group(struct before_after *study, const struct selection *selection,
                            const double *shares);
/* After the last group: widens the margins as the placebo dates require, and settles the verdicts.
 */
void before_after_judge(struct before_after *study);

#endif
