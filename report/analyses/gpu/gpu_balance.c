/* Who takes a GPU node's cores or memory out of proportion, and the GPUs that this strands. */
#include "features/gpu/gpu_balance.h"
#include "report/analyses/gpu/gpu_query.h"
#include "report/thresholds.h"

static void add_row(const struct groups *groups, const struct group *group, struct table *table)
{
    const struct dataset *data = group->selection.data;
    const struct cluster *cluster = cluster_of(data);
    const struct strandings *strandings = strandings_of(data);
    struct fraction balance = {0};
    double running = 0, jobs = 0, hoarding = 0, without_gpu = 0, stranded = 0;
    EACH_JOB (job, &group->selection) {
        double part = selection_held_part(&group->selection, job),
               own = job_balance(data, cluster, job),
               node_hours = job_held_s(job) / HOUR_S * job->nodes * part * group_weight(group, job);
        bool counts = group_counts_job(group, job);
        running += group_overlaps_job(group, job);
        jobs += counts;
        hoarding += counts && own > HOARDING_BALANCE;
        without_gpu += counts && job->gpus == 0;
        fraction_add(&balance, own * node_hours, node_hours);
        stranded += job_stranded_hours(strandings, job_index(data, job),
                                       group->by_node ? group->node : NO_INDEX,
                                       group->selection.from, group->selection.to);
    }
    if (running == 0)
        return;
    group_row(groups, group, table);
    TABLE_NUMBERS(table, jobs, without_gpu, fraction_value(balance), hoarding, stranded, running);
}

static bool is_on_gpu_node(const struct cluster *cluster, size_t job)
{
    struct index_list nodes = cluster_job_nodes(cluster, job);
    EACH (node, nodes)
        if (node_is_described_gpu_node(&cluster->nodes.items[*node]))
            return true;
    return false;
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct cluster *cluster = cluster_of(query->data);
    struct query narrowed = *query;
    struct groups groups;
    ARRAY(uint32_t) jobs = {0};
    for (size_t i = 0; i < query->selection.count; i++) {
        uint32_t job = query->selection.jobs[i];
        if (is_on_gpu_node(cluster, job) && job_is_placed(&query->data->jobs[job]))
            PUSH(jobs, job);
    }
    if (!jobs.count)
        return fail(error, "no job is known to have run on a described GPU node; ask sacct for "
                           "NodeList, and add slurm.conf or `scontrol show node` as a source");
    narrowed.selection.jobs = jobs.items;
    narrowed.selection.count = jobs.count;
    groups_begin(&groups, &narrowed, table);
    TABLE_COLUMNS(table, {"jobs", "Jobs on GPU nodes", UNIT_COUNT},
                  {"jobs_without_gpu", "With no GPU", UNIT_COUNT},
                  {"balance", "Balance", UNIT_NUMBER},
                  {"hoarding_jobs", "Jobs over +0.25", UNIT_COUNT},
                  {"stranded_gpu_hours", "Stranded GPU-hours", UNIT_NUMBER}, RUNNING_COLUMN);
    EACH_GROUP (group, &groups)
        add_row(&groups, group, table);
    groups_release(&groups);
    free(jobs.items);
    table_note(table, "Stranded GPUs were free on a node with no core or no GB of memory left, "
                      "whether or not anyone was waiting for them.");
    return 0;
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    double hours = table_sum(table, "stranded_gpu_hours"),
           share = ratio(hours, hours + cluster_gpu_hours(query));
    if (!(share >= LEAST_STRANDED_SHARE))
        return;
    findings_add(findings, share,
                 "%s GPU-hours were stranded: the cards were free, but other jobs held all of "
                 "their node's cores or memory.",
                 say_number(hours).text);
    findings_advise(findings, "Set DefCpuPerGPU and DefMemPerGPU, and keep cores for the GPUs with "
                              "MaxCPUsPerNode on the partitions that share these nodes.");
}

const struct analysis gpu_balance_analysis = {
    .name = "gpu-balance",
    .columns = "jobs,jobs_without_gpu,hoarding_jobs,stranded_gpu_hours",
    .title = "Balance and stranded GPUs",
    .about = "Balance is a job's share of its nodes' cores or memory, whichever is greater, less "
             "its share of their GPUs, weighted by node-hours. Above zero, it takes more than goes "
             "with its cards.",
    .section = SECTION_GPUS,
    .flags = ANALYSIS_DETAIL,
    .by = "user",
    .order = "stranded_gpu_hours",
    .check = gpu_check_log,
    .run = run,
    .findings = findings,
};
