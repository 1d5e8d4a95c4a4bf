#include "model/forecast/predictor.h"

#include "base/util/random.h"

enum { FEWEST_JOBS = 20, FEWEST_SUBMISSIONS = 200, MOST_TRIAL_JOBS = 20000 };

/* A model is fitted twice: without the latest jobs, to learn how good it is, and then to all. */
struct course {
    struct aim aim;
    struct feature_set set;
    job_indices all, earlier, latest;
    struct boost models[2][2]; /* on all, then on the earlier; the median, then the bound */
};

/* What is asked about is a new submission, so the later jobs of arrays and bursts are left out. */
static void keep_submissions(job_indices *jobs, const struct dataset *data)
{
    job_indices firsts = {0};
    struct numbering arrays = {0};
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = &data->jobs[jobs->items[i]];
        const struct job *before = &data->jobs[jobs->items[i - (i > 0)]];
        double array = job_array_id(job);
        uint32_t seen = arrays.count;
        bool follows = known(array)
                           ? numbering_add(&arrays, key_mix(job->cluster, array)) < seen
                           : i && job_follows(data, job, before) && job->cpus == before->cpus;
        if (!follows)
            PUSH(firsts, jobs->items[i]);
    }
    bool enough = firsts.count >= FEWEST_SUBMISSIONS;
    free(enough ? jobs->items : firsts.items);
    *jobs = enough ? firsts : *jobs;
    numbering_release(&arrays);
}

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
    keep_submissions(&usable, data);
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

enum blind_spot sight_blind_spot(int sight)
{
    static const struct {
        int first, last;
        enum blind_spot spot;
    } runs[] = {{SIGHT_ACCOUNT, SIGHT_ACCOUNT, BLIND_USER},
                {SIGHT_ACCOUNT_WAIT, SIGHT_ACCOUNT_RUNNING, BLIND_USER},
                {SIGHT_USER_QUEUED, SIGHT_USER_START_RATE, BLIND_USER},
                {SIGHT_USER_LAST_ENERGY, SIGHT_NAME_FAILURES, BLIND_USER},
                {SIGHT_TWIN_QUEUED, SIGHT_TWIN_SINCE_ARRIVAL, BLIND_TWINS},
                {SIGHT_TWIN_LAST_ENERGY, SIGHT_TWIN_FAILURES, BLIND_TWINS},
                {SIGHT_SIZE_QUEUED, SIGHT_SIZE_SINCE_ARRIVAL, BLIND_SIZE},
                {SIGHT_SIZE_LAST_ENERGY, SIGHT_SIZE_FAILURES, BLIND_SIZE}};
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        if (sight >= runs[i].first && sight <= runs[i].last)
            return runs[i].spot;
    return BLIND_NOWHERE;
}

/* People ask about jobs that are new to them, or say nothing of who they are. So half the jobs are
 * learnt with some of their history hidden, and the model does not come to lean on it. */
static void blindfold(const struct course *course, struct matrix *x)
{
    static const unsigned hidden[] = {0,
                                      0,
                                      0,
                                      0,
                                      BLIND_TWINS,
                                      BLIND_TWINS | BLIND_SIZE,
                                      BLIND_TWINS | BLIND_USER,
                                      BLIND_TWINS | BLIND_SIZE | BLIND_USER};
    for (size_t column = 0; column < x->columns; column++) {
        enum blind_spot spot = sight_blind_spot(course->set.items[column]->sight);
        for (size_t row = 0; spot && row < x->rows; row++)
            if (hidden[scramble(row) % COUNT_OF(hidden)] & spot)
                matrix_column(x, column)[row] = NAN;
    }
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
    struct boost_options options = lesson_boosting(&lesson);
    options.quantile = bound ? 0.9 : 0.5;
    options.depth = bound ? 5 : options.depth;
    /* With few columns to a tree, an effect is spread over its proxies, which a new job may lack.
     */
    options.column_share = greater(options.column_share, 0.7);
    options.tree_rows /= 2;
    blindfold(course, &x);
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
    size_t long_ones = 0;
    for (size_t i = 0; i < count; i++) {
        facts->log_error += fabs(greater(guesses[i], 0) - y[i]) / (double)count;
        facts->baseline_log_error += fabs(median->base - y[i]) / (double)count;
        if (guesses[i] > log1p(MINUTE_S))
            guesses[long_ones++] = y[i] - guesses[i];
    }
    facts->least_margin = greater(percentile(guesses, sort_values(guesses, long_ones), 0.75), 0);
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
        (struct predictor_facts){moment, data->last, moment == data->complete_to, data->fields};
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
    double moment = lesser(at, data->complete_to);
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
    /* The two models are separate, and for a rare job the bound may come out hardly above. */
    double least = log1p(forecast.median) + (forecast.median > MINUTE_S ? facts->least_margin : 0);
    forecast.bound =
        expm1(greater(boost_explain(&fitted->bound, row, parts) + facts->bound_shift, least));
    return forecast;
}
