/* Comparing a scenario with the replay and the record. */
#include "model/replay/experiment/experiment.h"

enum { MOST_BLOCKS = 256, FEWEST_BLOCKS = 8, RESAMPLES = 1000 };

/* The jobs that are compared, and their waits in each run. */
struct sample {
    const struct experiment *experiment;
    float *const *before_s, *const *after_s;
    index_array jobs;
};

/* Adds `weight` times one run's figures or, with no waits, the record's. For the jobs that gave up,
 * each job that started stands for those like it that were cancelled first. */
static void add_figures(const struct sample *sample, const float *waits_s, double weight,
                        double *figures)
{
    const double shortest_run_s = 10, rarest = 0.1;
    const struct survival *survival = &sample->experiment->survival;
    size_t count = sample->jobs.count;
    double *values = xmalloc(count, sizeof(*values)), each = ratio(weight, (double)count);
    for (size_t i = 0; i < count; i++) {
        const struct job *job = &sample->experiment->data->jobs[sample->jobs.items[i]];
        double wait_s = values[i] = waits_s ? waits_s[sample->jobs.items[i]] : job->wait_s;
        figures[WAIT_MEAN] += each * wait_s;
        figures[WAIT_SLOWDOWN] +=
            each * greater((wait_s + job->elapsed_s) / greater(job->elapsed_s, shortest_run_s), 1);
        if (survival->any && waits_s)
            figures[WAIT_GAVE_UP] +=
                weight * (1 - survival_at(survival, job->partition, wait_s)) /
                greater(survival_at(survival, job->partition, job->wait_s), rarest);
    }
    sort_values(values, count);
    figures[WAIT_P50] += weight * percentile(values, count, 0.5);
    figures[WAIT_P90] += weight * percentile(values, count, 0.9);
    figures[WAIT_P99] += weight * percentile(values, count, 0.99);
    if (!count)
        figures[WAIT_MEAN] = figures[WAIT_SLOWDOWN] = MISSING;
    if (!survival->any && waits_s)
        figures[WAIT_GAVE_UP] = MISSING;
    free(values);
}

struct block_sums {
    size_t runs, blocks;
    double *before_s, *after_s; /* total waits, by run and then block */
};

static void resampled_change(const void *data, size_t resample, const double *weights,
                             double *change)
{
    const struct block_sums *sums = data;
    double before_s = 0, after_s = 0;
    for (size_t i = 0, first = resample % sums->runs * sums->blocks; i < sums->blocks; i++) {
        before_s += weights[i] * sums->before_s[first + i];
        after_s += weights[i] * sums->after_s[first + i];
    }
    *change = ratio(after_s, before_s) - 1;
}

static struct confidence_interval change_interval(const struct sample *sample)
{
    const struct dataset *data = sample->experiment->data;
    double first = INFINITY, last = -INFINITY;
    EACH (job, sample->jobs) {
        first = lesser(first, job_ready(&data->jobs[*job]));
        last = greater(last, job_ready(&data->jobs[*job]) + 1);
    }
    size_t runs = (size_t)sample->experiment->runs;
    size_t blocks =
        (size_t)lesser(greater((last - first) / REPLAY_BLOCK_S, FEWEST_BLOCKS), MOST_BLOCKS);
    struct block_sums sums = {runs, blocks, xcalloc(runs * blocks, sizeof(double)),
                              xcalloc(runs * blocks, sizeof(double))};
    EACH (job, sample->jobs) {
        size_t block =
            (size_t)((job_ready(&data->jobs[*job]) - first) / (last - first) * (double)blocks);
        for (size_t run = 0; run < runs; run++) {
            sums.before_s[run * blocks + block] += sample->before_s[run][*job];
            sums.after_s[run * blocks + block] += sample->after_s[run][*job];
        }
    }
    struct random random = random_stream(data->context->seed, 0);
    struct confidence_interval interval;
    bootstrap_intervals(&(struct bootstrap){blocks, RESAMPLES, 1, 0.9, resampled_change, &sums},
                        &random, &interval);
    free(sums.before_s);
    free(sums.after_s);
    return interval;
}

static void count_winners(const struct sample *sample, struct comparison *comparison)
{
    int runs = sample->experiment->runs;
    double gain = 0, lose = 0;
    EACH (job, sample->jobs) {
        double before_s = 0, after_s = 0;
        for (int run = 0; run < runs; run++) {
            before_s += (double)sample->before_s[run][*job] / runs;
            after_s += (double)sample->after_s[run][*job] / runs;
        }
        gain += before_s - after_s > greater(MINUTE_S, before_s / 10);
        lose += after_s - before_s > greater(MINUTE_S, before_s / 10);
    }
    comparison->gain_share = ratio(gain, comparison->jobs);
    comparison->lose_share = ratio(lose, comparison->jobs);
}

struct comparison experiment_compare(const struct experiment *experiment, size_t scenario,
                                     const struct selection *selection)
{
    struct sample sample = {experiment,
                            experiment->baseline.waits_s,
                            experiment_scenario(experiment, scenario)->waits_s,
                            {0}};
    struct comparison comparison = {0};
    EACH_JOB (job, selection) {
        size_t index = job_index(selection->data, job);
        double before_s = sample.before_s[0][index], after_s = sample.after_s[0][index];
        if (!selection_holds(selection, job_booked_start(job)))
            continue;
        comparison.figures[SIDE_RECORDED][WAIT_GAVE_UP] +=
            !job_ran(job) && job_is_over(job) && job->stop >= job_ready(job);
        comparison.cannot_run += isfinite(before_s) && isinf(after_s);
        if (isfinite(before_s + after_s + job->wait_s + experiment->replay->waits_s[index]))
            PUSH(sample.jobs, (uint32_t)index);
    }
    comparison.jobs = (double)sample.jobs.count;
    add_figures(&sample, NULL, 1, comparison.figures[SIDE_RECORDED]);
    for (int run = 0; run < experiment->runs; run++) {
        add_figures(&sample, sample.before_s[run], 1.0 / experiment->runs,
                    comparison.figures[SIDE_REPLAYED]);
        add_figures(&sample, sample.after_s[run], 1.0 / experiment->runs,
                    comparison.figures[SIDE_SCENARIO]);
    }
    if (experiment->rules_differed)
        add_figures(&sample, experiment->replay->waits_s, 1, comparison.as_it_was);
    else
        memcpy(comparison.as_it_was, comparison.figures[SIDE_REPLAYED],
               sizeof(comparison.as_it_was));
    comparison.change = change_interval(&sample);
    count_winners(&sample, &comparison);
    free(sample.jobs.items);
    return comparison;
}

const char *const effect_names[] = {"better", "worse", "none", "unclear"};

double comparison_change(const struct comparison *comparison)
{
    return ratio(comparison->figures[SIDE_SCENARIO][WAIT_MEAN],
                 comparison->figures[SIDE_REPLAYED][WAIT_MEAN]) -
           1;
}

enum effect comparison_effect(const struct comparison *comparison, const struct fidelity *fidelity,
                              enum unclarity *why)
{
    const double negligible_share = 0.02;
    double before_s = comparison->figures[SIDE_REPLAYED][WAIT_MEAN],
           after_s = comparison->figures[SIDE_SCENARIO][WAIT_MEAN];
    struct confidence_interval change = comparison->change;
    bool negligible = fabs(after_s - before_s) < 1 || (fidelity->no_queue && after_s < MINUTE_S) ||
                      (change.low > -negligible_share && change.high < negligible_share);
    /* From no waiting at all, the relative change is missing, and any rise is clear. */
    bool beyond_noise = !(before_s > 0) || change.high < 0 || change.low > 0;
    bool beyond_error =
        fidelity->no_queue || !(fabs(comparison_change(comparison)) <= fidelity->error);
    enum unclarity unused, *reason = why ? why : &unused;
    if (comparison->cannot_run > 0 && !(after_s > before_s && beyond_noise && beyond_error))
        *reason = UNCLEAR_JOBS_BARRED;
    else if (after_s != before_s ? !fidelity->trusted : fidelity->refuted && !(before_s > 0))
        *reason = UNCLEAR_REPLAY;
    else if (negligible)
        return EFFECT_NONE;
    else if (!beyond_noise || !beyond_error)
        *reason = beyond_noise ? UNCLEAR_ERROR : UNCLEAR_NOISE;
    else
        return after_s < before_s ? EFFECT_BETTER : EFFECT_WORSE;
    return EFFECT_UNCLEAR;
}

double comparison_expected(const struct comparison *comparison, enum wait_figure figure)
{
    double recorded = comparison->figures[SIDE_RECORDED][figure],
           replayed = comparison->as_it_was[figure],
           scenario = comparison->figures[SIDE_SCENARIO][figure];
    return scenario < replayed ? recorded * scenario / replayed : recorded + (scenario - replayed);
}

double experiment_cannot_run(const struct experiment *experiment, size_t scenario)
{
    const float *before_s = experiment->baseline.waits_s[0],
                *after_s = experiment_scenario(experiment, scenario)->waits_s[0];
    double jobs = 0;
    for (size_t i = 0; i < experiment->data->count; i++)
        jobs += isfinite(before_s[i]) && isinf(after_s[i]);
    return jobs;
}

bool experiment_changes_nothing(const struct experiment *experiment, size_t scenario)
{
    const struct scenario_runs *before = &experiment->baseline,
                               *after = experiment_scenario(experiment, scenario);
    for (size_t i = 0; i <= experiment->replay->cluster.used_partitions; i++)
        if (after->use[i].cpus != before->use[i].cpus ||
            fabs(after->use[i].joules - before->use[i].joules) > 0)
            return false;
    for (int run = 0; run < experiment->runs; run++)
        for (size_t i = 0; i < experiment->data->count; i++)
            if (fabsf(after->waits_s[run][i] - before->waits_s[run][i]) > 0 ||
                known(after->waits_s[run][i]) != known(before->waits_s[run][i]))
                return false;
    return true;
}

static double last_start(const struct dataset *data, const struct scenario_runs *runs)
{
    double last = MISSING;
    for (size_t i = 0; i < data->count; i++)
        if (isfinite(runs->waits_s[0][i]))
            last = greater(last, job_ready(&data->jobs[i]) + runs->waits_s[0][i]);
    return last;
}

double experiment_backlog_s(const struct experiment *experiment, size_t scenario)
{
    return last_start(experiment->data, experiment_scenario(experiment, scenario)) -
           greater(last_start(experiment->data, &experiment->baseline),
                   experiment->replay->workload.period.to);
}

double experiment_change_kwh(const struct experiment *experiment, size_t scenario)
{
    size_t all = experiment->today.used_partitions;
    return (experiment_scenario(experiment, scenario)->use[all].joules -
            experiment->baseline.use[all].joules) /
           JOULES_PER_KWH;
}
