/* What each partition has run and may run, for a predictor. */
#include "base/text/hostlist.h"
#include "model/forecast/predictor.h"

#include <stdio.h>

/* What is usual is the median of this many of the latest jobs. */
enum { USUAL_JOBS = 1001 };

struct tally {
    struct partition_facts facts;
    double order;
    struct fraction energy;
    size_t qos_lead;
    name_id last_gpu_type;
    double limits[USUAL_JOBS], mems_per_cpu[USUAL_JOBS];
};

void ask_measures(const struct ask *ask, double *measures)
{
    const double values[MEASURE_COUNT] = {ask->cpus,
                                          ask->nodes,
                                          ask->gpus,
                                          ask->timelimit_s,
                                          ratio(ask->cpus, ask->nodes),
                                          ratio(ask->gpus, ask->nodes),
                                          ratio(ask->mem_bytes, ask->nodes)};
    memcpy(measures, values, sizeof(values));
}

static struct tally *tally_new(const struct dataset *data, const struct job *job,
                               const struct ask *ask)
{
    struct tally *tally = xcalloc(1, sizeof(*tally));
    struct partition_facts *facts = &tally->facts;
    snprintf(facts->cluster, sizeof(facts->cluster), "%s", dataset_name(data, job->cluster));
    snprintf(facts->name, sizeof(facts->name), "%s", dataset_name(data, job->partition));
    facts->cluster_key = ask->cluster;
    facts->key = ask->partition;
    facts->timelimit_s = facts->mem_per_cpu = MISSING;
    for (int i = 0; i < MEASURE_COUNT; i++)
        facts->seen[i] = facts->allowed[i] = MISSING;
    tally->order = (double)job->cluster * (double)names_limit(&data->names) + job->partition;
    return tally;
}

static void tally_job(struct tally *tally, const struct dataset *data, const struct job *job,
                      const struct ask *ask)
{
    struct partition_facts *facts = &tally->facts;
    double measures[MEASURE_COUNT];
    ask_measures(ask, measures);
    for (int i = 0; i < MEASURE_COUNT; i++)
        facts->seen[i] = greater(facts->seen[i], measures[i]);
    tally->limits[(size_t)facts->jobs % USUAL_JOBS] = ask->timelimit_s;
    tally->mems_per_cpu[(size_t)facts->jobs % USUAL_JOBS] = ratio(ask->mem_bytes, ask->cpus);
    facts->jobs++;
    facts->gpu_jobs += ask->gpus > 0;
    facts->last_start = greater(facts->last_start, job_wait_known(job));
    /* The majority vote of Boyer and Moore. */
    facts->usual_qos = tally->qos_lead ? facts->usual_qos : ask->qos;
    tally->qos_lead += facts->usual_qos == ask->qos ? 1 : -1;
    const char *type = dataset_name(data, job->gpu_type);
    size_t used = strlen(facts->gpu_types);
    if (*type && job->gpu_type != tally->last_gpu_type &&
        !list_has(facts->gpu_types, ',', span_of(type)))
        snprintf(facts->gpu_types + used, sizeof(facts->gpu_types) - used, "%s%s", used ? "," : "",
                 type);
    tally->last_gpu_type = job->gpu_type;
}

static void add_host(void *hosts, struct span host)
{
    numbering_add(hosts, span_hash(host));
}

static bool same_cluster(const char *described, const char *cluster)
{
    return !*described || !*cluster || !strcmp(described, cluster);
}

static void describe_nodes(struct partition_facts *facts, const struct site *site, const char *list)
{
    struct numbering hosts = {0};
    double allowed[MEASURE_COUNT] = {[MEASURE_TIME] = facts->allowed[MEASURE_TIME]};
    hostlist_each(span_of(list), add_host, &hosts);
    for (size_t i = 0; i < site->nodes.count; i++) {
        const struct site_node *node = &site->nodes.items[i];
        if (!same_cluster(node->cluster, facts->cluster) ||
            numbering_find(&hosts, span_hash(span_of(node->name))) == NO_INDEX)
            continue;
        const double has[] = {node->cpus, node->gpus, node->mem_bytes};
        allowed[MEASURE_NODES]++;
        allowed[MEASURE_CPUS] += node->cpus;
        allowed[MEASURE_GPUS] += node->gpus;
        for (size_t k = 0; k < COUNT_OF(has); k++) {
            double *most = &allowed[MEASURE_NODE_CPUS + k];
            *most = known(*most) && !(has[k] <= *most) ? has[k] : *most;
        }
    }
    /* Only a whole description can rule a job out. */
    if (hosts.count && allowed[MEASURE_NODES] == hosts.count)
        memcpy(facts->allowed, allowed, sizeof(allowed));
    numbering_release(&hosts);
}

static struct partition_facts settle(struct tally *tally, const struct site *site)
{
    struct partition_facts *facts = &tally->facts;
    size_t count = (size_t)lesser(facts->jobs, USUAL_JOBS);
    for (size_t i = 0; i < site->partitions.count; i++) {
        const struct site_partition *described = &site->partitions.items[i];
        if (strcmp(described->name, facts->name) != 0 ||
            !same_cluster(described->cluster, facts->cluster))
            continue;
        facts->is_default = described->is_default;
        facts->allowed[MEASURE_TIME] = described->max_time_s;
        facts->timelimit_s = or_else(described->default_time_s,
                                     lesser(described->max_time_s, facts->seen[MEASURE_TIME]));
        facts->mem_per_cpu = described->default_mem_per_cpu_bytes;
        describe_nodes(facts, site, described->nodes);
    }
    if (!isfinite(facts->timelimit_s))
        facts->timelimit_s = percentile(tally->limits, sort_values(tally->limits, count), 0.5);
    if (!(facts->mem_per_cpu > 0))
        facts->mem_per_cpu =
            percentile(tally->mems_per_cpu, sort_values(tally->mems_per_cpu, count), 0.5);
    facts->joules_per_cpu_s = fraction_value(tally->energy);
    return *facts;
}

void predictor_survey(struct predictor *predictor, const struct dataset *data)
{
    const struct job_energy *energies = energy_of(data);
    struct numbering partitions = {0}, users = {0};
    ARRAY(struct tally *) tallies = {0};
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        if (!job_ran(job) || !(job_wait_known(job) < predictor->facts.moment))
            continue;
        struct ask ask = job_ask(data, job);
        uint32_t at = numbering_add(&partitions, key_pair(job->cluster, job->partition));
        uint32_t user = numbering_add(&users, job->user);
        if (at >= tallies.count)
            PUSH(tallies, tally_new(data, job, &ask));
        if (user >= predictor->habits.count)
            PUSH(predictor->habits, (struct habit){ask.user, 0});
        predictor->habits.items[user].account = ask.account;
        tally_job(tallies.items[at], data, job, &ask);
        if (job_ending_known(job) < predictor->facts.moment)
            fraction_add(&tallies.items[at]->energy, energies[i].joules, job->cpu_alloc_s);
    }
    double *keys = xmalloc(tallies.count, sizeof(*keys));
    for (size_t i = 0; i < tallies.count; i++)
        keys[i] = tallies.items[i]->order;
    uint32_t *order = order_by(keys, tallies.count);
    for (size_t i = 0; i < tallies.count; i++) {
        PUSH(predictor->partitions, settle(tallies.items[order[i]], &data->site));
        free(tallies.items[order[i]]);
    }
    free(order);
    free(keys);
    free(tallies.items);
    numbering_release(&partitions);
    numbering_release(&users);
}
