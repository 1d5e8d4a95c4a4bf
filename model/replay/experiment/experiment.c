/* Running the scenarios. */
#include "model/replay/experiment/experiment.h"

#include "cluster/change/proposal.h"
#include "cluster/rules/adopt.h"
#include "model/energy/energy.h"

/* Within a run, every scenario moves each job's run time alike, so that an empty scenario changes
 * nothing. */
static int run_once(const struct experiment *experiment, const struct scenario *scenario,
                    const struct site *proposal, int run, struct scenario_runs *runs,
                    struct error *error)
{
    struct workload workload;
    struct cluster cluster;
    workload_copy(&workload, &experiment->workload);
    cluster_copy(&cluster, &experiment->today);
    struct scenario_runs later = {0}, *words = run ? &later : runs;
    int status =
        proposal ? proposal_apply(proposal, &cluster, &words->differences, &words->cautions, error)
                 : 0;
    if (status)
        error_prefix(error, "--proposed");
    status = status || scenario_apply(scenario, &workload, &cluster, error);
    words->failed = status;
    if (!status) {
        uint64_t seed =
            run ? random_stream(experiment->data->context->seed, (uint64_t)run).state | 1 : 0;
        struct evaluation result = evaluate(&workload, &cluster, seed, &experiment->cancelled);
        runs->waits_s[run] = waits_by_job(experiment->data, &workload, &result, INFINITY);
        if (!run && !result.cancelled) {
            runs->use = simulated_use(&workload, &cluster, &result, &experiment->energy);
            scenario_cautions(scenario, &experiment->today, &workload, &cluster, &runs->cautions);
        }
        evaluation_release(&result);
    }
    strbuf_release(&later.differences);
    strbuf_release(&later.cautions);
    cluster_release(&cluster);
    workload_release(&workload);
    return status;
}

/* A job with a long time limit that misses the start of a drain by a minute waits until the
 * downtime is over, which may be weeks. One array that does so by chance can outweigh any change,
 * though its owner would only have lowered the limit. So a job that did start shortly before a
 * downtime, and that its drain would hold for days, is exempt from the drain. The replay's error is
 * measured without this. */
static void exempt_from_drains(struct workload *workload, const struct cluster *cluster)
{
    const double long_s = 3 * DAY_S;
    double *readies = xmalloc(workload->jobs.count, sizeof(*readies));
    for (size_t i = 0; i < workload->jobs.count; i++)
        readies[i] = workload->jobs.items[i].ready;
    EACH (downtime, cluster->downtimes) {
        double since = downtime->drain_from - (downtime->to - downtime->drain_from);
        for (size_t i = count_below(readies, workload->jobs.count, since);
             i < workload->jobs.count && readies[i] < downtime->from; i++) {
            struct sim_job *job = &workload->jobs.items[i];
            if (job->limit_s + downtime->to - downtime->deadline > long_s &&
                cluster->data->jobs[job->recorded].start < downtime->from &&
                cluster_job_partition(cluster, job->recorded)->cluster == downtime->cluster)
                job->ignores_drains = true;
        }
    }
    free(readies);
}

static void release_runs(struct scenario_runs *runs, int count)
{
    for (int run = 0; runs->waits_s && run < count; run++)
        free(runs->waits_s[run]);
    free((void *)runs->waits_s);
    free(runs->use);
    strbuf_release(&runs->differences);
    strbuf_release(&runs->cautions);
}

static void drop_results(struct experiment *experiment)
{
    EACH (result, experiment->results)
        release_runs(result, experiment->runs);
    experiment->results.count = 0;
}

int experiment_run(struct experiment *experiment, const struct scenarios *scenarios, int runs,
                   struct error *error)
{
    const struct context *context = experiment->data->context;
    size_t sides = scenarios->all.count, count = sides * (size_t)runs, failed_at = count;
    drop_results(experiment);
    experiment->scenarios = scenarios;
    experiment->runs = runs;
    for (size_t i = 0; i < sides; i++)
        PUSH(experiment->results,
             (struct scenario_runs){.waits_s = (float **)xcalloc((size_t)runs, sizeof(float *))});
#pragma omp parallel for num_threads(context->threads) schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        struct error own;
        bool wanted; /* the error reported is the first in order, whatever the threads do */
#pragma omp critical(experiment_failure)
        wanted = i < failed_at;
        double done = experiment->done_from +
                      (experiment->done_to - experiment->done_from) * (double)i / (double)count;
        context_progress(context, experiment->task, done);
        if (experiment->observer.report &&
            !experiment->observer.report(experiment->observer.context, experiment->task, done))
            experiment->cancelled = true;
        if (!wanted || experiment->cancelled ||
            !run_once(experiment, &scenarios->all.items[i % sides], scenarios->proposal,
                      (int)(i / sides), &experiment->results.items[i % sides], &own) ||
            experiment->skips_failures)
            continue;
#pragma omp critical(experiment_failure)
        if (i < failed_at) {
            failed_at = i;
            *error = own;
        }
    }
    EACH (result, experiment->results)
        result->failed |= experiment->cancelled;
    return experiment->cancelled ? fail(error, "the simulation was cancelled")
           : failed_at < count   ? -1
                                 : 0;
}

int experiment_init(struct experiment *experiment, const struct dataset *data, double most_jobs,
                    struct interval period, struct error *error)
{
    *experiment = (struct experiment){data, replay_of(data, most_jobs, error),
                                      .observer = experiment->observer,
                                      .task = "replaying today's rules", .done_to = 1};
    if (!experiment->replay || energy_check(data, error))
        return -1;
    const struct cluster *cluster = &experiment->replay->cluster;
    struct workload *workload = &experiment->workload;
    workload_copy(workload, &experiment->replay->workload);
    workload->period.from = greater(workload->period.from, period.from);
    workload->period.to = greater(lesser(workload->period.to, period.to), workload->period.from);
    exempt_from_drains(workload, cluster);
    cluster_copy(&experiment->today, cluster);
    experiment->rules_differed = cluster_use_todays_rules(&experiment->today);
    experiment->recorded_use = recorded_use(workload, cluster);
    energy_baseline_init(&experiment->energy, workload, cluster);
    survival_estimate(&experiment->survival, data);
    struct scenarios unchanged = {.all = {&(struct scenario){0}, 1, 1}};
    experiment->baseline_runs = (int)dataset_settings(data)->replay_runs;
    int status = experiment_run(experiment, &unchanged, experiment->baseline_runs, error);
    experiment->baseline = experiment->results.items[--experiment->results.count];
    experiment->scenarios = NULL;
    experiment->task = "replaying scenarios";
    return status;
}

int experiment_changed_cluster(const struct experiment *experiment, const struct scenario *scenario,
                               struct cluster *cluster, struct error *error)
{
    cluster_copy(cluster, &experiment->today);
    EACH (change, scenario->changes)
        if (change_apply(change, cluster, error))
            return -1;
    return 0;
}

void experiment_release(struct experiment *experiment)
{
    drop_results(experiment);
    free(experiment->results.items);
    release_runs(&experiment->baseline, experiment->baseline_runs);
    workload_release(&experiment->workload);
    cluster_release(&experiment->today);
    energy_baseline_release(&experiment->energy);
    free(experiment->recorded_use);
    survival_release(&experiment->survival);
}
