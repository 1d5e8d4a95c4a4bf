#include "model/stats/node_failures.h"

#include "features/energy/outcomes.h"
#include "model/thresholds.h"

enum { MAX_ROUNDS = 3, AHEAD = 16 };

/* A rate from few observations is shrunk towards a prior, which counts as this many more. */
static const double prior_count = 2;

struct tested_job {
    uint32_t stratum; /* NO_INDEX if the job does not count */
    uint32_t partition_day;
    int32_t day;
    bool failed;
};

/* The jobs of one stratum that started on one node on one day. */
struct observation {
    uint32_t stratum, partition_day;
    int32_t day;
    uint32_t first_job;
    double jobs, failed;
    double expected, expected_that_day; /* shares */
};

/* Sums over observations: `failed` and `expected` add up their shares. */
struct scores {
    double count, failed, expected;
};

/* Over all nodes, and over the node under test. */
struct baseline {
    struct scores all, here;
};

/* One user's jobs in one partition: those on a single node, or those on several. */
struct stratum {
    struct baseline baseline;
    uint32_t user, partition; /* numbers, not names */
    uint32_t observation;     /* its latest, if that is on the node under test */
};

struct study {
    const struct dataset *data;
    struct tested_job *jobs; /* parallel to the dataset's */
    ARRAY(struct stratum) strata;
    struct baseline *partitions, *partition_days;
    size_t partition_count, partition_day_count;
    struct scores *of_user;                 /* zero between tests */
    ARRAY(struct observation) observations; /* of the node under test, by day */
    double nodes, node_days;                /* with an observation: the number of tests */
};

static void list_jobs(struct study *study, const struct selection *selection)
{
    const struct dataset *data = study->data;
    const uint8_t *outcomes = outcomes_of(data)->of_job;
    struct numbering strata = {0}, users = {0}, partitions = {0}, partition_days = {0};
    study->jobs = xmalloc(data->count, sizeof(*study->jobs));
    for (size_t i = 0; i < data->count; i++)
        study->jobs[i] = (struct tested_job){.stratum = NO_INDEX};
    EACH_JOB (job, selection) {
        bool ended = node_may_cause(job->state) || job->state == STATE_COMPLETED ||
                     job->state == STATE_TIMEOUT || job->state == STATE_OUT_OF_MEMORY;
        if (!ended || !job_is_placed(job) || outcomes[job_index(data, job)] == OUTCOME_EXCUSED ||
            !selection_holds(selection, job_booked_end(job)))
            continue;
        uint32_t partition = numbering_add(&partitions, key_pair(job->cluster, job->partition));
        uint32_t stratum =
            numbering_add(&strata, key_pair(job->user, 2 * partition + (job->nodes > 1)));
        int32_t day = (int32_t)floor(zone_local(&data->context->zone, job->start) / DAY_S);
        if (stratum == study->strata.count)
            PUSH(study->strata, (struct stratum){.user = numbering_add(&users, job->user),
                                                 .partition = partition});
        study->jobs[job_index(data, job)] = (struct tested_job){
            stratum, numbering_add(&partition_days, key_pair(partition, (uint32_t)day)), day,
            node_may_cause(job->state)};
    }
    study->partition_count = partitions.count;
    study->partition_day_count = partition_days.count;
    study->partitions = xcalloc(partitions.count, sizeof(*study->partitions));
    study->partition_days = xcalloc(partition_days.count, sizeof(*study->partition_days));
    study->of_user = xcalloc(users.count, sizeof(*study->of_user));
    numbering_release(&strata);
    numbering_release(&users);
    numbering_release(&partitions);
    numbering_release(&partition_days);
}

static void list_observations(struct study *study, const struct node *node)
{
    study->observations.count = 0;
    for (size_t i = 0; i < node->jobs.count; i++) {
        struct tested_job job = study->jobs[node->jobs.items[i]];
        if (i + AHEAD < node->jobs.count)
            __builtin_prefetch(&study->jobs[node->jobs.items[i + AHEAD]]);
        if (job.stratum >= study->strata.count)
            continue;
        uint32_t *at = &study->strata.items[job.stratum].observation;
        if (*at >= study->observations.count ||
            study->observations.items[*at].stratum != job.stratum ||
            study->observations.items[*at].day != job.day) {
            *at = (uint32_t)study->observations.count;
            PUSH(study->observations, (struct observation){.stratum = job.stratum,
                                                           .partition_day = job.partition_day,
                                                           .day = job.day,
                                                           .first_job = node->jobs.items[i]});
        }
        study->observations.items[*at].jobs++;
        study->observations.items[*at].failed += job.failed;
    }
}

enum baseline_update { ADD_TO_ALL, ADD_TO_HERE, CLEAR_HERE };

static void update_baselines(struct study *study, enum baseline_update how)
{
    for (size_t i = 0; i < study->observations.count; i++) {
        const struct observation *observation = &study->observations.items[i];
        struct stratum *stratum = &study->strata.items[observation->stratum];
        struct baseline *baselines[] = {&stratum->baseline, &study->partitions[stratum->partition],
                                        &study->partition_days[observation->partition_day]};
        for (size_t k = 0; k < COUNT_OF(baselines); k++) {
            struct scores *sums = how == ADD_TO_ALL ? &baselines[k]->all : &baselines[k]->here;
            *sums =
                how == CLEAR_HERE
                    ? (struct scores){0}
                    : (struct scores){sums->count + 1,
                                      sums->failed + observation->failed / observation->jobs, 0};
        }
        study->node_days += how == ADD_TO_ALL && (!i || observation[-1].day != observation->day);
    }
}

static double rate_elsewhere(const struct baseline *baseline, double prior)
{
    return (baseline->all.failed - baseline->here.failed + prior_count * prior) /
           (baseline->all.count - baseline->here.count + prior_count);
}

/* An observation with no others to compare it with is expected to score what it did. On a bad day
 * for the whole partition, more failures are expected. */
static void set_expectations(struct study *study)
{
    update_baselines(study, ADD_TO_HERE);
    for (size_t i = 0; i < study->observations.count; i++) {
        struct observation *observation = &study->observations.items[i];
        const struct stratum *stratum = &study->strata.items[observation->stratum];
        const struct baseline *own = &stratum->baseline;
        double partition = rate_elsewhere(&study->partitions[stratum->partition], 0.5);
        observation->expected = own->all.count > own->here.count
                                    ? rate_elsewhere(own, partition)
                                    : own->here.failed / own->here.count;
        observation->expected_that_day =
            greater(observation->expected,
                    rate_elsewhere(&study->partition_days[observation->partition_day],
                                   observation->expected));
    }
    update_baselines(study, CLEAR_HERE);
}

/* A bound on the chance of so many failures, by theorem 1 of Hoeffding (1963). The scores are any
 * share from 0 to 1 and differ in their means, so the binomial distribution does not apply. */
static double hoeffding_bound(struct scores scores)
{
    double seen = ratio(scores.failed, scores.count),
           expected = greater(ratio(scores.expected, scores.count), 1e-9);
    if (!(seen > expected + 1e-9))
        return 1;
    double rest = seen < 1 - 1e-9 ? (1 - seen) * log((1 - seen) / (1 - expected)) : 0;
    return exp(-scores.count * (seen * log(seen / expected) + rest));
}

/* The p-value of some observations. It must hold without the user with most excess failures too. */
static double test_observations(struct study *study, const struct observation *first,
                                const struct observation *end, bool one_day, double *users)
{
    struct scores all = {0}, worst = {0};
    for (const struct observation *it = first; it < end; it++) {
        struct scores *user = &study->of_user[study->strata.items[it->stratum].user];
        user->count++;
        user->failed += it->failed / it->jobs;
        user->expected += one_day ? it->expected_that_day : it->expected;
    }
    *users = 0;
    for (const struct observation *it = first; it < end; it++) {
        struct scores *user = &study->of_user[study->strata.items[it->stratum].user];
        all = (struct scores){all.count + user->count, all.failed + user->failed,
                              all.expected + user->expected};
        worst = user->failed - user->expected > worst.failed - worst.expected ? *user : worst;
        *users += user->failed > user->expected + 1e-9;
        *user = (struct scores){0};
    }
    if (*users < SUSPECT_MIN_USERS)
        return 1;
    return greater(hoeffding_bound(all), hoeffding_bound((struct scores){
                                             all.count - worst.count, all.failed - worst.failed,
                                             all.expected - worst.expected}));
}

/* Tests the node over the whole window, and on each day. The Bonferroni correction gives half of
 * the false alarm rate to each kind of test. */
static struct node_failures test_node(struct study *study, const struct node *node)
{
    struct node_failures result = {.p_value = MISSING, .day = MISSING};
    list_observations(study, node);
    const struct observation *observations = study->observations.items;
    size_t count = study->observations.count;
    if (!count)
        return result;
    set_expectations(study);
    for (size_t i = 0; i < count; i++) {
        result.jobs += observations[i].jobs;
        result.failed += observations[i].failed;
        result.expected += observations[i].jobs * observations[i].expected;
    }
    result.p_value = lesser(
        2 * study->nodes *
            test_observations(study, observations, observations + count, false, &result.users),
        1);
    for (size_t from = 0, to = 0; from < count; from = to) {
        double users;
        while (to < count && observations[to].day == observations[from].day)
            to++;
        double p_value =
            2 * study->node_days *
            test_observations(study, observations + from, observations + to, true, &users);
        if (p_value < result.p_value) {
            result.p_value = p_value;
            result.users = users;
            result.day = study->data->jobs[observations[from].first_job].start;
        }
    }
    result.suspect = result.p_value < dataset_settings(study->data)->node_false_alarm;
    return result;
}

static void sum_baselines(struct study *study, const struct cluster *cluster)
{
    study->nodes = study->node_days = 0;
    for (size_t i = 0; i < study->strata.count; i++)
        study->strata.items[i].baseline = (struct baseline){.all = {0}};
    memset(study->partitions, 0, study->partition_count * sizeof(*study->partitions));
    memset(study->partition_days, 0, study->partition_day_count * sizeof(*study->partition_days));
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        list_observations(study, &cluster->nodes.items[i]);
        update_baselines(study, ADD_TO_ALL);
        study->nodes += study->observations.count > 0;
    }
}

/* Tests the nodes that are not yet suspects, and returns whether any now is. A bad node fails the
 * jobs that it shares with healthy ones, so each is confirmed without the jobs of stronger ones. */
static bool find_suspects(struct study *study, const struct cluster *cluster,
                          struct node_failures *results)
{
    double *p_values = xmalloc(cluster->nodes.count, sizeof(*p_values));
    bool found = false;
    sum_baselines(study, cluster);
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        p_values[i] = MISSING;
        if (results[i].suspect)
            continue;
        results[i] = test_node(study, &cluster->nodes.items[i]);
        p_values[i] = results[i].suspect ? results[i].p_value : MISSING;
    }
    uint32_t *order = order_by(p_values, cluster->nodes.count);
    for (size_t i = 0; i < cluster->nodes.count && known(p_values[order[i]]); i++) {
        const struct node *node = &cluster->nodes.items[order[i]];
        results[order[i]] = test_node(study, node);
        found |= results[order[i]].suspect;
        for (size_t k = 0; results[order[i]].suspect && k < node->jobs.count; k++)
            study->jobs[node->jobs.items[k]].stratum = NO_INDEX;
    }
    free(order);
    free(p_values);
    return found;
}

struct node_failures *node_failures_of(const struct selection *selection)
{
    const struct cluster *cluster = cluster_of(selection->data);
    struct node_failures *results = xcalloc(cluster->nodes.count, sizeof(*results));
    struct study study = {.data = selection->data};
    list_jobs(&study, selection);
    /* A bad node raises what is expected of the others, and may hide one that is less bad. */
    for (int round = 0; round < MAX_ROUNDS; round++)
        if (!find_suspects(&study, cluster, results))
            break;
    free(study.jobs);
    free(study.strata.items);
    free(study.partitions);
    free(study.partition_days);
    free(study.of_user);
    free(study.observations.items);
    return results;
}
