/* The paper method of ranking drivers (docs/research.md): a random forest's impurity importances,
 * on seconds or reported joules. Its skill is checked by a second forest, on a split in time. */
#include "model/energy/energy.h"
#include "model/forecast/drivers.h"
#include "model/forecast/skill.h"
#include "model/forecast/submissions.h"
#include "model/thresholds.h"

enum { SKILL_TREES = 20, SKILL_ROWS = 20000, INTERVAL_TREES = 40, INTERVAL_ROWS = 3000 };

struct feature_set paper_features(const struct dataset *data, enum target_kind target)
{
    const char *wait =
        "mem_req,gpus,cpus,nodes,timelimit,priority,submits_1h,submits_3h,submits_6h,hour,weekday";
    const char *energy = "elapsed,cpu_time,cpus,mem_req,gpus,nodes";
    return features_select(data, target == TARGET_WAIT ? wait : energy, KNOWN_AT_END);
}

static double paper_value(enum target_kind target, const struct job *job)
{
    return target == TARGET_WAIT ? job->wait_s : job->energy_reported_j;
}

bool paper_uses(const struct selection *selection, enum target_kind target, const struct job *job)
{
    if (!known(paper_value(target, job)))
        return false;
    if (target == TARGET_WAIT)
        return selection_holds(selection, job_booked_start(job));
    return selection_holds(selection, job_booked_end(job)) &&
           (target == TARGET_FAILED_ENERGY ? job_is_wasted(selection->data, job)
                                           : job->state == STATE_COMPLETED);
}

/* As in the paper, a missing feature counts as 0. */
static struct examples paper_examples(const struct target *target, job_indices jobs)
{
    const struct dataset *data = target->data;
    struct feature_set set = paper_features(data, target->kind);
    struct examples examples = {.x = features_matrix(data, &set, jobs.items, jobs.count),
                                .y = xmalloc(jobs.count, sizeof(double))};
    for (size_t i = 0; i < jobs.count; i++)
        examples.y[i] = paper_value(target->kind, &data->jobs[jobs.items[i]]);
    for (size_t i = 0; i < jobs.count * set.count; i++)
        examples.x.values[i] = (float)or_else(examples.x.values[i], 0);
    return examples;
}

static void judge_skill(struct ranking *ranking, const struct target *target, job_indices training,
                        job_indices test, struct forest_options options)
{
    struct examples earlier = paper_examples(target, training),
                    later = paper_examples(target, test);
    size_t count = later.x.rows;
    double *predicted = xmalloc(count, sizeof(*predicted));
    struct forest forest;
    options.trees = SKILL_TREES;
    forest_fit(&forest, &earlier.x, earlier.y, &options);
    forest_predict(&forest, &later.x, options.threads, predicted);
    /* The importances are shares of squared error, so only R² can vouch for them. */
    ranking->r2 = r_squared(later.y, predicted, count);
    if (ranking->verdict == RANKING_NO_SKILL &&
        explains_variance(
            &(struct predictions){target->data, test.items, later.y, predicted, count}))
        ranking->verdict = RANKING_TRUSTED;
    for (size_t i = 0; i < count; i++) {
        predicted[i] = log1p(predicted[i]);
        later.y[i] = log1p(later.y[i]);
    }
    ranking->log_error = mean_absolute_error(later.y, predicted, count);
    ranking->baseline_log_error =
        constant_error(later.y, log1p(percentile_of(earlier.y, earlier.x.rows, 0.5)), count);
    forest_release(&forest);
    free(predicted);
    examples_release(&earlier);
    examples_release(&later);
}

static void test_on_later_jobs(struct ranking *ranking, const struct target *target,
                               const job_indices *jobs, struct forest_options options)
{
    job_indices earlier = {0}, later = {0};
    divide_in_time(target->data, jobs, &earlier, &later);
    job_indices training = evenly_spaced(earlier.items, earlier.count, SKILL_ROWS);
    job_indices test = evenly_spaced(later.items, later.count, SKILL_ROWS);
    if (training.count >= DRIVERS_MIN_TRAINING_JOBS)
        judge_skill(ranking, target, training, test, options);
    free(earlier.items);
    free(later.items);
    free(training.items);
    free(test.items);
}

struct resampling {
    struct examples examples;
    struct time_blocks blocks;
    struct forest_options options;
};

static void grow_on_resample(const void *data, size_t resample, const double *weights,
                             double *importances)
{
    const struct resampling *all = data;
    struct forest_options options = all->options;
    index_array rows = {0};
    for (uint32_t row = 0; row < all->examples.x.rows; row++)
        for (int copy = 0; copy < weights[all->blocks.of_job[row]]; copy++)
            PUSH(rows, row);
    struct examples drawn = {matrix_rows(&all->examples.x, rows.items, rows.count),
                             .y = xmalloc(rows.count, sizeof(double))};
    struct forest forest;
    for (size_t i = 0; i < rows.count; i++)
        drawn.y[i] = all->examples.y[rows.items[i]];
    options.trees = options.threads = 1;
    options.seed += resample;
    forest_fit(&forest, &drawn.x, drawn.y, &options);
    forest_importances(&forest, importances);
    forest_release(&forest);
    examples_release(&drawn);
    free(rows.items);
}

/* From single trees on resampled stretches of time. A forest varies less than a tree, so the
 * intervals err on the wide side. */
static void add_intervals(struct ranking *ranking, const struct target *target,
                          const job_indices *members, struct forest_options options)
{
    job_indices jobs = evenly_spaced(members->items, members->count, INTERVAL_ROWS);
    struct resampling all = {paper_examples(target, jobs), .options = options};
    struct random random = random_stream(options.seed, 0);
    struct confidence_interval intervals[MAX_DRIVERS];
    time_blocks_init(&all.blocks, target->data, jobs.items, jobs.count);
    if (all.blocks.count == MAX_TIME_BLOCKS) {
        bootstrap_intervals(&(struct bootstrap){all.blocks.count, INTERVAL_TREES, ranking->count,
                                                DRIVERS_CONFIDENCE, grow_on_resample, &all},
                            &random, intervals);
        for (size_t i = 0; i < ranking->count; i++) {
            struct driver *driver = &ranking->drivers[i];
            driver->low =
                known(intervals[i].low) ? lesser(intervals[i].low, driver->importance) : MISSING;
            driver->high =
                known(intervals[i].high) ? greater(intervals[i].high, driver->importance) : MISSING;
        }
    }
    time_blocks_release(&all.blocks);
    examples_release(&all.examples);
    free(jobs.items);
}

void rank_by_paper(struct ranking *ranking, const struct target *target, const job_indices *members,
                   size_t most)
{
    const struct dataset *data = target->data;
    const struct settings *settings = dataset_settings(data);
    struct forest_options options = {(size_t)settings->forest_trees, (int)settings->forest_depth,
                                     (uint32_t)settings->forest_leaf_jobs, data->context->seed,
                                     data->context->threads};
    job_indices jobs = evenly_spaced(members->items, members->count, most);
    struct feature_set set = paper_features(data, target->kind);
    struct examples all = paper_examples(target, jobs);
    double importances[MAX_DRIVERS];
    correlation_matrix correlations;
    struct forest forest;
    forest_fit(&forest, &all.x, all.y, &options);
    forest_importances(&forest, importances);
    ranking_begin(ranking, &set, &all, correlations);
    for (size_t i = 0; i < set.count; i++)
        ranking->drivers[i].importance = importances[i];
    add_intervals(ranking, target, &jobs, options);
    ranking_sort(ranking);
    forest_release(&forest);
    examples_release(&all);
    test_on_later_jobs(ranking, target, &jobs, options);
    ranking->sampled = jobs.count;
    for (size_t i = 0; target->kind == TARGET_WAIT && i < members->count; i++) {
        const char *id = data->jobs[members->items[i]].id;
        ranking->array_tasks += id && strchr(id, '_');
    }
    free(jobs.items);
}
