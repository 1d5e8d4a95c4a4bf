#include "model/replay/replay.h"

#include "model/replay/fit.h"
#include "model/replay/infer.h"
#include "model/replay/scenario.h"

double replay_held_s(const struct dataset *data, const struct job *job)
{
    bool from_submit = *dataset_settings(data)->wait_from == 's';
    return from_submit ? greater(job_ready(job) - job->submit, 0) : 0;
}

static int apply_site_rules(struct plan *plan, struct error *error)
{
    const setting_map *rules = &dataset_settings(plan->data)->scheduler;
    struct scenario scenario = {0};
    int status = 0;
    for (size_t i = 0; i < rules->count && !status; i++)
        status = scenario_add(&scenario, span_of(rules->items[i].key),
                              span_of(rules->items[i].value), error);
    status = status || scenario_describes_site(&scenario, error) ||
             scenario_apply(&scenario, plan, error);
    if (status)
        error_prefix(error, "in the settings of [scheduler]");
    scenario_release(&scenario);
    return status;
}

static void *compute(const struct dataset *data, const void *argument)
{
    size_t first = *(const size_t *)argument;
    struct replay *replay = xcalloc(1, sizeof(*replay));
    struct plan *plan = &replay->plan;
    replay->calibrated = !strcmp(dataset_settings(data)->replay_policy, "calibrated");
    replay->partial = first > 0;
    replay->order = "by age";
    context_progress(data->context, "replaying", MISSING);
    replay->failed = plan_build(plan, data, first ? data->jobs[first].submit : MISSING,
                                !replay->calibrated, &replay->error) ||
                     apply_site_rules(plan, &replay->error);
    if (replay->failed)
        return replay;
    if (replay->calibrated) {
        replay->empty_share = infer_stops(plan);
        replay->blind = replay->empty_share > MOST_EMPTY_SHARE;
        replay->lowered_s = infer_limits(plan);
        replay->order = fit_policy(plan);
    }
    simulate(plan, (struct trial){0}, &replay->result);
    replay->later_from = plan->tasks.items[plan->half].ready;
    replay->waits_s = xmalloc(data->count, sizeof(float));
    for (size_t i = 0; i < data->count; i++)
        replay->waits_s[i] = NAN;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        uint32_t job = plan->tasks.items[i].job;
        replay->waits_s[job] =
            replay->result.waits_s[i] + (float)replay_held_s(data, &data->jobs[job]);
        replay->replayed += known(replay->waits_s[job]);
    }
    return replay;
}

static void release(void *result)
{
    struct replay *replay = result;
    plan_release(&replay->plan);
    result_release(&replay->result);
    free(replay->waits_s);
    free(replay);
}

const struct replay *replay_of(const struct dataset *data, double most_jobs, struct error *error)
{
    static const struct derivation derivation = {compute, release};
    size_t first = (double)data->count > most_jobs ? data->count - (size_t)most_jobs : 0;
    const struct replay *replay = dataset_derived(data, &derivation, first, &first);
    if (replay->failed)
        *error = replay->error;
    return replay->failed ? NULL : replay;
}

static struct fidelity measure(const struct replay *replay, const struct selection *selection,
                               double from)
{
    struct fidelity fidelity = {0};
    double missed_s = 0, block_s = 0, block = 0;
    EACH_JOB (job, selection) {
        double replayed_s = replay->waits_s[job_index(selection->data, job)];
        if (!(job_ready(job) >= from) || !known(replayed_s + job->wait_s) || !(job->elapsed_s > 0))
            continue;
        double its_block = floor((or_else(job->submit, job_ready(job)) - from) / REPLAY_BLOCK_S);
        if (its_block > block) {
            missed_s += fabs(block_s);
            block_s = 0;
            block = its_block;
        }
        block_s += replayed_s - job->wait_s;
        fidelity.jobs++;
        fidelity.recorded_s += job->wait_s;
        fidelity.replayed_s += replayed_s;
    }
    fidelity.error = ratio(missed_s + fabs(block_s), fidelity.recorded_s);
    fidelity.recorded_s = ratio(fidelity.recorded_s, fidelity.jobs);
    fidelity.replayed_s = ratio(fidelity.replayed_s, fidelity.jobs);
    return fidelity;
}

struct fidelity replay_fidelity(const struct replay *replay, const struct selection *selection)
{
    enum { FEWEST_JOBS = 30 };
    struct fidelity fidelity = measure(replay, selection, replay->later_from);
    struct fidelity whole = measure(replay, selection, replay->plan.tasks.items[0].ready);
    fidelity = fidelity.jobs < FEWEST_JOBS ? whole : fidelity;
    fidelity.whole_error = whole.error;
    double bar = dataset_settings(selection->data)->replay_trust_error;
    double error = replay->blind ? INFINITY : greater(fidelity.error, whole.error);
    bool enough = fidelity.jobs >= FEWEST_JOBS;
    bool idle = greater(greater(fidelity.recorded_s, fidelity.replayed_s),
                        greater(whole.recorded_s, whole.replayed_s)) < MINUTE_S;
    fidelity.trusted = enough && (idle || error <= bar);
    fidelity.verdict = !enough            ? "too few jobs"
                       : idle             ? "no queue"
                       : error <= bar / 2 ? "good"
                       : error <= bar     ? "rough"
                                          : "do not trust";
    return fidelity;
}
