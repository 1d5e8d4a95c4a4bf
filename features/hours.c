#include "features/hours.h"

static bool is_exclusive(const struct dataset *data, const struct job *job)
{
    const char *cluster = dataset_name(data, job->cluster);
    for (size_t i = 0; i < data->site.partitions.count; i++) {
        const struct site_partition *partition = &data->site.partitions.items[i];
        if (partition->exclusive && !strcmp(partition->name, dataset_name(data, job->partition)) &&
            (!*partition->cluster || !*cluster || !strcmp(partition->cluster, cluster)))
            return true;
    }
    return false;
}

static void *share_nodes(const struct dataset *data, const void *unused)
{
    (void)unused;
    const struct machine *machine = machine_of(data);
    float *shares = xmalloc(data->count, sizeof(*shares));
    for (size_t i = 0; i < data->count; i++) {
        struct index_list nodes = machine_job_nodes(machine, i);
        double cpus = 0;
        for (size_t k = 0; k < nodes.count; k++)
            cpus += machine->nodes[nodes.items[k]].inferred ? MISSING
                                                            : machine->nodes[nodes.items[k]].cpus;
        shares[i] = (float)lesser(ratio(data->jobs[i].cpus, cpus), 1);
        if (shares[i] < 1 && is_exclusive(data, &data->jobs[i]))
            shares[i] = 1;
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
    double part = job_ran(job) ? selection_part(window, job) : 0;
    double held_h = job_held_s(job) * part / HOUR_S;
    if (part == 0)
        return (struct hours){0};
    return (struct hours){job->cpu_alloc_s * part / HOUR_S, job->gpus * held_h,
                          job->mem_bytes / BYTES_PER_GB * held_h,
                          job->nodes * job_node_share(window->data, job) * held_h};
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
