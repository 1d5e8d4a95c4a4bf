#include "model/advise/growth.h"

/* The rises in demand that are simulated. */
static const double rises[] = {0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, MOST_GROWTH};
enum { RISES = COUNT_OF(rises) };
/* The greatest factor by which the replay is taken to be off. */
#define MOST_ERROR 2

/* The demand in each period, counted back from the log's end: the GPU-hours that were submitted if
 * most of the jobs' CPU-hours came with GPUs, and otherwise the CPU-hours. */
static struct trend demand_trend(const struct experiment *experiment, const struct selection *jobs)
{
    struct interval period = experiment->workload.period;
    size_t count = (size_t)((period.to - period.from) / TREND_PERIOD_S);
    double *cpu_s = xcalloc(count, sizeof(*cpu_s)), *gpu_s = xcalloc(count, sizeof(*gpu_s)),
           lead_s = 0;
    EACH_JOB (job, jobs) {
        double back = floor((period.to - job_ready(job)) / TREND_PERIOD_S);
        if (!job_has_run_times(job) || !(back >= 0 && back < (double)count))
            continue;
        double used_s = or_else(job->cpus, 0) * job_run_s(job);
        cpu_s[count - 1 - (size_t)back] += used_s;
        gpu_s[count - 1 - (size_t)back] += or_else(job->gpus, 0) * job_run_s(job);
        lead_s += job->gpus > 0 ? used_s : -used_s;
    }
    struct trend trend = trend_of(lead_s > 0 ? gpu_s : cpu_s, count);
    free(cpu_s);
    free(gpu_s);
    return trend;
}

static double yearly_of(double rate)
{
    return expm1(rate * YEAR_S / TREND_PERIOD_S);
}

/* The least rise at which the figure, times `factor`, passes the goal. Waits grow about
 * exponentially with demand, so it is interpolated in their logarithm. */
static double headroom_of(const double *figures, double factor, double goal_s)
{
    for (size_t i = 0; i < RISES; i++) {
        if (!(figures[i] * factor > goal_s))
            continue;
        if (!i)
            return 0;
        double below = log(figures[i - 1] * factor + MINUTE_S),
               above = log(figures[i] * factor + MINUTE_S);
        return rises[i - 1] +
               (rises[i] - rises[i - 1]) * (log(goal_s + MINUTE_S) - below) / (above - below);
    }
    return INFINITY;
}

/* The log's mean demand is that of its middle. */
static double time_of_rise(struct interval period, double rise, double yearly)
{
    if (!known(yearly) && rise > 0)
        return MISSING;
    double time = rise == 0 ? -INFINITY
                  : yearly > 0
                      ? (period.from + period.to) / 2 + log1p(rise) / log1p(yearly) * YEAR_S
                      : INFINITY;
    return time <= period.to ? -INFINITY : time > period.to + HORIZON_S ? INFINITY : time;
}

static struct outlook look_ahead(const struct growth *growth, const struct goal *goal,
                                 const double *figures)
{
    const struct experiment *experiment = growth->experiment;
    struct interval period = experiment->workload.period;
    struct outlook outlook = {goal,
                              growth->stated,
                              {growth->stated, growth->stated},
                              .cost = MISSING,
                              .demand_then = MISSING,
                              .lasts_to = MISSING};
    if (!known(growth->stated)) {
        struct trend trend = demand_trend(experiment, &goal->jobs);
        outlook.yearly = yearly_of(trend.rate);
        outlook.yearly_range = (struct confidence_interval){yearly_of(trend.interval.low),
                                                            yearly_of(trend.interval.high)};
    }
    double goal_s = goal->target.wait_s;
    struct fidelity fidelity = replay_fidelity(experiment->replay, &goal->jobs);
    /* The replay is taken to be off by its error, and by a tenth at least. */
    double factor =
        fidelity.no_queue ? MOST_ERROR : lesser(1 + greater(fidelity.error, 0.1), MOST_ERROR);
    outlook.trusted = fidelity.trusted;
    outlook.figure = figures[0];
    outlook.headroom = headroom_of(figures, 1, goal_s);
    outlook.missed_at = time_of_rise(period, outlook.headroom, outlook.yearly);
    outlook.missed_range = (struct interval){
        time_of_rise(period, headroom_of(figures, factor, goal_s), outlook.yearly_range.high),
        time_of_rise(period, headroom_of(figures, 1 / factor, goal_s), outlook.yearly_range.low)};
    /* Beyond the greatest rise that was tried, nothing is known. */
    if (isinf(outlook.headroom) &&
        time_of_rise(period, MOST_GROWTH, outlook.yearly_range.high) < outlook.missed_range.from)
        outlook.missed_range.from = time_of_rise(period, MOST_GROWTH, outlook.yearly_range.high);
    return outlook;
}

static bool needs_purchase(const struct outlook *outlook)
{
    return outlook->missed_at < INFINITY;
}

static void find_purchase(struct growth *growth, struct outlook *outlook, double share, double done)
{
    struct interval period = growth->experiment->workload.period;
    double years =
        (greater(outlook->missed_at, period.to) + YEAR_S - (period.from + period.to) / 2) / YEAR_S;
    outlook->demand_then =
        round(100 * lesser(pow(1 + greater(outlook->yearly, 0), years) - 1, MOST_GROWTH)) / 100;
    if (outlook->demand_then == MOST_GROWTH)
        outlook->lasts_to = time_of_rise(period, MOST_GROWTH, outlook->yearly);
    struct remedies remedies = {growth->experiment, growth->prices, 1u << REMEDY_BUY,
                                .everywhere = true, .cuts_waits = true};
    struct goal goal = *outlook->goal;
    const char *given = arena_format(&growth->texts, "demand=+%.0f%%", 100 * outlook->demand_then);
    struct advice advice = {.search = {growth->experiment,
                                       &remedies,
                                       goal.jobs,
                                       {&goal, 1, 1},
                                       INFINITY,
                                       given,
                                       share,
                                       done,
                                       done + share,
                                       .block_s = 0}};
    remedies_find(&remedies, &goal.jobs);
    if (remedies.unpriced.length)
        strbuf_join(&growth->unpriced, ", ", remedies.unpriced.data);
    advice_find(&advice);
    if (advice.ranked.count && advice.ranked.items[0].meets) {
        struct strbuf changes = {0}, words = {0};
        plan_changes(&advice.search, &advice.ranked.items[0].plan, &changes);
        plan_words(&advice.search, &advice.ranked.items[0].plan, &words);
        outlook->changes = strbuf_move(&changes, &growth->texts).at;
        outlook->words = strbuf_move(&words, &growth->texts).at;
        outlook->cost = advice.ranked.items[0].plan.cost;
    }
    growth->experiment->scenarios = NULL;
    advice_release(&advice);
    remedies_release(&remedies);
}

/* Each goal's figure at each rise, for the caller to free. An overloaded cluster is slow to
 * simulate, so it stops once every goal is clearly missed. */
static double *simulate_rises(struct growth *growth, double done_to)
{
    struct experiment *experiment = growth->experiment;
    double *figures = xcalloc(growth->goals.count * RISES, sizeof(*figures));
    bool *missed = xcalloc(growth->goals.count, sizeof(*missed));
    experiment->task = "replaying more demand";
    for (size_t rise = 0, left = growth->goals.count; rise < RISES && left; rise++) {
        struct scenarios scenarios = {0};
        struct error unused; /* every cluster can take more demand */
        scenarios_add(&scenarios, arena_format(&growth->texts, "demand=+%.0f%%", 100 * rises[rise]),
                      &unused);
        experiment->done_from = done_to * (double)rise / RISES;
        experiment->done_to = experiment->done_from + done_to / RISES;
        experiment_run(experiment, &scenarios, experiment->baseline_runs, &unused);
        for (size_t i = 0; i < growth->goals.count; i++) {
            double figure = figures[i * RISES + rise] =
                goal_figure(&growth->goals.items[i], experiment, 0);
            if (!missed[i] && figure > MOST_ERROR * growth->goals.items[i].target.wait_s) {
                missed[i] = true;
                left--;
            }
        }
        experiment->scenarios = NULL;
        scenarios_release(&scenarios);
    }
    free(missed);
    return figures;
}

void growth_find(struct growth *growth)
{
    const double first_share = 0.25; /* of the time */
    double *figures = simulate_rises(growth, first_share), purchases = 0, done = first_share;
    for (size_t i = 0; i < growth->goals.count; i++) {
        PUSH(growth->outlooks, look_ahead(growth, &growth->goals.items[i], figures + i * RISES));
        purchases += needs_purchase(&growth->outlooks.items[i]);
    }
    free(figures);
    EACH (outlook, growth->outlooks) {
        if (!needs_purchase(outlook))
            continue;
        find_purchase(growth, outlook, (1 - first_share) / purchases, done);
        done += (1 - first_share) / purchases;
    }
}

void growth_release(struct growth *growth)
{
    free(growth->outlooks.items);
    strbuf_release(&growth->unpriced);
    arena_release(&growth->texts);
}
