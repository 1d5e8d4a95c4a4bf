#include "cluster/events.h"

void job_events_of(const struct dataset *data, struct index_list jobs, job_events *events)
{
    double *times = xmalloc(2 * jobs.count, sizeof(*times));
    events->count = 0;
    for (size_t i = 0; i < jobs.count; i++) {
        const struct job *job = &data->jobs[jobs.items[i]];
        bool lasted = job_ran(job) && job->stop > job->start;
        times[i] = lasted ? job->stop : MISSING;
        times[jobs.count + i] = lasted ? job->start : MISSING;
        events->count += lasted ? 2 : 0;
    }
    uint32_t *order = order_by(times, 2 * jobs.count);
    RESERVE(*events, events->count);
    for (size_t i = 0; i < events->count; i++) {
        bool starts = order[i] >= jobs.count;
        events->items[i] = (struct job_event){
            times[order[i]], jobs.items[order[i] - (starts ? jobs.count : 0)], starts ? 1 : -1};
    }
    free(order);
    free(times);
}

union resources peak_use(const struct cluster *cluster, struct index_list jobs, bool on_one_node)
{
    union resources held = {{0}}, peak = {{MISSING, MISSING, MISSING, MISSING, MISSING}};
    job_events events = {0};
    job_events_of(cluster->data, jobs, &events);
    EACH (event, events) {
        const struct job *job = &cluster->data->jobs[event->job];
        const double amounts[RESOURCE_NODES] = {job->cpus, job->gpus, job->mem_bytes};
        for (int r = 0; r < RESOURCE_NODES; r++) {
            if (!known(amounts[r]))
                continue;
            /* Rounded down, since an even spread may overstate what a job has on this node. */
            held.of[r] +=
                event->sign *
                (on_one_node ? floor(per_node(cluster, event->job, amounts[r])) : amounts[r]);
            peak.of[r] = greater(peak.of[r], held.of[r]);
        }
    }
    free(events.items);
    return peak;
}
