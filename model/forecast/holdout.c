/* The holdout method of ranking drivers: permutation importance (Breiman, 2001) on later jobs. */
#include "model/forecast/drivers.h"
#include "model/forecast/panel.h"
#include "model/stats/bootstrap.h"

enum { MOST_JOBS = 15000, FEWEST_EARLIER = 10, BLOCKS = 20, RESAMPLES = 600, PERMUTED_ROWS = 3000 };

static const double training_share = 0.7, grouped_correlation = 0.8, confidence = 0.99;

#define REQUEST "mem_req,gpus,cpus,nodes,timelimit,hour,weekday,qos_code,account_code,burst_place,"

/* For the wait, causes only: recent waits would forecast it well and explain nothing. */
static const char *const candidates[TARGET_COUNT] = {
    [TARGET_WAIT] = REQUEST "submits_1h,submits_3h,submits_6h,partition_queued,"
                            "partition_queued_work,partition_running_cpus,partition_running_gpus,"
                            "cluster_queued,cluster_running_cpus,user_queued,user_running_cpus",
    [TARGET_COMPLETED_ENERGY] = PAPER_ENERGY_FEATURES,
    [TARGET_FAILED_ENERGY] = PAPER_ENERGY_FEATURES,
    [TARGET_WATTS] = REQUEST "user_watts,name_watts,twin_watts",
    [TARGET_FAILURE] = REQUEST "user_failures,name_failures,twin_failures,twin_last_failed",
};

static struct feature_set candidates_of(const struct dataset *data, enum target target)
{
    struct feature_set set = features_select(data, candidates[target], KNOWN_AT_END);
    /* Without ids, array tasks cannot be told from other jobs. */
    struct feature_set priority = features_select(
        data, dataset_has(data, HAS(ID)) ? "submit_priority" : "priority", KNOWN_AT_START);
    if (target == TARGET_WAIT && priority.count)
        set.items[set.count++] = priority.items[0];
    return set;
}

/* How much the squared error rose in each block of later jobs when something was shuffled. */
struct trial {
    size_t columns;
    size_t group[MOST_DRIVERS];            /* the first column of each one's group */
    double alone[MOST_DRIVERS][BLOCKS];    /* by column */
    double together[MOST_DRIVERS][BLOCKS]; /* by a group's first column */
};

static void find_groups(struct trial *trial, const struct feature_set *set,
                        double (*correlations)[MOST_DRIVERS])
{
    for (size_t a = 0; a < set->count; a++) {
        trial->group[a] = a;
        for (size_t b = 0; b < a; b++) {
            size_t mine = trial->group[a], theirs = trial->group[b];
            bool kin =
                !strcmp(set->items[a]->group, set->items[b]->group) && known(correlations[a][b]);
            if (!kin && !(fabs(correlations[a][b]) >= grouped_correlation))
                continue;
            for (size_t k = 0; k <= a; k++)
                if (trial->group[k] == mine || trial->group[k] == theirs)
                    trial->group[k] = mine < theirs ? mine : theirs;
        }
    }
}

/* Later jobs, repeated if they are few, so that each meets several strangers. */
struct shuffling {
    const struct boost *model;
    struct matrix x;
    uint32_t *rows, *strangers; /* among the later jobs */
    double *errors, *guesses;
};

static void shuffle(struct shuffling *shuffling, const struct split *split, uint32_t columns,
                    double *rises)
{
    size_t count = shuffling->x.rows;
    for (int pass = 0; pass < 2; pass++) {
        const uint32_t *from = pass ? shuffling->rows : shuffling->strangers;
        for (size_t column = 0; column < split->later.columns; column++)
            for (size_t i = 0; columns >> column & 1 && i < count; i++)
                matrix_column(&shuffling->x, column)[i] =
                    matrix_column(&split->later, column)[from[i]];
        if (!pass)
            boost_predict(shuffling->model, &shuffling->x, 1, shuffling->guesses);
    }
    for (size_t i = 0; i < count; i++) {
        double miss = shuffling->guesses[i] - split->later_y[shuffling->rows[i]];
        if (rises)
            rises[i * BLOCKS / count] += miss * miss - shuffling->errors[i];
        else
            shuffling->errors[i] = miss * miss;
    }
}

static void run_trial(struct trial *trial, const struct boost *model, const struct split *split,
                      struct random *random)
{
    size_t later = split->later.rows;
    size_t count = 4 * later < PERMUTED_ROWS ? 4 * later : PERMUTED_ROWS;
    struct shuffling shuffling = {.model = model,
                                  .rows = xmalloc(count, sizeof(uint32_t)),
                                  .strangers = xmalloc(count, sizeof(uint32_t)),
                                  .errors = xmalloc(count, sizeof(double)),
                                  .guesses = xmalloc(count, sizeof(double))};
    uint32_t used = 0;
    for (size_t i = 0; i < model->nodes.count; i++)
        used |= model->nodes.items[i].left != i ? 1u << model->nodes.items[i].column : 0;
    for (size_t i = 0; i < count; i++) {
        shuffling.rows[i] = (uint32_t)(i * later / count);
        shuffling.strangers[i] = random_below(random, (uint32_t)later);
    }
    shuffling.x = matrix_rows(&split->later, shuffling.rows, count);
    shuffle(&shuffling, split, 0, NULL);
    for (size_t column = 0; column < trial->columns; column++) {
        uint32_t members = 0;
        for (size_t k = 0; k < trial->columns; k++)
            members |= trial->group[k] == column ? 1u << k & used : 0;
        if (used >> column & 1)
            shuffle(&shuffling, split, 1u << column, trial->alone[column]);
        if (members == 1u << column)
            memcpy(trial->together[column], trial->alone[column], sizeof(trial->alone[0]));
        else if (members)
            shuffle(&shuffling, split, members, trial->together[column]);
    }
    free(shuffling.x.values);
    free(shuffling.rows);
    free(shuffling.strangers);
    free(shuffling.errors);
    free(shuffling.guesses);
}

static double rise_of(const double *blocks, const double *weights)
{
    double sum = 0;
    for (size_t block = 0; block < BLOCKS; block++)
        sum += blocks[block] * weights[block];
    return greater(sum, 0);
}

/* A group's rise is divided among its members by what each does alone. */
static void find_shares(const void *data, size_t resample, const double *weights, double *shares)
{
    (void)resample;
    const struct trial *trial = data;
    double sums[MOST_DRIVERS] = {0}, total = 0;
    for (size_t k = 0; k < trial->columns; k++)
        sums[trial->group[k]] += shares[k] = rise_of(trial->alone[k], weights);
    for (size_t k = 0; k < trial->columns; k++) {
        size_t group = trial->group[k];
        shares[k] =
            or_else(ratio(shares[k], sums[group]), 0) * rise_of(trial->together[group], weights);
        total += shares[k];
    }
    for (size_t k = 0; k < trial->columns; k++)
        shares[k] = or_else(ratio(shares[k], total), 0);
}

static void weigh_drivers(struct ranking *ranking, const struct trial *trial, struct random *random)
{
    double weights[BLOCKS], shares[MOST_DRIVERS];
    struct confidence_interval intervals[MOST_DRIVERS];
    bootstrap_intervals(
        &(struct bootstrap){BLOCKS, RESAMPLES, trial->columns, confidence, find_shares, trial},
        random, intervals);
    for (size_t block = 0; block < BLOCKS; block++)
        weights[block] = 1;
    find_shares(trial, 0, weights, shares);
    for (size_t k = 0; k < trial->columns; k++) {
        struct driver *driver = &ranking->drivers[k];
        size_t leader = k, members = 0;
        driver->importance = shares[k];
        driver->low = lesser(intervals[k].low, shares[k]);
        driver->high = greater(intervals[k].high, shares[k]);
        for (size_t other = 0; other < trial->columns; other++)
            if (trial->group[other] == trial->group[k] &&
                (!members++ || shares[other] > shares[leader]))
                leader = other;
        driver->leader = members > 1 ? ranking->drivers[leader].feature : NULL;
    }
}

static double median_of(const double *values, size_t count)
{
    double *sorted = xmalloc(count, sizeof(*sorted));
    memcpy(sorted, values, count * sizeof(*sorted));
    double median = percentile(sorted, sort_values(sorted, count), 0.5);
    free(sorted);
    return median;
}

static void judge(struct ranking *ranking, enum target target, const struct boost *model,
                  const struct split *split)
{
    size_t count = split->later.rows;
    const double *y = split->later_y;
    double *guesses = xmalloc(count, sizeof(*guesses));
    double earlier_median = median_of(split->earlier_y, split->earlier.rows);
    double later_median = median_of(y, count);
    double mean = 0, spread = 0, missed = 0, error = 0, baseline = 0, hindsight = 0;
    boost_predict(model, &split->later, 1, guesses);
    for (size_t i = 0; i < count; i++)
        mean += y[i] / (double)count;
    for (size_t i = 0; i < count; i++) {
        double miss = greater(guesses[i], 0) - y[i];
        spread += (y[i] - mean) * (y[i] - mean);
        missed += miss * miss;
        error += fabs(miss);
        baseline += fabs(earlier_median - y[i]);
        hindsight += fabs(later_median - y[i]);
    }
    bool chance = target == TARGET_FAILURE;
    ranking->r2 = spread > 1e-12 * mean * mean * (double)count ? 1 - missed / spread : MISSING;
    ranking->log_error = chance ? MISSING : error > 1e-9 ? error / (double)count : 0;
    ranking->baseline_log_error = chance ? MISSING : baseline / (double)count;
    /* Where the level has drifted, any constant may beat the earlier median: that is not skill. */
    bool skilled = ranking->r2 >= 0.1 || (!chance && error < 0.95 * lesser(baseline, hindsight));
    if (ranking->verdict != RANKING_NO_QUEUE)
        ranking->verdict = skilled ? RANKING_TRUSTED : RANKING_NO_SKILL;
    free(guesses);
}

static void explain(struct ranking *ranking, const struct boost *model, const struct split *split)
{
    const double least_importance = 0.05;
    for (size_t i = 0; i < ranking->count && ranking->effect_count < MOST_EFFECTS; i++) {
        const struct driver *driver = &ranking->drivers[i];
        size_t column = 0;
        /* The lesser members of a group mostly correct its leader, and mislead by themselves. */
        bool led = driver->leader && driver->leader != driver->feature;
        if (driver->importance < least_importance || !(driver->low > 0) || led ||
            feature_is_code(driver->feature))
            continue;
        while (split->set->items[column] != driver->feature)
            column++;
        ranking->effects[ranking->effect_count] = effect_of(model, split, column);
        ranking->effect_count += ranking->effects[ranking->effect_count].count > 1;
    }
}

/* The earlier jobs are those whose values were known when the first later one arrived. */
static struct split split_in_time(const struct aim *aim, const struct panel *panel,
                                  const struct feature_set *set, const job_indices *jobs)
{
    size_t at = (size_t)((double)jobs->count * training_share), later = jobs->count - at;
    double cut = job_arrival(aim->data, &aim->data->jobs[jobs->items[at]]);
    job_indices earlier = {0};
    for (size_t i = 0; i < at; i++)
        if (!(aim_known(aim, jobs->items[i]) >= cut))
            PUSH(earlier, jobs->items[i]);
    struct split split = {set, panel_matrix(panel, set, earlier.items, earlier.count),
                          panel_matrix(panel, set, jobs->items + at, later),
                          aim_values(aim, earlier.items, earlier.count),
                          aim_values(aim, jobs->items + at, later)};
    free(earlier.items);
    return split;
}

static void rank_split(struct ranking *ranking, const struct aim *aim, struct split *split)
{
    uint64_t seed = aim->data->context->seed;
    struct random random = random_stream(seed, aim->target);
    struct trial trial = {.columns = split->set->count};
    double correlations[MOST_DRIVERS][MOST_DRIVERS];
    struct boost model;
    struct boost_options options = {.trees = 80,
                                    .depth = 4,
                                    .leaf_rows = split->earlier.rows < 500 ? 5 : 15,
                                    .rate = 0.08,
                                    .tree_rows = 5000,
                                    .column_share = 1,
                                    .seed = seed};
    boost_fit(&model, &split->earlier, split->earlier_y, &options);
    rank_correlations(&split->earlier, correlations);
    ranking_begin(ranking, split->set, &split->earlier, split->earlier_y, correlations);
    judge(ranking, aim->target, &model, split);
    find_groups(&trial, split->set, correlations);
    run_trial(&trial, &model, split, &random);
    weigh_drivers(ranking, &trial, &random);
    ranking_sort(ranking);
    if (ranking->verdict == RANKING_TRUSTED)
        explain(ranking, &model, split);
    if (ranking->verdict == RANKING_TRUSTED && aim->target == TARGET_WAIT)
        ranking->rule_count = rules_of(split, ranking->rules);
    boost_release(&model);
}

static void rank_partition(struct ranking *ranking, const struct aim *aim,
                           const struct panel *panel, const job_indices *jobs)
{
    struct feature_set set = candidates_of(aim->data, aim->target);
    bool no_queue = aim->target == TARGET_WAIT &&
                    (double)ranking->long_waits < dataset_settings(aim->data)->drivers_min_waits;
    ranking->verdict = no_queue ? RANKING_NO_QUEUE : RANKING_NO_SKILL;
    ranking->r2 = ranking->log_error = ranking->baseline_log_error = MISSING;
    ranking->sampled = jobs->count;
    for (; ranking->count < set.count; ranking->count++)
        ranking->drivers[ranking->count] = (struct driver){
            set.items[ranking->count], MISSING, MISSING, MISSING, MISSING, NULL, NULL};
    if (!jobs->count)
        return;
    struct split split = split_in_time(aim, panel, &set, jobs);
    if (split.earlier.rows >= FEWEST_EARLIER)
        rank_split(ranking, aim, &split);
    free(split.earlier.values);
    free(split.later.values);
    free(split.earlier_y);
    free(split.later_y);
}

struct task {
    const struct selection *selection;
    enum target target;
};

/* Starts a ranking for each partition that is large enough, and fills `places` with its index. */
static void count_partitions(struct rankings *rankings, const struct aim *aim,
                             const struct selection *selection, uint32_t *places)
{
    size_t limit = names_limit(&aim->data->names);
    size_t *long_waits = xcalloc(limit, sizeof(*long_waits));
    EACH_JOB (job, selection) {
        bool counts = aim_counts(aim, selection, (uint32_t)job_index(aim->data, job));
        places[job->partition] += counts;
        long_waits[job->partition] += counts && job->wait_s > MINUTE_S;
    }
    for (name_id id = 0; id < limit; id++) {
        bool enough = places[id] >= dataset_settings(aim->data)->drivers_min_jobs;
        rankings->too_small += places[id] && !enough;
        if (enough)
            PUSH(rankings->ranked, (struct ranking){.partition = id,
                                                    .jobs = places[id],
                                                    .long_waits = long_waits[id]});
        places[id] = enough ? (uint32_t)rankings->ranked.count - 1 : NO_INDEX;
    }
    free(long_waits);
}

static void *rank_partitions(const struct dataset *data, const void *argument)
{
    const struct task *task = argument;
    struct aim aim = aim_at(data, task->target);
    struct rankings *rankings = xcalloc(1, sizeof(*rankings));
    uint32_t *places = xcalloc(names_limit(&data->names), sizeof(*places));
    count_partitions(rankings, &aim, task->selection, places);
    const struct panel *panel = panel_of(task->selection);
    job_indices *members = xcalloc(rankings->ranked.count, sizeof(*members));
    bool *selected = selection_marks(task->selection);
    for (size_t i = 0; i < panel->rows.jobs.count; i++) {
        uint32_t job = panel->rows.jobs.items[i], place = places[data->jobs[job].partition];
        if (selected[job] && place != NO_INDEX && aim_counts(&aim, task->selection, job))
            PUSH(members[place], job);
    }
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
    for (size_t i = 0; i < rankings->ranked.count; i++) {
        context_progress(data->context, "ranking drivers",
                         (double)i / (double)rankings->ranked.count);
        indices_thin(&members[i], MOST_JOBS);
        rank_partition(&rankings->ranked.items[i], &aim, panel, &members[i]);
        free(members[i].items);
    }
    free(selected);
    free(members);
    free(places);
    return rankings;
}

const struct rankings *holdout_rankings(const struct selection *selection, enum target target)
{
    static const struct derivation derivation = {rank_partitions, rankings_free};
    return dataset_derived(selection->data, &derivation, key_mix(selection_key(selection), target),
                           &(struct task){selection, target});
}
