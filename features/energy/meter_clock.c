/* Tests a meter's clock, by the cross-correlation of changes in its power with changes in the load
 * of its nodes. */
#include "features/energy/meters.h"

/* Time zones differ by whole half hours, and from UTC by up to 14 hours. */
#define LAG_STEP_S (30 * MINUTE_S)
enum { MOST_LAG_STEPS = 28, MOST_PERIODS = 3000 };
/* A wrong clock is claimed for a correlation this strong, this many standard errors from 0, and
 * this many times that at the stated time. */
#define LEAST_CORRELATION 0.4
#define LEAST_Z 6
#define LEAST_GAIN 2

/* The nominal energy of the nodes' jobs, up to each of evenly spaced times. */
struct load_curve {
    double from, step_s;
    size_t steps;
    double *joules;
};

static void curve_init(struct load_curve *curve, const struct cluster *cluster,
                       const struct node_use *uses, const struct meter *meter, struct interval span)
{
    enum { MOST_STEPS = 20000 };
    const struct settings *settings = dataset_settings(cluster->data);
    double step_s = greater(METER_PERIOD_S / 3, (span.to - span.from) / MOST_STEPS);
    size_t steps = (size_t)((span.to - span.from) / step_s) + 2;
    *curve = (struct load_curve){span.from, step_s, steps, xcalloc(steps + 1, sizeof(double))};
    EACH (node, meter->nodes) {
        EACH (index, cluster->nodes.items[*node].jobs) {
            const struct job *job = &cluster->data->jobs[*index];
            double watts =
                uses[*index].cores * settings->core_w + uses[*index].cards * settings->gpu_w;
            size_t first = (size_t)((greater(job->start, span.from) - span.from) / step_s);
            for (size_t i = first; i < steps && span.from + (double)i * step_s < job->stop; i++)
                curve->joules[i + 1] +=
                    watts * overlap(job->start, job->stop, span.from + (double)i * step_s,
                                    span.from + (double)(i + 1) * step_s);
        }
    }
    for (size_t i = 0; i < steps; i++)
        curve->joules[i + 1] += curve->joules[i];
}

static double curve_at(const struct load_curve *curve, double time)
{
    double place = greater((time - curve->from) / curve->step_s, 0);
    size_t step = (size_t)lesser(place, (double)curve->steps - 1);
    return curve->joules[step] +
           (place - (double)step) * (curve->joules[step + 1] - curve->joules[step]);
}

/* From each period to the next: the change in the metered power, or with `curve`, in the load that
 * there was `lag_s` before. */
static void find_changes(const struct meter_period *periods, size_t count,
                         const struct load_curve *curve, double lag_s, double *changes)
{
    double before = MISSING;
    for (size_t i = 0; i < count; i++) {
        const struct meter_period *period = &periods[i];
        double joules =
            curve ? curve_at(curve, period->to - lag_s) - curve_at(curve, period->from - lag_s)
                  : period->joules;
        double watts = joules / (period->to - period->from);
        changes[i] = watts - before;
        before = watts;
    }
}

double meter_clock_error_s(const struct cluster *cluster, const struct node_use *uses,
                           const struct meter *meter)
{
    size_t count = meter->periods.count < MOST_PERIODS ? meter->periods.count : MOST_PERIODS;
    if (count < (size_t)LEAST_Z * LEAST_Z)
        return 0;
    const struct meter_period *latest = meter->periods.items + meter->periods.count - count;
    double *metered = xmalloc(2 * count, sizeof(double)), *loads = metered + count;
    double margin_s = MOST_LAG_STEPS * LAG_STEP_S, best = 0, best_lag_s = 0, stated = 0;
    struct load_curve curve;
    struct total length_s = {0};
    curve_init(&curve, cluster, uses, meter,
               (struct interval){latest->from - margin_s, latest[count - 1].to + margin_s});
    find_changes(latest, count, NULL, 0, metered);
    for (size_t i = 0; i < count; i++)
        total_add(&length_s, latest[i].to - latest[i].from);
    for (int step = -MOST_LAG_STEPS; step <= MOST_LAG_STEPS; step++) {
        find_changes(latest, count, &curve, step * LAG_STEP_S, loads);
        double r = or_else(correlation(metered, loads, count), 0);
        stated = step ? stated : r;
        best_lag_s = r > best ? step * LAG_STEP_S : best_lag_s;
        best = greater(best, r);
    }
    free(curve.joules);
    free(metered);
    /* A mean that is stamped at its interval's start or end is off by half of that. */
    bool shifted = fabs(best_lag_s) >= greater(HOUR_S, 0.75 * total_mean(length_s));
    return shifted && best >= LEAST_CORRELATION && best * sqrt((double)count) >= LEAST_Z &&
                   best > LEAST_GAIN * stated
               ? best_lag_s
               : 0;
}
