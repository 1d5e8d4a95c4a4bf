#include "model/forecast/backtest.h"

#include "model/forecast/correction.h"
#include "model/forecast/submissions.h"
#include "model/thresholds.h"

/* In a log of over so many times forecast.sample_jobs, the sample's models are fitted less often
 * and on fewer jobs. That takes half the time, and on one public log added 6% to their error. */
enum { LARGE_LOG_SAMPLES = 4, LARGE_LOG_FOLDS = 2 };
enum { FOLDS = 5, MAX_SCORED = 20000, CHUNK_ROWS = 20000, MAX_FITS_AT_ONCE = 6 };
enum { CORRECTIONS_IN_FOLD = 40, FEWEST_BETWEEN_CORRECTIONS = 100 };

struct arguments {
    const struct selection *selection;
    enum target_kind target;
    enum learner_kind learner;
    enum backtest_kind kind;
};

/* The training and test jobs of each fold, which are the same for all learners. */
struct folds {
    struct target target;
    struct feature_set set;
    const struct job_sample *sample; /* null for BACKTEST_FULL */
    job_indices scored;
    size_t tested, count;
    size_t starts[FOLDS + 1]; /* of each fold among the scored */
    job_indices training[FOLDS];
};

/* The jobs with a value and an arrival, in order of arrival: all, or those booked in a window. */
static job_indices usable_jobs(const struct target *target, const job_indices *jobs,
                               const struct selection *window)
{
    job_indices usable = {0};
    for (size_t i = 0; i < jobs->count; i++) {
        uint32_t job = jobs->items[i];
        if ((window ? target_in_window(target, window, job) : known(target_value(target, job))) &&
            known(job_arrival(target->data, &target->data->jobs[job])))
            PUSH(usable, job);
    }
    return usable;
}

static void divide_jobs(struct folds *folds, const struct arguments *arguments,
                        const job_indices *booked, const job_indices *trainable)
{
    const struct dataset *data = folds->target.data;
    bool *selected = selection_mask(arguments->selection),
         validation = arguments->kind == BACKTEST_VALIDATION;
    size_t half = booked->count / 2, from = validation ? half - half / FOLDS : half;
    size_t span = (validation ? half : booked->count) - from;
    bool large =
        folds->sample &&
        (double)data->count > LARGE_LOG_SAMPLES * dataset_settings(data)->forecast_sample_jobs;
    size_t most = (size_t)dataset_settings(data)->forecast_training_jobs / (large           ? 8
                                                                            : folds->sample ? 4
                                                                                            : 1);
    double test_begins = job_arrival(data, &data->jobs[booked->items[half]]);
    folds->count = validation ? 1 : large ? LARGE_LOG_FOLDS : FOLDS;
    for (size_t fold = 0; fold < folds->count; fold++) {
        size_t size = span / folds->count + (fold < span % folds->count);
        job_indices all = {0};
        for (size_t i = from; i < from + size; i++) {
            uint32_t job = booked->items[i];
            if (!selected[job] ||
                (validation && !(target_known_at(&folds->target, job) < test_begins)))
                continue;
            folds->tested++;
            if (!folds->sample || numbering_find(&folds->sample->features.rows, job) != NO_INDEX)
                PUSH(all, job);
        }
        job_indices scored = evenly_spaced(
            all.items, all.count,
            folds->sample ? MAX_SCORED / (validation ? FOLDS : folds->count) : SIZE_MAX);
        for (size_t i = 0; i < scored.count; i++)
            PUSH(folds->scored, scored.items[i]);
        if (scored.count)
            folds->training[fold] =
                training_sample(&folds->target, trainable,
                                job_arrival(data, &data->jobs[booked->items[from]]), most);
        folds->starts[fold + 1] = folds->scored.count;
        from += size;
        free(scored.items);
        free(all.items);
    }
    free(selected);
}

static void *make_folds(const struct dataset *data, const void *argument)
{
    const struct arguments *arguments = argument;
    struct folds *folds = xcalloc(1, sizeof(*folds));
    const job_indices all = {arrival_order_of(data)->jobs, data->count, 0};
    folds->target = target_of(data, arguments->target);
    folds->set = target_features(&folds->target);
    folds->sample = arguments->kind == BACKTEST_FULL ? NULL : job_sample_of(arguments->selection);
    job_indices booked = usable_jobs(&folds->target, &all, arguments->selection);
    job_indices trainable =
        usable_jobs(&folds->target, folds->sample ? &folds->sample->features.jobs : &all, NULL);
    if (booked.count)
        divide_jobs(folds, arguments, &booked, &trainable);
    free(booked.items);
    free(trainable.items);
    return folds;
}

static void free_folds(void *result)
{
    struct folds *folds = result;
    for (size_t fold = 0; fold < FOLDS; fold++)
        free(folds->training[fold].items);
    free(folds->scored.items);
    free(folds);
}

/* Boosting fits a second model for the bound. Other learners add a margin to their prediction. */
struct fold_models {
    struct regressor median, bound;
    double margin;
};

/* The margin that would have covered enough of the training set. */
static double margin_of(const struct regressor *model, const struct examples *training)
{
    size_t rows = training->x.rows;
    double *residuals = xmalloc(rows, sizeof(*residuals));
    regressor_predict(model, &training->x, 1, residuals);
    for (size_t row = 0; row < rows; row++)
        residuals[row] = training->y[row] - residuals[row];
    double margin = percentile_of(residuals, rows, BOUND_COVERAGE);
    free(residuals);
    return margin;
}

static void fit_folds(struct fold_models *models, const struct folds *folds,
                      enum learner_kind learner, bool bounded)
{
    const struct context *context = folds->target.data->context;
    job_indices jobs[FOLDS];
    struct feature_cache own = {.data = folds->target.data, .set = folds->set};
    const struct feature_cache *cache = folds->sample ? &folds->sample->features : &own;
    for (size_t fold = 0; fold < folds->count; fold++) {
        jobs[fold] = evenly_spaced(folds->training[fold].items, folds->training[fold].count,
                                   learners[learner].max_rows);
        if (!folds->sample)
            feature_cache_add(&own, &jobs[fold]);
    }
    if (!folds->sample)
        own.x = features_matrix(own.data, &own.set, own.jobs.items, own.jobs.count);
    size_t tasks = folds->count * (bounded && learner == LEARNER_BOOSTING ? 2 : 1);
    /* Each fit holds its own copy of its training set, so memory limits the threads. */
#pragma omp parallel for num_threads((int)lesser(context->threads, MAX_FITS_AT_ONCE)) \
    schedule(dynamic)
    for (size_t task = 0; task < tasks; task++) {
        size_t fold = folds->count - 1 - task % folds->count;
        bool bound = task >= folds->count;
        context_progress(context, "fitting forecasts", (double)task / (double)tasks);
        if (!jobs[fold].count)
            continue;
        struct examples training =
            target_examples(&folds->target, cache, &folds->set, jobs[fold].items, jobs[fold].count);
        regressor_fit(bound ? &models[fold].bound : &models[fold].median, learner, &training,
                      bound ? BOUND_COVERAGE : 0.5, context->seed);
        if (bounded && learner != LEARNER_BOOSTING)
            models[fold].margin = margin_of(&models[fold].median, &training);
        examples_release(&training);
    }
    for (size_t fold = 0; fold < folds->count; fold++)
        free(jobs[fold].items);
    feature_cache_release(&own);
}

/* Leaves the results on the models' scale. */
static void predict_folds(struct backtest *backtest, const struct fold_models *models,
                          const struct folds *folds)
{
    int threads = folds->target.data->context->threads;
    double *medians = xmalloc(2 * CHUNK_ROWS, sizeof(double)), *bounds = medians + CHUNK_ROWS;
    struct queue_sweep sweep;
    sweep_init(&sweep, folds->target.data, folds->target.kind != TARGET_WAIT);
    for (size_t fold = 0; fold < folds->count; fold++) {
        bool own_bound = models[fold].bound.kind == LEARNER_BOOSTING;
        size_t to = folds->training[fold].count ? folds->starts[fold + 1] : 0;
        /* A sample has too few of the jobs to follow the changes by. */
        bool corrected = own_bound && !folds->sample && folds->target.kind == TARGET_WAIT;
        size_t step = (size_t)lesser(
            corrected ? greater((double)(to - folds->starts[fold]) / CORRECTIONS_IN_FOLD,
                                FEWEST_BETWEEN_CORRECTIONS)
                      : CHUNK_ROWS,
            CHUNK_ROWS);
        struct correction correction = {.target = &folds->target};
        for (size_t from = folds->starts[fold]; from < to; from += step) {
            size_t count = to - from < step ? to - from : step;
            const uint32_t *jobs = backtest->jobs + from;
            struct matrix x = folds->sample ? feature_cache_matrix(&folds->sample->features,
                                                                   &folds->set, jobs, count)
                                            : features_sweep(&sweep, &folds->set, jobs, count);
            regressor_predict(&models[fold].median, &x, threads, medians);
            if (own_bound)
                regressor_predict(&models[fold].bound, &x, threads, bounds);
            for (size_t i = 0; i < count; i++) {
                backtest->predicted[from + i] = (float)medians[i];
                backtest->bound[from + i] =
                    (float)(own_bound ? bounds[i] : medians[i] + models[fold].margin);
            }
            if (corrected)
                correction_next(&correction, jobs, &x, medians);
            for (size_t i = 0; corrected && i < count; i++)
                backtest->predicted[from + i] += (float)medians[i];
            free(x.values);
        }
        correction_release(&correction);
    }
    sweep_release(&sweep);
    free(medians);
}

/* How one class of jobs has fared against its bounds so far. */
struct tracker {
    double jobs, undecided;
    double excess; /* misses beyond those allowed */
};

/* Quantile tracking (Angelopoulos, Candès and Tibshirani, 2023): a bound is shifted in proportion
 * to the excess, by a step size that falls as jobs add up. A job that is covered is known to be so
 * sooner than one that is not, so an undecided job counts as part of a miss. The shift is limited,
 * so that one missed burst cannot make the next bounds absurd. */
static double shift_of(const struct tracker *tracker, int class)
{
    const double step_size = class ? 0.3 : 0.1, first_jobs = 50, undecided_miss = 0.2,
                 lowest = -0.7, highest = 1.5;
    double shift = step_size * (tracker->excess + undecided_miss * tracker->undecided) /
                   sqrt(first_jobs + tracker->jobs);
    return greater(lesser(shift, highest), lowest);
}

/* Each class of predicted wait has a tracker for the first jobs of submissions, and one for the
 * rest. */
static void adjust_bounds(struct backtest *backtest)
{
    const struct target *target = &backtest->target;
    const uint32_t *submissions = submissions_of(target->data);
    bool *seen = xcalloc(target->data->count, sizeof(*seen)), of_wait = target->kind == TARGET_WAIT;
    struct tracker trackers[2 * WAIT_CLASSES] = {{0}};
    event_heap decided = {0}; /* each value is a row and its tracker */
    for (uint32_t i = 0; i < backtest->count; i++) {
        uint32_t job = backtest->jobs[i];
        double now = job_arrival(target->data, &target->data->jobs[job]);
        while (decided.count && heap_next_time(&decided) < now) {
            uint64_t value = heap_pop(&decided).value;
            uint32_t row = (uint32_t)(value >> 32), at = (uint32_t)value;
            trackers[at].undecided--;
            trackers[at].excess +=
                class_coverage((int)at % WAIT_CLASSES) -
                (target_value(target, backtest->jobs[row]) <= backtest->bound[row]);
        }
        if (!known(backtest->bound[i]))
            continue;
        int class = of_wait ? wait_class(backtest->predicted[i]) : 0;
        uint32_t at = (uint32_t) class + (seen[submissions[job]] ? WAIT_CLASSES : 0);
        double bound =
            bound_above_median(backtest->bound[i], log1p((double)backtest->predicted[i]), class) +
            shift_of(&trackers[at], class);
        backtest->bound[i] =
            (float)greater(round(target_unscale(target, bound)), backtest->predicted[i]);
        seen[submissions[job]] = true;
        trackers[at].jobs++;
        trackers[at].undecided++;
        /* A job that is still waiting at its bound is known to have missed it. */
        heap_push(&decided,
                  (struct heap_event){lesser(target_known_at(target, job),
                                             of_wait ? now + backtest->bound[i] : MISSING),
                                      i, key_pair(i, at)});
    }
    free(decided.items);
    free(seen);
}

static void *run_backtest(const struct dataset *data, const void *argument)
{
    static const struct derivation derivation = {make_folds, free_folds};
    const struct arguments *arguments = argument;
    uint64_t key =
        key_mix(key_mix(selection_key(arguments->selection), arguments->target), arguments->kind);
    const struct folds *folds = dataset_derived(data, &derivation, key, arguments);
    bool binary = arguments->target == TARGET_FAILURE;
    bool bounded = !binary && arguments->kind != BACKTEST_VALIDATION;
    struct backtest *backtest = xmalloc(1, sizeof(*backtest));
    struct fold_models models[FOLDS] = {0};
    size_t count = folds->scored.count;
    *backtest = (struct backtest){.target = folds->target,
                                  .jobs = folds->scored.items,
                                  .count = count,
                                  .tested = folds->tested,
                                  .sample = folds->sample,
                                  .predicted = xmalloc(count, sizeof(float)),
                                  .bound = xmalloc(count, sizeof(float))};
    for (size_t i = 0; i < count; i++)
        backtest->predicted[i] = backtest->bound[i] = NAN;
    fit_folds(models, folds, arguments->learner, bounded);
    predict_folds(backtest, models, folds);
    for (size_t i = 0; i < count; i++) {
        double value = target_unscale(&folds->target, backtest->predicted[i]);
        backtest->predicted[i] = (float)(binary ? value : round(value));
        backtest->bound[i] = bounded ? backtest->bound[i] : NAN;
    }
    adjust_bounds(backtest);
    for (size_t fold = 0; fold < FOLDS; fold++) {
        regressor_release(&models[fold].median);
        regressor_release(&models[fold].bound);
    }
    return backtest;
}

static void free_backtest(void *result)
{
    struct backtest *backtest = result;
    free(backtest->predicted);
    free(backtest->bound);
    free(backtest);
}

const struct backtest *backtest_of(const struct selection *selection, enum target_kind target,
                                   enum learner_kind learner, enum backtest_kind kind)
{
    static const struct derivation derivation = {run_backtest, free_backtest};
    if (kind == BACKTEST_SAMPLE && selection->data->count <= 2 * MAX_SCORED)
        kind = BACKTEST_FULL;
    uint64_t key = key_mix(key_mix(key_mix(selection_key(selection), target), kind), learner);
    return dataset_derived(selection->data, &derivation, key,
                           &(struct arguments){selection, target, learner, kind});
}
