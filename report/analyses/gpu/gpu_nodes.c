/* Each GPU node: how much was allocated or stranded, and how often all its cards were idle. */
#include "features/gpu/gpu_balance.h"
#include "features/gpu/gpu_polls.h"
#include "report/analyses/gpu/gpu_query.h"
#include "report/thresholds.h"

static double allocated_hours(const struct query *query, const struct cluster *cluster,
                              const struct node *node)
{
    double seconds = 0;
    for (size_t i = 0; i < node->jobs.count; i++) {
        const struct job *job = &query->data->jobs[node->jobs.items[i]];
        seconds += per_node(cluster, node->jobs.items[i], or_else(job->gpus, 0)) *
                   overlap(job->start, job->stop, query->selection.from, query->selection.to);
    }
    return seconds / HOUR_S;
}

static double *stranded_by_node(const struct query *query, const struct cluster *cluster)
{
    const struct strandings *strandings = strandings_of(query->data);
    double *hours = xcalloc(cluster->nodes.count, sizeof(*hours));
    EACH (one, strandings->all)
        hours[one->node] +=
            one->gpus * overlap(one->from, one->to, query->selection.from, query->selection.to) /
            HOUR_S;
    return hours;
}

static int check(const struct dataset *data, struct error *error)
{
    return data->site.gpu_samples.count ? 0 : gpu_check_log(data, error);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    const struct dataset *data = query->data;
    (void)error;
    bool placed = dataset_has(data, HAS(NODE_LIST) | HAS(START) | HAS(ELAPSED) | HAS(GPUS));
    if (!data->site.gpu_samples.count && !placed)
        return fail(error, "the log does not say where and when GPU jobs ran; ask sacct for "
                           "NodeList, Start and End");
    const struct gpu_polls *polls = gpu_polls_of(data);
    const struct cluster *cluster = polls->cluster;
    double *stranded = stranded_by_node(query, cluster);
    bool clusters =
        cluster->nodes.count &&
        cluster->nodes.items[0].cluster != cluster->nodes.items[cluster->nodes.count - 1].cluster;
    if (clusters)
        TABLE_COLUMNS(table, {"cluster", "Cluster", UNIT_TEXT});
    TABLE_COLUMNS(table, {"node", "Node", UNIT_TEXT}, {"gpus", "GPUs", UNIT_COUNT},
                  {"gpu_hours", "GPU-hours allocated", UNIT_NUMBER},
                  {"stranded_gpu_hours", "Stranded", UNIT_NUMBER}, {"polls", "Polls", UNIT_COUNT},
                  {"all_idle_share", "All GPUs idle", UNIT_SHARE},
                  {"held_idle_share", "All idle while a job held one", UNIT_SHARE});
    table->key_count = 1 + clusters;
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        const struct node *node = &cluster->nodes.items[i];
        if ((!(node->gpus > 0) && !polls->by_node[i].count) ||
            !query_admits(query, KEY_CLUSTER, node->cluster))
            continue;
        struct poll_rounds rounds =
            gpu_polls_rounds(polls, i, query->selection.from, query->selection.to);
        if (clusters)
            table_text(table, dataset_name(data, node->cluster));
        table_text(table, node->name);
        TABLE_NUMBERS(table, node->gpus > 0 ? node->gpus : MISSING,
                      placed ? allocated_hours(query, cluster, node) : MISSING,
                      placed && node_is_described_gpu_node(node) ? stranded[i] : MISSING,
                      rounds.all, ratio(rounds.idle, rounds.all),
                      ratio(rounds.held_idle, rounds.held));
        if (!node_is_described_gpu_node(node))
            table_note(table, "Where a node is not described, its GPUs are the most that jobs held "
                              "at once, and stranded hours are unknown.");
    }
    free(stranded);
    if (query->filtered)
        table_note(table, "Every job on a node counts, whatever the filters.");
    if (!data->site.gpu_samples.count)
        table_note(table, "The idle shares need polled nvidia-smi samples as a source.");
    return table_rows(table)
               ? 0
               : fail(error, "no node is known to have GPUs; add slurm.conf as a source");
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    (void)query;
    struct fraction idle = {0};
    for (size_t row = 0; row < table_rows(table); row++) {
        double polls = table_number_at(table, row, "polls");
        fraction_add(&idle, table_number_at(table, row, "all_idle_share") * polls, polls);
    }
    if (idle.below < LEAST_GPU_POLLS || !(fraction_value(idle) > IDLE_GPU_POLL_SHARE))
        return;
    findings_add(findings,
                 fraction_value(idle) * (double)idle.count / (double)table_rows(table) / 2,
                 "On %s, every GPU was idle in %s of %s.",
                 say_counted((double)idle.count, "polled node").text,
                 say_share(fraction_value(idle)).text, say_counted(idle.below, "poll").text);
    findings_advise(findings, "Where no job held them, let preemptible work use these nodes, or "
                              "power them down when empty.");
}

const struct analysis gpu_nodes_analysis = {
    .name = "gpu-nodes",
    .title = "GPU nodes",
    .about = "What each node's GPUs were given to, and the share of polls in which all of them "
             "were at zero.",
    .section = SECTION_GPUS,
    .flags = ANALYSIS_DETAIL,
    .check = check,
    .run = run,
    .table_charts = TABLE_CHARTS({.title = "Polls in which all of a node's GPUs were idle",
                                  .axis = "Share of polls",
                                  .columns = "all_idle_share,held_idle_share"}),
    .findings = findings,
};
