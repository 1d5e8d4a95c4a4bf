#include "features/hours.h"

#include "features/machine.h"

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
        shares[i] = (float)fmin(ratio(data->jobs[i].cpus, cpus), 1);
    }
    return shares;
}

static double nodes_held(const struct dataset *data, const struct job *job)
{
    static const struct derivation derivation = {share_nodes, free};
    if (!data->site.nodes.count)
        return job->nodes;
    const float *shares = dataset_derived(data, &derivation, 0, NULL);
    return (double)job->nodes * shares[job_index(data, job)];
}

struct hours job_hours(const struct selection *window, const struct job *job)
{
    double part = job_ran(job) ? selection_part(window, job) : 0;
    double held_h = job_held_s(job) * part / HOUR_S;
    if (part == 0)
        return (struct hours){0};
    return (struct hours){job->cpu_alloc_s * part / HOUR_S, job->gpus * held_h,
                          job->mem_bytes / BYTES_PER_GB * held_h,
                          nodes_held(window->data, job) * held_h};
}
