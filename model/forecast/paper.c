/* The paper method of ranking drivers, and the check of its skill on a split in time. */
#include "base/util/numbering.h"
#include "features/energy/energy.h"
#include "model/forecast/drivers.h"
#include "model/learn/forest.h"

enum { SKILL_TREES = 20, SKILL_ROWS = 20000 };

static const double training_share = 0.7;

struct task {
    const struct selection *selection;
    enum target target;
    size_t most;
};

static double target_of(enum target target, const struct job *job)
{
    return target == TARGET_WAIT ? job->wait_s : job->energy_reported_j;
}

bool paper_uses(const struct selection *selection, enum target target, const struct job *job)
{
    if (!known(target_of(target, job)))
        return false;
    if (target == TARGET_WAIT)
        return selection_holds(selection, job_booked_start(job));
    return selection_holds(selection, job_booked_end(job)) &&
           (target == TARGET_FAILED_ENERGY ? job_is_wasted(selection->data, job)
                                           : job->state == STATE_COMPLETED);
}

/* Up to `most` evenly spaced rows of [from, to). */
struct sample {
    struct matrix x;
    double *y;
};

static struct sample sample_rows(const struct matrix *x, const double *y, size_t from, size_t to,
                                 size_t most)
{
    size_t count = to - from < most ? to - from : most;
    struct sample sample = {matrix_make(count, x->columns), xmalloc(count, sizeof(double))};
    for (size_t i = 0; i < count; i++) {
        size_t row = from + i * (to - from) / count;
        sample.y[i] = y[row];
        for (size_t column = 0; column < x->columns; column++)
            matrix_column(&sample.x, column)[i] = matrix_column(x, column)[row];
    }
    return sample;
}

static void sample_release(struct sample *sample)
{
    free(sample->x.values);
    free(sample->y);
}

static void judge_skill(struct ranking *ranking, const struct matrix *x, const double *y,
                        struct forest_options options)
{
    size_t split = (size_t)((double)x->rows * training_share);
    struct sample earlier = sample_rows(x, y, 0, split, SKILL_ROWS);
    struct sample later = sample_rows(x, y, split, x->rows, SKILL_ROWS);
    double *predicted = xmalloc(later.x.rows, sizeof(*predicted)), count = (double)later.x.rows;
    struct forest forest;
    options.trees = SKILL_TREES;
    forest_fit(&forest, &earlier.x, earlier.y, &options);
    forest_predict(&forest, &later.x, options.threads, predicted);
    double median = percentile(earlier.y, sort_values(earlier.y, earlier.x.rows), 0.5);
    double mean = 0, spread = 0, missed = 0;
    for (size_t i = 0; i < later.x.rows; i++)
        mean += later.y[i] / count;
    for (size_t i = 0; i < later.x.rows; i++) {
        spread += (later.y[i] - mean) * (later.y[i] - mean);
        missed += (later.y[i] - predicted[i]) * (later.y[i] - predicted[i]);
        ranking->log_error += fabs(log1p(predicted[i]) - log1p(later.y[i])) / count;
        ranking->baseline_log_error += fabs(log1p(median) - log1p(later.y[i])) / count;
    }
    ranking->r2 = spread > 1e-12 * mean * mean * count ? 1 - missed / spread : MISSING;
    /* These importances are shares of squared error, so that is the error in which they must hold.
     */
    ranking->verdict = ranking->r2 >= 0.1 ? RANKING_TRUSTED : RANKING_NO_SKILL;
    forest_release(&forest);
    free(predicted);
    sample_release(&earlier);
    sample_release(&later);
}

static void rank_features(struct ranking *ranking, const struct feature_set *set,
                          const struct matrix *x, const double *y,
                          const struct forest_options *options)
{
    double importances[MOST_DRIVERS], correlations[MOST_DRIVERS][MOST_DRIVERS];
    struct forest forest;
    forest_fit(&forest, x, y, options);
    forest_importances(&forest, importances);
    rank_correlations(x, correlations);
    ranking_begin(ranking, set, x, y, correlations);
    for (size_t i = 0; i < set->count; i++)
        ranking->drivers[i].importance = importances[i];
    ranking_sort(ranking);
    forest_release(&forest);
}

static struct ranking rank_partition(const struct task *task, job_indices *members)
{
    const struct dataset *data = task->selection->data;
    const struct settings *settings = dataset_settings(data);
    struct feature_set set = features_select(
        data, task->target == TARGET_WAIT ? PAPER_WAIT_FEATURES : PAPER_ENERGY_FEATURES,
        KNOWN_AT_END);
    struct forest_options options = {(size_t)settings->forest_trees, (int)settings->forest_depth,
                                     (uint32_t)settings->forest_leaf_jobs, data->context->seed,
                                     data->context->threads};
    const uint32_t *jobs = members->items;
    struct ranking ranking = {.partition = data->jobs[jobs[0]].partition, .jobs = members->count};
    for (size_t i = 0; task->target == TARGET_WAIT && i < members->count; i++) {
        const struct job *job = &data->jobs[jobs[i]];
        ranking.long_waits += job->wait_s > MINUTE_S;
        ranking.array_tasks += job->id && strchr(job->id, '_');
    }
    indices_thin(members, task->most);
    size_t count = ranking.sampled = members->count;
    struct matrix x = features_matrix(data, &set, jobs, count);
    double *y = xmalloc(count, sizeof(*y));
    for (size_t i = 0; i < count; i++)
        y[i] = target_of(task->target, &data->jobs[jobs[i]]);
    /* The method as published. */
    for (size_t i = 0; i < x.rows * x.columns; i++)
        x.values[i] = (float)or_else(x.values[i], 0);
    rank_features(&ranking, &set, &x, y, &options);
    judge_skill(&ranking, &x, y, options);
    if (task->target == TARGET_WAIT && (double)ranking.long_waits < settings->drivers_min_waits)
        ranking.verdict = RANKING_NO_QUEUE;
    free(y);
    free(x.values);
    return ranking;
}

static void *rank_partitions(const struct dataset *data, const void *argument)
{
    const struct task *task = argument;
    struct rankings *rankings = xcalloc(1, sizeof(*rankings));
    job_indices *members = xcalloc(names_limit(&data->names), sizeof(*members));
    size_t done = 0;
    EACH_JOB (job, task->selection)
        if (paper_uses(task->selection, task->target, job))
            PUSH(members[job->partition], (uint32_t)job_index(data, job));
    for (size_t id = 0; id < names_limit(&data->names); id++) {
        if (!members[id].count)
            continue;
        context_progress(data->context, "ranking drivers",
                         (double)done / (double)task->selection->count);
        done += members[id].count;
        if ((double)members[id].count >= dataset_settings(data)->drivers_min_jobs)
            PUSH(rankings->ranked, rank_partition(task, &members[id]));
        else
            rankings->too_small++;
        free(members[id].items);
    }
    free(members);
    return rankings;
}

const struct rankings *paper_rankings(const struct selection *selection, enum target target,
                                      size_t most)
{
    static const struct derivation derivation = {rank_partitions, rankings_free};
    uint64_t key = key_mix(key_mix(selection_key(selection), target), (double)most);
    return dataset_derived(selection->data, &derivation, key,
                           &(struct task){selection, target, most});
}
