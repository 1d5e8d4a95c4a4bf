/* When a growing demand will make each goal be missed, and what to buy by then. */
#ifndef MODEL_ADVISE_GROWTH_H
#define MODEL_ADVISE_GROWTH_H

#include "model/advise/advice.h"
#include "model/stats/trend.h"

#define YEAR_S (365.25 * DAY_S)
/* Demand is summed over periods of this length, which have each weekday equally often. */
#define TREND_PERIOD_S (4 * WEEK_S)
/* No date is given that is later than this after the log's end. */
#define HORIZON_S (5 * YEAR_S)
/* The greatest rise in demand that is simulated. */
#define MOST_GROWTH 3.0

struct outlook {
    const struct goal *goal;
    /* Growth in a year, as a share. Missing if the log shows no trend for these jobs. */
    double yearly;
    struct confidence_interval yearly_range;
    double figure;   /* the goal's, at the log's mean demand */
    double headroom; /* the rise from that demand at which the goal is missed; INFINITY if none
                        tried is */
    /* When that comes. -INFINITY if it has by the log's end, and INFINITY if not within the
     * horizon. */
    double missed_at;
    struct interval missed_range;
    bool trusted;
    /* What keeps the goal for a year from then, or from the log's end. Null if nothing was looked
     * for or found. */
    const char *changes, *words;
    double cost, demand_then;
    double lasts_to; /* missing, unless that year needs more demand than is tried: when that much is
                        reached */
};

/* Set those up to `stated`, and zero the rest, to start. */
struct growth {
    struct experiment *experiment;
    const struct price_list *prices;
    goal_list goals; /* borrowed; waits only */
    double stated;   /* growth in a year; missing to go by the log's trend */
    ARRAY(struct outlook) outlooks;
    struct strbuf unpriced; /* as in struct remedies */
    struct arena texts;
};

/* Whether a log that covers this period is long enough to show a trend. */
static inline bool can_show_trend(struct interval period)
{
    return period.to - period.from >= FEWEST_TREND_VALUES * TREND_PERIOD_S;
}

void growth_find(struct growth *growth);
void growth_release(struct growth *growth);

#endif
