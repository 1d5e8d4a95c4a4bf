#include "model/forecast/job_sample.h"

#include "base/util/random.h"

enum { MIN_PARTITION_JOBS = 2000, DRAW_STREAM = 77 };

/* Shares of forecast.sample_jobs. The sample overlays one of the whole selection, one of as many
 * jobs from each of its partitions, and one of the unselected jobs, which are only trained on. */
static const double uniform_part = 0.6, partitions_part = 0.5, unselected_part = 0.3;

static double draw_of(const struct dataset *data, uint32_t job)
{
    struct random random = random_stream(data->context->seed + DRAW_STREAM, job);
    return random_unit(&random);
}

/* The share to take of each partition's selected jobs, by its name. */
static double *partition_shares(struct job_sample *sample, const struct selection *selection,
                                double size)
{
    size_t limit = names_limit(&selection->data->names), partitions = 0;
    double *shares = xcalloc(limit, sizeof(*shares));
    EACH_JOB (job, selection)
        partitions += job_ran(job) && shares[job->partition]++ == 0;
    double quota =
        greater(partitions_part * size / greater((double)partitions, 1), MIN_PARTITION_JOBS);
    sample->uniform_share = lesser(uniform_part * size / greater((double)selection->count, 1), 1);
    for (size_t id = 0; id < limit; id++)
        shares[id] = greater(ratio(quota, shares[id]), sample->uniform_share);
    return shares;
}

static void *draw_sample(const struct dataset *data, const void *selection)
{
    struct job_sample *sample = xmalloc(1, sizeof(*sample));
    const struct arrival_order *arrivals = arrival_order_of(data);
    double size = dataset_settings(data)->forecast_sample_jobs;
    job_indices jobs = {0};
    *sample = (struct job_sample){{.data = data, .set = features_for_forecast(data, 0)}, 1};
    double *shares = selection ? partition_shares(sample, selection, size) : NULL;
    bool *selected = selection ? selection_mask(selection) : NULL;
    for (size_t i = 0; i < data->count; i++) {
        uint32_t job = arrivals->jobs[i];
        bool drawn =
            !selection ||
            draw_of(data, job) < (selected[job] ? shares[data->jobs[job].partition]
                                                : unselected_part * size / (double)data->count);
        if (drawn && job_ran(&data->jobs[job]))
            PUSH(jobs, job);
    }
    context_progress(data->context, "rebuilding the queue", MISSING);
    feature_cache_add(&sample->features, &jobs);
    sample->features.x = features_matrix(data, &sample->features.set, jobs.items, jobs.count);
    free(jobs.items);
    free(selected);
    free(shares);
    return sample;
}

static void free_sample(void *sample)
{
    feature_cache_release(&((struct job_sample *)sample)->features);
    free(sample);
}

const struct job_sample *job_sample_of(const struct selection *selection)
{
    static const struct derivation derivation = {draw_sample, free_sample};
    const struct dataset *data = selection->data;
    bool whole = (double)data->count <= dataset_settings(data)->forecast_sample_jobs;
    return dataset_derived(data, &derivation, whole ? 0 : selection_key(selection),
                           whole ? NULL : selection);
}

bool job_sample_is_uniform(const struct job_sample *sample, uint32_t job)
{
    return draw_of(sample->features.data, job) < sample->uniform_share;
}
