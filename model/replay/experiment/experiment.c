/* Running the scenarios. */
#include "model/replay/experiment/experiment.h"

#include "cluster/change/proposal.h"
#include "cluster/rules/adopt.h"
#include "model/energy/energy.h"

/* `index` 0 is the replay. Within a run, every scenario moves each job's run time alike, so that an
 * empty scenario changes nothing. */
static int run_once(struct experiment *experiment, const struct workload *base, size_t index,
                    int run, const struct energy_baseline *energy, struct error *error)
{
    const struct scenario *scenario =
        index ? &experiment->scenarios->all.items[index - 1] : &(struct scenario){0};
    struct scenario_runs *runs = &experiment->baseline[index];
    struct workload workload;
    struct cluster cluster;
    workload_copy(&workload, base);
    cluster_copy(&cluster, &experiment->today);
    struct scenario_runs later = {0}, *words = run ? &later : runs;
    const struct site *proposal = index ? experiment->scenarios->proposal : NULL;
    int status =
        proposal ? proposal_apply(proposal, &cluster, &words->differences, &words->cautions, error)
                 : 0;
    if (status)
        error_prefix(error, "--proposed");
    status = status || scenario_apply(scenario, &workload, &cluster, error);
    if (!status) {
        uint64_t seed =
            run ? random_stream(experiment->data->context->seed, (uint64_t)run).state | 1 : 0;
        struct evaluation result = evaluate(&workload, &cluster, seed, NULL);
        runs->waits_s[run] = waits_by_job(experiment->data, &workload, &result, INFINITY);
        if (!run) {
            runs->use = simulated_use(&workload, &cluster, &result, energy);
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
 * though its owner would only have lowered the limit. So a job that did start before a downtime is
 * exempt from its drain. The replay's error is measured without this. */
static void exempt_from_drains(struct workload *workload, const struct cluster *cluster)
{
    EACH (downtime, cluster->downtimes)
        EACH (job, workload->jobs) {
            const struct job *recorded = &cluster->data->jobs[job->recorded];
            job->ignores_drains |=
                recorded->start < downtime->from &&
                recorded->start > downtime->drain_from - (downtime->to - downtime->drain_from) &&
                cluster_job_partition(cluster, job->recorded)->cluster == downtime->cluster;
        }
}

int experiment_run(struct experiment *experiment, const struct dataset *data,
                   const struct scenarios *scenarios, struct interval period, struct error *error)
{
    *experiment = (struct experiment){data, replay_of(data, INFINITY, error), scenarios,
                                      .runs = (int)dataset_settings(data)->replay_runs};
    if (!experiment->replay || energy_check(data, error))
        return -1;
    size_t sides = scenarios->all.count + 1, count = sides * (size_t)experiment->runs,
           failed_at = count;
    struct workload workload = experiment->replay->workload;
    struct energy_baseline energy;
    exempt_from_drains(&workload, &experiment->replay->cluster);
    workload.period.from = greater(workload.period.from, period.from);
    workload.period.to = greater(lesser(workload.period.to, period.to), workload.period.from);
    experiment->period = workload.period;
    cluster_copy(&experiment->today, &experiment->replay->cluster);
    experiment->rules_differed = cluster_use_todays_rules(&experiment->today);
    experiment->recorded_use = recorded_use(&workload, &experiment->replay->cluster);
    energy_baseline_init(&energy, &workload, &experiment->replay->cluster);
    survival_estimate(&experiment->survival, data);
    experiment->baseline = xcalloc(sides, sizeof(*experiment->baseline));
    for (size_t i = 0; i < sides; i++)
        experiment->baseline[i].waits_s =
            (float **)xcalloc((size_t)experiment->runs, sizeof(float *));
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        struct error own;
        bool wanted; /* the error reported is the first in order, whatever the threads do */
#pragma omp critical(experiment_failure)
        wanted = i < failed_at;
        context_progress(data->context, "replaying scenarios", (double)i / (double)count);
        if (!wanted || !run_once(experiment, &workload, i % sides, (int)(i / sides), &energy, &own))
            continue;
#pragma omp critical(experiment_failure)
        if (i < failed_at) {
            failed_at = i;
            *error = own;
        }
    }
    energy_baseline_release(&energy);
    return failed_at < count ? -1 : 0;
}

void experiment_release(struct experiment *experiment)
{
    for (size_t i = 0; experiment->baseline && i <= experiment->scenarios->all.count; i++) {
        struct scenario_runs *runs = &experiment->baseline[i];
        for (int run = 0; run < experiment->runs; run++)
            free(runs->waits_s[run]);
        free((void *)runs->waits_s);
        free(runs->use);
        strbuf_release(&runs->differences);
        strbuf_release(&runs->cautions);
    }
    cluster_release(&experiment->today);
    free(experiment->baseline);
    free(experiment->recorded_use);
    survival_release(&experiment->survival);
}
