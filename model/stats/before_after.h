/* How waits, use and waste differ between the days before a change and as many days after it. */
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

struct before_after {
    double from;                     /* the start of day 0 */
    int days;                        /* on each side */
    struct numbering partition_days; /* indices of `demand` */
    ARRAY(double) demand;            /* CPU-hours submitted there and then, by all jobs */
};

void before_after_init(struct before_after *study, const struct dataset *data, double at, int days);
void before_after_release(struct before_after *study);
/* Writes an estimate for each measure, over one of so many `groups` of jobs. `shares` has, for each
 * of the selection's jobs, the part of its CPU-hours that counts. */
void before_after_estimate(const struct before_after *study, const struct selection *selection,
                           const double *shares, size_t groups, struct shift_estimate *estimates);

#endif
