#include "model/forecast/predictor.h"

#include "base/util/random.h"
#include "model/forecast/skill.h"
#include "model/forecast/submissions.h"

enum { MAX_VALIDATION_JOBS = 20000 };

/* A forecaster is fitted twice: to the earlier jobs, for the latest to validate, and to all. */
struct fitting {
    struct target target;
    struct feature_set set;
    job_indices all, earlier, latest;
    struct forecaster *final, provisional;
};

/* A forecast is for a new submission, so the later jobs of arrays and bursts are left out. */
static void keep_submissions(job_indices *jobs, const struct dataset *data)
{
    job_indices firsts = {0};
    const uint32_t *submissions = submissions_of(data);
    bool *seen = xcalloc(data->count, sizeof(*seen));
    EACH (job, *jobs) {
        if (!seen[submissions[*job]])
            PUSH(firsts, *job);
        seen[submissions[*job]] = true;
    }
    bool enough = firsts.count >= FORECAST_MIN_SUBMISSIONS;
    free(enough ? jobs->items : firsts.items);
    *jobs = enough ? firsts : *jobs;
    free(seen);
}

static void choose_jobs(struct fitting *fitting, double moment)
{
    const struct target *target = &fitting->target;
    const struct dataset *data = target->data;
    const struct arrival_order *arrivals = arrival_order_of(data);
    size_t most = (size_t)dataset_settings(data)->forecast_training_jobs;
    job_indices usable = {0};
    for (size_t i = 0; i < data->count; i++) {
        uint32_t job = arrivals->jobs[i];
        if (known(target_value(target, job)) && target_known_at(target, job) < moment &&
            job_arrival(data, &data->jobs[job]) < moment)
            PUSH(usable, job);
    }
    keep_submissions(&usable, data);
    if (usable.count >= FORECAST_MIN_JOBS) {
        size_t held_out = usable.count / 5 < most ? usable.count / 5 : most;
        const uint32_t *latest = usable.items + usable.count - held_out;
        fitting->all = training_sample(target, &usable, moment, most);
        fitting->earlier =
            training_sample(target, &usable, job_arrival(data, &data->jobs[*latest]), most / 2);
        fitting->latest = evenly_spaced(latest, held_out, MAX_VALIDATION_JOBS);
    }
    free(usable.items);
}

/* A forecast may be for a request that is new to its user, or for no user. So in half the training
 * rows some features of earlier jobs are made missing, and the model learns to do without. */
static void apply_dropout(const struct feature_set *set, struct matrix *x)
{
    static const unsigned dropped[8] = {[4] = TRAIT_OF_REQUEST,
                                        TRAIT_OF_REQUEST | TRAIT_OF_SIZE,
                                        TRAIT_OF_REQUEST | TRAIT_OF_USER,
                                        TRAIT_OF_REQUEST | TRAIT_OF_SIZE | TRAIT_OF_USER};
    for (size_t column = 0; column < x->columns; column++) {
        unsigned traits = set->items[column]->traits & dropped[COUNT_OF(dropped) - 1];
        for (size_t row = 0; traits && row < x->rows; row++)
            if (dropped[scramble(row) % COUNT_OF(dropped)] & traits)
                matrix_column(x, column)[row] = NAN;
    }
}

enum model_part { MEDIAN, UPPER_BOUND, LOWER_BOUND, MODEL_PARTS };

static void fit_model(struct fitting *fitting, const struct feature_cache *cache, bool provisional,
                      enum model_part part)
{
    const job_indices *jobs = provisional ? &fitting->earlier : &fitting->all;
    struct forecaster *forecaster = provisional ? &fitting->provisional : fitting->final;
    struct boost *const models[MODEL_PARTS] = {&forecaster->median, &forecaster->bound,
                                               &forecaster->low};
    const double quantiles[MODEL_PARTS] = {0.5, BOUND_COVERAGE, 1 - BOUND_COVERAGE};
    if (!jobs->count || (part == LOWER_BOUND && fitting->target.kind == TARGET_WAIT))
        return;
    struct examples training =
        target_examples(&fitting->target, cache, &fitting->set, jobs->items, jobs->count);
    struct boost_options options = default_boosting(&training, 0.5, cache->data->context->seed);
    options.quantile = quantiles[part];
    options.depth = part == MEDIAN || options.depth < 5 ? options.depth : 5;
    /* With few columns to a tree, an effect is spread over proxies, which a new job may lack. */
    options.column_share = greater(options.column_share, 0.7);
    options.tree_rows /= 2;
    apply_dropout(&fitting->set, &training.x);
    boost_fit(models[part], &training.x, training.y, &options);
    examples_release(&training);
}

/* Split conformal prediction: each bound is shifted by a quantile of its residuals. A class with
 * few jobs takes the shift of the class before it. */
static void calibrate(const struct fitting *fitting, const struct examples *latest,
                      const double *medians)
{
    enum { FEWEST_RESIDUALS = 50 };
    const struct forecaster *models = &fitting->provisional;
    struct forecaster_info *info = &fitting->final->info;
    size_t count = latest->x.rows;
    int threads = fitting->target.data->context->threads;
    bool of_wait = fitting->target.kind == TARGET_WAIT;
    double *bounds = xmalloc(2 * count, sizeof(*bounds)), *residuals = bounds + count;
    boost_predict(&models->bound, &latest->x, threads, bounds);
    for (int class = 0; class < WAIT_CLASSES; class ++) {
        size_t found = 0;
        for (size_t i = 0; i < count; i++)
            if ((of_wait ? wait_class(expm1(medians[i])) : 0) == class)
                residuals[found++] =
                    latest->y[i] - bound_above_median(bounds[i], medians[i], class);
        info->bound_shifts[class] =
            found >= FEWEST_RESIDUALS || !class ? or_else(percentile_of(residuals, found,
                                                                        class_coverage(class)),
                                                          0)
                                                : greater(info->bound_shifts[class - 1], 0);
    }
    if (!of_wait) {
        boost_predict(&models->low, &latest->x, threads, bounds);
        for (size_t i = 0; i < count; i++)
            residuals[i] = latest->y[i] - bounds[i];
        info->low_shift = percentile_of(residuals, count, 1 - BOUND_COVERAGE);
    }
    free(bounds);
}

/* Scores the provisional models on the latest jobs. */
static void validate(const struct fitting *fitting, const struct feature_cache *cache)
{

    struct forecaster_info *info = &fitting->final->info;
    size_t count = info->validation_jobs = fitting->latest.count;
    struct examples latest =
        target_examples(&fitting->target, cache, &fitting->set, fitting->latest.items, count);
    double *values = xmalloc(count, sizeof(*values));
    boost_predict(&fitting->provisional.median, &latest.x, cache->data->context->threads, values);
    for (size_t i = 0; i < count; i++)
        values[i] = greater(values[i], 0);
    info->log_error = mean_absolute_error(latest.y, values, count);
    info->baseline_log_error = constant_error(latest.y, fitting->provisional.median.base, count);
    info->has_skill = beats_constants(
        &(struct predictions){cache->data, fitting->latest.items, latest.y, values, count},
        info->baseline_log_error);
    calibrate(fitting, &latest, values);
    free(values);
    examples_release(&latest);
}

static void forecaster_release(struct forecaster *forecaster)
{
    boost_release(&forecaster->median);
    boost_release(&forecaster->bound);
    boost_release(&forecaster->low);
}

static void finish(struct fitting *fitting, const struct feature_cache *cache)
{
    struct forecaster_info *info = &fitting->final->info;
    *info = (struct forecaster_info){.training_jobs = fitting->all.count,
                                     .log_error = MISSING,
                                     .baseline_log_error = MISSING,
                                     .columns = fitting->set.count};
    for (size_t i = 0; i < fitting->set.count; i++)
        info->features[i] = fitting->set.items[i]->id;
    if (fitting->earlier.count)
        validate(fitting, cache);
    forecaster_release(&fitting->provisional);
    free(fitting->all.items);
    free(fitting->earlier.items);
    free(fitting->latest.items);
}

static void *build(const struct dataset *data, const void *argument)
{
    double moment = *(const double *)argument;
    struct predictor *predictor = xcalloc(1, sizeof(*predictor));
    struct fitting fittings[2] = {
        {.target = target_of(data, TARGET_WAIT), .final = &predictor->wait},
        {.target = target_of(data, TARGET_ENERGY), .final = &predictor->energy}};
    struct feature_cache cache = {.data = data, .set = features_for_forecast(data, 0)};
    struct queue_sweep sweep;
    predictor->info =
        (struct predictor_info){moment, data->last, moment == data->complete_to, data->fields};
    context_progress(data->context, "fitting forecasts", MISSING);
    for (struct fitting *fitting = fittings; fitting < fittings + 2; fitting++) {
        fitting->set = target_features(&fitting->target);
        choose_jobs(fitting, moment);
        feature_cache_add(&cache, &fitting->all);
        feature_cache_add(&cache, &fitting->earlier);
        feature_cache_add(&cache, &fitting->latest);
    }
    sweep_init(&sweep, data, true);
    cache.x = features_sweep(&sweep, &cache.set, cache.jobs.items, cache.jobs.count);
    sweep_until(&sweep, moment);
    predictor->queue = sweep.queue;
    sweep.queue = (struct queue_state){0};
    sweep_release(&sweep);
#pragma omp parallel for collapse(3) num_threads(data->context->threads) schedule(dynamic)
    for (int part = 0; part < MODEL_PARTS; part++)
        for (int target = 0; target < 2; target++)
            for (int provisional = 0; provisional < 2; provisional++)
                fit_model(&fittings[target], &cache, provisional, part);
    finish(&fittings[0], &cache);
    finish(&fittings[1], &cache);
    feature_cache_release(&cache);
    predictor_add_partitions(predictor, data);
    return predictor;
}

void predictor_release(struct predictor *predictor)
{
    queue_release(&predictor->queue);
    forecaster_release(&predictor->wait);
    forecaster_release(&predictor->energy);
    free(predictor->partitions.items);
    free(predictor->users.items);
    free(predictor->accounts.items);
    free(predictor->qos.items);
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
