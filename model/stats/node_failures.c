#include "model/stats/node_failures.h"

#include "features/energy/outcomes.h"

enum { LEAST_USERS = 3, MOST_ROUNDS = 3, AHEAD = 16 };
#define PRIOR_VISITS 2.0 /* how far a thin record is drawn towards the wider one */

/* A job, as far as this test goes. */
struct trial {
    uint32_t
        mix; /* its user, partition and whether it spans nodes; NO_INDEX if it does not count */
    uint32_t partition_day;
    int32_t day;
    bool failed;
};

struct visit {
    uint32_t mix, partition_day;
    int32_t day;
    uint32_t job; /* its first */
    double jobs, failed;
    double expected, expected_that_day; /* shares */
};

struct rate {
    double visits, failed;
};

/* A rate over all nodes, and the part of it that is from the node in hand. */
struct baseline {
    struct rate all, here;
};

struct mix {
    struct baseline baseline;
    uint32_t user, partition; /* numbers, not names */
    uint32_t visit;           /* its latest, if that is on the node in hand */
};

struct evidence {
    double visits, failed, expected;
};

struct study {
    const struct dataset *data;
    struct trial *trials;
    ARRAY(struct mix) mixes;
    struct baseline *partitions, *partition_days;
    size_t partition_count, partition_day_count;
    struct evidence *of_user;   /* zero between tests */
    ARRAY(struct visit) visits; /* of the node in hand, by day */
    double nodes, node_days;    /* with a visit */
};

static void list_trials(struct study *study, const struct selection *selection)
{
    const struct dataset *data = study->data;
    const uint8_t *outcomes = outcomes_of(data)->of_job;
    struct numbering mixes = {0}, users = {0}, partitions = {0}, partition_days = {0};
    study->trials = xmalloc(data->count, sizeof(*study->trials));
    for (size_t i = 0; i < data->count; i++)
        study->trials[i] = (struct trial){.mix = NO_INDEX};
    EACH_JOB (job, selection) {
        bool ended = node_may_cause(job->state) || job->state == STATE_COMPLETED ||
                     job->state == STATE_TIMEOUT || job->state == STATE_OUT_OF_MEMORY;
        if (!ended || !job_is_placed(job) || outcomes[job_index(data, job)] == OUTCOME_EXCUSED ||
            !selection_holds(selection, job_booked_end(job)))
            continue;
        uint32_t partition = numbering_add(&partitions, key_pair(job->cluster, job->partition));
        uint32_t mix = numbering_add(&mixes, key_pair(job->user, 2 * partition + (job->nodes > 1)));
        int32_t day = (int32_t)floor(zone_local(&data->context->zone, job->start) / DAY_S);
        if (mix == study->mixes.count)
            PUSH(study->mixes,
                 (struct mix){.user = numbering_add(&users, job->user), .partition = partition});
        study->trials[job_index(data, job)] =
            (struct trial){mix, numbering_add(&partition_days, key_pair(partition, (uint32_t)day)),
                           day, node_may_cause(job->state)};
    }
    study->partition_count = partitions.count;
    study->partition_day_count = partition_days.count;
    study->partitions = xcalloc(partitions.count, sizeof(*study->partitions));
    study->partition_days = xcalloc(partition_days.count, sizeof(*study->partition_days));
    study->of_user = xcalloc(users.count, sizeof(*study->of_user));
    numbering_release(&mixes);
    numbering_release(&users);
    numbering_release(&partitions);
    numbering_release(&partition_days);
}

static void list_visits(struct study *study, const struct node *node)
{
    study->visits.count = 0;
    for (size_t i = 0; i < node->jobs.count; i++) {
        struct trial trial = study->trials[node->jobs.items[i]];
        if (i + AHEAD < node->jobs.count)
            __builtin_prefetch(&study->trials[node->jobs.items[i + AHEAD]]);
        if (trial.mix >= study->mixes.count)
            continue;
        uint32_t *at = &study->mixes.items[trial.mix].visit;
        if (*at >= study->visits.count || study->visits.items[*at].mix != trial.mix ||
            study->visits.items[*at].day != trial.day) {
            *at = (uint32_t)study->visits.count;
            PUSH(study->visits, (struct visit){.mix = trial.mix,
                                               .partition_day = trial.partition_day,
                                               .day = trial.day,
                                               .job = node->jobs.items[i]});
        }
        study->visits.items[*at].jobs++;
        study->visits.items[*at].failed += trial.failed;
    }
}

enum tally { TALLY_ALL, TALLY_HERE, CLEAR_HERE };

static void tally_visits(struct study *study, enum tally how)
{
    for (size_t i = 0; i < study->visits.count; i++) {
        const struct visit *visit = &study->visits.items[i];
        struct mix *mix = &study->mixes.items[visit->mix];
        struct baseline *baselines[] = {&mix->baseline, &study->partitions[mix->partition],
                                        &study->partition_days[visit->partition_day]};
        for (size_t k = 0; k < COUNT_OF(baselines); k++) {
            struct rate *rate = how == TALLY_ALL ? &baselines[k]->all : &baselines[k]->here;
            *rate = how == CLEAR_HERE ? (struct rate){0}
                                      : (struct rate){rate->visits + 1,
                                                      rate->failed + visit->failed / visit->jobs};
        }
        study->node_days += how == TALLY_ALL && (!i || visit[-1].day != visit->day);
    }
}

static double rate_elsewhere(const struct baseline *baseline, double prior)
{
    return (baseline->all.failed - baseline->here.failed + PRIOR_VISITS * prior) /
           (baseline->all.visits - baseline->here.visits + PRIOR_VISITS);
}

/* With nothing to compare a visit with, it is expected to go as it went. A bad day for the whole
 * partition is no node's fault. */
static void expect_visits(struct study *study)
{
    tally_visits(study, TALLY_HERE);
    for (size_t i = 0; i < study->visits.count; i++) {
        struct visit *visit = &study->visits.items[i];
        const struct mix *mix = &study->mixes.items[visit->mix];
        const struct baseline *own = &mix->baseline;
        double partition = rate_elsewhere(&study->partitions[mix->partition], 0.5);
        visit->expected = own->all.visits > own->here.visits ? rate_elsewhere(own, partition)
                                                             : own->here.failed / own->here.visits;
        visit->expected_that_day =
            greater(visit->expected,
                    rate_elsewhere(&study->partition_days[visit->partition_day], visit->expected));
    }
    tally_visits(study, CLEAR_HERE);
}

/* Hoeffding's (1963) bound, theorem 1, on so great a sum of independent scores from 0 to 1. */
static double chance_of(struct evidence evidence)
{
    double seen = ratio(evidence.failed, evidence.visits),
           due = greater(ratio(evidence.expected, evidence.visits), 1e-9);
    if (!(seen > due + 1e-9))
        return 1;
    double rest = seen < 1 - 1e-9 ? (1 - seen) * log((1 - seen) / (1 - due)) : 0;
    return exp(-evidence.visits * (seen * log(seen / due) + rest));
}

/* The chance of these visits' failures, without the user who adds the most to them. */
static double test_visits(struct study *study, size_t from, size_t to, bool one_day, double *users)
{
    struct evidence all = {0}, worst = {0};
    for (const struct visit *it = study->visits.items + from; it < study->visits.items + to; it++) {
        struct evidence *user = &study->of_user[study->mixes.items[it->mix].user];
        user->visits++;
        user->failed += it->failed / it->jobs;
        user->expected += one_day ? it->expected_that_day : it->expected;
    }
    *users = 0;
    for (const struct visit *it = study->visits.items + from; it < study->visits.items + to; it++) {
        struct evidence *user = &study->of_user[study->mixes.items[it->mix].user];
        all = (struct evidence){all.visits + user->visits, all.failed + user->failed,
                                all.expected + user->expected};
        worst = user->failed - user->expected > worst.failed - worst.expected ? *user : worst;
        *users += user->failed > user->expected + 1e-9;
        *user = (struct evidence){0};
    }
    if (*users < LEAST_USERS)
        return 1;
    return greater(chance_of(all),
                   chance_of((struct evidence){all.visits - worst.visits, all.failed - worst.failed,
                                               all.expected - worst.expected}));
}

/* Half of the accepted false alarms go to the nodes' whole records, and half to their days. */
static struct node_record test_node(struct study *study, const struct node *node)
{
    struct node_record record = {.p_value = MISSING, .day = MISSING};
    list_visits(study, node);
    const struct visit *visits = study->visits.items;
    size_t count = study->visits.count;
    if (!count)
        return record;
    expect_visits(study);
    for (size_t i = 0; i < count; i++) {
        record.jobs += visits[i].jobs;
        record.failed += visits[i].failed;
        record.expected += visits[i].jobs * visits[i].expected;
    }
    record.p_value =
        lesser(2 * study->nodes * test_visits(study, 0, count, false, &record.users), 1);
    for (size_t from = 0, to = 0; from < count; from = to) {
        double users;
        while (to < count && visits[to].day == visits[from].day)
            to++;
        double p_value = 2 * study->node_days * test_visits(study, from, to, true, &users);
        if (p_value < record.p_value) {
            record.p_value = p_value;
            record.users = users;
            record.day = study->data->jobs[visits[from].job].start;
        }
    }
    record.suspect = record.p_value < dataset_settings(study->data)->node_false_alarm;
    return record;
}

static void learn_baselines(struct study *study, const struct machine *machine)
{
    study->nodes = study->node_days = 0;
    for (size_t i = 0; i < study->mixes.count; i++)
        study->mixes.items[i].baseline = (struct baseline){.all = {0}};
    memset(study->partitions, 0, study->partition_count * sizeof(*study->partitions));
    memset(study->partition_days, 0, study->partition_day_count * sizeof(*study->partition_days));
    for (size_t i = 0; i < machine->count; i++) {
        list_visits(study, &machine->nodes[i]);
        tally_visits(study, TALLY_ALL);
        study->nodes += study->visits.count > 0;
    }
}

/* Tests the nodes that are not yet suspects, and returns whether any now is. A bad node fails the
 * jobs that it shares with healthy ones, so each is confirmed without the jobs of stronger ones. */
static bool find_suspects(struct study *study, const struct machine *machine,
                          struct node_record *records)
{
    double *p_values = xmalloc(machine->count, sizeof(*p_values));
    bool found = false;
    learn_baselines(study, machine);
    for (size_t i = 0; i < machine->count; i++) {
        p_values[i] = MISSING;
        if (records[i].suspect)
            continue;
        records[i] = test_node(study, &machine->nodes[i]);
        p_values[i] = records[i].suspect ? records[i].p_value : MISSING;
    }
    uint32_t *order = order_by(p_values, machine->count);
    for (size_t i = 0; i < machine->count && known(p_values[order[i]]); i++) {
        const struct node *node = &machine->nodes[order[i]];
        records[order[i]] = test_node(study, node);
        found |= records[order[i]].suspect;
        for (size_t k = 0; records[order[i]].suspect && k < node->jobs.count; k++)
            study->trials[node->jobs.items[k]].mix = NO_INDEX;
    }
    free(order);
    free(p_values);
    return found;
}

struct node_record *node_records_of(const struct selection *selection)
{
    const struct machine *machine = machine_of(selection->data);
    struct node_record *records = xcalloc(machine->count, sizeof(*records));
    struct study study = {.data = selection->data};
    list_trials(&study, selection);
    /* A bad node raises what is expected of the others, and may hide one that is less bad. */
    for (int round = 0; round < MOST_ROUNDS; round++)
        if (!find_suspects(&study, machine, records))
            break;
    free(study.trials);
    free(study.mixes.items);
    free(study.partitions);
    free(study.partition_days);
    free(study.of_user);
    free(study.visits.items);
    return records;
}
