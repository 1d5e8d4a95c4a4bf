#include "model/forecast/predictor.h"

enum { FEWEST_JOBS = 20, MOST_TRIAL_JOBS = 20000 };

/* A model is fitted twice: without the latest jobs, to learn how good it is, and then to all. */
struct course {
    struct aim aim;
    struct feature_set set;
    job_indices all, earlier, latest;
    struct boost models[2][2]; /* on all, then on the earlier; the median, then the bound */
};

static void plan_course(struct course *course, const struct dataset *data, enum target target,
                        double moment)
{
    const struct arrivals *arrivals = arrivals_of(data);
    size_t most = (size_t)dataset_settings(data)->forecast_training_jobs;
    job_indices usable = {0};
    *course = (struct course){.aim = aim_at(data, target)};
    course->set = aim_features(&course->aim);
    for (size_t i = 0; i < data->count; i++) {
        uint32_t job = arrivals->order[i];
        if (known(aim_value(&course->aim, job)) && aim_known(&course->aim, job) < moment &&
            job_arrival(data, &data->jobs[job]) < moment)
            PUSH(usable, job);
    }
    if (usable.count >= FEWEST_JOBS) {
        size_t held = usable.count / 5 < most ? usable.count / 5 : most;
        double cut = job_arrival(data, &data->jobs[usable.items[usable.count - held]]);
        course->all = training_sample(&course->aim, &usable, moment, most);
        course->earlier = training_sample(&course->aim, &usable, cut, most / 2);
        for (size_t i = usable.count - held; i < usable.count; i++)
            PUSH(course->latest, usable.items[i]);
        indices_thin(&course->latest, MOST_TRIAL_JOBS);
    }
    free(usable.items);
}

/* `shared` has a column for each of `whole`'s features. */
static struct matrix rows_for(const struct course *course, const struct shared_rows *shared,
                              const struct feature_set *whole, const job_indices *jobs)
{
    struct matrix x = shared_rows_of(shared, jobs->items, jobs->count);
    x.columns = 0;
    for (size_t i = 0; i < whole->count && x.columns < course->set.count; i++)
        if (whole->items[i] == course->set.items[x.columns])
            memmove(matrix_column(&x, x.columns++), matrix_column(&x, i), x.rows * sizeof(float));
    return x;
}

static void fit_model(struct course *course, const struct shared_rows *shared,
                      const struct feature_set *whole, bool trial, bool bound)
{
    const job_indices *jobs = trial ? &course->earlier : &course->all;
    if (!jobs->count)
        return;
    struct matrix x = rows_for(course, shared, whole, jobs);
    double *y = aim_values(&course->aim, jobs->items, jobs->count);
    struct lesson lesson = aim_lesson(&course->aim, &course->set, &x, y);
    lesson.quantile = bound ? 0.9 : 0.5;
    struct boost_options options = lesson_boosting(&lesson);
    boost_fit(&course->models[trial][bound], &x, y, &options);
    free(y);
    free(x.values);
}

static void try_out(struct fitted_facts *facts, const struct course *course, const struct matrix *x)
{
    size_t count = facts->trial_jobs = x->rows;
    double *y = aim_values(&course->aim, course->latest.items, count);
    double *guesses = xmalloc(count, sizeof(*guesses));
    const struct boost *median = &course->models[1][0];
    boost_predict(median, x, course->aim.data->context->threads, guesses);
    facts->log_error = facts->baseline_log_error = 0;
    for (size_t i = 0; i < count; i++) {
        facts->log_error += fabs(greater(guesses[i], 0) - y[i]) / (double)count;
        facts->baseline_log_error += fabs(median->base - y[i]) / (double)count;
    }
    boost_predict(&course->models[1][1], x, course->aim.data->context->threads, guesses);
    for (size_t i = 0; i < count; i++)
        guesses[i] = y[i] - guesses[i];
    facts->bound_shift = percentile(guesses, sort_values(guesses, count), 0.9);
    free(guesses);
    free(y);
}

static struct fitted finish_course(struct course *course, const struct shared_rows *shared,
                                   const struct feature_set *whole)
{
    struct fitted fitted = {.facts = {.jobs = course->all.count,
                                      .log_error = MISSING,
                                      .baseline_log_error = MISSING,
                                      .columns = course->set.count},
                            .median = course->models[0][0],
                            .bound = course->models[0][1]};
    for (size_t i = 0; i < course->set.count; i++)
        fitted.facts.sights[i] = course->set.items[i]->sight;
    if (course->earlier.count) {
        struct matrix x = rows_for(course, shared, whole, &course->latest);
        try_out(&fitted.facts, course, &x);
        free(x.values);
    }
    boost_release(&course->models[1][0]);
    boost_release(&course->models[1][1]);
    free(course->all.items);
    free(course->earlier.items);
    free(course->latest.items);
    return fitted;
}

static void *build(const struct dataset *data, const void *argument)
{
    double moment = *(const double *)argument;
    struct predictor *predictor = xcalloc(1, sizeof(*predictor));
    struct feature_set whole = features_foreseen(data, true);
    struct course courses[2];
    struct shared_rows shared = {0};
    struct sweep sweep;
    predictor->facts =
        (struct predictor_facts){moment, data->last, moment == data->steady_to, data->fields};
    context_progress(data->context, "fitting forecasts", MISSING);
    for (size_t i = 0; i < COUNT_OF(courses); i++) {
        plan_course(&courses[i], data, i ? TARGET_ENERGY : TARGET_WAIT, moment);
        shared_rows_add(&shared, &courses[i].all);
        shared_rows_add(&shared, &courses[i].earlier);
        shared_rows_add(&shared, &courses[i].latest);
    }
    sweep_init(&sweep, data, true);
    shared.x = features_sweep(&sweep, &whole, shared.jobs.items, shared.jobs.count);
    sweep_until(&sweep, moment);
    predictor->queue = sweep.queue;
    sweep.queue = (struct queue){0};
    sweep_release(&sweep);
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
    for (int task = 0; task < 8; task++)
        fit_model(&courses[task / 2 % 2], &shared, &whole, task % 2, task / 4);
    predictor->wait = finish_course(&courses[0], &shared, &whole);
    predictor->energy = finish_course(&courses[1], &shared, &whole);
    shared_rows_release(&shared);
    predictor_survey(predictor, data);
    return predictor;
}

void predictor_release(struct predictor *predictor)
{
    queue_release(&predictor->queue);
    boost_release(&predictor->wait.median);
    boost_release(&predictor->wait.bound);
    boost_release(&predictor->energy.median);
    boost_release(&predictor->energy.bound);
    free(predictor->partitions.items);
    free(predictor->habits.items);
    *predictor = (struct predictor){0};
}

static void free_predictor(void *predictor)
{
    predictor_release(predictor);
    free(predictor);
}

const struct predictor *predictor_of(const struct dataset *data, double at)
{
    static const struct derivation derivation = {build, free_predictor};
    double moment = lesser(at, data->steady_to);
    return dataset_derived(data, &derivation, key_mix(0, moment), &moment);
}

struct forecast fitted_forecast(const struct fitted *fitted, const float *sights)
{
    const struct fitted_facts *facts = &fitted->facts;
    struct forecast forecast = {.median = MISSING, .bound = MISSING};
    float row[MOST_FEATURES] = {0};
    double parts[MOST_FEATURES] = {0};
    if (!facts->jobs)
        return forecast;
    for (size_t i = 0; i < facts->columns; i++)
        row[i] = sights[facts->sights[i]];
    forecast.median = greater(expm1(boost_explain(&fitted->median, row, parts)), 0);
    for (size_t i = 0; i < facts->columns; i++)
        forecast.parts[facts->sights[i]] = parts[i];
    forecast.bound = greater(expm1(boost_explain(&fitted->bound, row, parts) + facts->bound_shift),
                             forecast.median);
    return forecast;
}
