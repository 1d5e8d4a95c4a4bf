#include "features/billing.h"

#include "cluster/request.h"
#include "cluster/rules/accounts.h"
#include "cluster/rules/adopt.h"

/* Slurm drops the fraction. The margin keeps 0.1 times 30 from becoming 2. */
#define ROUNDING_MARGIN 1e-9

static double billing_by_weights(const struct cluster *cluster, const rule_set *rules, size_t index)
{
    const struct job *job = &cluster->data->jobs[index];
    struct job_request request = {.partition = cluster->record.partition_of_job[index],
                                  .had_gpu_type = job->gpu_type};
    request.amount.cpus = job->cpus;
    request.amount.of[RESOURCE_GPUS] = or_else(job->gpus, 0);
    request.amount.of[RESOURCE_MEM] = job->mem_bytes;
    request.amount.of[RESOURCE_NODES] = job->nodes;
    return partition_rules(cluster, rules, cluster_job_partition(cluster, index)).count
               ? floor(request_billing(cluster, rules, &request) + ROUNDING_MARGIN)
               : MISSING;
}

static void *find_billing(const struct dataset *data, const void *unused)
{
    (void)unused;
    const struct cluster *cluster = cluster_of(data);
    struct billing *billing = xcalloc(1, sizeof(*billing));
    rule_set rules = {0};
    double rules_end = -INFINITY;
    billing->of_job = xmalloc(data->count, sizeof(*billing->of_job));
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        double submit = or_else(job->submit, 0);
        billing->of_job[i] = job->billing;
        if (known(job->billing) || !job_ran(job))
            continue;
        if (submit >= rules_end) {
            free(rules.items);
            rules = rules_at(cluster, submit);
            rules_end = rules_next_date(cluster, submit);
        }
        billing->of_job[i] = (float)billing_by_weights(cluster, &rules, i);
        billing->computed += known(billing->of_job[i]);
    }
    free(rules.items);
    return billing;
}

static void free_billing(void *result)
{
    free(((struct billing *)result)->of_job);
    free(result);
}

const struct billing *billing_of(const struct dataset *data)
{
    static const struct derivation derivation = {find_billing, free_billing};
    return dataset_derived(data, &derivation, 0, NULL);
}
