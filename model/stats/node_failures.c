#include "model/stats/node_failures.h"

#include "features/energy/outcomes.h"
#include "model/stats/concurrent_jobs.h"
#include "model/thresholds.h"

enum { MAX_ROUNDS = 3, AHEAD = 16 };

/* A rate from few observations is shrunk towards a prior, which counts as this many more. */
static const double prior_count = 2;

/* A job is compared with three sets of jobs. Its stratum is its user's in its partition, with jobs
 * on one node apart from those on several. */
enum { STRATUM, PARTITION, PARTITION_DAY, LEVELS };

struct tested_job {
    uint32_t baselines[LEVELS]; /* indices */
    uint32_t partition;         /* a number, and not a name */
    int32_t day;
    bool counts, failed;
};

/* The jobs of one stratum that started on one node on one day. */
struct observation {
    struct tested_job like; /* any of them */
    uint32_t first_job, user;
    double jobs, failed;
    double expected, expected_that_day; /* shares */
    double weight;                      /* as evidence, up to 1 */
};

/* Sums over observations: `failed` and `expected` add up their shares. */
struct scores {
    double count, failed, expected;
};

struct baseline {
    struct scores all, here; /* on all nodes, and on the node under test */
    uint32_t user;           /* a stratum's: a number, and not a name */
    uint32_t observation;    /* a stratum's latest, if that is on the node under test */
};

struct node_job {
    uint32_t job, observation; /* indices */
};

enum { AT_START, AT_END, EVENT_KINDS };

struct study {
    const struct dataset *data;
    struct tested_job *jobs; /* parallel to the dataset's */
    ARRAY(struct baseline) baselines;
    struct scores *of_user;                 /* zero between tests */
    ARRAY(struct observation) observations; /* of the node under test, by day */
    ARRAY(struct node_job) node_jobs;       /* of the node under test */
    struct timeline timelines[EVENT_KINDS]; /* of all jobs that count; empty until first needed */
    double nodes, node_days;                /* with an observation: the number of tests */
};

static void list_jobs(struct study *study, const struct selection *selection)
{
    const struct dataset *data = study->data;
    const uint8_t *outcomes = outcomes_of(data)->of_job;
    struct numbering keys = {0}, users = {0}, partitions = {0};
    study->jobs = xcalloc(data->count, sizeof(*study->jobs));
    RESERVE(study->baselines, LEVELS);
    EACH_JOB (job, selection) {
        bool ended = node_may_cause(job->state) || job->state == STATE_COMPLETED ||
                     job->state == STATE_TIMEOUT || job->state == STATE_OUT_OF_MEMORY;
        if (!ended || !job_is_placed(job) || outcomes[job_index(data, job)] == OUTCOME_EXCUSED ||
            !selection_saw_run(selection, job))
            continue;
        struct tested_job *tested = &study->jobs[job_index(data, job)];
        int32_t day = (int32_t)floor(zone_local(&data->context->zone, job->start) / DAY_S);
        const double within[LEVELS] = {
            [STRATUM] = 2.0 * job->user + (job->nodes > 1), [PARTITION_DAY] = day};
        *tested = (struct tested_job){
            .partition = numbering_add(&partitions, key_pair(job->cluster, job->partition)),
            .day = day,
            .counts = true,
            .failed = node_may_cause(job->state)};
        for (int level = 0; level < LEVELS; level++) {
            uint64_t key =
                key_mix(key_mix(key_pair(job->cluster, job->partition), level), within[level]);
            tested->baselines[level] = numbering_add(&keys, key);
            if (tested->baselines[level] == study->baselines.count)
                PUSH(study->baselines, (struct baseline){.user = numbering_add(&users, job->user)});
        }
    }
    study->of_user = xcalloc(users.count, sizeof(*study->of_user));
    numbering_release(&keys);
    numbering_release(&users);
    numbering_release(&partitions);
}

static void list_observations(struct study *study, const struct node *node)
{
    study->observations.count = study->node_jobs.count = 0;
    for (size_t i = 0; i < node->jobs.count; i++) {
        struct tested_job job = study->jobs[node->jobs.items[i]];
        if (i + AHEAD < node->jobs.count)
            __builtin_prefetch(&study->jobs[node->jobs.items[i + AHEAD]]);
        if (!job.counts)
            continue;
        struct baseline *stratum = &study->baselines.items[job.baselines[STRATUM]];
        uint32_t at = stratum->observation;
        if (at >= study->observations.count ||
            study->observations.items[at].like.baselines[STRATUM] != job.baselines[STRATUM] ||
            study->observations.items[at].like.day != job.day) {
            at = stratum->observation = (uint32_t)study->observations.count;
            PUSH(study->observations, (struct observation){.like = job,
                                                           .first_job = node->jobs.items[i],
                                                           .user = stratum->user});
        }
        PUSH(study->node_jobs, (struct node_job){node->jobs.items[i], at});
        study->observations.items[at].jobs++;
        study->observations.items[at].failed += job.failed;
    }
}

enum baseline_update { ADD_TO_ALL, ADD_TO_HERE, CLEAR_HERE };

static void update_baselines(struct study *study, enum baseline_update how)
{
    for (size_t i = 0; i < study->observations.count; i++) {
        const struct observation *it = &study->observations.items[i];
        for (int level = 0; level < LEVELS; level++) {
            struct baseline *baseline = &study->baselines.items[it->like.baselines[level]];
            struct scores *sums = how == ADD_TO_ALL ? &baseline->all : &baseline->here;
            sums->count = how == CLEAR_HERE ? 0 : sums->count + 1;
            sums->failed = how == CLEAR_HERE ? 0 : sums->failed + it->failed / it->jobs;
        }
        study->node_days += how == ADD_TO_ALL && (!i || it[-1].like.day != it->like.day);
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
    const struct baseline *baselines = study->baselines.items;
    update_baselines(study, ADD_TO_HERE);
    EACH (it, study->observations) {
        const struct baseline *own = &baselines[it->like.baselines[STRATUM]];
        const struct baseline *day = &baselines[it->like.baselines[PARTITION_DAY]];
        double partition = rate_elsewhere(&baselines[it->like.baselines[PARTITION]], 0.5);
        it->expected = own->all.count > own->here.count ? rate_elsewhere(own, partition)
                                                        : own->here.failed / own->here.count;
        it->expected_that_day = greater(it->expected, rate_elsewhere(day, it->expected));
        it->weight = 1;
    }
    update_baselines(study, CLEAR_HERE);
}

static struct job_outcome event_of(const struct study *study, uint32_t index, int kind)
{
    const struct job *job = &study->data->jobs[index];
    const struct tested_job *tested = &study->jobs[index];
    return (struct job_outcome){tested->partition,
                                study->baselines.items[tested->baselines[STRATUM]].user,
                                kind == AT_START ? job->start : job->stop, tested->failed};
}

/* For each of the node's jobs, for the caller to free. */
static struct concurrent_jobs *find_concurrent(struct study *study, int kind)
{
    ARRAY(struct job_outcome) events = {0};
    if (!study->timelines[kind].count) {
        for (uint32_t i = 0; i < study->data->count; i++)
            if (study->jobs[i].counts)
                PUSH(events, event_of(study, i, kind));
        timeline_init(&study->timelines[kind], events.items, events.count);
    }
    events.count = 0;
    EACH (it, study->node_jobs)
        PUSH(events, event_of(study, it->job, kind));
    struct concurrent_jobs *found = xmalloc(events.count, sizeof(*found));
    concurrent_jobs_of(&study->timelines[kind], events.items, events.count, found);
    free(events.items);
    return found;
}

/* The rate of failure elsewhere at that time if it shows a fault of the cluster, and otherwise 0.
 */
static double cluster_fault_rate(struct concurrent_jobs others, double prior)
{
    double rate = (others.failed + prior_count * prior) / (others.users + prior_count);
    return rate >= SUSPECT_CLUSTER_FAULT_SHARE ? rate : 0;
}

/* In a fault of the cluster, a job is expected to fail as those did that started or ended with it
 * on other nodes. Failures weigh less where there were no successes to compare them with. */
static void allow_for_cluster_faults(struct study *study)
{
    struct concurrent_jobs *starts = find_concurrent(study, AT_START),
                           *ends = find_concurrent(study, AT_END);
    double *rises = xcalloc(study->observations.count, sizeof(*rises));
    for (size_t i = 0; i < study->node_jobs.count; i++) {
        struct node_job job = study->node_jobs.items[i];
        struct observation *it = &study->observations.items[job.observation];
        double rate = greater(cluster_fault_rate(starts[i], it->expected),
                              cluster_fault_rate(ends[i], it->expected));
        rises[job.observation] += greater(rate - it->expected, 0) / it->jobs;
        if (study->jobs[job.job].failed)
            it->weight -= (1 - lesser(starts[i].weight, ends[i].weight)) / it->failed;
    }
    for (size_t i = 0; i < study->observations.count; i++) {
        struct observation *it = &study->observations.items[i];
        it->expected += rises[i];
        it->expected_that_day = greater(it->expected_that_day, it->expected);
    }
    free(starts);
    free(ends);
    free(rises);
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
        struct scores *user = &study->of_user[it->user];
        user->count += it->weight;
        user->failed += it->weight * it->failed / it->jobs;
        user->expected += it->weight * (one_day ? it->expected_that_day : it->expected);
    }
    *users = 0;
    for (const struct observation *it = first; it < end; it++) {
        struct scores *user = &study->of_user[it->user];
        all = (struct scores){all.count + user->count, all.failed + user->failed,
                              all.expected + user->expected};
        worst = user->failed - user->expected > worst.failed - worst.expected ? *user : worst;
        *users += user->failed > user->expected + 1e-9;
        *user = (struct scores){0};
    }
    if (*users < SUSPECT_MIN_USERS)
        return 1;
    struct scores rest = {all.count - worst.count, all.failed - worst.failed,
                          all.expected - worst.expected};
    return greater(hoeffding_bound(all), hoeffding_bound(rest));
}

/* Tests the node over the whole window, and on each day. The Bonferroni correction gives half of
 * the false alarm rate to each kind of test. */
static void test_window_and_days(struct study *study, struct node_failures *result)
{
    const struct observation *all = study->observations.items;
    size_t count = study->observations.count;
    double whole = test_observations(study, all, all + count, false, &result->users);
    result->p_value = lesser(2 * study->nodes * whole, 1);
    result->day = MISSING;
    for (size_t from = 0, to = 0; from < count; from = to) {
        double users;
        while (to < count && all[to].like.day == all[from].like.day)
            to++;
        double p_value =
            2 * study->node_days * test_observations(study, all + from, all + to, true, &users);
        if (p_value < result->p_value) {
            result->p_value = p_value;
            result->users = users;
            result->day = study->data->jobs[all[from].first_job].start;
        }
    }
}

static struct node_failures test_node(struct study *study, const struct node *node)
{
    struct node_failures result = {.p_value = MISSING, .day = MISSING};
    list_observations(study, node);
    if (!study->observations.count)
        return result;
    set_expectations(study);
    EACH (it, study->observations) {
        result.jobs += it->jobs;
        result.failed += it->failed;
        result.expected += it->jobs * it->expected;
    }
    test_window_and_days(study, &result);
    /* The second test is the slower, and can only clear a node, so few nodes need it. */
    if (result.p_value < 1) {
        double first = result.p_value;
        allow_for_cluster_faults(study);
        test_window_and_days(study, &result);
        result.p_value = greater(result.p_value, first);
    }
    result.suspect = result.p_value < dataset_settings(study->data)->node_false_alarm;
    return result;
}

static void forget_timelines(struct study *study)
{
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        timeline_release(&study->timelines[kind]);
}

static void sum_baselines(struct study *study, const struct cluster *cluster)
{
    study->nodes = study->node_days = 0;
    forget_timelines(study);
    EACH (baseline, study->baselines)
        baseline->all = (struct scores){0};
    EACH (node, cluster->nodes) {
        list_observations(study, node);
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
            study->jobs[node->jobs.items[k]].counts = false;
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
    forget_timelines(&study);
    free(study.node_jobs.items);
    free(study.jobs);
    free(study.baselines.items);
    free(study.of_user);
    free(study.observations.items);
    return results;
}
