#include "model/forecast/backtest.h"

enum { FOLDS = 5, MOST_SCORED = 20000, CHUNK_ROWS = 20000, MOST_FITS_AT_ONCE = 6 };

static const double coverage = 0.9;

struct order {
    const struct selection *selection;
    enum target target;
    enum learner_kind learner;
    enum backtest_kind kind;
};

/* What all learners' backtests have in common. */
struct plan {
    struct aim aim;
    struct feature_set set;
    const struct panel *panel; /* null when jobs are swept for */
    job_indices scored;
    size_t tested, folds;
    size_t starts[FOLDS + 1]; /* of each fold among the scored */
    job_indices training[FOLDS];
};

/* The jobs with a value and an arrival, in order of arrival: all, or those booked in a window. */
static job_indices usable_jobs(const struct aim *aim, const uint32_t *jobs, size_t count,
                               const struct selection *window)
{
    job_indices usable = {0};
    for (size_t i = 0; i < count; i++)
        if ((window ? aim_counts(aim, window, jobs[i]) : known(aim_value(aim, jobs[i]))) &&
            known(job_arrival(aim->data, &aim->data->jobs[jobs[i]])))
            PUSH(usable, jobs[i]);
    return usable;
}

static void plan_folds(struct plan *plan, const struct order *order, const job_indices *booked,
                       const job_indices *teachers)
{
    const struct dataset *data = plan->aim.data;
    if (!booked->items)
        return;
    bool *selected = selection_marks(order->selection), trial = order->kind == BACKTEST_TRIAL;
    size_t half = booked->count / 2, from = trial ? half - half / FOLDS : half;
    size_t span = (trial ? half : booked->count) - from;
    size_t most = (size_t)dataset_settings(data)->forecast_training_jobs / (plan->panel ? 4 : 1);
    double test_begins = span ? job_arrival(data, &data->jobs[booked->items[half]]) : MISSING;
    plan->folds = trial ? 1 : FOLDS;
    for (size_t fold = 0; fold < plan->folds; fold++) {
        size_t size = span / plan->folds + (fold < span % plan->folds);
        job_indices scored = {0};
        for (size_t i = from; i < from + size; i++) {
            uint32_t job = booked->items[i];
            if (!selected[job] || (trial && !(aim_known(&plan->aim, job) < test_begins)))
                continue;
            plan->tested++;
            if (!plan->panel || numbering_find(&plan->panel->rows.rows, job) != NO_INDEX)
                PUSH(scored, job);
        }
        indices_thin(&scored, plan->panel ? MOST_SCORED / FOLDS : SIZE_MAX);
        for (size_t i = 0; i < scored.count; i++)
            PUSH(plan->scored, scored.items[i]);
        if (scored.count)
            plan->training[fold] = training_sample(
                &plan->aim, teachers, job_arrival(data, &data->jobs[booked->items[from]]), most);
        plan->starts[fold + 1] = plan->scored.count;
        from += size;
        free(scored.items);
    }
    free(selected);
}

static void *make_plan(const struct dataset *data, const void *argument)
{
    const struct order *order = argument;
    struct plan *plan = xcalloc(1, sizeof(*plan));
    const uint32_t *arrived = arrivals_of(data)->order;
    plan->aim = aim_at(data, order->target);
    plan->set = aim_features(&plan->aim);
    plan->panel = order->kind == BACKTEST_WHOLE ? NULL : panel_of(order->selection);
    const job_indices *pool = plan->panel ? &plan->panel->rows.jobs : NULL;
    job_indices booked = usable_jobs(&plan->aim, arrived, data->count, order->selection);
    job_indices teachers = usable_jobs(&plan->aim, pool ? pool->items : arrived,
                                       pool ? pool->count : data->count, NULL);
    plan_folds(plan, order, &booked, &teachers);
    free(booked.items);
    free(teachers.items);
    return plan;
}

static void free_plan(void *result)
{
    struct plan *plan = result;
    for (size_t fold = 0; fold < FOLDS; fold++)
        free(plan->training[fold].items);
    free(plan->scored.items);
    free(plan);
}

/* One fold's models. A learner with no quantiles is bounded by its residuals in training. */
struct fold {
    void *median, *bound;
    double margin;
};

static double margin_of(const struct learner *learner, const void *model,
                        const struct lesson *lesson)
{
    size_t rows = lesson->x->rows;
    double *residuals = xmalloc(rows, sizeof(*residuals));
    learner->predict(model, lesson->x, 1, residuals);
    for (size_t row = 0; row < rows; row++)
        residuals[row] = lesson->y[row] - residuals[row];
    double margin = percentile(residuals, sort_values(residuals, rows), coverage);
    free(residuals);
    return margin;
}

static void fit_fold(struct fold *fold, const struct plan *plan, const struct learner *learner,
                     const job_indices *jobs, const struct shared_rows *swept, bool bound)
{
    struct matrix x = plan->panel ? panel_matrix(plan->panel, &plan->set, jobs->items, jobs->count)
                                  : shared_rows_of(swept, jobs->items, jobs->count);
    double *y = aim_values(&plan->aim, jobs->items, jobs->count);
    struct lesson lesson = aim_lesson(&plan->aim, &plan->set, &x, y);
    lesson.quantile = bound ? coverage : 0.5;
    *(bound ? &fold->bound : &fold->median) = learner->fit(&lesson);
    if (!learner->quantiles)
        fold->margin = margin_of(learner, fold->median, &lesson);
    free(y);
    free(x.values);
}

/* Each fit holds its own copy of its training rows. */
static int fits_at_once(const struct dataset *data)
{
    return (int)lesser(data->context->threads, MOST_FITS_AT_ONCE);
}

static void fit_folds(struct fold *folds, const struct plan *plan, const struct learner *learner,
                      bool bounded)
{
    const struct dataset *data = plan->aim.data;
    job_indices training[FOLDS] = {{0}};
    struct shared_rows swept = {0};
    for (size_t fold = 0; fold < plan->folds; fold++) {
        for (size_t i = 0; i < plan->training[fold].count; i++)
            PUSH(training[fold], plan->training[fold].items[i]);
        indices_thin(&training[fold], learner->most_rows);
        if (!plan->panel)
            shared_rows_add(&swept, &training[fold]);
    }
    if (!plan->panel)
        swept.x = features_matrix(data, &plan->set, swept.jobs.items, swept.jobs.count);
    size_t tasks = plan->folds * (bounded && learner->quantiles ? 2 : 1);
#pragma omp parallel for num_threads(fits_at_once(data)) schedule(dynamic)
    for (size_t task = 0; task < tasks; task++) {
        size_t fold = plan->folds - 1 - task % plan->folds;
        context_progress(data->context, "fitting forecasts", (double)task / (double)tasks);
        if (training[fold].count)
            fit_fold(&folds[fold], plan, learner, &training[fold], &swept, task >= plan->folds);
    }
    for (size_t fold = 0; fold < plan->folds; fold++)
        free(training[fold].items);
    shared_rows_release(&swept);
}

/* Leaves the results on the models' scale. */
static void predict_folds(struct backtest *backtest, const struct fold *folds,
                          const struct plan *plan, const struct learner *learner)
{
    int threads = plan->aim.data->context->threads;
    double *medians = xmalloc(CHUNK_ROWS, sizeof(double));
    double *bounds = xmalloc(CHUNK_ROWS, sizeof(double));
    struct sweep sweep;
    sweep_init(&sweep, plan->aim.data, plan->aim.target != TARGET_WAIT);
    for (const struct fold *fold = folds; fold < folds + plan->folds; fold++) {
        size_t to = plan->starts[fold - folds + 1];
        for (size_t from = plan->starts[fold - folds]; fold->median && from < to;
             from += CHUNK_ROWS) {
            size_t count = to - from < CHUNK_ROWS ? to - from : CHUNK_ROWS;
            const uint32_t *jobs = backtest->jobs + from;
            struct matrix x = plan->panel ? panel_matrix(plan->panel, &plan->set, jobs, count)
                                          : features_sweep(&sweep, &plan->set, jobs, count);
            learner->predict(fold->median, &x, threads, medians);
            if (fold->bound)
                learner->predict(fold->bound, &x, threads, bounds);
            for (size_t i = 0; i < count; i++) {
                backtest->predicted[from + i] = (float)medians[i];
                backtest->bound[from + i] =
                    (float)(fold->bound ? bounds[i] : medians[i] + fold->margin);
            }
            free(x.values);
        }
    }
    sweep_release(&sweep);
    free(medians);
    free(bounds);
}

/* Quantile tracking (Angelopoulos, Candès and Tibshirani, 2023): later bounds are shifted by the
 * misses so far beyond those allowed, at a pace that slows as jobs add up. Hits are heard of sooner
 * than misses, so a job whose result is not yet known counts as part of a miss. The shift is
 * limited, so that one missed burst does not make the next bounds absurd. */
static void adjust_bounds(struct backtest *backtest, const struct aim *aim)
{
    const double pace = 0.4, first_jobs = 2500, unheard_miss = 0.3, lowest = -1, highest = 3;
    double *times = xmalloc(backtest->count, sizeof(*times)), excess = 0;
    for (size_t i = 0; i < backtest->count; i++)
        times[i] = aim_known(aim, backtest->jobs[i]);
    uint32_t *order = order_by(times, backtest->count);
    for (size_t i = 0, heard = 0; i < backtest->count; i++) {
        double now = job_arrival(aim->data, &aim->data->jobs[backtest->jobs[i]]);
        for (; heard < i && times[order[heard]] < now && order[heard] < i; heard++) {
            double bound = backtest->bound[order[heard]];
            if (known(bound))
                excess += coverage - (aim_value(aim, backtest->jobs[order[heard]]) <= bound);
        }
        double shift =
            pace * (excess + unheard_miss * (double)(i - heard)) / sqrt(first_jobs + (double)i);
        double bound = backtest->bound[i] + greater(lesser(shift, highest), lowest);
        if (known(bound))
            backtest->bound[i] =
                (float)greater(round(target_unscale(aim->target, bound)), backtest->predicted[i]);
    }
    free(order);
    free(times);
}

static void *run_backtest(const struct dataset *data, const void *argument)
{
    static const struct derivation planning = {make_plan, free_plan};
    const struct order *order = argument;
    const struct plan *plan = dataset_derived(
        data, &planning,
        key_mix(key_mix(selection_key(order->selection), order->target), order->kind), order);
    const struct learner *learner = &learners[order->learner];
    bool chance = order->target == TARGET_FAILURE;
    bool bounded = !chance && order->kind != BACKTEST_TRIAL;
    struct backtest *backtest = xmalloc(1, sizeof(*backtest));
    struct fold folds[FOLDS] = {{0}};
    size_t count = plan->scored.count;
    *backtest = (struct backtest){plan->scored.items,
                                  count,
                                  plan->tested,
                                  plan->panel,
                                  xmalloc(count, sizeof(float)),
                                  xmalloc(count, sizeof(float))};
    for (size_t i = 0; i < count; i++)
        backtest->predicted[i] = backtest->bound[i] = NAN;
    fit_folds(folds, plan, learner, bounded);
    predict_folds(backtest, folds, plan, learner);
    for (size_t i = 0; i < count; i++) {
        double value = target_unscale(order->target, backtest->predicted[i]);
        backtest->predicted[i] = (float)(chance ? value : round(value));
        backtest->bound[i] = bounded ? backtest->bound[i] : NAN;
    }
    adjust_bounds(backtest, &plan->aim);
    for (size_t fold = 0; fold < FOLDS; fold++) {
        if (folds[fold].median)
            learner->free(folds[fold].median);
        if (folds[fold].bound)
            learner->free(folds[fold].bound);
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

const struct backtest *backtest_of(const struct selection *selection, enum target target,
                                   enum learner_kind learner, enum backtest_kind kind)
{
    static const struct derivation derivation = {run_backtest, free_backtest};
    if (kind == BACKTEST_SAMPLE && selection->data->count <= 2 * MOST_SCORED)
        kind = BACKTEST_WHOLE;
    uint64_t key = key_mix(key_mix(key_mix(selection_key(selection), target), kind), learner);
    return dataset_derived(selection->data, &derivation, key,
                           &(struct order){selection, target, learner, kind});
}
