/* What the two methods of ranking drivers share: the division into partitions, and the result. */
#include "model/forecast/drivers.h"
#include "model/forecast/job_sample.h"
#include "model/forecast/submissions.h"
#include "model/thresholds.h"

void ranking_begin(struct ranking *ranking, const struct feature_set *set,
                   const struct examples *training, correlation_matrix correlations)
{
    const double ridge_penalty = 0.01;
    struct ridge ridge;
    ridge_fit(&ridge, &training->x, training->y, ridge_penalty);
    rank_correlations(&training->x, correlations);
    for (size_t a = 0; a < set->count; a++) {
        bool has_slope = ridge.deviations[a] > 0 && !(set->items[a]->traits & TRAIT_CATEGORICAL);
        ranking->drivers[a] =
            (struct driver){.feature = set->items[a],
                            .low = MISSING,
                            .high = MISSING,
                            .coefficient = has_slope ? ridge.coefficients[a] : MISSING};
        for (size_t b = 0; b < a; b++) {
            if (fabs(correlations[a][b]) >= NEAR_COPY_MIN_CORRELATION) {
                ranking->drivers[a].near_copy = set->items[b];
                ranking->drivers[b].near_copy = set->items[a];
            }
        }
    }
    ranking->count = set->count;
    ridge_release(&ridge);
}

void ranking_sort(struct ranking *ranking)
{
    for (size_t i = 1; i < ranking->count; i++) {
        struct driver moved = ranking->drivers[i];
        size_t k = i;
        for (; k && ranking->drivers[k - 1].importance < moved.importance; k--)
            ranking->drivers[k] = ranking->drivers[k - 1];
        ranking->drivers[k] = moved;
    }
}

void divide_in_time(const struct dataset *data, const job_indices *jobs, job_indices *earlier,
                    job_indices *later)
{
    const uint32_t *submissions = submissions_of(data);
    size_t at = (size_t)((double)jobs->count * DRIVERS_TRAINING_SHARE);
    struct numbering tested = {0};
    for (size_t i = at; i < jobs->count; i++) {
        numbering_add(&tested, submissions[jobs->items[i]]);
        PUSH(*later, jobs->items[i]);
    }
    for (size_t i = 0; i < at; i++)
        if (numbering_find(&tested, submissions[jobs->items[i]]) == NO_INDEX)
            PUSH(*earlier, jobs->items[i]);
    numbering_release(&tested);
}

struct arguments {
    const struct selection *selection;
    enum target_kind target;
    size_t paper_jobs; /* the most that the paper method may use; 0 for the holdout method */
};

static struct ranking ranking_start(const struct target *target, name_id partition,
                                    const job_indices *members)
{
    struct ranking ranking = {.partition = partition,
                              .jobs = members->count,
                              .r2 = MISSING,
                              .log_error = MISSING,
                              .baseline_log_error = MISSING};
    for (size_t i = 0; target->kind == TARGET_WAIT && i < members->count; i++)
        ranking.long_waits += target->data->jobs[members->items[i]].wait_s > MINUTE_S;
    bool no_queue = target->kind == TARGET_WAIT &&
                    (double)ranking.long_waits < dataset_settings(target->data)->drivers_min_waits;
    ranking.verdict = no_queue ? RANKING_NO_QUEUE : RANKING_NO_SKILL;
    return ranking;
}

static void *rank_partitions(const struct dataset *data, const void *argument)
{
    const struct arguments *arguments = argument;
    const struct selection *selection = arguments->selection;
    bool paper = arguments->paper_jobs > 0;
    /* The paper method takes energy as reported, and so needs no corrected figures. */
    struct target target =
        paper ? (struct target){data, arguments->target, NULL} : target_of(data, arguments->target);
    const struct job_sample *sample = paper ? NULL : job_sample_of(selection);
    struct rankings *rankings = xcalloc(1, sizeof(*rankings));
    job_indices *members = xcalloc(names_limit(&data->names), sizeof(*members));
    EACH_JOB (job, selection) {
        uint32_t index = (uint32_t)job_index(data, job);
        if (paper ? paper_uses(selection, target.kind, job)
                  : target_in_window(&target, selection, index))
            PUSH(members[job->partition], index);
    }
    for (name_id id = 0; id < names_limit(&data->names); id++) {
        if ((double)members[id].count >= dataset_settings(data)->drivers_min_jobs)
            PUSH(rankings->ranked, ranking_start(&target, id, &members[id]));
        else
            rankings->too_small += members[id].count > 0;
    }
    /* The paper method's forest uses all threads by itself. */
#pragma omp parallel for num_threads(paper ? 1 : data->context->threads) schedule(dynamic)
    for (size_t i = 0; i < rankings->ranked.count; i++) {
        struct ranking *ranking = &rankings->ranked.items[i];
        context_progress(data->context, "ranking drivers",
                         (double)i / (double)rankings->ranked.count);
        if (paper)
            rank_by_paper(ranking, &target, &members[ranking->partition], arguments->paper_jobs);
        else
            rank_by_holdout(ranking, &target, &members[ranking->partition], &sample->features);
    }
    for (name_id id = 0; id < names_limit(&data->names); id++)
        free(members[id].items);
    free(members);
    return rankings;
}

static void free_rankings(void *rankings)
{
    free(((struct rankings *)rankings)->ranked.items);
    free(rankings);
}

static const struct rankings *rankings_for(struct arguments arguments)
{
    static const struct derivation derivation = {rank_partitions, free_rankings};
    uint64_t key = key_mix(key_mix(selection_key(arguments.selection), arguments.target),
                           (double)arguments.paper_jobs);
    return dataset_derived(arguments.selection->data, &derivation, key, &arguments);
}

const struct rankings *paper_rankings(const struct selection *selection, enum target_kind target,
                                      size_t most)
{
    return rankings_for((struct arguments){selection, target, most});
}

const struct rankings *holdout_rankings(const struct selection *selection, enum target_kind target)
{
    return rankings_for((struct arguments){selection, target, 0});
}
