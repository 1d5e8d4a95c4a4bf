#include "model/replay/calibrate/replay.h"

#include "cluster/rules/adopt.h"
#include "model/replay/calibrate/fit.h"

/* A replay is not judged on fewer jobs than this. */
enum { FEWEST_JOBS = 30 };

float *waits_by_job(const struct dataset *data, const struct workload *workload,
                    const struct evaluation *evaluation, float cannot_run)
{
    bool from_submit = !strcmp(dataset_settings(data)->wait_from, "submit");
    float *waits_s = xmalloc(data->count, sizeof(*waits_s));
    for (size_t i = 0; i < data->count; i++)
        waits_s[i] = NAN;
    EACH (job, workload->jobs) {
        size_t at = (size_t)(job - workload->jobs.items);
        if (job->is_repeat)
            continue;
        EACH_ATTEMPT (attempt, workload, job) {
            const struct job *recorded = &data->jobs[attempt];
            double wait_s = (attempt == job->recorded ? evaluation->waits_s[at] : 0) +
                            (workload->relations->next_attempt[attempt] == NO_INDEX
                                 ? evaluation->requeued_waits_s[at]
                                 : 0) +
                            (from_submit ? greater(job_ready(recorded) - recorded->submit, 0) : 0);
            waits_s[attempt] = known(evaluation->waits_s[at]) ? (float)wait_s : cannot_run;
        }
    }
    return waits_s;
}

double replay_inferred_outages(const struct replay *replay, double *cpu_s)
{
    const struct cluster *cluster = &replay->cluster;
    struct interval period = replay->workload.period;
    *cpu_s = 0;
    EACH (outage, cluster->outages) {
        double from = greater(outage->from, period.from), seconds = outage->to - from;
        if (outage->basis != BASIS_INFERRED || !(seconds > 0))
            continue;
        if (cluster->on_nodes) {
            const struct node *node = &cluster->nodes.items[outage->unit];
            *cpu_s += or_else(node->cpus, 0) * (seconds - node_down_s(node, from, outage->to));
        } else if (cluster->pools.items[outage->unit].kind == POOL_CLUSTER) {
            *cpu_s += round(cluster->pools.items[outage->unit].size * outage->share) * seconds;
        }
    }
    return ratio(*cpu_s, cluster_cpus(cluster) * (period.to - period.from));
}

static int prepare(struct replay *replay, const struct dataset *data, double since)
{
    struct cluster *cluster = &replay->cluster;
    if (!dataset_has(data, HAS(ELAPSED) | HAS(START) | HAS(CPUS)))
        return fail(&replay->error,
                    "a replay needs each job's run time, start and CPUs, which the log "
                    "lacks; ask sacct for Submit, Start, ElapsedRaw and NCPUS");
    bool calibrated = !strcmp(dataset_settings(data)->replay_policy, "calibrated");
    cluster_copy(cluster, calibrated ? cluster_inferred(data) : cluster_textbook(data));
    while (cluster->partitions.count > cluster->used_partitions)
        free(cluster->partitions.items[--cluster->partitions.count].nodes.items);
    if (workload_build(&replay->workload, cluster, since, &replay->error))
        return -1;
    replay->error = cluster->rule_error;
    if (*replay->error.message)
        return -1;
    replay->order = calibrated ? fit_policy(cluster, &replay->workload) : "by age";
    return 0;
}

int cluster_calibrated_at(struct cluster *cluster, const struct dataset *data, double moment,
                          struct error *error)
{
    const struct replay *replay =
        replay_of(data, dataset_settings(data)->replay_summary_jobs, error);
    *cluster = (struct cluster){0};
    if (!replay)
        return -1;
    cluster_copy(cluster,
                 replay->cluster.textbook ? cluster_textbook(data) : cluster_inferred(data));
    cluster->policy = replay->cluster.policy;
    if (cluster->follows_dates)
        cluster_adopt_rules(cluster, rules_at(cluster, moment));
    cluster->follows_dates = false;
    return 0;
}

static void *compute(const struct dataset *data, const void *argument)
{
    size_t first = *(const size_t *)argument;
    struct replay *replay = xcalloc(1, sizeof(*replay));
    context_progress(data->context, "replaying", MISSING);
    replay->partial = first > 0;
    replay->failed = prepare(replay, data, first ? data->jobs[first].submit : MISSING);
    if (replay->failed)
        return replay;
    struct evaluation evaluation = evaluate(&replay->workload, &replay->cluster, 0, NULL);
    replay->later_from = replay->workload.jobs.items[replay->workload.later_half].ready;
    replay->waits_s = waits_by_job(data, &replay->workload, &evaluation, NAN);
    for (size_t i = 0; i < data->count; i++)
        replay->replayed += known(replay->waits_s[i]);
    for (size_t i = 0; i < replay->workload.jobs.count; i++)
        replay->cannot_run += !known(evaluation.waits_s[i]);
    evaluation_release(&evaluation);
    return replay;
}

static void release(void *result)
{
    struct replay *replay = result;
    workload_release(&replay->workload);
    cluster_release(&replay->cluster);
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
    struct fidelity fidelity = measure(replay, selection, replay->later_from);
    struct fidelity whole = measure(replay, selection, replay->workload.jobs.items[0].ready);
    fidelity = fidelity.jobs < FEWEST_JOBS ? whole : fidelity;
    fidelity.whole_error = whole.error;
    double tolerated = dataset_settings(selection->data)->replay_trust_error;
    double error = replay->cluster.empty_share > MOST_EMPTY_SHARE
                       ? INFINITY
                       : greater(fidelity.error, whole.error);
    bool enough = fidelity.jobs >= FEWEST_JOBS;
    bool idle = greater(greater(fidelity.recorded_s, fidelity.replayed_s),
                        greater(whole.recorded_s, whole.replayed_s)) < MINUTE_S;
    fidelity.trusted = enough && (idle || error <= tolerated);
    fidelity.refuted = enough && !fidelity.trusted;
    fidelity.no_queue = enough && idle;
    fidelity.verdict = !enough                  ? "too few jobs"
                       : idle                   ? "no queue"
                       : error <= tolerated / 2 ? "good"
                       : error <= tolerated     ? "rough"
                                                : "do not trust";
    return fidelity;
}
