/* Recorded, replayed and scenario side by side. Each figure is over the jobs that run on all three
 * sides, so that turning jobs away does not pass for shorter waits. */
#include "base/util/random.h"
#include "report/charting.h"
#include "report/whatif/whatif.h"

enum { RECORDED, REPLAYED, SCENARIO, SIDES };
enum { MEAN, P50, P90, P99, SLOWDOWN, GAVE_UP, FIGURES };
enum { MOST_BLOCKS = 256, FEWEST_BLOCKS = 8, RESAMPLES = 1000 };

static const struct bucket sizes[] = {
    {2, "1 CPU"},         {9, "2-8 CPUs"},          {33, "9-32 CPUs"},
    {129, "33-128 CPUs"}, {1025, "129-1,024 CPUs"}, {INFINITY, "over 1,024 CPUs"}};

static const struct column columns[] = {{"jobs", "Jobs", UNIT_COUNT},
                                        {"recorded_mean_s", "Recorded", UNIT_SECONDS},
                                        {"replayed_mean_s", "Replayed", UNIT_SECONDS},
                                        {"scenario_mean_s", "Scenario", UNIT_SECONDS},
                                        {"expected_mean_s", "Expected", UNIT_SECONDS},
                                        {"recorded_p50_s", "Median recorded", UNIT_SECONDS},
                                        {"replayed_p50_s", "replayed", UNIT_SECONDS},
                                        {"scenario_p50_s", "scenario", UNIT_SECONDS},
                                        {"expected_p50_s", "expected", UNIT_SECONDS},
                                        {"recorded_p90_s", "90th recorded", UNIT_SECONDS},
                                        {"replayed_p90_s", "replayed", UNIT_SECONDS},
                                        {"scenario_p90_s", "scenario", UNIT_SECONDS},
                                        {"expected_p90_s", "expected", UNIT_SECONDS},
                                        {"recorded_p99_s", "99th recorded", UNIT_SECONDS},
                                        {"replayed_p99_s", "replayed", UNIT_SECONDS},
                                        {"scenario_p99_s", "scenario", UNIT_SECONDS},
                                        {"expected_p99_s", "expected", UNIT_SECONDS},
                                        {"recorded_slowdown", "Slowdown recorded", UNIT_NUMBER},
                                        {"replayed_slowdown", "replayed", UNIT_NUMBER},
                                        {"scenario_slowdown", "scenario", UNIT_NUMBER},
                                        {"recorded_gave_up", "Gave up", UNIT_COUNT},
                                        {"replayed_gave_up", "replayed (est.)", UNIT_COUNT},
                                        {"scenario_gave_up", "scenario (est.)", UNIT_COUNT},
                                        {"cannot_run", "Cannot run", UNIT_COUNT},
                                        {"change_share", "Change", UNIT_SHARE},
                                        {"change_low", "from", UNIT_SHARE},
                                        {"change_high", "to", UNIT_SHARE},
                                        {"change_hours", "Change (hours)", UNIT_NUMBER},
                                        {"gain_share", "Jobs that gain", UNIT_SHARE},
                                        {"lose_share", "that lose", UNIT_SHARE},
                                        {"replayed_cpus", "CPUs", UNIT_COUNT},
                                        {"scenario_cpus", "scenario", UNIT_COUNT},
                                        {"recorded_utilisation", "In use recorded", UNIT_SHARE},
                                        {"replayed_utilisation", "replayed", UNIT_SHARE},
                                        {"scenario_utilisation", "scenario", UNIT_SHARE},
                                        {"replayed_kwh", "Energy (est.)", UNIT_KWH},
                                        {"scenario_kwh", "scenario", UNIT_KWH},
                                        {"replay_error", "Replay error", UNIT_SHARE},
                                        {"trusted", "Trusted", UNIT_FLAG},
                                        {"verdict", "Verdict", UNIT_TEXT}};

struct comparison {
    const struct whatif *whatif;
    const struct side *side;
    index_array jobs;
    double cannot_run, gave_up;
    double figures[SIDES][FIGURES];
};

static void choose_jobs(struct comparison *comparison, const struct selection *selection)
{
    EACH_JOB (job, selection) {
        size_t index = job_index(selection->data, job);
        double before_s = comparison->whatif->sides[0].waits_s[0][index];
        double after_s = comparison->side->waits_s[0][index];
        if (!selection_holds(selection, job_booked_start(job)))
            continue;
        comparison->gave_up += !job_ran(job) && job_is_over(job) && job->stop >= job_ready(job);
        comparison->cannot_run += isfinite(before_s) && isinf(after_s);
        if (isfinite(before_s + after_s + job->wait_s))
            PUSH(comparison->jobs, (uint32_t)index);
    }
}

/* Adds `weight` times one run's figures, or with no waits the record's. Each job that started
 * stands for those like it that gave up first. */
static void add_figures(const struct comparison *comparison, const float *waits_s, double weight,
                        double *figures)
{
    const double shortest_run_s = 10, rarest = 0.1;
    const struct patience *patience = &comparison->whatif->patience;
    size_t count = comparison->jobs.count;
    double *values = xmalloc(count, sizeof(*values)), each = ratio(weight, (double)count);
    for (size_t i = 0; i < count; i++) {
        const struct job *job = &comparison->whatif->query->data->jobs[comparison->jobs.items[i]];
        double wait_s = values[i] = waits_s ? waits_s[comparison->jobs.items[i]] : job->wait_s;
        figures[MEAN] += each * wait_s;
        figures[SLOWDOWN] +=
            each * greater((wait_s + job->elapsed_s) / greater(job->elapsed_s, shortest_run_s), 1);
        if (patience->any)
            figures[GAVE_UP] += weight * (1 - patience_at(patience, job->partition, wait_s)) /
                                greater(patience_at(patience, job->partition, job->wait_s), rarest);
    }
    sort_values(values, count);
    figures[P50] += weight * percentile(values, count, 0.5);
    figures[P90] += weight * percentile(values, count, 0.9);
    figures[P99] += weight * percentile(values, count, 0.99);
    figures[MEAN] = count ? figures[MEAN] : MISSING;
    figures[SLOWDOWN] = count ? figures[SLOWDOWN] : MISSING;
    figures[GAVE_UP] = patience->any ? figures[GAVE_UP] : MISSING;
    free(values);
}

struct block {
    double before_s, after_s;
};

/* The middle 90% of the change in total wait, over runs and resampled blocks of time. */
static void add_interval(const struct comparison *comparison, struct table *table)
{
    const struct whatif *whatif = comparison->whatif;
    const struct job *jobs = whatif->query->data->jobs;
    const index_array *chosen = &comparison->jobs;
    double first = INFINITY, last = -INFINITY, changes[RESAMPLES];
    for (size_t i = 0; i < chosen->count; i++) {
        first = lesser(first, job_ready(&jobs[chosen->items[i]]));
        last = greater(last, job_ready(&jobs[chosen->items[i]]) + 1);
    }
    uint32_t count =
        (uint32_t)lesser(greater((last - first) / REPLAY_BLOCK_S, FEWEST_BLOCKS), MOST_BLOCKS);
    struct block *blocks = xcalloc((size_t)whatif->runs * count, sizeof(*blocks));
    for (size_t i = 0; i < chosen->count; i++) {
        uint32_t job = chosen->items[i];
        size_t at = (size_t)((job_ready(&jobs[job]) - first) / (last - first) * count);
        for (int run = 0; run < whatif->runs; run++, at += count) {
            blocks[at].before_s += whatif->sides[0].waits_s[run][job];
            blocks[at].after_s += comparison->side->waits_s[run][job];
        }
    }
    struct random random = random_stream(whatif->query->data->context->seed, 0);
    for (int i = 0; i < RESAMPLES; i++) {
        const struct block *run = blocks + (size_t)(i % whatif->runs) * count;
        struct block sum = {0};
        for (uint32_t k = 0; k < count; k++) {
            struct block drawn = run[random_below(&random, count)];
            sum = (struct block){sum.before_s + drawn.before_s, sum.after_s + drawn.after_s};
        }
        changes[i] = ratio(sum.after_s, sum.before_s) - 1;
    }
    size_t sorted = sort_values(changes, RESAMPLES);
    TABLE_NUMBERS(table, percentile(changes, sorted, 0.05), percentile(changes, sorted, 0.95));
    free(blocks);
}

/* A job gains or loses if its wait moves by over a minute and over a tenth. */
static void add_winners(const struct comparison *comparison, struct table *table)
{
    const struct whatif *whatif = comparison->whatif;
    double gain = 0, lose = 0, count = (double)comparison->jobs.count;
    for (size_t i = 0; i < comparison->jobs.count; i++) {
        double before_s = 0, after_s = 0;
        for (int run = 0; run < whatif->runs; run++) {
            before_s +=
                (double)whatif->sides[0].waits_s[run][comparison->jobs.items[i]] / whatif->runs;
            after_s +=
                (double)comparison->side->waits_s[run][comparison->jobs.items[i]] / whatif->runs;
        }
        gain += before_s - after_s > greater(MINUTE_S, before_s / 10);
        lose += after_s - before_s > greater(MINUTE_S, before_s / 10);
    }
    TABLE_NUMBERS(table, ratio(gain, count), ratio(lose, count));
}

/* Of one partition; of all for NO_INDEX. */
static struct budget budget_of(const struct whatif *whatif, const struct budget *budgets,
                               name_id partition)
{
    const struct plan *plan = &whatif->plan;
    struct budget sum = partition == NO_INDEX ? budgets[plan->queues.count] : (struct budget){0};
    for (size_t i = 0; i < plan->queues.count; i++)
        if (plan->queues.items[i].partition == partition &&
            query_admits(whatif->query, KEY_CLUSTER, plan->queues.items[i].cluster))
            sum = (struct budget){sum.cpus + budgets[i].cpus, sum.busy_s + budgets[i].busy_s,
                                  sum.joules + budgets[i].joules};
    return sum;
}

static void add_budgets(const struct comparison *comparison, const name_id *partition,
                        struct table *table)
{
    const struct whatif *whatif = comparison->whatif;
    const struct plan *plan = &whatif->plan;
    const struct budget *all[SIDES] = {whatif->recorded, whatif->sides[0].budgets,
                                       comparison->side->budgets};
    struct budget sums[SIDES];
    for (int side = 0; side < SIDES; side++)
        sums[side] = partition ? budget_of(whatif, all[side], *partition)
                               : (struct budget){MISSING, MISSING, MISSING};
    TABLE_NUMBERS(table, round(sums[REPLAYED].cpus), round(sums[SCENARIO].cpus));
    for (int side = 0; side < SIDES; side++)
        TABLE_NUMBERS(table, ratio(sums[side].busy_s, sums[side].cpus * (plan->to - plan->from)));
    TABLE_NUMBERS(table, sums[REPLAYED].joules / JOULES_PER_KWH,
                  sums[SCENARIO].joules / JOULES_PER_KWH);
}

/* The recorded figure, moved as the replay's was: down in proportion, and up by as much. */
static double expected(double recorded, double replayed, double scenario)
{
    return scenario < replayed ? recorded * scenario / replayed : recorded + (scenario - replayed);
}

static void add_cells(struct comparison *comparison, const struct selection *selection,
                      const name_id *partition, struct table *table)
{
    const struct whatif *whatif = comparison->whatif;
    double *recorded = comparison->figures[RECORDED], *replayed = comparison->figures[REPLAYED],
           *scenario = comparison->figures[SCENARIO], count = (double)comparison->jobs.count;
    add_figures(comparison, NULL, 1, recorded);
    for (int run = 0; run < whatif->runs; run++) {
        add_figures(comparison, whatif->sides[0].waits_s[run], 1.0 / whatif->runs, replayed);
        add_figures(comparison, comparison->side->waits_s[run], 1.0 / whatif->runs, scenario);
    }
    TABLE_NUMBERS(table, count);
    for (int figure = MEAN; figure <= P99; figure++)
        TABLE_NUMBERS(table, recorded[figure], replayed[figure], scenario[figure],
                      expected(recorded[figure], replayed[figure], scenario[figure]));
    TABLE_NUMBERS(table, recorded[SLOWDOWN], replayed[SLOWDOWN], scenario[SLOWDOWN],
                  comparison->gave_up, round(replayed[GAVE_UP]), round(scenario[GAVE_UP]),
                  comparison->cannot_run, ratio(scenario[MEAN], replayed[MEAN]) - 1);
    add_interval(comparison, table);
    TABLE_NUMBERS(table, (scenario[MEAN] - replayed[MEAN]) * count / HOUR_S);
    add_winners(comparison, table);
    add_budgets(comparison, partition, table);
    struct fidelity fidelity = replay_fidelity(whatif->replay, selection);
    TABLE_NUMBERS(table, fidelity.error, fidelity.trusted);
    table_text(table, fidelity.verdict);
}

struct row {
    size_t scenario;
    const struct keys *keys;
    const struct group *group; /* null for the pooled row */
    const char *size;
};

static void add_row(const struct whatif *whatif, struct row row, const struct selection *selection,
                    struct table *table)
{
    struct comparison comparison = {.whatif = whatif, .side = &whatif->sides[row.scenario + 1]};
    choose_jobs(&comparison, selection);
    if (comparison.jobs.count || comparison.cannot_run > 0) {
        table_text(table, whatif->scenarios->items[row.scenario].name);
        for (size_t i = 0; i < row.keys->count; i++)
            table_textf(table, "%s", row.group ? row.group->labels[i] : "");
        if (row.size)
            table_text(table, row.size);
        bool pooled = !row.group || !row.keys->count;
        bool whole =
            !row.size && (pooled ? !whatif->query->filtered
                                 : row.keys->count == 1 && keys_have(row.keys, KEY_PARTITION));
        name_id partition = pooled ? NO_INDEX : row.group->partition;
        add_cells(&comparison, selection, whole ? &partition : NULL, table);
    }
    free(comparison.jobs.items);
}

static void add_sizes(const struct whatif *whatif, struct row row, const struct selection *all,
                      struct table *table)
{
    uint32_t *jobs = xmalloc(all->count, sizeof(*jobs));
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        struct selection part = {all->data, jobs, 0, all->from, all->to};
        EACH_JOB (job, all)
            if (bucket_of(sizes, or_else(job->cpus, 1)) == size)
                jobs[part.count++] = (uint32_t)job_index(all->data, job);
        row.size = sizes[size].label;
        add_row(whatif, row, &part, table);
    }
    free(jobs);
}

void whatif_table(const struct whatif *whatif, const struct keys *keys, bool by_size,
                  struct table *table)
{
    const struct selection *all = &whatif->query->selection;
    struct groups groups;
    groups_init(&groups, all, keys);
    TABLE_COLUMNS(table, {"scenario", "Scenario", UNIT_TEXT});
    for (size_t i = 0; i < keys->count; i++)
        TABLE_COLUMNS(table,
                      {key_infos[keys->items[i]].name, key_infos[keys->items[i]].label, UNIT_TEXT});
    if (by_size)
        TABLE_COLUMNS(table, {"size", "Size", UNIT_TEXT});
    table->key_count = table->columns.count;
    table_columns(table, columns, COUNT_OF(columns));
    bool pools =
        !by_size && keys->count == 1 && keys_have(keys, KEY_PARTITION) && groups.all.count > 1;
    for (size_t i = 0; i < whatif->scenarios->count; i++) {
        EACH_GROUP (group, &groups)
            (by_size ? add_sizes : add_row)(whatif, (struct row){i, keys, group, NULL},
                                            &group->selection, table);
        if (pools)
            add_row(whatif, (struct row){i, keys, NULL, NULL}, all, table);
    }
    groups_release(&groups);
}
