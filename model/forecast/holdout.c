/* The holdout method of ranking drivers: permutation importance (Breiman, 2001) on later jobs. */
#include "model/forecast/drivers.h"
#include "model/forecast/skill.h"
#include "model/forecast/submissions.h"
#include "model/stats/bootstrap.h"
#include "model/thresholds.h"

enum { MAX_JOBS = 15000, RESAMPLES = 2000, PERMUTED_ROWS = 3000 };

#define REQUEST "mem_req,gpus,cpus,nodes,timelimit,hour,weekday,qos_code,account_code,burst_place,"

/* For energy, see paper_features. Recent waits would forecast well, but explain nothing. */
static const char *const candidates[TARGET_COUNT] = {
    [TARGET_WAIT] = REQUEST "submits_1h,submits_3h,submits_6h,partition_queued,"
                            "partition_queued_work,partition_running_cpus,partition_running_gpus,"
                            "cluster_queued,cluster_running_cpus,user_queued,user_running_cpus",
    [TARGET_WATTS] = REQUEST "user_watts,name_watts,twin_watts",
    [TARGET_FAILURE] = REQUEST "user_failures,name_failures,twin_failures,twin_last_failed",
};

static struct feature_set candidates_of(const struct dataset *data, enum target_kind target)
{
    if (!candidates[target])
        return paper_features(data, target);
    struct feature_set set = features_select(data, candidates[target], KNOWN_AT_END);
    /* submit_priority must tell array tasks from other jobs, which takes their ids. */
    struct feature_set priority = features_select(
        data, dataset_has(data, HAS(ID)) ? "submit_priority" : "priority", KNOWN_AT_START);
    if (target == TARGET_WAIT && priority.count)
        set.items[set.count++] = priority.items[0];
    return set;
}

/* How much the squared error rose in each block of later jobs when features were shuffled. */
struct error_rises {
    size_t columns, blocks;
    size_t group[MAX_DRIVERS];                     /* the first column of each one's group */
    double alone[MAX_DRIVERS][MAX_TIME_BLOCKS];    /* by column */
    double together[MAX_DRIVERS][MAX_TIME_BLOCKS]; /* by a group's first column */
};

/* Groups the features that are of one kind or strongly correlated, directly or through others. */
static void find_groups(struct error_rises *rises, const struct feature_set *set,
                        correlation_matrix correlations)
{
    for (size_t a = 0; a < set->count; a++) {
        rises->group[a] = a;
        for (size_t b = 0; b < a; b++) {
            size_t mine = rises->group[a], theirs = rises->group[b];
            bool same_kind =
                !strcmp(set->items[a]->group, set->items[b]->group) && known(correlations[a][b]);
            if (!same_kind && !(fabs(correlations[a][b]) >= GROUPED_MIN_CORRELATION))
                continue;
            for (size_t k = 0; k <= a; k++)
                if (rises->group[k] == mine || rises->group[k] == theirs)
                    rises->group[k] = mine < theirs ? mine : theirs;
        }
    }
}

struct permutation {
    const struct boost *model;
    const struct examples *later;
    const uint8_t *blocks; /* of each row of `later` */
    uint32_t *rows;        /* of `later`, each up to four times if they are few */
    uint32_t *donors;      /* for each of those, the row from which it takes shuffled values */
    struct matrix x;       /* of `rows` */
    double *unshuffled, *shuffled; /* predictions */
};

/* `columns` has a bit for each. */
static void copy_columns(struct permutation *test, uint32_t columns, const uint32_t *rows)
{
    for (size_t column = 0; column < test->x.columns; column++)
        for (size_t i = 0; columns >> column & 1 && i < test->x.rows; i++)
            matrix_column(&test->x, column)[i] = matrix_column(&test->later->x, column)[rows[i]];
}

static void shuffle(struct permutation *test, uint32_t columns, double *rises)
{
    copy_columns(test, columns, test->donors);
    boost_predict(test->model, &test->x, 1, test->shuffled);
    copy_columns(test, columns, test->rows);
    for (size_t i = 0; i < test->x.rows; i++) {
        double actual = test->later->y[test->rows[i]];
        double before = test->unshuffled[i] - actual, after = test->shuffled[i] - actual;
        rises[test->blocks[test->rows[i]]] += after * after - before * before;
    }
}

static void measure_rises(struct error_rises *rises, const struct boost *model,
                          const struct examples *later, const struct time_blocks *blocks,
                          struct random *random)
{
    size_t count = 4 * later->x.rows < PERMUTED_ROWS ? 4 * later->x.rows : PERMUTED_ROWS;
    uint32_t rows[PERMUTED_ROWS], donors[PERMUTED_ROWS], used = 0;
    double unshuffled[PERMUTED_ROWS], shuffled[PERMUTED_ROWS];
    for (size_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)(i * later->x.rows / count);
        donors[i] = random_below(random, (uint32_t)later->x.rows);
    }
    struct permutation test = {model,      later,   blocks->of_job,
                               rows,       donors,  matrix_rows(&later->x, rows, count),
                               unshuffled, shuffled};
    boost_predict(model, &test.x, 1, unshuffled);
    /* Shuffling a column on which no tree splits would change nothing. */
    for (size_t i = 0; i < model->nodes.count; i++)
        used |= model->nodes.items[i].left != i ? 1u << model->nodes.items[i].column : 0;
    for (size_t column = 0; column < rises->columns; column++) {
        uint32_t members = 0;
        for (size_t k = 0; k < rises->columns; k++)
            members |= rises->group[k] == column ? 1u << k & used : 0;
        if (used >> column & 1)
            shuffle(&test, 1u << column, rises->alone[column]);
        if (members == 1u << column)
            memcpy(rises->together[column], rises->alone[column], sizeof(rises->alone[0]));
        else if (members)
            shuffle(&test, members, rises->together[column]);
    }
    free(test.x.values);
}

static double rise_of(const double *blocks, size_t count, const double *weights)
{
    double sum = 0;
    for (size_t block = 0; block < count; block++)
        sum += blocks[block] * weights[block];
    return greater(sum, 0);
}

/* A group's rise is divided among its members by what each does alone. */
static void find_shares(const void *data, size_t resample, const double *weights, double *shares)
{
    (void)resample;
    const struct error_rises *rises = data;
    double sums[MAX_DRIVERS] = {0}, total = 0;
    for (size_t k = 0; k < rises->columns; k++)
        sums[rises->group[k]] += shares[k] = rise_of(rises->alone[k], rises->blocks, weights);
    for (size_t k = 0; k < rises->columns; k++) {
        size_t group = rises->group[k];
        shares[k] = or_else(ratio(shares[k], sums[group]), 0) *
                    rise_of(rises->together[group], rises->blocks, weights);
        total += shares[k];
    }
    for (size_t k = 0; k < rises->columns; k++)
        shares[k] = or_else(ratio(shares[k], total), 0);
}

static void set_importances(struct ranking *ranking, const struct error_rises *rises,
                            struct random *random)
{
    double weights[MAX_TIME_BLOCKS], shares[MAX_DRIVERS];
    struct confidence_interval intervals[MAX_DRIVERS];
    bootstrap_intervals(&(struct bootstrap){rises->blocks, RESAMPLES, rises->columns,
                                            expanded_confidence(DRIVERS_CONFIDENCE, rises->blocks),
                                            find_shares, rises},
                        random, intervals);
    for (size_t block = 0; block < rises->blocks; block++)
        weights[block] = 1;
    find_shares(rises, 0, weights, shares);
    for (size_t k = 0; k < rises->columns; k++) {
        struct driver *driver = &ranking->drivers[k];
        size_t leader = k, members = 0;
        driver->importance = shares[k];
        driver->low = lesser(intervals[k].low, shares[k]);
        driver->high = greater(intervals[k].high, shares[k]);
        for (size_t other = 0; other < rises->columns; other++)
            if (rises->group[other] == rises->group[k] &&
                (!members++ || shares[other] > shares[leader]))
                leader = other;
        driver->leader = members > 1 ? ranking->drivers[leader].feature : NULL;
    }
}

static void judge_skill(struct ranking *ranking, const struct dataset *data,
                        const struct boost *model, const struct time_split *split)
{
    size_t count = split->later.x.rows;
    const double *actual = split->later.y;
    double *predicted = xmalloc(count, sizeof(*predicted));
    boost_predict(model, &split->later.x, 1, predicted);
    for (size_t i = 0; i < count; i++)
        predicted[i] = greater(predicted[i], 0);
    ranking->r2 = r_squared(actual, predicted, count);
    if (!split->later.binary) {
        double error = mean_absolute_error(actual, predicted, count);
        double median = percentile_of(split->earlier.y, split->earlier.x.rows, 0.5);
        ranking->log_error = error * (double)count > 1e-9 ? error : 0;
        ranking->baseline_log_error = constant_error(actual, median, count);
    }
    struct predictions predictions = {data, split->later_jobs.items, actual, predicted, count};
    if (ranking->verdict != RANKING_NO_QUEUE &&
        (explains_variance(&predictions) ||
         (!split->later.binary && beats_constants(&predictions, ranking->baseline_log_error))))
        ranking->verdict = RANKING_TRUSTED;
    free(predicted);
}

static void add_effects(const struct dataset *data, struct ranking *ranking,
                        const struct boost *model, const struct time_split *split)
{
    for (size_t i = 0; i < ranking->count && ranking->effect_count < MAX_EFFECTS; i++) {
        const struct driver *driver = &ranking->drivers[i];
        /* The lesser members of a group mostly correct its leader, and mislead by themselves. */
        bool led = driver->leader && driver->leader != driver->feature;
        if (driver->importance < EFFECT_MIN_IMPORTANCE || !(driver->low > 0) || led ||
            driver->feature->traits & TRAIT_CATEGORICAL)
            continue;
        struct feature_effect effect =
            effect_of(data, model, split, feature_column(&split->set, driver->feature->id));
        if (effect.count > 1)
            ranking->effects[ranking->effect_count++] = effect;
    }
}

/* The earlier jobs are those whose values were known when the first later one arrived. */
static void split_in_time(struct time_split *split, const struct target *target,
                          const struct feature_cache *cache, const job_indices *jobs)
{
    job_indices earlier = {0}, *later = &split->later_jobs;
    divide_in_time(target->data, jobs, &earlier, later);
    double cut = job_arrival(target->data, &target->data->jobs[later->items[0]]);
    size_t kept = 0;
    for (size_t i = 0; i < earlier.count; i++)
        if (!(target_known_at(target, earlier.items[i]) >= cut))
            earlier.items[kept++] = earlier.items[i];
    split->earlier = target_examples(target, cache, &split->set, earlier.items, kept);
    split->later = target_examples(target, cache, &split->set, later->items, later->count);
    free(earlier.items);
}

static void rank_split(struct ranking *ranking, const struct target *target,
                       const struct time_split *split)
{
    uint64_t seed = target->data->context->seed;
    struct random random = random_stream(seed, target->kind);
    struct time_blocks blocks;
    time_blocks_init(&blocks, target->data, split->later_jobs.items, split->later_jobs.count);
    struct error_rises rises = {.columns = split->set.count, .blocks = blocks.count};
    correlation_matrix correlations;
    struct boost model;
    struct boost_options options = {.trees = 80,
                                    .depth = 4,
                                    .leaf_rows = split->earlier.x.rows < 500 ? 5 : 15,
                                    .rate = 0.08,
                                    .tree_rows = 5000,
                                    .column_share = 1,
                                    .seed = seed};
    boost_fit(&model, &split->earlier.x, split->earlier.y, &options);
    ranking_begin(ranking, &split->set, &split->earlier, correlations);
    judge_skill(ranking, target->data, &model, split);
    find_groups(&rises, &split->set, correlations);
    measure_rises(&rises, &model, &split->later, &blocks, &random);
    set_importances(ranking, &rises, &random);
    ranking_sort(ranking);
    if (ranking->verdict == RANKING_TRUSTED)
        add_effects(target->data, ranking, &model, split);
    if (ranking->verdict == RANKING_TRUSTED && target->kind == TARGET_WAIT)
        ranking->rule_count = rules_of(split, ranking->rules);
    time_blocks_release(&blocks);
    boost_release(&model);
}

/* Up to MAX_JOBS of the members that are in the sample, in its order, which is that of arrival. */
static job_indices sampled_members(const job_indices *members, const struct feature_cache *sample)
{
    double *rows = xmalloc(members->count, sizeof(*rows));
    job_indices jobs = {0};
    for (size_t i = 0; i < members->count; i++) {
        uint32_t row = numbering_find(&sample->rows, members->items[i]);
        rows[i] = row == NO_INDEX ? MISSING : row;
    }
    size_t count = sort_values(rows, members->count), kept = count < MAX_JOBS ? count : MAX_JOBS;
    for (size_t i = 0; i < kept; i++)
        PUSH(jobs, sample->jobs.items[(size_t)rows[i * count / kept]]);
    free(rows);
    return jobs;
}

void rank_by_holdout(struct ranking *ranking, const struct target *target,
                     const job_indices *members, const struct feature_cache *sample)
{
    struct time_split split = {.set = candidates_of(target->data, target->kind)};
    job_indices jobs = sampled_members(members, sample);
    ranking->sampled = jobs.count;
    for (; ranking->count < split.set.count; ranking->count++)
        ranking->drivers[ranking->count] = (struct driver){
            split.set.items[ranking->count], MISSING, MISSING, MISSING, MISSING, NULL, NULL};
    if (jobs.count)
        split_in_time(&split, target, sample, &jobs);
    if (split.earlier.x.rows >= DRIVERS_MIN_TRAINING_JOBS)
        rank_split(ranking, target, &split);
    examples_release(&split.earlier);
    examples_release(&split.later);
    free(split.later_jobs.items);
    free(jobs.items);
}
