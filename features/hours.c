#include "features/hours.h"

static void *share_nodes(const struct dataset *data, const void *unused)
{
    (void)unused;
    const struct cluster *cluster = cluster_of(data);
    float *shares = xmalloc(data->count, sizeof(*shares));
    for (size_t i = 0; i < data->count; i++) {
        struct index_list nodes = cluster_job_nodes(cluster, i);
        double cpus = 0;
        EACH (node, nodes)
            cpus += node_size_is_stated(&cluster->nodes.items[*node])
                        ? cluster->nodes.items[*node].cpus
                        : MISSING;
        shares[i] = cluster_job_partition(cluster, i)->policy.exclusive > 0
                        ? 1
                        : (float)lesser(ratio(data->jobs[i].cpus, cpus), 1);
    }
    return shares;
}

double job_node_share(const struct dataset *data, const struct job *job)
{
    static const struct derivation derivation = {share_nodes, free};
    if (!data->site.nodes.count)
        return 1;
    const float *shares = dataset_derived(data, &derivation, 0, NULL);
    return shares[job_index(data, job)];
}

struct hours job_hours(const struct selection *window, const struct job *job)
{
    double held = job_ran(job) ? selection_held_part(window, job) : 0;
    if (held == 0)
        return (struct hours){0};
    double part = job->pauses ? selection_part(window, job) : held;
    double held_h = job_held_s(job) * held / HOUR_S, run_h = job->elapsed_s * part / HOUR_S;
    return (struct hours){{{job->cpu_alloc_s * part / HOUR_S, job->gpus * held_h,
                            job->mem_bytes / BYTES_PER_GB * held_h,
                            job->nodes * job_node_share(window->data, job) * run_h}}};
}

struct interval job_waiting_within(const struct dataset *data, const struct job *job, double from,
                                   double to)
{
    double left = job_dequeued(job), ready = left - job->wait_s;
    /* Where the log has eligible times, a job with none was held throughout. */
    if (!job_ran(job))
        ready = dataset_has(data, HAS(ELIGIBLE)) &&
                        strcmp(dataset_settings(data)->wait_from, "submit") != 0
                    ? job->eligible
                    : job->submit;
    if (!(ready < left) || ready >= to || left <= from)
        return (struct interval){0, 0};
    return (struct interval){greater(ready, from), lesser(left, to)};
}

static void add_hours(const struct dataset *data, uint32_t index, double weight,
                      const double *edges, size_t periods, struct hours *sums)
{
    const struct job *job = &data->jobs[index];
    if (!job_is_placed(job))
        return;
    struct hours hours =
        job_hours(&(struct selection){.data = data, .from = MISSING, .to = MISSING}, job);
    size_t at = count_below(edges, periods + 1, job->start + 0.5);
    for (at -= at > 0; at < periods && edges[at] <= job->stop; at++) {
        double part = weight * job_part_within(job, edges[at], edges[at + 1]);
        double held =
            job->pauses ? weight * job_held_part_within(job, edges[at], edges[at + 1]) : part;
        for (int r = 0; r < TRES_COUNT; r++)
            sums[at].of[r] +=
                or_else(hours.of[r] * (r == RESOURCE_GPUS || r == RESOURCE_MEM ? held : part), 0);
    }
}

/* For each distinct node list, the share of its nodes that are among these. */
static double *weigh_lists(const struct cluster *cluster, const index_array *nodes)
{
    bool *member = xcalloc(cluster->nodes.count, sizeof(*member));
    double *weights = xmalloc(cluster->record.lists.count, sizeof(*weights));
    EACH (node, *nodes)
        member[*node] = true;
    EACH (list, cluster->record.lists) {
        double inside = 0;
        for (size_t k = 0; k < list->count; k++)
            inside += member[list->items[k]];
        weights[list - cluster->record.lists.items] = ratio(inside, (double)list->count);
    }
    free(member);
    return weights;
}

struct hours *allocated_hours(const struct cluster *cluster, const struct capacity *capacity,
                              const double *edges, size_t periods)
{
    const struct dataset *data = cluster->data;
    struct hours *sums = xcalloc(periods, sizeof(*sums));
    EACH (job, capacity->jobs_without_nodes)
        add_hours(data, *job, 1, edges, periods, sums);
    if (capacity->nodes.count == 1) {
        struct index_list jobs = cluster->nodes.items[capacity->nodes.items[0]].jobs;
        for (size_t i = 0; i < jobs.count; i++)
            add_hours(data, jobs.items[i], per_node(cluster, jobs.items[i], 1), edges, periods,
                      sums);
    } else if (capacity->nodes.count) {
        const uint32_t *lists = cluster->record.list_of_job;
        double *weights = weigh_lists(cluster, &capacity->nodes);
        for (uint32_t i = 0; i < data->count; i++)
            if (lists[i] != NO_INDEX && weights[lists[i]] > 0)
                add_hours(data, i, weights[lists[i]], edges, periods, sums);
        free(weights);
    }
    return sums;
}
