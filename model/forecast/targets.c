#include "model/forecast/targets.h"

#include "base/util/random.h"
#include "model/energy/energy.h"
#include "model/thresholds.h"

struct target target_of(const struct dataset *data, enum target_kind kind)
{
    bool metered = kind != TARGET_WAIT && kind != TARGET_FAILURE && dataset_has(data, HAS(ENERGY));
    return (struct target){data, kind, metered ? energy_of(data) : NULL};
}

double target_value(const struct target *target, uint32_t index)
{
    const struct job *job = &target->data->jobs[index];
    if (target->kind == TARGET_WAIT)
        return job->wait_s;
    const struct job_energy *energy = target->energies ? &target->energies[index] : NULL;
    struct job_ending ending = job_ending_of(job, energy);
    switch (target->kind) {
    case TARGET_COMPLETED_ENERGY:
        return job->state == STATE_COMPLETED ? ending.joules : MISSING;
    case TARGET_FAILED_ENERGY:
        return energy && energy_is_wasted(energy) ? ending.joules : MISSING;
    case TARGET_ENERGY:
        return ending.joules;
    case TARGET_WATTS:
        return ending.watts;
    default:
        return ending.failed;
    }
}

double target_known_at(const struct target *target, uint32_t index)
{
    const struct job *job = &target->data->jobs[index];
    return target->kind == TARGET_WAIT ? job_wait_known(job) : job_ending_known(job);
}

bool target_in_window(const struct target *target, const struct selection *selection,
                      uint32_t index)
{
    const struct job *job = &target->data->jobs[index];
    return known(target_value(target, index)) &&
           selection_holds(selection, target->kind == TARGET_WAIT ? job_booked_start(job)
                                                                  : job_booked_end(job));
}

struct feature_set target_features(const struct target *target)
{
    return features_for_forecast(target->data,
                                 target->kind == TARGET_WAIT ? TRAIT_ENDINGS : TRAIT_WAIT_ONLY);
}

/* The user's last value, or in a log with no users, that of the nearest peer group. */
static enum feature_id last_value_feature(const struct target *target)
{
    bool users = dataset_has(target->data, HAS(USER));
    switch (target->kind) {
    case TARGET_WAIT:
        return users ? FEATURE_user_last_wait : FEATURE_cluster_last_wait;
    case TARGET_WATTS:
        return users ? FEATURE_user_watts : FEATURE_twin_watts;
    case TARGET_FAILURE:
        return users ? FEATURE_user_last_failed : FEATURE_twin_last_failed;
    default:
        return users ? FEATURE_user_last_energy : FEATURE_twin_last_energy;
    }
}

struct examples target_examples(const struct target *target, const struct feature_cache *cache,
                                const struct feature_set *set, const uint32_t *jobs, size_t count)
{
    bool binary = target->kind == TARGET_FAILURE;
    int guess = target->kind == TARGET_WAIT || binary
                    ? -1
                    : feature_column(set, target->kind == TARGET_WATTS ? FEATURE_likely_watts
                                                                       : FEATURE_likely_energy);
    double *y = xmalloc(count, sizeof(*y));
    for (size_t i = 0; i < count; i++)
        y[i] = binary ? target_value(target, jobs[i]) : log1p(target_value(target, jobs[i]));
    return (struct examples){feature_cache_matrix(cache, set, jobs, count), y, binary,
                             feature_column(set, last_value_feature(target)), (size_t)guess + 1};
}

double target_unscale(const struct target *target, double scaled)
{
    double value = target->kind == TARGET_FAILURE ? (scaled > 1 ? 1 : scaled) : expm1(scaled);
    return value < 0 ? 0 : value;
}

double class_coverage(int class)
{
    return class ? BOUND_COVERAGE_OF_WAITERS : BOUND_COVERAGE;
}

double bound_above_median(double bound, double median, int class)
{
    return class ? greater(bound, median + log(BOUND_MIN_FACTOR)) : bound;
}

/* Whether it came within a minute of the one before, from the same user to the same partition. */
static bool job_follows(const struct dataset *data, const struct job *job, const struct job *before)
{
    return job->user == before->user && job->partition == before->partition &&
           job_arrival(data, job) - job_arrival(data, before) <= MINUTE_S;
}

job_indices training_sample(const struct target *target, const job_indices *usable, double cut,
                            size_t most)
{
    /* Only the latest TRAINING_LOOK_BACK * `most` jobs are candidates. Each draws a random number,
     * and the lowest are kept. The number is raised for a job after the first `burst` of a burst,
     * and with age: a job `half` places back is half as likely to be kept. */

    const double burst = 30, half = 0.5 * (double)most;
    const struct dataset *data = target->data;
    const struct arrival_order *arrivals = arrival_order_of(data);
    size_t end = 0, in_burst = 0;
    /* A binary search for the first to arrive at `cut` or later. */
    for (size_t step = (size_t)1 << 31; step; step /= 2)
        if (end + step <= usable->count &&
            job_arrival(data, &data->jobs[usable->items[end + step - 1]]) < cut)
            end += step;
    size_t from = end > TRAINING_LOOK_BACK * most ? end - TRAINING_LOOK_BACK * most : 0;
    job_indices sample = {0};
    ARRAY(double) draws = {0};
    for (size_t i = from; i < end; i++) {
        const uint32_t *job = &usable->items[i];
        in_burst = i > from && job_follows(data, &data->jobs[*job], &data->jobs[job[-1]])
                       ? in_burst + 1
                       : 0;
        struct random random = random_stream(data->context->seed, arrivals->rank[*job]);
        double draw = random_unit(&random) * sqrt(greater((double)in_burst / burst, 1));
        if (draw >= 1 || !(target_known_at(target, *job) < cut))
            continue;
        PUSH(sample, *job);
        PUSH(draws, draw);
    }
    if (sample.count > most) {
        for (size_t i = 0; i < sample.count; i++)
            draws.items[i] *= half + (double)(sample.count - i);
        uint32_t *order = order_by(draws.items, draws.count);
        double limit = draws.items[order[most]];
        sample.count = 0;
        for (size_t i = 0; i < draws.count; i++)
            if (draws.items[i] < limit)
                sample.items[sample.count++] = sample.items[i];
        free(order);
    }
    free(draws.items);
    return sample;
}

job_indices evenly_spaced(const uint32_t *jobs, size_t count, size_t most)
{
    size_t kept = count < most ? count : most;
    job_indices spaced = {xmalloc(kept, sizeof(*jobs)), kept, kept};
    for (size_t i = 0; i < kept; i++)
        spaced.items[i] = jobs[i * count / kept];
    return spaced;
}
